//! The commit graph behind `is_ancestor` and `merge_base`.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::Reach;

/// The shortest abbreviation of a commit id that git accepts.
const SHORTEST_PREFIX: usize = 4;

/// Commits by id, each with its [`Reach`].
#[derive(Debug, Default)]
pub struct CommitGraph {
    ordinals: HashMap<Arc<str>, usize>,
    commits: Vec<(Arc<str>, Reach)>,
    /// The ids in order, once an abbreviation was looked up.
    sorted: OnceLock<Vec<Arc<str>>>,
}

impl CommitGraph {
    /// Adds a commit. Parents must be added first: one that is not known is ignored.
    pub fn push<'a>(&mut self, sha: &str, parents: impl IntoIterator<Item = &'a str>) {
        if self.ordinals.contains_key(sha) {
            return;
        }
        let ordinal = self.commits.len();
        let known = parents.into_iter().filter_map(|parent| self.ordinals.get(parent));
        let reach = Reach::of_commit(Some(ordinal as i64), known.map(|&i| &self.commits[i].1));
        let sha: Arc<str> = sha.into();
        self.ordinals.insert(sha.clone(), ordinal);
        self.commits.push((sha, reach));
        self.sorted.take();
    }

    /// Whether `ancestor` is `descendant` or one of its ancestors. `None` if either is unknown.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Option<bool> {
        Some(self.commits[self.find(descendant)?].1.contains(self.find(ancestor)? as i64))
    }

    /// A best common ancestor. `None` if there is none or either commit is unknown.
    pub fn merge_base(&self, a: &str, b: &str) -> Option<&str> {
        let common = self.commits[self.find(a)?].1.newest_common(&self.commits[self.find(b)?].1)?;
        Some(&self.commits[common as usize].0)
    }

    /// Looks up a full id, or an abbreviation that only one commit has.
    fn find(&self, id: &str) -> Option<usize> {
        if let Some(&ordinal) = self.ordinals.get(id) {
            return Some(ordinal);
        }
        let prefix = id.to_ascii_lowercase();
        let sorted = self.sorted.get_or_init(|| {
            let mut ids: Vec<_> = self.ordinals.keys().cloned().collect();
            ids.sort_unstable();
            ids
        });
        let from = sorted.partition_point(|sha| **sha < *prefix);
        let mut matches = sorted[from..].iter().take_while(|sha| sha.starts_with(&prefix));
        match (matches.next(), matches.next()) {
            (Some(sha), None) if prefix.len() >= SHORTEST_PREFIX => self.ordinals.get(sha).copied(),
            _ => None,
        }
    }
}
