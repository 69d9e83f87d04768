//! Every table of the lake: its row type, its columns with their descriptions, and its partitions.

#[macro_use]
mod table;
mod advisories;
mod code;
mod decisions;
mod forge;
mod history;
mod index;
mod ledger;
mod metrics;
mod report;
mod terms;
mod tracker;

use arrow::array::RecordBatch;

pub use advisories::*;
pub use code::*;
pub use decisions::*;
pub use forge::*;
pub use history::*;
pub use index::*;
pub use ledger::*;
pub use metrics::*;
pub use prlake_text::{Cell, Day, Timestamp};
pub use report::*;
pub use table::{Column, LaterColumns, Partitioning, Row, Table};
pub use terms::*;
pub use tracker::*;

/// One value of a batch, or the type's default where it is null.
pub fn cell<T: Cell + Default>(batch: &RecordBatch, column: &str, row: usize) -> T {
    batch.column_by_name(column).and_then(|array| T::read(array, row)).unwrap_or_default()
}

/// The tables that git alone fills. An ingest can make them again.
pub const FROM_GIT: &[&Table] = &[
    Branch::TABLE,
    OtherBranch::TABLE,
    Release::TABLE,
    Commit::TABLE,
    Change::TABLE,
    FileChange::TABLE,
    Hunk::TABLE,
    CommitFile::TABLE,
    Link::TABLE,
    File::TABLE,
    Blob::TABLE,
    PathAlias::TABLE,
    Outline::TABLE,
    Symbol::TABLE,
    Call::TABLE,
    Import::TABLE,
    Passage::TABLE,
    FileStats::TABLE,
    CallEdge::TABLE,
    ImportEdge::TABLE,
];

/// The tables that are made from other tables, to answer faster.
const FROM_OTHERS: [&Table; 6] = [
    CommitId::TABLE,
    ChangeTerms::TABLE,
    CommitTerms::TABLE,
    EditTerms::TABLE,
    ItemTerms::TABLE,
    ChangeVector::TABLE,
];

/// The tables of the ledger. They are made from the others, and are valid only together.
pub const LEDGER: [&Table; 3] = [Verdict::TABLE, JudgedChange::TABLE, BranchPolicy::TABLE];

/// The tables that a sync with GitHub fills.
pub const FROM_GITHUB: [&Table; 6] = [
    ForgeItem::TABLE,
    Review::TABLE,
    SubmittedReview::TABLE,
    ConversationComment::TABLE,
    PullEvent::TABLE,
    Build::TABLE,
];

/// The tables of metrics. They are made from the others, together.
pub const METRICS: [&Table; 4] =
    [PullMetrics::TABLE, PullReviewer::TABLE, WeeklyMetrics::TABLE, Person::TABLE];

/// Whether a table can be made again from the clone and the other tables.
pub fn is_derived(table: &Table) -> bool {
    FROM_GIT
        .iter()
        .chain(&LEDGER)
        .chain(&METRICS)
        .chain(&[Coverage::TABLE])
        .chain(&FROM_OTHERS)
        .any(|derived| derived.name == table.name)
}

/// All tables, in the order in which the manual lists them.
pub fn all() -> impl Iterator<Item = &'static Table> {
    let others = [
        ForgeItem::TABLE,
        Review::TABLE,
        SubmittedReview::TABLE,
        ConversationComment::TABLE,
        PullEvent::TABLE,
        TrackerItem::TABLE,
        Build::TABLE,
        Decision::TABLE,
        Advisory::TABLE,
        StoredGap::TABLE,
    ];
    FROM_GIT
        .iter()
        .copied()
        .chain(others)
        .chain(METRICS)
        .chain([Coverage::TABLE])
        .chain(LEDGER)
        .chain(FROM_OTHERS)
}
