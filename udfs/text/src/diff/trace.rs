//! Follows a range of lines back through the hunks of earlier changes, as `git log -L` does.

use foldhash::HashSet;

use super::extraction::{Function, source_of_function};
use super::file_edit::{Block, FileEdit, blocks};
use super::line::key_without_whitespace;
use crate::record;

/// Code has moved if one removed block has this share of its characters.
const LEAST_MOVED_SHARE: f64 = 0.6;
/// Shorter text occurs in too many places to count as moved.
const LEAST_MOVED_LENGTH: usize = 40;

record! {
    /// What one change did to the range.
    pub struct TraceStep {
        /// The ordinal of the change.
        pub ordinal: i64,
        /// `edited`, `reformatted`, `moved`, `extracted`, `replaced`, `added`, or `unread` where the trail is lost.
        pub edit: String,
        /// Where the range was after the change.
        pub path: String,
        /// The range's first line, from 1.
        pub start_line: i64,
        /// Its last line.
        pub end_line: i64,
        /// How many of its lines were added.
        pub additions: i64,
        /// How many of its lines were removed.
        pub deletions: i64,
        /// The function that had the lines before they were `extracted`.
        pub extracted_from: Option<String>,
    }
}

impl Block<'_> {
    /// The old line that an added line replaced. An identical line is preferred. Otherwise it is the line
    /// at the same distance from the block's start if `is_start`, and else from its end.
    fn counterpart(&self, line: i64, is_start: bool) -> i64 {
        let (offset, length) = (line - self.new_start, self.removed.len() as i64);
        let key = key_without_whitespace(self.added[offset as usize]);
        let same = (0..length).filter(|&at| key_without_whitespace(self.removed[at as usize]) == key);
        let from_end = length - (self.new_end() - line);
        let near = if is_start { offset } else { from_end };
        let guess = if is_start {
            from_end.min(offset).clamp(0, length)
        } else {
            offset.max(from_end).min(length - 1)
        };
        self.old_start + same.min_by_key(|at| (at - near).abs()).unwrap_or(guess)
    }
}

/// The number that a line had before the blocks were replaced.
fn earlier_line(blocks: &[Block<'_>], line: i64, is_start: bool) -> i64 {
    match blocks.iter().rfind(|block| block.new_start <= line) {
        None => line,
        Some(block) if line < block.new_end() => block.counterpart(line, is_start),
        Some(block) => line - block.new_end() + block.old_end(),
    }
}

/// Where a change removed most of `lines`: the file, and the first and last of them.
fn source_of<'a>(change: &'a [FileEdit], lines: &[&str]) -> Option<(&'a FileEdit, i64, i64)> {
    let keys: Vec<(u64, usize)> =
        lines.iter().map(|line| key_without_whitespace(line)).filter(|key| key.1 > 0).collect();
    let (total, wanted): (usize, HashSet<_>) = (keys.iter().map(|key| key.1).sum(), keys.iter().collect());
    let removals =
        change.iter().flat_map(|edit| blocks([edit].into_iter()).into_iter().map(move |block| (edit, block)));
    let windows = removals.filter_map(|(edit, block)| {
        let found = block.removed.iter().map(|line| key_without_whitespace(line));
        let lengths: Vec<usize> = found.map(|key| if wanted.contains(&key) { key.1 } else { 0 }).collect();
        let width = lines.len().clamp(1, lengths.len().max(1));
        let sums = lengths.windows(width).map(|window| window.iter().sum::<usize>()).enumerate();
        let (at, shared) = sums.max_by_key(|&(at, shared)| (shared, lengths[at]))?;
        Some((shared, edit, block.old_start + at as i64, width as i64))
    });
    let (shared, edit, start, width) = windows.max_by_key(|window| window.0)?;
    (shared >= LEAST_MOVED_LENGTH && shared as f64 >= LEAST_MOVED_SHARE * total as f64).then_some((
        edit,
        start,
        start + width - 1,
    ))
}

/// The changes that edited lines `start` to `end` of `blob_id` at `path`, newest first. Edits of
/// other versions are skipped, so `edits` may hold those of any branch.
pub fn trace(
    path: &str,
    blob_id: &str,
    mut start: i64,
    mut end: i64,
    mut edits: Vec<FileEdit>,
) -> Vec<TraceStep> {
    edits.sort_by(|a, b| (b.ordinal, &a.path).cmp(&(a.ordinal, &b.path)));
    let (mut path, mut blob_id, mut steps) = (path, Some(blob_id), Vec::new());
    // As in git, the trail goes on into the code that a function replaced. But where that came from is not sought.
    let mut is_other_code = false;
    for change in edits.chunk_by(|a, b| a.ordinal == b.ordinal) {
        let own = || change.iter().filter(|edit| edit.path == path && edit.blob_id.as_deref() == blob_id);
        let Some(mut file) = own().next() else { continue };
        let blocks = blocks(own());
        let inside = |first: i64, lines: &[&'_ str], start: i64, end: i64| -> std::ops::Range<usize> {
            let clamp = |line: i64| (line - first).clamp(0, lines.len() as i64) as usize;
            clamp(start)..clamp(end + 1).max(clamp(start))
        };
        let (mut old_start, mut old_end) =
            (earlier_line(&blocks, start, true), earlier_line(&blocks, end, false));
        let added: Vec<&str> = blocks
            .iter()
            .flat_map(|block| &block.added[inside(block.new_start, &block.added, start, end)])
            .copied()
            .collect();
        let removed: Vec<&str> = blocks
            .iter()
            .flat_map(|block| &block.removed[inside(block.old_start, &block.removed, old_start, old_end)])
            .copied()
            .collect();
        let non_blank = |lines: &[&str]| lines.concat().split_whitespace().collect::<String>();
        // A diff often keeps a brace or a blank line of other code in the middle of a new function.
        let is_new = added.len() as i64 * 10 >= (end - start + 1) * 7;
        let starts_anew = blocks.iter().any(|block| (block.new_start..block.new_end()).contains(&start));
        let function = Function { path, added: &added, place: old_start..old_end + 1 };
        let is_all_new = old_end < old_start || (is_new && removed.is_empty());
        let is_replacement = is_new && starts_anew && function.is_unlike(&removed);
        let origin = if starts_anew && !is_other_code { source_of_function(change, &function) } else { None };
        let extracted_from = origin.as_ref().and_then(|origin| origin.extracted_from);
        let edit = if file.content != "text" {
            "unread"
        } else if added.is_empty() && removed.is_empty() {
            ""
        } else if non_blank(&added) == non_blank(&removed) {
            "reformatted"
        } else if let Some(origin) = origin.as_ref().filter(|_| extracted_from.is_some()) {
            (file, old_start, old_end) = (origin.file, origin.start, origin.end);
            "extracted"
        } else if is_new && let Some(source) = source_of(change, &added) {
            let is_in_place = source.0.path == path && source.1 <= old_end && old_start <= source.2;
            if !is_in_place {
                (file, old_start, old_end) = source;
            }
            if is_in_place { "edited" } else { "moved" }
        } else if (is_all_new || is_replacement)
            && let Some(origin) = &origin
        {
            (file, old_start, old_end) = (origin.file, origin.start, origin.end);
            "moved"
        } else if is_all_new {
            "added"
        } else if is_replacement {
            is_other_code = true;
            "replaced"
        } else {
            "edited"
        };
        if !edit.is_empty() {
            let (additions, deletions) = (added.len() as i64, removed.len() as i64);
            let extracted_from = extracted_from.filter(|_| edit == "extracted").map(str::to_owned);
            let (edit, path) = (edit.into(), path.into());
            steps.push(TraceStep {
                ordinal: file.ordinal,
                edit,
                path,
                start_line: start,
                end_line: end,
                additions,
                deletions,
                extracted_from,
            });
        }
        if ["added", "unread"].contains(&edit) {
            break;
        }
        (path, blob_id) = (file.old_path.as_ref().unwrap_or(&file.path), file.old_blob_id.as_deref());
        (start, end) = (old_start, old_end);
    }
    steps
}
