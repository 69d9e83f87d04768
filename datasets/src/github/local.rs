//! Takes a pull request's files from the mirror, where they cost no request and have no cap.

use gix::ObjectId;
use rayon::prelude::*;

use super::details::{lacks_files, set_files};
use super::run::Run;
use crate::Result;
use crate::git::diff;

impl Run<'_> {
    /// It goes by the commits that GitHub names, so a stale `refs/pull/N/head` misleads nothing.
    pub async fn files_from_mirror(&mut self) -> Result<()> {
        let Some(mirror) = self.mirror.cloned() else { return Ok(()) };
        let id = |sha: &Option<String>| ObjectId::from_hex(sha.as_ref()?.as_bytes()).ok();
        let lacking = self.lacking(lacks_files).into_iter();
        let ends: Vec<(i64, ObjectId, ObjectId)> = lacking
            .filter_map(|item| Some((item.number, id(&item.base_sha)?, id(&item.head_sha)?)))
            .collect();
        let task = tokio::task::spawn_blocking(move || -> Vec<(i64, Vec<String>)> {
            let read = ends.into_par_iter().map_init(
                || mirror.handle(),
                |repo, (number, base, head)| Some((number, changed_paths(repo, base, head)?)),
            );
            read.flatten().collect()
        });
        for (number, paths) in task.await? {
            self.store.edit_item(number, |item| set_files(item, paths, false));
        }
        Ok(())
    }
}

/// What `head` changed since it left `base`. `None` if the mirror lacks any of that.
fn changed_paths(repo: &gix::Repository, base: ObjectId, head: ObjectId) -> Option<Vec<String>> {
    let tree = |commit: ObjectId| Some(repo.find_commit(commit).ok()?.tree_id().ok()?.detach());
    let (_, new) = (tree(base)?, tree(head)?);
    let fork = repo.merge_bases_many(base, &[head]).ok()?.first()?.detach();
    let mut files = diff::changed_files(repo, Some(tree(fork)?), new).ok()?;
    diff::join_renames(repo, &mut files).ok()?;
    Some(files.into_iter().map(|file| file.path).collect())
}
