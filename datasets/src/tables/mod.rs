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

/// All tables, in the order in which the manual lists them.
pub fn all() -> [&'static Table; 12] {
    [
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
        ForgeItem::TABLE,
        StoredGap::TABLE,
    ]
}
