//! Stores prlake's tables: their schemas, the Parquet files, and the snapshots that commit them.
//!
//! It knows nothing of git, of GitHub's API or of DataFusion. This crate is internal:
//! `prlake-datasets` re-exports the part that is stable.
//!
//! - A **lake** is a folder or a bucket that holds the tables of any number of repositories.
//! - A **snapshot** lists every file of the lake. Writing one commits every table at once.
//! - A **partition** is the files of a table that share a repository, branch and year.
//! - A **writer** changes the tables of one repository. Each repository has one at a time.
//! - A **forge** is the site that hosts a repository's issues and pull requests: GitHub.
//!
//! [`Error`] is here because every crate that fills a lake returns it.

mod coverage;
mod error;
pub mod forge;
pub mod lake;
mod progress;
pub mod tables;

pub use error::{Cause, Error, Result, flatten};
pub use progress::Progress;
