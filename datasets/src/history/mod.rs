//! What the commit graph and its messages say, before any diff is read.

mod change;
mod graph;
mod links;
mod releases;
mod statement;
mod title;

pub(crate) use change::{Landed, landed_changes};
pub(crate) use graph::{Graph, Node};
pub(crate) use links::links;
pub(crate) use releases::Releases;

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}
