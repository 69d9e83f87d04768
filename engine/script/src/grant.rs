//! Which repositories and branches a caller may read.

use std::hash::{Hash, Hasher};

use prlake_datasets::lake::{RepoState, Snapshot};
use prlake_error::{Error, Result};
use prlake_records::names::glob_regex;
use prlake_records::trackers::GITHUB;
use regex::{Regex, RegexSet};

/// The branches of the repositories that a caller may read. Nothing else is in its sessions.
#[derive(Debug, Clone)]
pub struct Grant {
    repos: RegexSet,
    /// For each of `repos`, a glob of its branches.
    branches: Vec<String>,
}

impl Grant {
    /// Grants each pair of a repository and a branch, where `*` stands for any text and `?` for one
    /// character. Only the branch `*` also lets ops read the repository's clone.
    pub fn new(rules: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Result<Self> {
        let (repos, branches): (Vec<_>, Vec<_>) = rules
            .into_iter()
            .map(|(repo, branch)| (glob_regex(repo.as_ref()), branch.as_ref().trim().to_owned()))
            .unzip();
        let repos = RegexSet::new(repos)
            .map_err(|_| Error::Argument("a grant has too many or too long patterns; use `*`".into()))?;
        Ok(Self { repos, branches })
    }

    /// Grants no repository.
    #[doc(hidden)]
    pub fn nothing() -> Self {
        Self { repos: RegexSet::empty(), branches: Vec::new() }
    }

    pub(crate) fn has_repo(&self, repo: &str) -> bool {
        self.repos.is_match(repo)
    }

    /// A regular expression for the granted branches of `repo`. `None` if all are.
    pub(crate) fn branch_pattern(&self, repo: &str) -> Option<String> {
        let globs: Vec<&String> = self.repos.matches(repo).into_iter().map(|at| &self.branches[at]).collect();
        let patterns = globs.iter().map(|glob| glob_regex(glob)).chain(["^$".into()]);
        (!globs.iter().any(|glob| *glob == "*")).then(|| patterns.collect::<Vec<_>>().join("|"))
    }

    /// The snapshot without the repositories and the branches' files that are not granted.
    pub(crate) fn narrow(&self, snapshot: &Snapshot) -> Snapshot {
        let granted = snapshot.repos.iter().filter(|(repo, _)| self.has_repo(repo));
        let repos = granted.filter_map(|(repo, state)| {
            let mut state = state.clone();
            if let Some(pattern) = self.branch_pattern(repo) {
                keep_branches(&mut state, &Regex::new(&pattern).ok()?);
            }
            Some((repo.clone(), state))
        });
        Snapshot { format: snapshot.format, number: snapshot.number, repos: repos.collect() }
    }
}

fn keep_branches(state: &mut RepoState, granted: &Regex) {
    for files in state.tables.values_mut() {
        files.retain(|file| file.partition.branch.as_deref().is_none_or(|branch| granted.is_match(branch)));
    }
    for branches in state.reports.values_mut() {
        branches.retain(|branch| granted.is_match(branch));
    }
    for details in state.report_details.values_mut() {
        details.tips.retain(|branch, _| granted.is_match(branch));
        details.without_source.retain(|branch, _| granted.is_match(branch));
        details.before_range.retain(|branch, _| granted.is_match(branch));
    }
    state.source.branches.clear();
    state.source.branch_aliases.retain(|_, branch| granted.is_match(branch));
    // The gate must still know that the trunk is a guess.
    state.source.other_trunks.fill("a hidden branch".into());
    state.retired.clear();
    // An answer names a tracker that failed, and a tracker belongs to the trunk.
    for (tracker, position) in
        state.trackers.iter_mut().zip(1..).filter(|(tracker, _)| tracker.name != GITHUB)
    {
        tracker.name = position.to_string();
    }
}

impl PartialEq for Grant {
    fn eq(&self, other: &Self) -> bool {
        (self.repos.patterns(), &self.branches) == (other.repos.patterns(), &other.branches)
    }
}

impl Eq for Grant {}

impl Hash for Grant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.repos.patterns(), &self.branches).hash(state);
    }
}
