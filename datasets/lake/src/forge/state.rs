//! What the snapshot remembers of a repository's forge.

use serde::{Deserialize, Serialize};

use super::Slug;
use crate::tables::Timestamp;

/// Raise this when the lists give a new column. The next sync then reads them again.
pub const FACTS_VERSION: u32 = 1;

/// How far a repository's forge has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ForgeState {
    /// The repository on the forge, by the name that it had at the last sync.
    pub slug: Slug,
    /// When the last sync that ended well began. `None` if none has.
    pub synced_at: Option<Timestamp>,
    /// Every pull request that changed from then on has a row. `skipped` names any other missing data.
    pub whole_since: Option<Timestamp>,
    /// Whether the last sync left the lake with exactly the pull requests that were open.
    pub are_open_prs_whole: bool,
    /// Whether the last sync had a token.
    pub has_token: bool,
    /// Why the last sync failed, if it did.
    pub last_error: Option<String>,
    /// What the last sync left unread.
    pub skipped: Vec<Skipped>,
    /// The items that GitHub failed to serve to the last sync, such as `#12`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unserved: Vec<String>,
    #[doc(hidden)]
    pub cursors: Cursors,
}

impl ForgeState {
    /// Whether GitHub has answered for this repository, so that there is a sync to go on with.
    pub fn is_begun(&self) -> bool {
        self.cursors.repo_id.is_some()
    }

    /// Whether a token was refused the issues. An earlier release did not note why they were refused.
    #[doc(hidden)]
    pub fn lacks_issues(&self) -> bool {
        let were_refused = self.skipped.contains(&Skipped::new("issues", "not_permitted"));
        self.cursors.lacks_issues || (were_refused && self.cursors.facts_version == 0)
    }

    /// Makes the next sync read its whole range again. Until then, answers name GitHub as unavailable.
    pub fn read_again(&mut self, cause: &str) {
        let Cursors { repo_id, since, .. } = self.cursors;
        self.cursors = Cursors { repo_id, since, ..Cursors::default() };
        (self.whole_since, self.are_open_prs_whole, self.last_error) = (None, false, Some(cause.into()));
    }
}

/// A part that a sync did not read to its end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// `open_prs`, `prs`, `files`, `commits`, `reviews`, `timelines`, `issues`, `builds`, `linked_issues`, or
    /// `fields` for single values that were withheld.
    pub part: String,
    /// `no_token`, `rate_limited`, `not_permitted`, `not_wanted`, `not_listed`, `not_served`, `failed`, or `unfinished` while the
    /// sync runs and after it was killed.
    pub reason: String,
}

impl Skipped {
    #[doc(hidden)]
    pub fn new(part: &str, reason: &str) -> Self {
        Self { part: part.to_owned(), reason: reason.to_owned() }
    }
}

/// Where the next sync resumes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursors {
    /// The forge's id, which stays when the repository is renamed.
    pub repo_id: Option<i64>,
    /// The ETag of the repository's own record.
    pub repo_tag: Option<Tag>,
    /// When the repository was created there. A range that starts earlier has all of it.
    pub created_at: Option<Timestamp>,
    /// The [`FACTS_VERSION`] with which the lists are read.
    pub facts_version: u32,
    /// Whether a token was refused the issues, and none has been given them since. It saw no issue that a pull request closes.
    pub lacks_issues: bool,
    /// The default branch on the forge.
    pub default_branch: String,
    /// The start of the longest range that was asked for.
    pub since: Option<Timestamp>,
    /// The open pull requests, of any age.
    pub open: OpenWalk,
    /// The pull requests, by their last change.
    pub pulls: Walk,
    /// The issues.
    pub issues: Walk,
    /// The review comments.
    pub comments: Walk,
    /// The CI runs.
    pub runs: Walk,
}

/// An ETag, and the request that it answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tag {
    /// The path and query of the request.
    pub route: String,
    /// The `ETag` header of its reply.
    pub etag: String,
}

/// The place in the list of open pull requests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpenWalk {
    /// When the first page was asked for.
    pub began_at: Option<Timestamp>,
    /// Where the next page starts.
    pub cursor: Option<String>,
    /// Whether the last page has been read.
    pub is_done: bool,
    /// How many more GitHub counts than it lists, as it does when some are hidden as spam.
    pub unlisted: i64,
}

/// The place in a list that is ordered by time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Walk {
    /// The start of the range that is in the lake, except for the `pending` passes.
    pub since: Option<Timestamp>,
    /// The end of that range.
    pub until: Option<Timestamp>,
    /// The newest first.
    pub pending: Vec<Pass>,
    /// The ETag of the newest page.
    pub tag: Option<Tag>,
    /// The items that GitHub failed to serve, and that the walk went past. Only a backfill tries them again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<String>,
}

/// A span of a list that is yet to be read. Both ends belong to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// The earlier end.
    pub from: Timestamp,
    /// The later end. `None` for the present.
    pub to: Option<Timestamp>,
    /// GraphQL's cursor, or the query of REST's next page.
    pub cursor: Option<String>,
}

impl Cursors {
    /// Starts the lists again whose rows lack columns, as an earlier release wrote them.
    pub fn upgrade(&mut self) {
        if self.facts_version < FACTS_VERSION {
            (self.repo_tag, self.open, self.pulls, self.issues, self.runs) = Default::default();
            self.facts_version = FACTS_VERSION;
        }
    }

    /// Starts each list again that has gone past an item.
    pub fn retry_passed_over(&mut self) {
        if !self.pulls.passed_over.is_empty() {
            self.open = OpenWalk::default();
        }
        for walk in [&mut self.pulls, &mut self.issues, &mut self.comments, &mut self.runs] {
            if !walk.passed_over.is_empty() {
                *walk = Walk::default();
            }
        }
    }

    /// Resets the cursors when a token is added or removed. REST and GraphQL cursors are not
    /// interchangeable, and rows that were read without a token lack the fields that only GraphQL has.
    pub fn change_api(&mut self, has_token: bool) {
        self.open.cursor = None;
        self.pulls.pending.iter_mut().for_each(|pass| pass.cursor = None);
        if has_token {
            (self.open, self.pulls, self.comments) = Default::default();
        }
    }
}

impl Walk {
    /// The time after which nothing is pending.
    pub fn whole_since(&self) -> Option<Timestamp> {
        self.pending.iter().filter_map(|pass| pass.to).max().or(self.since)
    }
}
