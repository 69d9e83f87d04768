//! The `search` op.

use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_records::names::repo_path;
use prlake_settings::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::{is_blank, row_limit};
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const DEFAULT_LIMIT: u32 = 10;
const LONGEST_QUERY: usize = 1000;

/// What a search can find.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HitKind {
    /// A merged change.
    Change,
    /// An issue of GitHub or of a linked tracker.
    Issue,
    /// A pull request that is no change: open, closed without merging, or not yet in the clone.
    Pr,
    /// A review of a pull request, or a comment on one.
    Comment,
}

/// The state of an issue or a pull request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemState {
    /// Still open.
    Open,
    /// Closed, and not merged.
    Closed,
    /// Merged.
    Merged,
}

/// Search changes, issues, pull requests and review comments by their words.
///
/// Rare words count for more than common ones. Each hit has a snippet, a link, and the tracker records that it is,
/// belongs to or closes.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Search {
    /// The words to look for. A number or a key, such as `1234` or `CVE-2025-1234`, is matched whole.
    #[schemars(extend("x-prose" = true))]
    pub query: Option<String>,
    /// What to search. The default is every kind.
    pub kind: Vec<HitKind>,
    /// List only the hits that have every word.
    pub all_words: bool,
    /// Only what was merged, opened or written from this date on.
    pub since: Option<Date>,
    /// Only what was merged, opened or written before this date.
    pub until: Option<Date>,
    /// Only what this person wrote: any part of a name, a login or an e-mail address.
    pub author: Option<String>,
    /// Only the changes, pull requests and comments on this file or folder.
    pub path: Option<String>,
    /// Only the hits with this label, on themselves or on their pull request.
    pub label: Option<String>,
    /// Only the hits in this state. A comment has that of its pull request.
    pub state: Option<ItemState>,
    /// Only the history of this branch or version, and the pull requests to it. The default is every branch.
    pub branch: Option<String>,
    /// Search the comments of bots too.
    pub bots: bool,
    /// The most hits to list, or 0 for 200. The default is 10.
    pub limit: Option<u32>,
}

impl Arguments for Search {}

impl Op for Search {
    fn check(&self) -> Result<()> {
        let problem = if is_blank(self.query.as_ref()) {
            "give the words to look for with --query"
        } else if self.query.as_ref().is_some_and(|query| query.chars().count() > LONGEST_QUERY) {
            "--query takes up to 1,000 characters; to compare a whole report, use `prlake duplicate-check`"
        } else if self.since.zip(self.until).is_some_and(|(since, until)| since.0 >= until.0) {
            "--since is not before --until; swap them"
        } else {
            return Ok(());
        };
        Err(Error::Argument(problem.into()))
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let query = self.query.clone().unwrap_or_default();
        let wants = |kind| self.kind.is_empty() || self.kind.contains(&kind);
        let lowered = |text: &Option<String>| text.as_deref().map(|text| text.trim().to_lowercase());
        let state = self.state.map(|state| match state {
            ItemState::Open => "open",
            ItemState::Closed => "closed",
            ItemState::Merged => "merged",
        });
        let sources: &[&str] =
            if wants(HitKind::Comment) { &["issues", "reviews", "timelines"] } else { &["issues"] };
        Plan::new("ops/search.sql", layouts::search)
            .relying_on(target, sources)
            .with_tracker_precedence(target)?
            .with_sync_time(target)?
            .bind("has_terms", target.state.has_terms())?
            .bind("has_digits", query.contains(|letter: char| letter.is_ascii_digit()))?
            .bind("query", query)?
            .bind("wants_changes", wants(HitKind::Change))?
            .bind("wants_issues", wants(HitKind::Issue))?
            .bind("wants_pulls", wants(HitKind::Pr))?
            .bind("wants_comments", wants(HitKind::Comment))?
            .bind("wants_bots", self.bots)?
            .bind("all_words", self.all_words)?
            .bind("since", self.since.map(|date| date.0))?
            .bind("until", self.until.map(|date| date.0))?
            .bind("author", lowered(&self.author))?
            .bind("label", lowered(&self.label))?
            .bind("state", state.map(str::to_owned))?
            .bind("path", self.path.as_deref().map(repo_path).filter(|path| !path.is_empty()))?
            .bind("branch", self.branch.as_ref().map(|name| target.branch(name)))?
            .bind("limit", row_limit(self.limit.unwrap_or(DEFAULT_LIMIT)))
    }
}
