//! Compares two trees, file by file.

use gix::ObjectId;
use gix::diff::tree::recorder::Change as Recorded;
use gix::objs::TreeRefIter;
use gix::objs::tree::{EntryKind, EntryMode};
use prlake_lake::Result;
use prlake_lake::tables::Hunk;
use prlake_text::FileClass;
use prlake_text::diff::{self, PatchId};

use super::renames::{self, Candidate};
use super::{Content, hunks, path_text};
use crate::error::Doing;

/// One version of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TreeEntry {
    pub id: ObjectId,
    pub mode: EntryMode,
}

impl TreeEntry {
    /// The value of the `mode` columns.
    pub fn mode_name(self) -> &'static str {
        match self.mode.kind() {
            EntryKind::BlobExecutable => "executable",
            EntryKind::Link => "symlink",
            EntryKind::Commit => "submodule",
            EntryKind::Blob | EntryKind::Tree => "file",
        }
    }
}

/// A file that differs between two trees.
#[derive(Debug)]
pub(crate) struct FileDiff {
    pub path: String,
    pub old_path: Option<String>,
    pub class: FileClass,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
    /// The value of the `content` column: `skipped` until the file is read.
    pub content: &'static str,
    pub hunks: Vec<Hunk>,
}

/// The files that differ, sorted by path. With no `old` tree, every file is added.
pub(crate) fn changed_files(
    repo: &gix::Repository,
    old: Option<ObjectId>,
    new: ObjectId,
) -> Result<Vec<FileDiff>> {
    let tree = |id: ObjectId| repo.find_object(id).doing(format_args!("read tree {id}"));
    let (before, after) = (old.map(tree).transpose()?, tree(new)?);
    let entries = |data| TreeRefIter::from_bytes(data, new.kind());
    let mut recorder = gix::diff::tree::Recorder::default();
    gix::diff::tree(
        entries(before.as_ref().map_or(&[][..], |tree| &tree.data)),
        entries(&after.data),
        gix::diff::tree::State::default(),
        &repo.objects,
        &mut recorder,
    )
    .doing(format_args!("compare tree {new}"))?;

    let file = |id, mode: EntryMode| (!mode.is_tree()).then_some(TreeEntry { id, mode });
    let mut files = Vec::new();
    for record in recorder.records {
        let (path, old, new) = match record {
            Recorded::Addition { entry_mode, oid, path, .. } => (path, None, file(oid, entry_mode)),
            Recorded::Deletion { entry_mode, oid, path, .. } => (path, file(oid, entry_mode), None),
            Recorded::Modification { previous_entry_mode, previous_oid, entry_mode, oid, path } => {
                (path, file(previous_oid, previous_entry_mode), file(oid, entry_mode))
            }
        };
        if old.is_some() || new.is_some() {
            let path = path_text(&path);
            files.push(FileDiff {
                class: FileClass::of(&path),
                path,
                old_path: None,
                old,
                new,
                content: "skipped",
                hunks: Vec::new(),
            });
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// Merges each deleted file into the added file that it became.
pub(crate) fn join_renames(repo: &gix::Repository, files: &mut Vec<FileDiff>) -> Result<()> {
    let one_sided = |side: fn(&FileDiff) -> Option<TreeEntry>| -> (Vec<usize>, Vec<Candidate<'_>>) {
        let lone = files.iter().enumerate().filter(|(_, file)| file.old.is_none() || file.new.is_none());
        lone.filter_map(|(at, file)| {
            let entry = side(file).filter(|entry| !entry.mode.is_commit())?;
            Some((at, Candidate { path: &file.path, id: entry.id }))
        })
        .unzip()
    };
    let ((deleted_at, deleted), (added_at, added)) = (one_sided(|file| file.old), one_sided(|file| file.new));
    for (from, to) in renames::pair(repo, &deleted, &added)? {
        let (from, to) = (deleted_at[from], added_at[to]);
        files[to].old = files[from].old.take();
        files[to].old_path = Some(files[from].path.clone());
    }
    files.retain(|file| file.old.is_some() || file.new.is_some());
    Ok(())
}

impl FileDiff {
    /// Fills in `content` and `hunks`.
    pub fn read(&mut self, repo: &gix::Repository) -> Result<()> {
        if [self.old, self.new].iter().flatten().any(|entry| entry.mode.is_commit()) {
            self.content = "submodule";
            return Ok(());
        }
        self.content = "text";
        if self.old.map(|entry| entry.id) == self.new.map(|entry| entry.id) {
            return Ok(());
        }
        let read = |entry: Option<TreeEntry>| entry.map(|entry| Content::read(repo, entry.id)).transpose();
        let sides = [read(self.old)?, read(self.new)?];
        match sides.iter().flatten().find(|side| side.text().is_none()) {
            Some(other) => self.content = other.label(),
            None => {
                let [old, new] =
                    sides.each_ref().map(|side| side.as_ref().and_then(Content::text).unwrap_or_default());
                self.hunks = hunks::between(old, new, self.class);
            }
        }
        Ok(())
    }

    pub fn is_unread(&self) -> bool {
        matches!(self.content, "absent" | "too_large")
    }

    pub fn status(&self) -> &'static str {
        match (self.old, self.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ if self.old_path.is_some() => "renamed",
            _ => "modified",
        }
    }
}

/// Says which files make up a commit's patch id. Backports drop or rewrite tests, docs and
/// changelogs, so those count only where there is no source.
pub(crate) fn counts_for_patch_id(files: &[FileDiff]) -> impl Fn(&FileDiff) -> bool + use<> {
    let has_source = files.iter().any(|file| file.class == FileClass::Source);
    let has_own = files.iter().any(|file| file.class != FileClass::Vendored);
    move |file| {
        if has_source {
            file.class == FileClass::Source
        } else {
            !has_own || file.class != FileClass::Vendored
        }
    }
}

/// The patch id of files that were read. `None` unless all that count are text.
pub(crate) fn patch_id(files: &[FileDiff]) -> Option<String> {
    let counts = counts_for_patch_id(files);
    let mut id = PatchId::default();
    for file in files.iter().filter(|file| counts(file)) {
        if file.content != "text" {
            return None;
        }
        file.hunks.iter().for_each(|row| id.add(&diff::Hunk::parse(&row.hunk)));
    }
    id.finish()
}
