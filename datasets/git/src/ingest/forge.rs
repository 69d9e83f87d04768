//! Takes from the forge what the tables of git need.

use prlake_lake::Result;
use prlake_lake::forge::HasRemote;
use prlake_lake::lake::{RepoState, Writer};
use prlake_lake::tables::{ForgeItem, Row};

use crate::history::Pull;
use crate::repository::{self, Mirror};

const COLUMNS: [&str; 18] = [
    "number",
    "kind",
    "state",
    "title",
    "body",
    "author",
    "labels",
    "linked_issues",
    "url",
    "base_branch",
    "head_branch",
    "head_sha",
    "merge_sha",
    "commit_shas",
    "upstream_pr_number",
    "commit_count",
    "commit_subjects",
    "commit_times",
];

/// The paths of the files of `gh_items`. Files are immutable, so these change whenever the rows do.
pub(super) fn version(state: &RepoState) -> Vec<&str> {
    state.files(ForgeItem::TABLE).iter().map(|file| file.path.as_str()).collect()
}

/// Where the project's pages are: on the GitHub that was read, or else at the clone's remote.
pub(super) fn web_address(mirror: &Mirror, state: Option<&RepoState>) -> Option<String> {
    let synced = state.and_then(|state| state.forge.as_ref()).filter(|forge| forge.is_begun());
    synced
        .map(|forge| format!("https://{}", forge.slug))
        .or_else(|| repository::web_address(&mirror.remote_url()?))
}

/// The pull requests that are no longer open, in no order.
pub(super) fn closed_pulls(writer: &Writer) -> Result<Vec<Pull>> {
    let mut pulls = Vec::new();
    for file in writer.state.files(ForgeItem::TABLE) {
        let batch = writer.read(file, &COLUMNS)?;
        let items = ForgeItem::rows(&batch).into_iter();
        pulls.extend(items.filter(|item| item.kind == "pr" && item.state != "open").map(Pull::new));
    }
    Ok(pulls)
}
