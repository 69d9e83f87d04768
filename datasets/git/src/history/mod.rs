//! What the commit graph, its messages and the forge's pull requests say, before any diff is read.

mod change;
mod graph;
mod links;
mod pull;
mod rebase;
mod releases;
pub(crate) mod statement;
pub(crate) mod title;

pub(crate) use change::{LandedChange, landed_changes};
pub(crate) use graph::{Graph, Node};
pub(crate) use links::links;
pub use pull::Pull;
pub(crate) use rebase::place_pulls;
pub(crate) use releases::Releases;

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}
