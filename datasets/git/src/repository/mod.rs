//! Reads a git repository through gix.

pub(crate) mod attributes;
mod blame;
mod branch_commits;
mod branch_diff;
pub(crate) mod branch_names;
pub(crate) mod commit;
mod content;
pub(crate) mod diff;
pub(crate) mod hunks;
mod listing;
pub(crate) mod mailmap;
mod mirror;
mod picks;
mod pull_files;
pub(crate) mod refs;
mod remote;
mod renames;
mod trial;
mod trunk;
pub(crate) mod upstream;

pub use blame::Blamed;
pub(crate) use content::{Content, path_text};
pub use mirror::Mirror;
pub use picks::{Candidate, PlannedPick};
pub use pull_files::{absent_commits, files_of_pulls};
pub use remote::{cache_folder, fetch, fetch_until, is_url, name_from_url, web_address, without_credentials};
pub use trial::{Edit, Pick, Trial};
