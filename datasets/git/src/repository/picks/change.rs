//! Cherry-picks a whole change, commit by commit wherever that gives what the change gave.

use std::collections::BTreeSet;

use gix::ObjectId;

use super::commit::{Failure, Picker};
use super::files::Files;
use super::{Candidate, Squash};

/// How a change applied, and the files after it. [`PlannedPick`](super::PlannedPick) describes the fields.
#[derive(Clone)]
pub(super) struct PickedChange {
    pub files: Files,
    pub commits: Vec<String>,
    pub squashes: Vec<Squash>,
    pub follows_folders: bool,
}

impl PickedChange {
    fn none(files: Files) -> Self {
        Self { files, commits: Vec::new(), squashes: Vec::new(), follows_folders: false }
    }
}

impl Picker<'_> {
    pub fn pick_change(&self, files: &Files, change: &Candidate) -> Result<PickedChange, Failure> {
        let start = PickedChange::none(files.clone());
        if change.is_whole_merge {
            self.pick_merge(start, change, &change.merge_sha, &change.commits)
        } else {
            self.pick_commits(start, &change.commits)
        }
    }

    fn pick_commits(&self, mut done: PickedChange, commits: &[String]) -> Result<PickedChange, Failure> {
        for sha in commits {
            let picked = self.apply(&done.files, &*self.patch(sha)?, None)?;
            // Git stops at a pick that changes nothing.
            if picked.files != done.files {
                done.commits.push(sha.clone());
                done.follows_folders |= picked.follows_folders;
                done.files = picked.files;
            }
        }
        Ok(done)
    }

    /// Commit by commit keeps each author and sign-off. That fails where a merge resolved a conflict or has edits of
    /// its own. Then only that merge is picked as one commit.
    fn pick_merge(
        &self,
        done: PickedChange,
        change: &Candidate,
        merge: &str,
        commits: &[String],
    ) -> Result<PickedChange, Failure> {
        let by_commit = |start| self.pick_commits(start, commits).ok();
        let by_inner_merge = |start| self.pick_line(start, change, merge);
        let patch = self.patch(merge)?;
        for way in [&by_commit as &dyn Fn(PickedChange) -> Option<PickedChange>, &by_inner_merge] {
            let replayed =
                || way(PickedChange::none(Files::of(patch.base?)))?.files.since(self.repo, patch.base);
            if let Some(picked) = way(done.clone()).filter(|_| replayed().as_ref() == Some(&patch.difference))
            {
                return Ok(picked);
            }
        }
        let mut picked = self.pick_commits(done, &[merge.to_owned()])?;
        if picked.commits.last().is_some_and(|last| last == merge) {
            picked.squashes.push(Squash { sha: merge.to_owned(), commits: commits.to_vec() });
        }
        Ok(picked)
    }

    /// Picks the first-parent line of what a change merged. `None` if it has no merges, or merges its own base.
    fn pick_line(&self, mut done: PickedChange, change: &Candidate, merge: &str) -> Option<PickedChange> {
        if merge != change.merge_sha || change.inner_merges.is_empty() {
            return None;
        }
        let is_own = |sha: &String| change.commits.contains(sha) || change.inner_merges.contains(sha);
        let parents = |sha: &str| -> Vec<String> {
            let commit = ObjectId::from_hex(sha.as_bytes()).ok().and_then(|id| self.commit(id));
            commit.into_iter().flat_map(|commit| commit.parents).map(|id| id.to_string()).collect()
        };
        let head = parents(merge).into_iter().nth(1).filter(is_own);
        let line: Vec<String> =
            std::iter::successors(head, |sha| parents(sha).into_iter().next().filter(is_own)).collect();
        let mut seen = BTreeSet::new();
        for sha in line.iter().rev() {
            let (mut brought, mut pending) = (BTreeSet::new(), vec![sha.clone()]);
            while let Some(next) = pending.pop() {
                if is_own(&next) && seen.insert(next.clone()) {
                    pending.extend(parents(&next));
                    brought.insert(next);
                }
            }
            let commits: Vec<String> =
                change.commits.iter().filter(|sha| brought.contains(*sha)).cloned().collect();
            done = match (change.inner_merges.contains(sha), commits.is_empty()) {
                (true, true) => return None,
                (true, false) => self.pick_merge(done, change, sha, &commits).ok()?,
                (false, _) => self.pick_commits(done, &commits).ok()?,
            };
        }
        Some(done)
    }
}
