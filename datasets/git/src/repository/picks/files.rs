//! The files of a branch after some picks: a tree of the repository, and edits that exist only in memory.

use std::collections::BTreeMap;

use gix::ObjectId;

use crate::repository::diff::{TreeEntry, changed_files};

/// A file's versions before and after. `None` where there is no such file.
pub(super) type Difference = BTreeMap<String, (Option<TreeEntry>, Option<TreeEntry>)>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Files {
    tree: ObjectId,
    edits: BTreeMap<String, Option<TreeEntry>>,
}

impl Files {
    pub fn of(tree: ObjectId) -> Self {
        Self { tree, edits: BTreeMap::new() }
    }

    fn in_tree(&self, repo: &gix::Repository, path: &str) -> Option<TreeEntry> {
        let entry = repo.find_tree(self.tree).ok()?.lookup_entry(path.split('/')).ok()??;
        Some(TreeEntry { id: entry.object_id(), mode: entry.mode() })
    }

    pub fn get(&self, repo: &gix::Repository, path: &str) -> Option<TreeEntry> {
        match self.edits.get(path) {
            Some(edited) => *edited,
            None => self.in_tree(repo, path).filter(|entry| !entry.mode.is_tree()),
        }
    }

    pub fn set(&mut self, repo: &gix::Repository, path: &str, entry: Option<TreeEntry>) {
        self.edits.remove(path);
        if self.get(repo, path) != entry {
            self.edits.insert(path.to_owned(), entry);
        }
    }

    pub fn has_folder(&self, repo: &gix::Repository, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let inside = self.edits.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix));
        if inside.clone().any(|(_, entry)| entry.is_some()) {
            return true;
        }
        let tree = self.in_tree(repo, folder).filter(|entry| entry.mode.is_tree());
        match (tree, inside.count()) {
            (None, _) => false,
            (Some(_), 0) => true,
            (Some(tree), deleted) => {
                changed_files(repo, None, tree.id).is_ok_and(|files| files.len() > deleted)
            }
        }
    }

    /// How these files differ from a tree. `None` if the clone lacks a part of either.
    pub fn since(&self, repo: &gix::Repository, base: Option<ObjectId>) -> Option<Difference> {
        let files = changed_files(repo, base, self.tree).ok()?.into_iter();
        let mut difference: Difference = files.map(|file| (file.path, (file.old, file.new))).collect();
        for (path, &edited) in &self.edits {
            let old =
                difference.remove(path).map_or_else(|| Self::of(self.tree).get(repo, path), |(old, _)| old);
            if old != edited {
                difference.insert(path.clone(), (old, edited));
            }
        }
        Some(difference)
    }
}

/// The folders that hold a path, the innermost first.
pub(super) fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}
