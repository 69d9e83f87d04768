//! Reads one commit object, in whatever encoding it has.

use chrono::DateTime;
use gix::ObjectId;
use gix::objs::CommitRef;
use prlake_lake::Result;
use prlake_lake::tables::Timestamp;

use crate::error::Doing;

/// The last second of the year 9999. Readers reject later times, and broken commits have them.
const LATEST_SECOND: i64 = 253_402_300_799;

/// A commit as git stores it, without its place in the history.
pub(crate) struct RawCommit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub author: String,
    pub author_email: String,
    pub authored_at: Timestamp,
    pub committer: String,
    pub committer_email: String,
    pub committed_at: Timestamp,
    pub message: String,
}

impl RawCommit {
    pub fn read(repo: &gix::Repository, id: ObjectId) -> Result<Self> {
        let object = repo.find_object(id).doing(format_args!("read commit {id}"))?;
        let commit =
            CommitRef::from_bytes(&object.data, id.kind()).doing(format_args!("parse commit {id}"))?;
        let label = commit.encoding.map(|label| &**label);
        let text = |bytes: &[u8]| prlake_text::decode::labelled(bytes, label).trim_ascii().to_owned();
        let (author, committer) =
            (commit.author().unwrap_or_default(), commit.committer().unwrap_or_default());
        Ok(Self {
            tree: commit.tree(),
            parents: commit.parents().collect(),
            author: text(author.name),
            author_email: text(author.email),
            authored_at: time(author.seconds()),
            committer: text(committer.name),
            committer_email: text(committer.email),
            committed_at: time(committer.seconds()),
            message: text(commit.message),
        })
    }
}

/// The commit that a revision names, such as a branch, a tag or an id.
pub(super) fn resolve<'r>(repo: &'r gix::Repository, revision: &str) -> Option<gix::Commit<'r>> {
    repo.rev_parse_single(revision).ok()?.object().ok()?.peel_to_commit().ok()
}

pub(super) fn is_ancestor(repo: &gix::Repository, ancestor: ObjectId, descendant: ObjectId) -> bool {
    ancestor == descendant
        || repo
            .merge_bases_many(ancestor, &[descendant])
            .is_ok_and(|bases| bases.iter().any(|base| *base == ancestor))
}

/// When a commit was made. One that cannot be read counts as very old.
pub(super) fn committed_at(repo: &gix::Repository, id: ObjectId) -> Timestamp {
    RawCommit::read(repo, id).map(|commit| commit.committed_at).unwrap_or_default()
}

/// The first line of a message.
pub(crate) fn subject_of(message: &str) -> &str {
    message.lines().next().unwrap_or_default().trim_end()
}

/// A time of git's, clamped to the range that Parquet readers accept.
pub(crate) fn time(seconds: i64) -> Timestamp {
    DateTime::from_timestamp(seconds.clamp(0, LATEST_SECOND), 0).unwrap_or_default()
}
