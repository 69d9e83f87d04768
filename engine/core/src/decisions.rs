//! Records the decisions and constraints that `review_brief` and `context_pack` show.

use std::collections::BTreeMap;
use std::path::Path;

use prlake_answer::{Answer, text};
use prlake_datasets::tables::Decision;
use prlake_error::Result;
use prlake_records::decisions::{self, Recorded, TrunkIndex};

use crate::{Engine, Repos};

impl Engine {
    /// Records decisions, all or none. One with a known id replaces that, and one with none gets an id.
    pub async fn add_decisions(&self, repos: Repos, decisions: Vec<Decision>) -> Result<Recorded> {
        let repo = self.name_for_records(&repos).await?;
        let trunk = self.trunk_index(&repo).await?;
        self.record(repo, &trunk, decisions, Vec::new()).await
    }

    /// Records the decisions in a CSV, JSON, TOML or Parquet file, in an ADR, or in a folder of ADRs.
    /// `columns` names the heading of each field that has an unusual one.
    pub async fn import_decisions(
        &self,
        repos: Repos,
        path: &Path,
        columns: &BTreeMap<String, String>,
    ) -> Result<Recorded> {
        let repo = self.name_for_records(&repos).await?;
        let trunk = self.trunk_index(&repo).await?;
        let (decisions, notes) = decisions::read(path, columns, &trunk)?;
        self.record(repo, &trunk, decisions, notes).await
    }

    /// Takes a decision out of briefs and packs. It stays in the lake, with the reason.
    pub async fn retire_decision(&self, repos: Repos, id: &str, reason: &str) -> Result<()> {
        let (id, reason) = (id.trim().to_owned(), reason.trim().to_owned());
        let repo = self.name_of(&repos).await?;
        self.write(repo, move |writer| Ok(decisions::retire(writer, &id, &reason)?)).await
    }

    /// The decisions, without the retired ones unless `with_retired`.
    pub async fn decisions(&self, repos: Repos, with_retired: bool) -> Result<Answer> {
        self.name_of(&repos).await?;
        let filter = if with_retired { "" } else { "WHERE status <> 'retired'" };
        self.query(repos, &format!("SELECT * FROM decisions {filter} ORDER BY repo, length(id), id")).await
    }

    /// Checks the decisions before it takes the lake's lock, so that a wrong one touches nothing.
    async fn record(
        &self,
        repo: String,
        trunk: &TrunkIndex,
        mut decisions: Vec<Decision>,
        mut notes: Vec<String>,
    ) -> Result<Recorded> {
        notes.extend(decisions::prepare(&mut decisions, trunk)?);
        self.write(repo, move |writer| Ok(decisions::record(writer, decisions, notes)?)).await
    }

    async fn trunk_index(&self, repo: &str) -> Result<TrunkIndex> {
        let mut trunk = TrunkIndex::default();
        if self.lake().repo(repo).await?.is_none() {
            return Ok(trunk);
        }
        let rows = async |query| self.query(Repos::Named(repo.into()), query).await?.rows();
        let tips = rows("SELECT tip_sha FROM branches WHERE is_trunk").await?;
        trunk.tip = tips.first().map(|row| text(row, "tip_sha").into());
        let files = rows("SELECT path FROM branches JOIN files USING (branch) WHERE is_trunk").await?;
        trunk.paths = files.iter().map(|row| text(row, "path").into()).collect();
        let query = "SELECT DISTINCT name, path, qualified_name FROM branches JOIN definitions USING (branch) \
                     WHERE is_trunk AND class <> 'test' ORDER BY path";
        for row in rows(query).await? {
            let definition = (text(&row, "path").into(), text(&row, "qualified_name").into());
            trunk.symbols.entry(text(&row, "name").into()).or_default().push(definition);
        }
        Ok(trunk)
    }
}
