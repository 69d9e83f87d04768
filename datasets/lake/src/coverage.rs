//! Says how much of each table was read. Each commit stores that as the table `coverage`.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::forge::{FACTS_VERSION, ForgeState};
use crate::lake::{Holds, RepoState};
use crate::tables::{
    Branch, Build, Change, Commit, CommitFile, ConversationComment, Coverage, FileChange, ForgeItem, Hunk,
    METRICS, Person, PullEvent, Release, Review, Row, SubmittedReview, Table, Timestamp, TrackerItem,
};

const METRICS_SOURCES: [&Table; 9] = [
    Branch::TABLE,
    Release::TABLE,
    Commit::TABLE,
    Change::TABLE,
    ForgeItem::TABLE,
    Review::TABLE,
    SubmittedReview::TABLE,
    ConversationComment::TABLE,
    PullEvent::TABLE,
];

/// How much was read, of any table.
#[derive(Clone, Default)]
struct Extent {
    is_unread: bool,
    since: Option<Timestamp>,
    read_at: Option<Timestamp>,
    cause: Option<String>,
}

impl Extent {
    fn unread(cause: &str) -> Self {
        Self { is_unread: true, cause: Some(cause.into()), ..Self::default() }
    }

    fn since(since: Option<Timestamp>) -> Self {
        Self { since, cause: since.map(|_| "period".into()), ..Self::default() }
    }

    fn of(self, table: &Table) -> Coverage {
        let status = match (self.is_unread, &self.cause) {
            (true, _) => "unread",
            (_, Some(_)) => "partial",
            _ => "complete",
        };
        let Self { since, read_at, cause, .. } = self;
        Coverage { table_name: table.name.into(), status: status.into(), since, read_at, cause }
    }
}

/// `parts` are those of a sync that fill the table.
fn of_github(github: &ForgeState, parts: &[&str], since: Option<Timestamp>) -> Extent {
    let skipped = github.skipped.iter().find(|skipped| parts.contains(&skipped.part.as_str()));
    let mut extent =
        Extent::since(since.filter(|since| github.cursors.created_at.is_none_or(|created| created < *since)));
    extent.read_at = github.synced_at;
    let failure = github.last_error.as_ref().map(|_| "failed".to_owned());
    extent.cause = skipped.map(|skipped| skipped.reason.clone()).or(failure).or(extent.cause);
    extent.is_unread = since.is_none() && extent.cause.is_some();
    extent
}

impl RepoState {
    /// A hash of the files that the metrics are made from, and of their own.
    #[doc(hidden)]
    pub fn metrics_sources(&self) -> String {
        let paths = METRICS_SOURCES.iter().chain(&METRICS).flat_map(|table| self.files(table));
        format!("{:016x}", paths.fold(0, |hash, file| xxh3_64_with_seed(file.path.as_bytes(), hash)))
    }

    /// The rows of the table `coverage`.
    #[doc(hidden)]
    pub fn coverage(&self) -> Vec<Coverage> {
        let github = self.forge.as_ref().filter(|github| github.is_begun());
        let no_github = || Extent::unread("no_forge_data");
        let of_pulls = |parts: &[&str]| {
            github.map_or_else(no_github, |github| of_github(github, parts, github.whole_since))
        };
        let timelines = match github {
            Some(github) if github.cursors.facts_version < FACTS_VERSION => Extent::unread("earlier_release"),
            _ => of_pulls(&["prs", "timelines"]),
        };
        let of_trackers = |holds| {
            let mut files = self
                .trackers
                .iter()
                .filter(|tracker| tracker.holds == holds && tracker.path.is_some())
                .peekable();
            files.peek()?;
            let cause =
                files.any(|tracker| tracker.last_error.is_some()).then(|| "tracker_unavailable".into());
            Some(Extent { cause, ..Extent::default() })
        };
        // A repair may have kept a tracker's rows, and lost its link.
        let not_linked =
            Extent { is_unread: self.files(TrackerItem::TABLE).is_empty(), ..Extent::unread("not_linked") };
        let runs = github.map(|github| of_github(github, &["builds"], github.cursors.runs.whole_since()));
        let builds = runs.clone().filter(|runs| !runs.is_unread).or(of_trackers(Holds::Builds)).or(runs);

        let mut rows: Vec<Coverage> = [FileChange::TABLE, Hunk::TABLE, CommitFile::TABLE]
            .map(|table| Extent::since(self.source.since).of(table))
            .into();
        rows.extend([
            of_pulls(&["open_prs", "prs", "issues"]).of(ForgeItem::TABLE),
            of_pulls(&["prs", "reviews"]).of(Review::TABLE),
            builds.unwrap_or_else(no_github).of(Build::TABLE),
            of_trackers(Holds::Items).unwrap_or(not_linked).of(TrackerItem::TABLE),
        ]);
        rows.extend(
            [SubmittedReview::TABLE, ConversationComment::TABLE, PullEvent::TABLE]
                .map(|table| timelines.clone().of(table)),
        );

        let with_inline = if timelines.is_unread {
            timelines
        } else {
            of_pulls(&["open_prs", "prs", "timelines", "reviews"])
        };
        let sources = self.metrics_sources();
        rows.extend(METRICS.map(|table| {
            let extent = match &self.metrics {
                None => Extent::unread("not_made"),
                Some(stamp) if !stamp.starts_with(&sources) => {
                    Extent { cause: Some("out_of_date".into()), ..Extent::default() }
                }
                _ if table.name == Person::TABLE.name => Extent::default(),
                // Git alone gives the merged pull requests.
                _ => Extent {
                    is_unread: with_inline.is_unread && self.files(table).is_empty(),
                    ..with_inline.clone()
                },
            };
            extent.of(table)
        }));
        rows
    }
}
