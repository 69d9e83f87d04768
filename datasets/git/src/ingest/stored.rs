//! Works out which diffs the lake already has, and drops those that no longer belong.

use std::collections::{BTreeMap, BTreeSet};

use arrow::array::RecordBatch;
use foldhash::HashSet;
use gix::ObjectId;
use prlake_lake::Result;
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::{Change, Commit, CommitFile, FileChange, Hunk, Row, cell};

use super::diffs::{DiffResults, DiffTotals, Patch, WantedDiff};
use crate::history::Graph;

fn node(graph: &Graph, sha: &str) -> Option<usize> {
    graph.index.get(&ObjectId::from_hex(sha.as_bytes()).ok()?).copied()
}

/// A diff stays if its change still has the same branch, depth and commits. After a force-push or
/// a deleted branch the others go, and are read again if they are wanted elsewhere.
pub(super) fn keep_wanted(
    writer: &mut Writer,
    graph: &Graph,
    wanted: &BTreeMap<usize, WantedDiff<'_>>,
) -> Result<DiffResults> {
    let mut read = DiffResults { patches: patches(writer, graph)?, ..DiffResults::default() };
    let mut stale: BTreeSet<Partition> = BTreeSet::new();
    let mut kept: HashSet<String> = HashSet::default();
    let columns = [
        "merge_sha",
        "diff_read",
        "files",
        "additions",
        "deletions",
        "touches_source",
        "unread_files",
        "first_sha",
        "range_patch_id",
    ];
    for file in writer.state.files(Change::TABLE) {
        let batch = writer.read(file, &columns)?;
        for row in 0..batch.num_rows() {
            let (sha, depth): (String, String) =
                (cell(&batch, "merge_sha", row), cell(&batch, "diff_read", row));
            let change =
                node(graph, &sha).and_then(|at| Some((at, wanted.get(&at)?))).filter(|(_, change)| {
                    let has_patches = depth != "hunks"
                        || change.commits.iter().all(|commit| read.patches.contains_key(commit));
                    let first = change.first.map(|first| graph.nodes[first].id.to_string());
                    change.partition == file.partition
                        && change.depth.as_str() == depth
                        && has_patches
                        && first == cell::<Option<String>>(&batch, "first_sha", row)
                });
            if let Some((at, change)) = change {
                let totals = DiffTotals {
                    depth: change.depth,
                    files: cell(&batch, "files", row),
                    additions: cell(&batch, "additions", row),
                    deletions: cell(&batch, "deletions", row),
                    touches_source: cell(&batch, "touches_source", row),
                    unread_files: cell(&batch, "unread_files", row),
                    range_patch_id: cell(&batch, "range_patch_id", row),
                };
                read.totals.insert(at, totals);
                kept.insert(sha);
            } else if depth != "none" {
                stale.insert(file.partition.clone());
            }
        }
    }
    read.patches.retain(|&at, _| {
        let change = graph.nodes[at].landed_by;
        read.totals.get(&change).is_some_and(|totals| totals.depth.as_str() == "hunks")
            && (at == change || !graph.nodes[at].is_merge())
    });
    for table in [FileChange::TABLE, Hunk::TABLE, CommitFile::TABLE] {
        let is_kept = |batch: &RecordBatch, row| kept.contains(&cell::<String>(batch, "merge_sha", row));
        writer.retain(table, |partition| stale.contains(partition), &["merge_sha"], is_kept)?;
    }
    Ok(read)
}

fn patches(writer: &Writer, graph: &Graph) -> Result<foldhash::HashMap<usize, Patch>> {
    let mut patches = foldhash::HashMap::default();
    for file in writer.state.files(Commit::TABLE) {
        let batch = writer.read(file, &["sha", "patch_id", "touches_source"])?;
        patches.extend((0..batch.num_rows()).filter_map(|row| {
            let touches_source = cell::<Option<bool>>(&batch, "touches_source", row)?;
            Some((
                node(graph, &cell::<String>(&batch, "sha", row))?,
                Patch { id: cell(&batch, "patch_id", row), touches_source },
            ))
        }));
    }
    Ok(patches)
}

/// The commits that the lake has.
pub(super) fn commit_ids(writer: &Writer) -> Result<Vec<ObjectId>> {
    let mut ids = Vec::new();
    for file in writer.state.files(Commit::TABLE) {
        let batch = writer.read(file, &["sha"])?;
        ids.extend(
            (0..batch.num_rows())
                .flat_map(|row| ObjectId::from_hex(cell::<String>(&batch, "sha", row).as_bytes())),
        );
    }
    Ok(ids)
}
