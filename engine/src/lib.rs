//! Repository history as a lakehouse.
//!
//! An [`Engine`] ingests git repositories into a **lake** of Parquet files, and answers questions
//! about them. A ready-made question is an **op**: a SQL script and a struct of arguments. Any
//! other is asked in SQL, where each op is a table function.
//!
//! ```no_run
//! use prlake::{Engine, IngestOptions, Repos, ops::BackportGaps};
//!
//! # async fn report() -> prlake::Result<()> {
//! let engine = Engine::open("lake")?;
//! engine.ingest("pytest".as_ref(), IngestOptions::default(), ()).await?;
//! for row in engine.run(&BackportGaps::default(), Repos::Only).await?.rows()? {
//!     println!("{} on {}: {}", row["title"], row["branch"], row["verdict"]);
//! }
//! # Ok(())
//! # }
//! ```

pub use datafusion::{self, arrow};
pub use prlake_answer::{Answer, Epistemic, Part, Row, Skipped};
#[doc(hidden)]
pub use prlake_cli as cli;
#[cfg(feature = "embeddings")]
pub use prlake_core::{EmbedOptions, EmbedSummary};
pub use prlake_core::{
    Engine, Explanation, RepairOptions, Repaired, Repos, Rows, SqlSession, Statement, SyncOptions,
};
pub use prlake_datasets as datasets;
pub use prlake_datasets::ingest::{Options as IngestOptions, Progress, Summary as IngestSummary};
pub use prlake_error::{Error, Result};
pub use prlake_script::session::functions;
pub use prlake_script::{Grant, StagePlan};
pub use prlake_settings::Date;
pub use prlake_udfs as udfs;

/// Security advisories that are imported from OSV files.
pub mod advisories {
    pub use prlake_datasets::tables::Advisory;
    pub use prlake_records::advisories::Imported;
}

/// The decisions and constraints that `review_brief` and `context_pack` show.
pub mod decisions {
    pub use prlake_datasets::tables::Decision;
    pub use prlake_records::decisions::Recorded;
}

/// A small repository that shows each verdict. It is built offline, with no `git` program.
pub mod demo {
    pub use prlake_demo::{NAME, build};
}

/// The ops. Each is a SQL script and a struct of arguments.
pub mod ops {
    pub use prlake_ops::{
        AffectedReleases, BackportGap, BackportGaps, BackportPlan, BisectCandidates, BlameRange, Branches,
        ContextPack, Conventions, Depth, DuplicateCheck, Entry, FailOn, Failing, FirstBuild, History,
        HitKind, ItemState, Op, PrCheck, ReleaseNotes, ReviewBrief, Rule, Scope, Search, Section, Stage,
        SymbolHistory, Tier, Widener, all, find,
    };
}

/// Writes answers for people and for programs.
pub mod output {
    pub use prlake_answer::{Document, Format, RecordWriter, Style, Terminal};
    pub use prlake_udfs::markdown::printable;
}

/// The fields of an argument or settings struct.
pub mod schema {
    pub use prlake_settings::schema::{Field, Kind, Shape};
}

/// Settings and dismissals. A flag overrides a `PRLAKE_*` variable, which overrides `prlake.toml`.
pub mod settings {
    pub use prlake_records::text::read_text;
    pub use prlake_settings::{Dismissal, Policy, Secret, Settings, Sources};
}

/// Trackers that are linked to a repository.
pub mod trackers {
    pub use prlake_datasets::lake::{Holds, Tracker};
    pub use prlake_records::trackers::{GITHUB, Link, Linked};
}
