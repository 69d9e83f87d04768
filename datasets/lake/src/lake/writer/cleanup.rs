//! Makes a repository's folders agree with the newest snapshot, for readers that glob folders.

use std::collections::BTreeSet;
use std::fs;
use std::sync::PoisonError;

use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectMeta;
use object_store::path::Path;
use tracing::{debug, info};

use super::{CleanupScope, Phase, Writer};
use crate::lake::index::{Index, RepoEntry};
use crate::lake::publish::GRACE_PERIOD;
use crate::lake::store::REQUESTS_AT_ONCE;
use crate::lake::{DataFile, layout};
use crate::{Result, tables};

/// The paths that may be in the tables' folders, and those that may be in `_retired`.
type Candidates = (BTreeSet<String>, BTreeSet<String>);

fn is_irreplaceable(path: &Path) -> bool {
    layout::parse(path).is_some_and(|place| !tables::is_derived(place.table))
}

impl Writer {
    /// Retires replaced files, and removes those that were never committed or whose grace period is over.
    /// Returns how many files it moved to `_lost/`.
    pub(super) async fn clean_up(&self) -> Result<usize> {
        let written = self.written.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let (mut present, mut retired) = self.candidates(&written).await?;
        let states = self.lake.list(&layout::repo_folder(layout::STATES, &self.repo)).await?;
        // Read the snapshot after the listings. A later writer commits its fence before it writes, so if
        // there is no fence, the listings have none of its files.
        let index = self.lake.index().await?;
        let is_fenced = self.claim.check(&index, &self.repo).is_err();
        if is_fenced {
            (present, retired) = (written.clone(), BTreeSet::new());
        }
        let state = self.lake.state_in(&index, &self.repo).await?.unwrap_or_default();
        let (live, mut copies, mut expired) = (state.paths(), Vec::new(), Vec::new());
        let mut set_aside = 0;
        for text in present.iter().filter(|path| !live.contains(path.as_str())) {
            let path = layout::store_path(text)?;
            if state.retired.contains_key(text) {
                copies.push((path.clone(), layout::retired_path(&path)));
            } else if !written.contains(text)
                && is_irreplaceable(&path)
                && self.cleanup_scope != CleanupScope::Everything
            {
                // The file is from an interrupted writer, or from a commit whose snapshot was lost.
                set_aside += 1;
                copies.push((path.clone(), layout::lost_path(&path)));
            }
            expired.push(path);
        }
        for path in
            retired.iter().filter(|&path| !state.retired.contains_key(path) && !live.contains(path.as_str()))
        {
            expired.push(layout::retired_path(&layout::store_path(path)?));
        }
        if !is_fenced {
            expired.extend(self.old_snapshots(&index).await?);
            expired.extend(self.old_states(&index, states));
        }
        if !is_fenced && self.cleanup_scope == CleanupScope::Everything {
            let lost = tables::all()
                .map(|table| format!("{}/{}", layout::LOST, layout::repo_folder(table.name, &self.repo)));
            expired.extend(self.lake.list_all(lost.collect()).await?.into_iter().map(|file| file.location));
        }
        debug!(repo = self.repo, to_copy = copies.len(), to_remove = expired.len(), set_aside, "cleaning up");
        let copies = stream::iter(copies).map(|(from, to)| async move { self.lake.copy(&from, &to).await });
        copies.buffer_unordered(REQUESTS_AT_ONCE).try_collect::<()>().await?;
        self.lake.delete(expired).await?;
        if self.lake.bucket.is_none()
            && (self.cleanup_scope != CleanupScope::KnownFiles || self.phase != Phase::Committed)
        {
            self.remove_partial_files();
        }
        Ok(set_aside)
    }

    /// The paths to consider. If the previous writer cleaned up, they are known without a listing.
    async fn candidates(&self, written: &BTreeSet<String>) -> Result<Candidates> {
        if self.cleanup_scope == CleanupScope::KnownFiles {
            let present = self.base.paths().into_iter().map(str::to_owned).chain(written.iter().cloned());
            return Ok((present.collect(), self.base.retired.keys().cloned().collect()));
        }
        let listed = self.lake.list_all(self.folders()).await?.into_iter().map(|file| file.location);
        let (mut present, mut retired) = Candidates::default();
        for path in listed.filter(layout::is_own_file) {
            match layout::before_retirement(&path) {
                Some(original) => retired.insert(original.to_owned()),
                None => present.insert(path.into()),
            };
        }
        Ok((present, retired))
    }

    fn folders(&self) -> Vec<String> {
        let tops = tables::all().map(|table| table.name).chain([layout::BUNDLES]);
        let folders = tops.map(|top| layout::repo_folder(top, &self.repo));
        folders.flat_map(|folder| [format!("{}/{folder}", layout::RETIRED), folder]).collect()
    }

    /// The snapshots and drafts to remove. The newest two snapshots stay. Ages are measured by the store's
    /// clock.
    async fn old_snapshots(&self, index: &Index) -> Result<Vec<Path>> {
        let listed = self.lake.list(layout::SNAPSHOTS).await?;
        let now = listed.iter().map(|file| file.last_modified).max().unwrap_or_default();
        let is_old = |file: &ObjectMeta| {
            let is_replaced = layout::number(&file.location).map(|number| number + 1 < index.number);
            now - file.last_modified > GRACE_PERIOD
                && is_replaced.unwrap_or(layout::is_own_file(&file.location))
        };
        Ok(listed.into_iter().filter(is_old).map(|file| file.location).collect())
    }

    /// The state files to remove. Each stays until its successor is older than the grace period.
    fn old_states(&self, index: &Index, mut listed: Vec<ObjectMeta>) -> Vec<Path> {
        listed.sort_by_key(|file| file.last_modified);
        if let Some(RepoEntry::InFile(current)) = index.repos.get(&self.repo) {
            let now = listed.last().map(|file| file.last_modified).unwrap_or_default();
            let old = listed.iter().take_while(|file| now - file.last_modified > GRACE_PERIOD).count();
            listed.truncate(old.saturating_sub(1));
            listed.retain(|file| file.location.as_ref() != current.state);
        } else if self.cleanup_scope != CleanupScope::Everything {
            // Another writer may be about to commit them, as the lake changes its format.
            listed.clear();
        }
        listed.into_iter().map(|file| file.location).collect()
    }

    /// Copies a file to `_lost/`, before the snapshot stops listing it.
    pub fn set_aside(&self, file: &DataFile) -> Result<()> {
        let path = file.location()?;
        info!(path = file.path, "copying a file to _lost/");
        self.runtime.block_on(self.lake.copy(&path, &layout::lost_path(&path)))
    }

    /// Removes the temporary files of interrupted writes, which the local store does not list, and then
    /// empty folders.
    fn remove_partial_files(&self) {
        fn clear(folder: &std::path::Path) {
            for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if path.is_dir() {
                    clear(&path);
                } else if name.split_once('#').is_some_and(|(name, _)| layout::is_own_file(&name.into())) {
                    fs::remove_file(&path).ok();
                }
            }
            fs::remove_dir(folder).ok();
        }
        for folder in self.folders() {
            let folder = self.lake.root.join(folder);
            clear(&folder);
            for parent in folder.ancestors().skip(1).take_while(|parent| *parent != self.lake.root) {
                fs::remove_dir(parent).ok();
            }
        }
    }
}
