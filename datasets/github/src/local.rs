//! Takes a pull request's files from the mirror, where they cost no request and have no cap.

use prlake_git::repository::files_of_pulls;
use prlake_lake::Result;

use super::details::{lacks_files, set_files};
use super::run::Run;

impl Run<'_> {
    /// It goes by the commits that GitHub names, so a stale `refs/pull/N/head` misleads nothing.
    pub async fn files_from_mirror(&mut self) -> Result<()> {
        let Some(mirror) = self.mirror.cloned() else { return Ok(()) };
        let lacking = self.lacking(lacks_files).into_iter();
        let pulls: Vec<(i64, String, String)> = lacking
            .filter_map(|item| Some((item.number, item.base_sha.clone()?, item.head_sha.clone()?)))
            .collect();
        let task = tokio::task::spawn_blocking(move || files_of_pulls(&mirror, pulls));
        for (number, paths) in task.await? {
            self.store.edit_item(number, |item| set_files(item, paths, false));
        }
        Ok(())
    }
}
