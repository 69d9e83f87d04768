//! Identifies the rows of each table, so that a commit leaves valid the stages that read only other tables.

use std::collections::BTreeMap;

use prlake_datasets::lake::RepoState;
use prlake_udfs::stamp::Stamp;

use crate::digest::Digest;

/// The tables of one repository, as one caller sees them.
pub(crate) struct TableVersions {
    caller: Digest,
    /// Files never change, so their paths stand for their rows.
    files: BTreeMap<String, String>,
}

impl TableVersions {
    /// `granted` is the pattern of the branches that the caller may read, if not all.
    pub fn new(repo: &str, state: &RepoState, granted: Option<String>) -> Self {
        let files = state.tables.iter().map(|(table, files)| {
            let paths = files.iter().fold(Stamp::default(), |stamp, file| stamp.and(file.path.as_bytes()));
            (table.clone(), format!("{table} {paths}"))
        });
        let mut versions = Self { caller: Digest::default().and(repo), files: files.collect() };
        if let Some(pattern) = granted {
            // Which rows of a table are granted depends on other tables.
            versions.caller = versions.of_all().and(pattern);
        }
        versions
    }

    /// Identifies the tables among `relations`.
    pub fn of<'a>(&self, relations: impl IntoIterator<Item = &'a str>) -> Digest {
        relations.into_iter().filter_map(|name| self.files.get(name)).fold(self.caller, Digest::and)
    }

    /// Identifies every table.
    pub fn of_all(&self) -> Digest {
        self.caller.and(self.files.values().map(String::as_str).collect::<String>())
    }
}
