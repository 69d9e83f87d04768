//! Blame that ignores whitespace and follows lines that moved within a file, as `git blame -w -M`
//! does. gix's own does neither.

mod lines;

use std::collections::BTreeMap;
use std::rc::Rc;

use gix::ObjectId;
use prlake_lake::Result;
use prlake_lake::tables::Timestamp;

use super::commit::{RawCommit, resolve, subject_of};
use super::{Content, Mirror, diff};
use crate::error::Doing;
use lines::{FileVersion, LineRange};

/// How many of a revision's first parents are listed, in the search for one that the lake has.
const MOST_FIRST_PARENTS: usize = 5000;

prlake_text::record! {
    /// Neighbouring lines that one commit wrote.
    #[non_exhaustive]
    pub struct Blamed {
        /// The commit.
        pub sha: String,
        /// The first line of its message.
        pub subject: String,
        /// Who wrote it.
        pub author: String,
        /// When it was committed.
        pub committed_at: Timestamp,
        /// The file's path in that commit.
        pub path: String,
        /// The first of the lines in the version that was asked about, from 1.
        pub start_line: i64,
        /// The last of them.
        pub end_line: i64,
    }
}

/// A version of the file, in a commit that may have written some of the lines.
#[derive(Clone)]
struct Suspect {
    commit: ObjectId,
    seconds: i64,
    tree: ObjectId,
    parents: Vec<ObjectId>,
    path: String,
    blob: ObjectId,
}

struct BlameWalk {
    repo: gix::Repository,
    /// Suspects by commit time. Taking the newest first lets lines that reach a commit by two paths be
    /// handled together.
    pending: BTreeMap<(i64, ObjectId, String), (Suspect, Vec<LineRange>)>,
    /// A cache of one blob, because a parent is usually the next suspect.
    last_read: Option<(ObjectId, Rc<FileVersion>)>,
}

impl Mirror {
    /// Who last wrote lines `start` to `end` of a file at a commit. `None` if it has no such text.
    pub fn blame(&self, sha: &str, path: &str, start: usize, end: usize) -> Result<Option<Vec<Blamed>>> {
        let mut walk = BlameWalk { repo: self.handle(), pending: BTreeMap::new(), last_read: None };
        let commit = ObjectId::from_hex(sha.as_bytes()).doing(format_args!("read commit {sha}"))?;
        let Some(first) = walk.suspect(commit, |walk, tree| walk.file_at(tree, path))? else {
            return Ok(None);
        };
        let Some(version) = walk.version(first.blob)? else { return Ok(None) };
        let from = start.saturating_sub(1);
        let length = end.min(version.len()).saturating_sub(from);
        walk.enqueue(
            first,
            Vec::from_iter((length > 0).then_some(LineRange {
                requested_start: from,
                start_in_suspect: from,
                length,
            })),
        );

        let mut blamed = Vec::new();
        while let Some((_, (suspect, ranges))) = walk.pending.pop_last() {
            let written = walk.pass_to_parents(&suspect, ranges)?;
            if written.is_empty() {
                continue;
            }
            let commit = RawCommit::read(&walk.repo, suspect.commit)?;
            blamed.extend(written.into_iter().map(|run| Blamed {
                sha: suspect.commit.to_string(),
                subject: subject_of(&commit.message).to_owned(),
                author: commit.author.clone(),
                committed_at: commit.committed_at,
                path: suspect.path.clone(),
                start_line: run.requested_start as i64 + 1,
                end_line: (run.requested_start + run.length) as i64,
            }));
        }
        Ok(Some(blamed))
    }

    /// The commit that a branch, tag or id names, and then its first parents. A bare version also
    /// finds a branch such as `2.4-new`. Empty if nothing has the name.
    pub fn first_parents(&self, revision: &str) -> Vec<String> {
        let repo = self.handle();
        let commit = |name: &str| Some(resolve(&repo, name)?.id);
        let by_ref = || {
            let references = repo.references().ok()?;
            let names = references.all().ok()?.flatten().map(|found| found.name().as_bstr().to_string());
            let fitting = names.filter(|name| !name.starts_with("refs/pull/")).filter(|name| {
                let last = name.rsplit('/').next().unwrap_or(name).trim_start_matches('v');
                name.ends_with(&format!("/{revision}"))
                    || last.strip_prefix(revision).is_some_and(|rest| rest.starts_with('-'))
            });
            commit(&fitting.min_by_key(String::len)?)
        };
        let parent = |id: &ObjectId| Some(repo.find_commit(*id).ok()?.parent_ids().next()?.detach());
        let line = std::iter::successors(commit(revision).or_else(by_ref), parent);
        line.take(MOST_FIRST_PARENTS).map(|id| id.to_string()).collect()
    }
}

impl BlameWalk {
    fn file_at(&self, tree: ObjectId, path: &str) -> Result<Option<(String, ObjectId)>> {
        let root = self.repo.find_tree(tree).doing(format_args!("read tree {tree}"))?;
        let entry = root.lookup_entry(path.split('/')).doing(format_args!("read tree {tree}"))?;
        Ok(entry
            .filter(|entry| entry.mode().is_blob_or_symlink())
            .map(|entry| (path.to_owned(), entry.object_id())))
    }

    /// The file in `tree` that `child` renamed.
    fn renamed_from(&self, tree: ObjectId, child: &Suspect) -> Result<Option<(String, ObjectId)>> {
        let mut files = diff::changed_files(&self.repo, Some(tree), child.tree)?;
        files.retain(|file| file.new.is_none() || file.path == child.path);
        diff::join_renames(&self.repo, &mut files)?;
        Ok(files.into_iter().find_map(|file| Some((file.old_path?, file.old?.id))))
    }

    fn suspect(
        &self,
        id: ObjectId,
        find: impl Fn(&Self, ObjectId) -> Result<Option<(String, ObjectId)>>,
    ) -> Result<Option<Suspect>> {
        let object = self.repo.find_commit(id).doing(format_args!("read commit {id}"))?;
        let commit = object.decode().doing(format_args!("parse commit {id}"))?;
        let (tree, seconds) = (commit.tree(), commit.committer().unwrap_or_default().seconds());
        let parents = commit.parents().collect();
        Ok(find(self, tree)?.map(|(path, blob)| Suspect { commit: id, seconds, tree, parents, path, blob }))
    }

    fn version(&mut self, blob: ObjectId) -> Result<Option<Rc<FileVersion>>> {
        if self.last_read.as_ref().is_none_or(|(id, _)| *id != blob) {
            self.last_read =
                Content::read(&self.repo, blob)?.text().map(|text| (blob, Rc::new(FileVersion::new(text))));
        }
        Ok(self.last_read.as_ref().map(|(_, version)| version.clone()))
    }

    fn enqueue(&mut self, suspect: Suspect, ranges: Vec<LineRange>) {
        if !ranges.is_empty() {
            let key = (suspect.seconds, suspect.commit, suspect.path.clone());
            self.pending.entry(key).or_insert((suspect, Vec::new())).1.extend(ranges);
        }
    }

    /// Hands the parents the lines that they had. Returns the rest, which the suspect wrote.
    fn pass_to_parents(&mut self, suspect: &Suspect, mut ranges: Vec<LineRange>) -> Result<Vec<LineRange>> {
        let mut parents: Vec<Option<Suspect>> = vec![None; suspect.parents.len()];
        for follows_renames in [false, true] {
            for (parent, &id) in
                parents.iter_mut().zip(&suspect.parents).filter(|(parent, _)| parent.is_none())
            {
                *parent = self.suspect(id, |walk, tree| {
                    if follows_renames {
                        walk.renamed_from(tree, suspect)
                    } else {
                        walk.file_at(tree, &suspect.path)
                    }
                })?;
                if let Some(same) = parent.take_if(|parent| parent.blob == suspect.blob) {
                    self.enqueue(same, ranges);
                    return Ok(Vec::new());
                }
            }
        }
        let Some(own) = self.version(suspect.blob)? else { return Ok(ranges) };
        let mut versions = Vec::new();
        for parent in parents.into_iter().flatten() {
            versions.extend(self.version(parent.blob)?.map(|version| (parent, version)));
        }
        for find in [lines::take_kept, lines::take_moved] {
            for (parent, version) in &versions {
                let taken = find(version, &own, &mut ranges);
                self.enqueue(parent.clone(), taken);
            }
        }
        Ok(ranges)
    }
}
