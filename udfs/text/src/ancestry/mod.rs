//! Ancestry without a walk: each commit is labelled with the intervals of ordinals that it reaches.

mod graph;
mod reach;

pub use graph::CommitGraph;
pub use reach::Reach;
