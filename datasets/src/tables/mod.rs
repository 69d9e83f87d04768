//! Every table of the lake: its row type, its columns with their descriptions, and its partitions.

mod cell;
#[macro_use]
mod table;
mod code;
mod forge;
mod history;
mod report;

pub use cell::{Cell, Day, Timestamp};
pub use code::*;
pub use forge::*;
pub use history::*;
pub use report::*;
pub use table::{Column, Partitioning, Row, Table};

/// The tables that git alone fills. An ingest can make them again.
pub const FROM_GIT: &[&Table] = &[
    Branch::TABLE,
    Release::TABLE,
    Commit::TABLE,
    Change::TABLE,
    FileChange::TABLE,
    Hunk::TABLE,
    Link::TABLE,
    File::TABLE,
    Blob::TABLE,
    PathAlias::TABLE,
];

/// All tables, in the order in which the manual lists them.
pub fn all() -> impl Iterator<Item = &'static Table> {
    let others = [ForgeItem::TABLE, Review::TABLE, Build::TABLE, StoredGap::TABLE];
    FROM_GIT.iter().copied().chain(others)
}
