//! Makes a new snapshot when the newest, or a state that it points to, cannot be read.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::Utc;
use tracing::{info, warn};

use super::index::{Index, RepoEntry};
use super::{DataFile, Lake, RepoState, layout, parquet_file};
use crate::tables::{self, Row, StoredGap, cell};
use crate::{Error, Result};

fn none_if_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(Error::LakeRead { file, cause }) => {
            warn!(file, cause, "skipping a damaged file");
            Ok(None)
        }
        read => read.map(Some),
    }
}

impl Lake {
    /// Restores the snapshot from its copy, or else from an older one and the tables' folders. It
    /// removes nothing. Returns a sentence for each thing that it did.
    pub async fn restore_snapshot(&self) -> Result<Vec<String>> {
        let (mut actions, retired) = (Vec::new(), self.retired_paths().await?);
        let listed = self.list(layout::SNAPSHOTS).await?;
        let mut files: Vec<_> = listed
            .into_iter()
            .filter_map(|file| Some((layout::number(&file.location)?, file.location)))
            .collect();
        files.sort();
        info!(snapshots_and_copies = files.len(), "checking whether the snapshot needs repair");
        let mut number = files.last().map_or(0, |file| file.0);
        let (mut index, mut is_exact) = (Index::default(), false);
        if let Some(newest) = none_if_damaged(self.index().await)? {
            (number, index, is_exact) = (newest.number, Index::clone(&newest), true);
        } else {
            for (own, path) in files.iter().rev() {
                if let Some(found) = none_if_damaged(self.read_snapshot(path).await)? {
                    (index, is_exact) = (found, *own == number);
                    break;
                }
            }
            let source = if is_exact { "its copy" } else { "the tables' folders" };
            actions.push(format!("Restored the snapshot from {source}."));
        }
        let mut folders = self.files_by_repo(None).await?;
        let mut repos: BTreeSet<String> = index.repos.keys().cloned().collect();
        for repo in folders.keys().filter(|repo| !index.repos.contains_key(*repo)) {
            if !is_exact || self.is_replaced(repo, "").await? {
                repos.insert(repo.clone());
            }
        }
        let uncached = Self { cache: None, ..self.clone() };
        for repo in repos {
            let known = none_if_damaged(uncached.state_in(&index, &repo).await)?.flatten();
            let is_replaced = !is_exact || self.is_replaced(&repo, index.writer_of(&repo)).await?;
            if !is_replaced
                && known
                    .as_ref()
                    .is_some_and(|state| state.paths().iter().all(|&path| !retired.contains(path)))
            {
                continue;
            }
            let (known, present) = (known.unwrap_or_default(), folders.remove(&repo).unwrap_or_default());
            let mut state = self.state_from_folders(&repo, &known, present, &retired).await?;
            for table in self.restore_emptied_tables(&known, &mut state).await? {
                actions.push(format!(
                    "{repo}: {table} has its rows of an earlier commit, and may lack later ones."
                ));
            }
            if state.paths() == known.paths() && !known.writer.is_empty() {
                // A new id shows later writers that the loss is known.
                if is_replaced {
                    actions
                        .extend(is_exact.then(|| format!("{repo}: a commit that changed no file was lost.")));
                    index.repos.insert(
                        repo,
                        RepoEntry::Inline(Arc::new(RepoState { writer: state.writer, ..known })),
                    );
                }
                continue;
            }
            if let Some(RepoEntry::InFile(pointer)) = index.repos.get(&repo) {
                state.source.mirror = pointer.mirror.clone();
            }
            actions.push(format!("{repo}: took its files as they are in its folders."));
            if known.writer.is_empty() {
                actions.push(format!(
                    "{repo}: its trackers' rows are kept; link their files again to keep them fresh."
                ));
            }
            if self.is_being_written(&repo).await? {
                actions.push(format!(
                    "{repo}: a writer was cut, so check its decisions and reports for doubles."
                ));
            }
            index.repos.insert(repo, RepoEntry::Inline(Arc::new(state)));
        }
        if !actions.is_empty() {
            let json = self.encode(Index { number: number + 1, ..index }).await?;
            if !self.put_snapshot(number + 1, json).await? {
                return Err(Error::Fenced("the lake".into()));
            }
            info!(snapshot = number + 1, repairs = actions.len(), "restored the snapshot");
        }
        if self.mend_snapshots().await? > 0 && actions.is_empty() {
            actions.push("Replaced a damaged copy of a snapshot, or an older snapshot.".into());
        }
        Ok(actions)
    }

    /// Brings back the retired files of each table that cannot be derived and is now empty, since the file
    /// that replaced them may be lost. Returns the names of those tables.
    async fn restore_emptied_tables(
        &self,
        known: &RepoState,
        state: &mut RepoState,
    ) -> Result<Vec<&'static str>> {
        let mut names = Vec::new();
        for table in tables::all().filter(|table| !tables::is_derived(table)) {
            if known.files(table).is_empty() || !state.files(table).is_empty() {
                continue;
            }
            for file in known.files(table) {
                let path = file.location()?;
                self.copy(&layout::retired_path(&path), &path).await?;
                self.delete(vec![layout::retired_path(&path)]).await?;
                state.retired.remove(&file.path);
            }
            state.tables.insert(table.name.into(), known.files(table).to_vec());
            names.push(table.name);
        }
        Ok(names)
    }

    /// Rebuilds a repository's state from the files in its folders. A known file that is neither there nor
    /// retired stays listed, so that `verify` reports its loss.
    async fn state_from_folders(
        &self,
        repo: &str,
        known: &RepoState,
        present: BTreeSet<String>,
        retired: &BTreeSet<String>,
    ) -> Result<RepoState> {
        let mut state = RepoState { writer: uuid::Uuid::new_v4().to_string(), ..known.clone() };
        state.source.read_again();
        for path in
            retired.iter().filter(|path| path.contains(&format!("{}/", layout::repo_folder("", repo))))
        {
            state.retired.entry(path.clone()).or_insert_with(Utc::now);
        }
        for files in state.tables.values_mut() {
            files.retain(|file| !state.retired.contains_key(&file.path));
        }
        let listed = known.paths();
        for path in present.iter().filter(|&path| !listed.contains(path.as_str())) {
            let location = layout::store_path(path)?;
            let is_current = layout::is_own_file(&location) && !state.retired.contains_key(path);
            let Some(place) = layout::parse(&location).filter(|_| is_current) else { continue };
            let bytes = self.get(&location).await?;
            let mut file = DataFile::new(path.clone(), place.partition, &bytes, 1);
            // A file that cannot be decoded is listed without a checksum, so that `verify` still reports
            // it.
            let Ok(batch) = parquet_file::decode(bytes, &[]) else {
                warn!(path, "listing a file that cannot be decoded");
                state.tables.entry(place.table.name.into()).or_default().push(DataFile {
                    checksum: None,
                    blocks: None,
                    ..file
                });
                continue;
            };
            file.rows = batch.num_rows() as u64;
            for row in (0..batch.num_rows()).filter(|_| place.table.name == StoredGap::TABLE.name) {
                let (branches, branch) =
                    (state.reports.entry(cell(&batch, "day", row)).or_default(), cell(&batch, "branch", row));
                if !branches.contains(&branch) {
                    branches.push(branch);
                }
            }
            state.tables.entry(place.table.name.into()).or_default().push(file);
        }
        Ok(state)
    }
}
