//! Takes from `gh_items` what the tables of git need.

use prlake_lake::Result;
use prlake_lake::lake::{RepoState, Writer};
use prlake_lake::tables::{ForgeItem, Row};

use crate::history::Pull;

const COLUMNS: [&str; 16] = [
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
    "merge_sha",
    "upstream_pr_number",
    "commit_count",
    "commit_subjects",
    "commit_times",
];

/// The paths of the files of `gh_items`. Files are immutable, so these change whenever the rows do.
pub(super) fn version(state: &RepoState) -> Vec<&str> {
    state.files(ForgeItem::TABLE).iter().map(|file| file.path.as_str()).collect()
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
