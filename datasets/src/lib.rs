//! The tables of a prlake lake, its layout, and the sources that fill it.
//!
//! This crate only re-exports. It is the stable API of `prlake-lake`, `prlake-git` and
//! `prlake-github`, and names each item so that what they share among themselves stays out of it.
//!
//! - A **change** is one first-parent commit of a branch, with all that it merged.
//! - The **trunk** is the default branch. A **release branch** receives backports from it.
//! - The **mirror** is the local git repository that was ingested.
//! - A **snapshot** lists every file of the lake. Writing one commits every table at once.

#[doc(hidden)]
pub use prlake_git::parsers;
pub use prlake_lake::{Error, Result};

/// Reads a git repository.
pub mod git {
    pub use prlake_git::repository::{
        Blamed, Edit, Mirror, Pick, Trial, fetch, fetch_until, is_url, name_from_url, without_credentials,
    };
    #[doc(hidden)]
    pub use prlake_git::repository::{Candidate, PlannedPick, cache_folder, web_address};
}

/// Reads issues, pull requests, review comments and CI runs from GitHub.
pub mod github {
    #[doc(hidden)]
    pub use prlake_github::choose_slug;
    pub use prlake_github::{Auth, DEFAULT_MONTHS, Options, Summary, Token, find_token, sync};
    pub use prlake_lake::forge::{ForgeState, Skipped, Slug};
}

/// Brings a lake up to date with a git repository.
pub mod ingest {
    pub use prlake_git::ingest::{DISMISSALS_FILE, Options, SETTINGS_FILE, Summary, ingest};
    #[doc(hidden)]
    pub use prlake_git::ingest::{SECRET_SETTINGS, TEAMS_FILE, ingest_with};
    pub use prlake_lake::Progress;
}

/// The lake: immutable Parquet files, and the snapshots that commit them.
pub mod lake {
    pub use prlake_lake::lake::{
        Damage, DataFile, FORMAT_VERSION, Harm, Holds, Lake, LedgerStamps, Partition, RepoState,
        ReportDetails, Snapshot, Source, Tracker, Upstream, Verified, Writer,
    };
}

/// Every table of the lake: its row type, its columns with their descriptions, and its partitions.
pub mod tables {
    pub use prlake_lake::tables::{
        Advisory, Blob, Branch, Build, Call, CallEdge, Cell, Change, ChangeTerms, ChangeVector, Column,
        Commit, CommitFile, CommitTerms, Day, Decision, EditTerms, FROM_GIT, File, FileChange, FileStats,
        ForgeItem, Hunk, Import, ImportEdge, ItemTerms, Link, OtherBranch, Outline, Partitioning, Passage,
        PathAlias, Release, Review, Row, StoredGap, Symbol, Table, Timestamp, TrackerItem, all, is_derived,
    };
    #[doc(hidden)]
    pub use prlake_lake::tables::{
        BranchPolicy, CommitId, ConversationComment, Coverage, FROM_GITHUB, ItemFacts, JudgedChange, LEDGER,
        METRICS, PullEvent, SubmittedReview, Verdict,
    };
}
