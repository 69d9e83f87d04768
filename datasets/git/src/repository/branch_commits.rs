//! The commits of a branch that is not merged yet.

use std::fmt::Display;

use prlake_text::record;
use tracing::warn;

use super::Mirror;
use super::commit::resolve;

/// As many as GitHub lists for a pull request.
const MOST_COMMITS: usize = 250;

record! {
    /// A commit of a branch.
    pub struct BranchCommit {
        /// Its id.
        pub sha: String,
        /// Its whole message.
        pub message: String,
    }
}

impl Mirror {
    /// What `revision` has and `base` lacks, newest first and merges aside. A revision that `base`
    /// has stands for itself. `None` if the clone lacks either.
    pub fn branch_commits(&self, revision: &str, base: &str) -> Option<Vec<BranchCommit>> {
        let repo = self.handle();
        let (head, base) = resolve(&repo, revision).zip(resolve(&repo, base))?;
        let log = |error: &dyn Display| warn!(revision, %error, "could not walk the commits of a branch");
        let walk =
            repo.rev_walk([head.id]).with_hidden([base.id]).all().inspect_err(|error| log(error)).ok()?;
        let steps = walk.map_while(|step| step.inspect_err(|error| log(error)).ok());
        let own = steps.filter(|step| step.parent_ids.len() < 2).take(MOST_COMMITS);
        let mut commits: Vec<_> = own.filter_map(|step| step.object().ok()).collect();
        if commits.is_empty() {
            commits.push(head);
        }
        let row = |commit: &gix::Commit<'_>| BranchCommit {
            sha: commit.id.to_string(),
            message: commit.message_raw_sloppy().to_string(),
        };
        Some(commits.iter().map(row).collect())
    }
}
