//! Reads a git repository through gix.

mod blame;
mod branch_commits;
mod branch_diff;
pub(crate) mod branch_names;
mod content;
pub(crate) mod diff;
pub(crate) mod hunks;
mod mirror;
pub(crate) mod refs;
mod remote;
mod renames;
mod trial;

pub use blame::Blamed;
pub(crate) use content::{Content, path_text};
pub use mirror::Mirror;
pub use remote::{fetch, fetch_until, is_url, name_from_url, without_credentials};
pub use trial::{Edit, Pick, Trial};
