//! The ops. Each is a SQL script and a struct of arguments.
//!
//! Its subcommand, its SQL table function and its reference page all derive from that struct.
//!
//! An op turns its arguments into a [`Plan`]: the script, and the values that it binds. The logic is in the script.

mod affected_releases;
mod aliases;
mod arguments;
mod backport_gap;
mod backport_gaps;
mod backport_plan;
mod backports;
mod bisect_candidates;
mod blame_range;
mod branches;
mod change;
mod context_pack;
mod conventions;
mod duplicates;
mod first_build;
mod history;
pub mod ledger;
pub mod metrics;
mod osv;
mod outputs;
mod plan;
mod registry;
mod release_notes;
mod review_brief;
mod search;
mod sources;
mod stored_report;

pub use affected_releases::AffectedReleases;
pub use aliases::take as take_argument;
pub use backport_gap::BackportGap;
pub use backport_gaps::{BackportGaps, Failing, Scope};
pub use backport_plan::BackportPlan;
pub use backports::Depth;
pub use bisect_candidates::{BisectCandidates, Widener};
pub use blame_range::{BlameRange, Stage};
pub use branches::Branches;
pub use context_pack::{ContextPack, Section};
pub use conventions::{Conventions, Rule};
pub use duplicates::{DuplicateCheck, FailOn, PrCheck};
pub use first_build::FirstBuild;
pub use history::{History, SymbolHistory};
pub use outputs::Outputs;
pub use plan::{Op, Plan, Target};
pub use registry::{Entry, all, find};
pub use release_notes::ReleaseNotes;
pub use review_brief::{ReviewBrief, Tier};
pub use search::{HitKind, ItemState, Search};
pub use sources::without_unreadable;
