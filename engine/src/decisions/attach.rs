//! Ties a decision to the trunk's files and symbols as they are now.

use std::collections::{BTreeSet, HashMap};

use prlake_datasets::tables::{Decision, Timestamp};

use crate::answer::text;
use crate::ops::{repo_path, split_symbol};
use crate::{Engine, Repos, Result};

/// What the trunk has.
#[derive(Default)]
pub(super) struct Code {
    tip: Option<String>,
    paths: BTreeSet<String>,
    /// The path and qualified name of each definition outside the tests, by its name.
    symbols: HashMap<String, Vec<(String, String)>>,
}

impl Code {
    pub async fn of(engine: &Engine, repo: &str) -> Result<Self> {
        if engine.lake.repo(repo).await?.is_none() {
            return Ok(Self::default());
        }
        let rows = async |query| engine.query(Repos::Named(repo.into()), query).await?.rows();
        let tips = rows("SELECT tip_sha FROM branches WHERE is_trunk").await?;
        let mut code = Self { tip: tips.first().map(|row| text(row, "tip_sha").into()), ..Self::default() };
        let files = rows("SELECT path FROM branches JOIN files USING (branch) WHERE is_trunk").await?;
        code.paths = files.iter().map(|row| text(row, "path").into()).collect();
        let query = "SELECT DISTINCT name, path, qualified_name FROM branches JOIN definitions USING (branch) WHERE is_trunk AND class <> 'test' ORDER BY path";
        for row in rows(query).await? {
            code.symbols
                .entry(text(&row, "name").into())
                .or_default()
                .push((text(&row, "path").into(), text(&row, "qualified_name").into()));
        }
        Ok(code)
    }

    pub fn has_path(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        self.paths.contains(path)
            || self.paths.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder))
    }

    /// The ids of the definitions that a name, qualified name or id stands for.
    pub fn ids(&self, symbol: &str) -> Vec<String> {
        let (path, qualified) = split_symbol(symbol);
        let namesakes =
            qualified.rsplit('.').next().and_then(|name| self.symbols.get(name)).into_iter().flatten();
        let fitting = namesakes.filter(|(own_path, own)| {
            format!(".{own}").ends_with(&format!(".{qualified}"))
                && path.as_ref().is_none_or(|path| path == own_path)
        });
        fitting.map(|(path, qualified)| format!("{path}::{qualified}")).collect()
    }

    /// Spells a decision's paths as the tables do, and its symbols as ids, which still name a file
    /// when the symbol is gone. Returns a note on each that the trunk lacks.
    pub fn attach(&self, decision: &mut Decision) -> Vec<String> {
        if decision.recorded_at == Timestamp::default() {
            (decision.recorded_at, decision.recorded_sha) = (chrono::Utc::now(), self.tip.clone());
        }
        let mut lacking = Vec::new();
        for path in &mut decision.paths {
            *path = repo_path(path.trim().replace('\\', "/").trim_end_matches(['*', '/']));
            if path.is_empty() {
                *path = ".".into();
            } else if !self.has_path(path) {
                lacking.push(path.clone());
            }
        }
        for symbol in std::mem::take(&mut decision.symbols) {
            let mut ids = self.ids(&symbol);
            if ids.is_empty() {
                let (path, qualified) = split_symbol(&symbol);
                ids.push(path.map(|path| path + "::").unwrap_or_default() + &qualified);
                lacking.push(symbol);
            }
            decision.symbols.extend(ids);
        }
        let name =
            if decision.id.is_empty() { format!("\"{}\"", decision.title) } else { decision.id.clone() };
        if decision.paths.is_empty() && decision.symbols.is_empty() && decision.status != "retired" {
            return vec![format!("{name} is attached to no file or symbol, so no brief will show it.")];
        }
        lacking
            .iter()
            .filter(|_| self.tip.is_some())
            .map(|place| format!("{name} is attached to {place}, which the trunk does not have."))
            .collect()
    }
}
