//! Tries a sequence of cherry-picks in memory, as git would do them.
//!
//! `files` holds the files after some picks, `renames` pairs files as git does, `commit` picks one commit,
//! `change` picks a whole change, and `plan` puts changes in sequence and finds their prerequisites.

mod change;
mod commit;
mod files;
mod plan;
mod renames;

use gix::ObjectId;
use prlake_text::record;

use super::Mirror;

record! {
    /// A change that a branch lacks: a fix to pick, or one that a fix may need.
    pub struct Candidate {
        /// The change.
        pub merge_sha: String,
        /// The branch that it was made on.
        pub branch: String,
        /// Whether it is asked for.
        pub is_fix: bool,
        /// The commits to pick, oldest first.
        pub commits: Vec<String>,
        /// Whether those are all that a merge commit brought, so that the merge can be picked in their place.
        pub is_whole_merge: bool,
        /// The merges among what it brought.
        pub inner_merges: Vec<String>,
        /// The paths that it changed.
        pub files: Vec<String>,
        /// How many lines it changed.
        pub lines: i64,
        /// The changes that it says it repairs or follows up.
        pub follows: Vec<String>,
    }
}

record! {
    /// A merge that is picked as one commit.
    pub struct Squash {
        /// The merge.
        pub sha: String,
        /// The commits that it brought, merges aside.
        pub commits: Vec<String>,
    }
}

record! {
    /// What became of a fix or a prerequisite.
    pub struct PlannedPick {
        /// The change.
        pub merge_sha: String,
        /// Its place in the sequence, from 1. None if it is not picked.
        pub position: Option<i64>,
        /// `clean`, `conflict`, `blocked`, `already_applied` or `not_tried`.
        pub status: String,
        /// The commits that apply, without those that would be empty.
        pub commits: Vec<String>,
        /// Those of them that are merges, and so are picked as one commit.
        pub squashes: Vec<Squash>,
        /// Whether git must be told to follow a renamed folder.
        pub follows_folders: bool,
        /// The files that conflict: its own, or those of `blocked_by`.
        pub conflicts: Vec<String>,
        /// The changes that have to go first, oldest first.
        pub needs: Vec<String>,
        /// The one of those that cannot be picked.
        pub blocked_by: Option<String>,
    }
}

impl Mirror {
    /// Picks the fixes among `changes`, which are oldest first, onto a commit. Each may bring up to `most_needed` of
    /// the others. `None` if the mirror lacks the commit.
    #[doc(hidden)]
    pub fn plan_picks(
        &self,
        onto: &str,
        changes: &[Candidate],
        most_needed: usize,
    ) -> Option<Vec<PlannedPick>> {
        let repo = self.handle();
        let picker = commit::Picker::new(&repo);
        let start = files_at(&picker, onto)?;
        Some(plan::Planner { picker, changes, most_needed }.plan(start))
    }

    /// For each tip and commit, the files at which a plain `git cherry-pick` stops. `None` if the mirror lacks a part.
    #[doc(hidden)]
    pub fn pick_conflicts(&self, picks: &[(String, String)]) -> Vec<Option<Vec<String>>> {
        let repo = self.handle();
        let picker = commit::Picker::new(&repo);
        let conflicts = |(onto, sha): &(String, String)| match picker.apply(
            &files_at(&picker, onto)?,
            &*picker.patch(sha).ok()?,
            None,
        ) {
            Ok(picked) => Some(picked.relocated),
            Err(commit::Failure::Conflict(paths)) => Some(paths.into_iter().collect()),
            Err(commit::Failure::Unreadable) => None,
        };
        picks.iter().map(conflicts).collect()
    }
}

fn files_at(picker: &commit::Picker<'_>, sha: &str) -> Option<files::Files> {
    Some(files::Files::of(picker.commit(ObjectId::from_hex(sha.as_bytes()).ok()?)?.tree))
}
