//! Fills `file_changes`, `hunks` and `commit_files`, and computes patch ids.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::{CommitFile, FileChange, Hunk, Row, Timestamp};
use prlake_lake::{Progress, Result};
use prlake_text::FileClass;
use tracing::info;

use super::sink::Sink;
use super::workers::Workers;
use super::{LONGEST_BRANCH_IDLE, commit_files};
use crate::history::{Graph, LandedChange, Node};
use crate::repository::attributes::Attributes;
use crate::repository::diff::{self, FileDiff};
use crate::repository::refs::Refs;

const BYTES_PER_FILE: usize = 32 << 20;
/// Past this much diff, the rest of a change's files are marked `too_large`. Source is read first.
const BYTES_PER_CHANGE: usize = 32 << 20;

/// How much of a change's diff the lake has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum DiffDepth {
    #[default]
    None,
    /// Only the list of files, which is enough to follow renames.
    Files,
    Hunks,
}

impl DiffDepth {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Files => "files",
            Self::Hunks => "hunks",
        }
    }
}

/// A change whose diff the lake should have.
pub(super) struct WantedDiff<'a> {
    pub partition: Partition,
    pub depth: DiffDepth,
    pub commits: &'a [usize],
    /// Where the diff starts, for a rebase merge.
    pub first: Option<usize>,
}

/// The columns of `pr_history` that come from a diff.
#[derive(Debug, Default)]
pub(super) struct DiffTotals {
    pub depth: DiffDepth,
    pub files: Vec<String>,
    pub additions: i64,
    pub deletions: i64,
    pub touches_source: bool,
    pub unread_files: i64,
    pub range_patch_id: Option<String>,
}

/// The columns of `commits` that come from a diff.
#[derive(Debug, Clone)]
pub(super) struct Patch {
    pub id: Option<String>,
    pub touches_source: bool,
}

/// What has been read, by node.
#[derive(Debug, Default)]
pub(super) struct DiffResults {
    pub totals: HashMap<usize, DiffTotals>,
    pub patches: HashMap<usize, Patch>,
}

/// The diffs that the lake should have: hunks from `since` on, and before that only file lists, back to
/// where the oldest active release branch forked.
pub(super) fn wanted<'a>(
    refs: &Refs,
    graph: &Graph,
    changes: &'a BTreeMap<usize, LandedChange<'_>>,
    since: Option<Timestamp>,
) -> BTreeMap<usize, WantedDiff<'a>> {
    let is_recent = |node: &Node, margin| since.is_none_or(|since| node.committed_at + margin >= since);
    let is_reported = |branch: usize| {
        refs.branches[branch].is_named || is_recent(&graph.nodes[graph.tips[branch]], LONGEST_BRANCH_IDLE)
    };
    let reported: Vec<usize> = (1..refs.branches.len()).filter(|&branch| is_reported(branch)).collect();
    let oldest_fork =
        reported.iter().filter_map(|&branch| Some(graph.fork(branch)?.ordinal)).min().unwrap_or(i64::MAX);
    let want = |(&at, change): (&usize, &'a LandedChange<'_>)| {
        let node = &graph.nodes[at];
        let depth = if is_recent(node, TimeDelta::zero()) {
            DiffDepth::Hunks
        } else if node.ordinal > oldest_fork && (change.branch == 0 || reported.contains(&change.branch)) {
            DiffDepth::Files
        } else {
            return None;
        };
        let partition = Partition::of_year(&refs.branches[change.branch].name, node.year());
        Some((at, WantedDiff { partition, depth, commits: &change.commits, first: change.first }))
    };
    changes.iter().filter_map(want).collect()
}

/// Reads what `read` lacks. Returns how many changes that was, and how many files were unread.
pub(super) fn read_missing(
    writer: &mut Writer,
    workers: &Workers<'_>,
    graph: &Graph,
    wanted: &BTreeMap<usize, WantedDiff<'_>>,
    read: &mut DiffResults,
    progress: &dyn Progress,
) -> Result<(usize, i64)> {
    // Newest first, because packs store old versions as deltas against newer ones.
    let mut missing: Vec<(usize, &WantedDiff<'_>)> = wanted
        .iter()
        .filter(|(at, _)| !read.totals.contains_key(at))
        .map(|(&at, change)| (at, change))
        .collect();
    missing.sort_by(|a, b| (&b.1.partition, b.0).cmp(&(&a.1.partition, a.0)));
    info!(wanted = wanted.len(), new = missing.len(), "reading diffs");
    progress.begin("diffs", missing.len());

    let mut files = Sink::new(writer, BYTES_PER_FILE, |a: &FileChange, b| {
        (&a.path, a.merged_at).cmp(&(&b.path, b.merged_at))
    });
    let mut hunks = Sink::new(writer, BYTES_PER_FILE, |a: &Hunk, b| {
        (&a.class, &a.path, a.merged_at).cmp(&(&b.class, &b.path, b.merged_at))
    });
    let mut of_commits = Sink::new(writer, BYTES_PER_FILE, |a: &CommitFile, b| a.merge_sha.cmp(&b.merge_sha));
    let mut unread_files = 0;
    workers.stream(
        &missing,
        |repo, &(at, change)| read_change(repo, &workers.attributes, graph, at, change),
        |&(at, change), ChangeDiff { files: diffs, patches, commit_files }| {
            if diffs.iter().any(|file| file.content == "absent") {
                workers.allow_absent()?;
            }
            let totals = totals(&diffs, change);
            unread_files += totals.unread_files;
            read.totals.insert(at, totals);
            read.patches.extend(patches);
            progress.go_on()?;
            progress.advance();
            commit_files.into_iter().try_for_each(|row| of_commits.push(&change.partition, row, 0))?;
            diffs.into_iter().try_for_each(|file| {
                let row = file_row(&graph.nodes[at], &file);
                for hunk in file.hunks {
                    let (merge_sha, path, class) =
                        (row.merge_sha.clone(), row.path.clone(), row.class.clone());
                    let bytes = hunk.hunk.len();
                    hunks.push(
                        &change.partition,
                        Hunk { merge_sha, merged_at: row.merged_at, path, class, ..hunk },
                        bytes,
                    )?;
                }
                files.push(&change.partition, row, 0)
            })
        },
    )?;
    let (files, hunks, of_commits) = (files.finish()?, hunks.finish()?, of_commits.finish()?);
    writer.files_mut(FileChange::TABLE).extend(files);
    writer.files_mut(Hunk::TABLE).extend(hunks);
    writer.files_mut(CommitFile::TABLE).extend(of_commits);
    Ok((missing.len(), unread_files))
}

#[derive(Default)]
struct ChangeDiff {
    files: Vec<FileDiff>,
    patches: Vec<(usize, Patch)>,
    commit_files: Vec<CommitFile>,
}

fn read_change(
    repo: &gix::Repository,
    attributes: &Attributes,
    graph: &Graph,
    at: usize,
    change: &WantedDiff<'_>,
) -> Result<ChangeDiff> {
    let trees = |at: usize| {
        (graph.nodes[at].parents.first().map(|&parent| graph.nodes[parent].tree), graph.nodes[at].tree)
    };
    let changed = |(old, new)| diff::changed_files(repo, old, new).map(|files| attributes.apply(files));
    let span = (trees(change.first.unwrap_or(at)).0, trees(at).1);
    let mut files = changed(span)?;
    diff::join_renames(repo, &mut files)?;
    if change.depth != DiffDepth::Hunks {
        return Ok(ChangeDiff { files, ..ChangeDiff::default() });
    }
    read_within_budget(repo, files.iter_mut())?;

    let patch =
        |files: &[FileDiff]| Patch { id: diff::patch_id(files), touches_source: touches_source(files) };
    let (whole, mut patches, mut commits) = (patch(&files), Vec::new(), Vec::new());
    let paths: HashSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
    for commit in change.commits.iter().copied().filter(|&commit| commit != at).chain([at]) {
        if trees(commit) == span {
            patches.push((commit, whole.clone()));
            continue;
        }
        // A patch id ignores paths and cancels moved lines, so renames need no pairing.
        let mut own = changed(trees(commit))?;
        let counts = diff::counts_for_patch_id(&own);
        read_within_budget(repo, own.iter_mut().filter(|file| counts(file)))?;
        patches.push((commit, patch(&own)));
        // Only the files that are still in the whole diff are kept, which bounds the memory of a long series.
        own.retain(|file| paths.contains(file.path.as_str()));
        commits.push((graph.nodes[commit].id, own));
    }
    drop(paths);
    let commit_files = if change.commits.len() > 1 {
        commit_files::rows(graph.nodes[at].id, &files, &commits)
    } else {
        Vec::new()
    };
    Ok(ChangeDiff { files, patches, commit_files })
}

fn read_within_budget<'a>(
    repo: &gix::Repository,
    files: impl Iterator<Item = &'a mut FileDiff>,
) -> Result<()> {
    let mut files: Vec<&mut FileDiff> = files.collect();
    files.sort_by_key(|file| file.class);
    let mut bytes = 0;
    for file in files {
        if bytes > BYTES_PER_CHANGE {
            file.content = "too_large";
        } else {
            file.read(repo)?;
            bytes += file.hunks.iter().map(|row| row.hunk.len()).sum::<usize>();
        }
    }
    Ok(())
}

fn touches_source(files: &[FileDiff]) -> bool {
    files.iter().any(|file| file.class == FileClass::Source)
}

fn totals(files: &[FileDiff], change: &WantedDiff<'_>) -> DiffTotals {
    let hunks = || files.iter().flat_map(|file| &file.hunks);
    DiffTotals {
        depth: change.depth,
        files: files.iter().map(|file| file.path.clone()).collect(),
        additions: hunks().map(|hunk| hunk.additions).sum(),
        deletions: hunks().map(|hunk| hunk.deletions).sum(),
        touches_source: touches_source(files),
        unread_files: files.iter().filter(|file| file.is_unread()).count() as i64,
        range_patch_id: change.first.and_then(|_| diff::patch_id(files)),
    }
}

fn file_row(change: &Node, file: &FileDiff) -> FileChange {
    FileChange {
        merge_sha: change.id.to_string(),
        merged_at: change.committed_at,
        path: file.path.clone(),
        old_path: file.old_path.clone(),
        status: file.status().to_owned(),
        class: file.class.as_str().to_owned(),
        mode: file.new.map(|entry| entry.mode_name().to_owned()),
        content: file.content.to_owned(),
        additions: file.hunks.iter().map(|hunk| hunk.additions).sum(),
        deletions: file.hunks.iter().map(|hunk| hunk.deletions).sum(),
        old_blob_id: file.old.map(|entry| entry.id.to_string()),
        blob_id: file.new.map(|entry| entry.id.to_string()),
    }
}
