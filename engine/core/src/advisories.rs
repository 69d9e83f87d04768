//! Imports the security advisories whose fix commits count as security fixes.

use std::path::PathBuf;

use prlake_answer::{Answer, text};
use prlake_error::Result;
use prlake_records::advisories::{self, Imported};

use crate::{Engine, Repos};

/// Each advisory, with the changes of the lake that fix it.
const LISTING: &str = "
    SELECT a.*, f.changes FROM advisories a
    LEFT JOIN (
        SELECT a.repo, a.id, array_agg(DISTINCT c.merge_sha ORDER BY c.merge_sha) AS changes
        FROM (SELECT repo, id, unnest(fixed_by) AS sha FROM advisories) a
        JOIN commits c ON c.repo = a.repo AND left(c.sha, 7) = left(a.sha, 7) AND starts_with(c.sha, a.sha)
        GROUP BY a.repo, a.id
    ) f ON f.repo = a.repo AND f.id = a.id
    ORDER BY a.repo, a.id";

impl Engine {
    /// Imports the records of OSV files, and of the `.json` files in folders, all or none. One with a known id replaces that.
    pub async fn import_advisories(&self, repos: Repos, paths: &[PathBuf]) -> Result<Imported> {
        let (repo, records) = (self.name_for_records(&repos).await?, advisories::read(paths)?);
        let read: Vec<String> = records.advisories.iter().map(|advisory| advisory.id.clone()).collect();
        let mut imported =
            self.write(repo.clone(), |writer| Ok(advisories::record(writer, records)?)).await?;
        let rows = self.advisories(Repos::Named(repo)).await?.rows()?;
        let unfixed =
            rows.iter().filter(|row| row["changes"].is_null()).map(|row| text(row, "id").to_owned());
        let unfixed: Vec<String> = unfixed.filter(|id| read.contains(id)).collect();
        imported.notes.extend((!unfixed.is_empty()).then(|| {
            format!(
                "These name no fix commit that the lake has, so they mark no change yet: {}.",
                advisories::some(&unfixed)
            )
        }));
        Ok(imported)
    }

    /// Takes an imported advisory out of the lake.
    pub async fn remove_advisory(&self, repos: Repos, id: &str) -> Result<()> {
        let (repo, id) = (self.name_of(&repos).await?, id.trim().to_owned());
        self.write(repo, move |writer| Ok(advisories::remove(writer, &id)?)).await
    }

    /// The imported advisories. The column `changes` has their fixes, and is null if the lake has none of them.
    pub async fn advisories(&self, repos: Repos) -> Result<Answer> {
        self.name_of(&repos).await?;
        self.query(repos, LISTING).await
    }
}
