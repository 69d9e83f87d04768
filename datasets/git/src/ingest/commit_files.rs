//! Says which of a change's hunks each of its commits wrote.

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use prlake_lake::tables::{CommitFile, Hunk};

use crate::repository::diff::FileDiff;

/// A shorter line, such as a brace, is in too many hunks to show who wrote one.
const DISTINCTIVE_LENGTH: usize = 8;

/// The rows of `commit_files` for a change with these `files`. Each commit comes with its own diff.
pub(super) fn rows(
    change: ObjectId,
    files: &[FileDiff],
    commits: &[(ObjectId, Vec<FileDiff>)],
) -> Vec<CommitFile> {
    let mut editors: HashMap<&str, Vec<(ObjectId, &FileDiff)>> = HashMap::default();
    for (commit, own) in commits {
        own.iter().for_each(|file| editors.entry(&file.path).or_default().push((*commit, file)));
    }
    let mut rows = Vec::new();
    for file in files {
        let editors = editors.get(file.path.as_str()).map_or(&[][..], Vec::as_slice);
        for ((commit, _), hunk_starts) in editors.iter().zip(hunks_of_each(&file.hunks, editors)) {
            let (merge_sha, sha) = (change.to_string(), commit.to_string());
            rows.push(CommitFile { merge_sha, sha, path: file.path.clone(), hunk_starts });
        }
    }
    rows
}

/// A hunk that matches no commit's lines belongs to all that edit the file.
fn hunks_of_each(hunks: &[Hunk], editors: &[(ObjectId, &FileDiff)]) -> Vec<Vec<i64>> {
    if editors.len() < 2 {
        return vec![hunks.iter().map(|hunk| hunk.new_start).collect()];
    }
    let written: Vec<HashSet<&str>> =
        editors.iter().map(|(_, file)| file.hunks.iter().flat_map(edited_lines).collect()).collect();
    let mut starts = vec![Vec::new(); editors.len()];
    for hunk in hunks {
        let wrote: Vec<bool> =
            written.iter().map(|lines| edited_lines(hunk).any(|line| lines.contains(line))).collect();
        for (own, _) in starts.iter_mut().zip(&wrote).filter(|(_, is_own)| **is_own || !wrote.contains(&true))
        {
            own.push(hunk.new_start);
        }
    }
    starts
}

/// The added and removed lines, each with its sign.
fn edited_lines(hunk: &Hunk) -> impl Iterator<Item = &str> {
    hunk.hunk
        .lines()
        .filter(|line| line.starts_with(['+', '-']) && line[1..].trim().len() >= DISTINCTIVE_LENGTH)
}
