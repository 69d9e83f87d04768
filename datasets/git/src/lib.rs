//! Reads a git repository into the tables of a lake: its history, its diffs and its code.
//!
//! It knows nothing of GitHub's API, and never writes into a clone. This crate is internal:
//! `prlake-datasets` re-exports the part that is stable.
//!
//! - The **mirror** is the local git repository that is read.
//! - The **trunk** is the default branch. A **release branch** receives backports from it.
//! - The **upstream** of a fork is the branch of another project that it takes fixes from.
//! - A **change** is one first-parent commit of a branch, with all that it merged.
//! - A **statement** is what a message says of another commit or issue, such as "Fixes #7". A
//!   **link** is a statement as a row.
//!
//! [`repository`] reads git's objects, `history` interprets the commit graph, and [`ingest`] writes
//! the rows. Each uses only those before it.

mod error;
mod history;
pub mod ingest;
#[doc(hidden)]
pub mod parsers;
pub mod repository;

pub use history::Pull;
