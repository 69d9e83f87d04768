//! Cherry-picks one commit onto some files.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use gix::ObjectId;

use super::files::{Difference, Files, folders};
use super::renames::{Blobs, RenameFinder, Renames, new_folder};
use crate::repository::commit::RawCommit;
use crate::repository::diff::TreeEntry;
use crate::repository::trial::merged;

/// Why a pick stops.
#[derive(Debug, Clone)]
pub(super) enum Failure {
    /// These files conflict, by their paths in the commit.
    Conflict(BTreeSet<String>),
    /// The clone lacks an object.
    Unreadable,
}

/// What a commit did to its first parent.
pub(super) struct Patch {
    /// The parent's tree.
    pub base: Option<ObjectId>,
    pub difference: Difference,
    pub renames: Renames,
}

impl Patch {
    /// Each file's path before and after.
    pub fn paths(&self) -> impl Iterator<Item = (&str, &str)> {
        let new_paths: BTreeSet<&String> = self.renames.values().collect();
        let old_paths = self.difference.keys().filter(move |path| !new_paths.contains(path));
        old_paths.map(|old| (old.as_str(), self.renames.get(old).unwrap_or(old).as_str()))
    }
}

pub(super) struct Picked {
    pub files: Files,
    /// By default git stops where a file is added to a folder that the other side renamed.
    pub follows_folders: bool,
    /// The added files that went to such a folder, by their paths in the commit.
    pub relocated: Vec<String>,
}

pub(super) struct Picker<'a> {
    pub repo: &'a gix::Repository,
    /// The results of merges. Nothing is written to the repository.
    merged_blobs: RefCell<HashMap<ObjectId, Rc<Vec<u8>>>>,
    merges: RefCell<HashMap<[ObjectId; 3], Option<ObjectId>>>,
    patches: RefCell<HashMap<ObjectId, Rc<Patch>>>,
    finder: RefCell<RenameFinder>,
}

impl Blobs for Picker<'_> {
    fn size(&self, id: ObjectId) -> Option<usize> {
        let in_memory = self.merged_blobs.borrow().get(&id).map(|bytes| bytes.len());
        in_memory.or_else(|| Some(self.repo.find_header(id).ok()?.size() as usize))
    }

    fn bytes(&self, id: ObjectId) -> Option<Rc<Vec<u8>>> {
        let in_memory = self.merged_blobs.borrow().get(&id).cloned();
        in_memory.or_else(|| Some(Rc::new(self.repo.find_object(id).ok()?.detach().data)))
    }
}

/// The side that changed, or `None` if both did, and differently.
fn changed_side<T: PartialEq>(ours: T, old: T, new: T) -> Option<T> {
    if ours == old || ours == new { Some(new) } else { (old == new).then_some(ours) }
}

impl<'a> Picker<'a> {
    pub fn new(repo: &'a gix::Repository) -> Self {
        let (merged_blobs, merges, patches, finder) = Default::default();
        Self { repo, merged_blobs, merges, patches, finder }
    }

    pub fn commit(&self, id: ObjectId) -> Option<RawCommit> {
        RawCommit::read(self.repo, id).ok()
    }

    pub fn patch(&self, sha: &str) -> Result<Rc<Patch>, Failure> {
        let id = ObjectId::from_hex(sha.as_bytes()).map_err(|_| Failure::Unreadable)?;
        let read = || {
            let commit = self.commit(id)?;
            let base = match commit.parents.first() {
                Some(&parent) => Some(self.commit(parent)?.tree),
                None => None,
            };
            let difference = Files::of(commit.tree).since(self.repo, base)?;
            let renames = self.finder.borrow_mut().find(self, &difference, &|_| true);
            Some(Rc::new(Patch { base, difference, renames }))
        };
        let known = self.patches.borrow().get(&id).cloned();
        let patch = known.or_else(read).ok_or(Failure::Unreadable)?;
        self.patches.borrow_mut().insert(id, patch.clone());
        Ok(patch)
    }

    /// Applies a patch, or with `only` just its edits to those paths.
    pub fn apply(
        &self,
        ours: &Files,
        patch: &Patch,
        only: Option<&BTreeSet<String>>,
    ) -> Result<Picked, Failure> {
        let repo = self.repo;
        let is_wanted =
            |(old, new): &(&str, &str)| only.is_none_or(|only| only.contains(*old) || only.contains(*new));
        let paths: Vec<(&str, &str)> = patch.paths().filter(is_wanted).collect();
        let is_gone = |folder: &&str| {
            !ours.has_folder(repo, folder)
                && patch.base.is_some_and(|base| Files::of(base).has_folder(repo, folder))
        };
        let gone_files: BTreeSet<&str> = paths
            .iter()
            .map(|(old, _)| *old)
            .filter(|old| patch.difference[*old].0.is_some() && ours.get(repo, old).is_none())
            .collect();
        let added = || paths.iter().map(|(_, new)| *new).filter(|new| patch.difference[*new].0.is_none());
        let gone_folders: BTreeSet<&str> =
            added().filter_map(|new| folders(new).next()).filter(is_gone).collect();
        let our_renames = if gone_files.is_empty() && gone_folders.is_empty() {
            Renames::new()
        } else {
            let is_sought = |path: &str| {
                gone_files.contains(path) || folders(path).any(|folder| gone_folders.contains(folder))
            };
            let difference = ours.since(repo, patch.base).ok_or(Failure::Unreadable)?;
            self.finder.borrow_mut().find(self, &difference, &is_sought)
        };

        let (mut files, mut conflicts, mut writes) = (ours.clone(), BTreeSet::new(), Vec::new());
        for &(old_path, new_path) in &paths {
            let (old, new) = (patch.difference[old_path].0, patch.difference[new_path].1);
            let our_path = our_renames.get(old_path).map_or(old_path, String::as_str);
            let is_renamed = [new_path, our_path].map(|path| path != old_path);
            let place =
                match (is_renamed, folders(new_path).next().filter(|folder| gone_folders.contains(folder))) {
                    ([true, true], _) => (our_path == new_path).then(|| new_path.to_owned()),
                    ([false, true], _) => new.map(|_| our_path.to_owned()),
                    (_, Some(folder)) if new.is_some() && (old.is_none() || is_renamed[0]) => {
                        let inside = |moved: String| {
                            format!("{moved}{}", &new_path[folder.len()..]).trim_start_matches('/').to_owned()
                        };
                        new_folder(&our_renames, folder)
                            .ok()
                            .map(|moved| moved.map_or(new_path.to_owned(), inside))
                    }
                    _ => Some(new_path.to_owned()),
                };
            let source = if old.is_some() { Some(our_path) } else { place.as_deref() };
            let own = source.and_then(|path| ours.get(repo, path));
            // A file that one side renames and the other deletes is a conflict, even if it is unchanged.
            let merged = if is_renamed[0] && own.is_none() { None } else { self.merge(own, old, new)? };
            match (source, place.clone(), merged) {
                (Some(source), Some(place), Some(entry)) => {
                    files.set(repo, source, None);
                    writes.extend(entry.map(|entry| (new_path, place, entry)));
                }
                _ => _ = conflicts.insert(new_path.to_owned()),
            }
        }
        let is_relocated = |path: &str, place: &str| path != place && patch.difference[path].0.is_none();
        let relocated = writes
            .iter()
            .filter(|write| is_relocated(write.0, &write.1))
            .map(|write| write.0.to_owned())
            .collect();
        // After the removals, since a file may take the place of a folder, or of another file.
        for (path, place, entry) in writes {
            let is_taken = files.get(repo, &place).is_some_and(|other| other != entry)
                || files.has_folder(repo, &place)
                || folders(&place).any(|folder| files.get(repo, folder).is_some());
            conflicts.extend(is_taken.then(|| path.to_owned()));
            files.set(repo, &place, Some(entry));
        }
        if !conflicts.is_empty() {
            return Err(Failure::Conflict(conflicts));
        }
        let empties_folder =
            patch.renames.iter().any(|(old, new)| folders(old).next() != folders(new).next());
        Ok(Picked {
            files,
            relocated,
            follows_folders: empties_folder || added().flat_map(folders).any(|folder| is_gone(&folder)),
        })
    }

    /// The inner `None` is no file, and the outer a conflict.
    fn merge(
        &self,
        ours: Option<TreeEntry>,
        old: Option<TreeEntry>,
        new: Option<TreeEntry>,
    ) -> Result<Option<Option<TreeEntry>>, Failure> {
        let (None, Some(ours), Some(old), Some(new)) = (changed_side(ours, old, new), ours, old, new) else {
            return Ok(changed_side(ours, old, new));
        };
        let id = match changed_side(ours.id, old.id, new.id) {
            None if [ours, old, new].iter().all(|entry| entry.mode.is_blob()) => {
                self.merge_text([ours.id, old.id, new.id])?
            }
            id => id,
        };
        Ok(id.zip(changed_side(ours.mode, old.mode, new.mode)).map(|(id, mode)| Some(TreeEntry { id, mode })))
    }

    fn merge_text(&self, ids: [ObjectId; 3]) -> Result<Option<ObjectId>, Failure> {
        if let Some(&known) = self.merges.borrow().get(&ids) {
            return Ok(known);
        }
        let [Some(ours), Some(old), Some(new)] = ids.map(|id| self.bytes(id)) else {
            return Err(Failure::Unreadable);
        };
        let id = merged([&ours, &old, &new]).and_then(|bytes| {
            let id = gix::objs::compute_hash(ids[0].kind(), gix::objs::Kind::Blob, &bytes).ok()?;
            self.merged_blobs.borrow_mut().insert(id, Rc::new(bytes));
            Some(id)
        });
        self.merges.borrow_mut().insert(ids, id);
        Ok(id)
    }
}
