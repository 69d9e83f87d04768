//! Reads issues, pull requests, review comments and CI runs from GitHub into a lake.
//!
//! This crate is internal: `prlake-datasets` re-exports the part that is stable.
//!
//! A sync first walks the **lists**, which are ordered by time, and then reads the **details** that each
//! pull request's row still lacks: its files, commits, comments and timeline. A **pass** is a span of time in a list
//! that has not been read yet. A **checkpoint** commits the rows together with the position in each list,
//! so an interrupted sync resumes from there.

mod api;
mod batch;
mod client;
mod details;
mod graphql;
mod lists;
mod open;
mod permissions;
mod plan;
mod reply;
mod rest;
mod small_pages;
mod steps;
mod store;
mod syncer;
mod timeline;
mod token;
mod unserved;
mod walk;

use std::time::Duration;

pub use syncer::choose_slug;
pub use token::{Auth, Token, find_token};

use prlake_git::repository::Mirror;
use prlake_lake::Progress;
use prlake_lake::Result;
use prlake_lake::forge::{Skipped, Slug};
use prlake_lake::lake::{Lake, check_name};
use prlake_lake::tables::Timestamp;

/// How far back the first sync reads, unless it is told.
pub const DEFAULT_MONTHS: u32 = 12;

/// What to read, and how patiently.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The repository on GitHub. By default the one of the last sync, else the mirror's remote.
    pub slug: Option<Slug>,
    /// The address of the REST API, if it is not [`Slug::api_url`].
    pub api_url: Option<String>,
    /// Where the token comes from.
    pub auth: Auth,
    /// Read at least this many months back. `None` keeps the range of earlier syncs.
    pub months: Option<u32>,
    /// Whether to read the runs of GitHub Actions, which cost a request per hundred.
    pub with_builds: bool,
    /// The most that one sync waits for rate limits, in all.
    pub max_wait: Duration,
    /// How long one request may take.
    pub timeout: Duration,
    /// The pause after a request fails. It doubles with each further failure.
    pub retry_pause: Duration,
    /// How many requests are made between checkpoints.
    pub requests_per_checkpoint: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            slug: None,
            api_url: None,
            auth: Auth::Lookup,
            months: None,
            with_builds: true,
            max_wait: Duration::from_secs(15 * 60),
            timeout: Duration::from_secs(30),
            retry_pause: Duration::from_secs(1),
            requests_per_checkpoint: 25,
        }
    }
}

/// What a sync did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The repository on GitHub, by its present name.
    pub slug: Slug,
    /// Whether it wrote or removed any row.
    pub is_changed: bool,
    /// How many pull requests the lake has.
    pub prs: u64,
    /// How many issues the lake has.
    pub issues: u64,
    /// How many review comments the lake has.
    pub reviews: u64,
    /// How many CI runs the lake has, from any source.
    pub builds: u64,
    /// How many issues and pull requests were new or different.
    pub items_changed: u64,
    /// How many requests it made, with retries and redirects.
    pub requests: u64,
    /// See [`ForgeState::whole_since`](prlake_lake::forge::ForgeState::whole_since).
    pub whole_since: Option<Timestamp>,
    /// What it left unread.
    pub skipped: Vec<Skipped>,
    /// The items that GitHub failed to serve.
    pub unserved: Vec<String>,
}

/// Brings the `gh_*` tables, `pr_reviews` and `builds` of the lake's `repo` up to date. The next
/// [`ingest`](prlake_git::ingest::ingest) carries them into `pr_history`.
///
/// What was read before a failure is kept, and so is the error. Dropping the future loses only the
/// requests since the last checkpoint. Without a token, the end of the rate limit is no error.
pub async fn sync(
    lake: &Lake,
    repo: &str,
    mirror: Option<&Mirror>,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Summary> {
    check_name(repo)?;
    syncer::Syncer::start(lake, repo, mirror, options, progress).await?.finish().await
}
