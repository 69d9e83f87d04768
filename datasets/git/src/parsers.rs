//! Entry points to private parsers, for the fuzz targets. They are not part of the API.

use std::collections::BTreeSet;

use prlake_lake::tables::Hunk;
use prlake_text::FileClass;

use crate::history::statement::statements;
use crate::history::title::{Heading, plain_subject};
use crate::repository::{branch_names, hunks};

/// Reads a message in every way that ingest does.
pub fn titles_in(message: &str) -> Vec<&str> {
    statements(message);
    let headings = [false, true].map(|is_merge| Heading::parse(message, is_merge, &BTreeSet::from([7])));
    headings.iter().filter_map(|heading| heading.title).map(plain_subject).collect()
}

pub fn hunks_between(old: &str, new: &str) -> Vec<Hunk> {
    hunks::between(old, new, FileClass::Source)
}

pub fn is_release_branch(branch: &str, project: &str) -> bool {
    branch_names::release_kind(branch, &[project.to_owned()]).is_some()
}
