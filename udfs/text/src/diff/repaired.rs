//! Picks the old lines of a fix's hunk that may show where the bug came from.

use super::line::{is_comment, is_import, key_without_whitespace};
use super::unified::Header;
use super::vocabulary::Vocabulary;
use super::{Hunk, Side};
use crate::record;

record! {
    /// A line of code that a hunk edits, or that stands beside the edit.
    pub struct RepairedLine {
        /// Its number before the edit.
        pub line: i64,
        /// `removed`, `kept` (the hunk only moves or indents it) or `context`.
        pub role: String,
        /// How many lines it is from the nearest edited line, and at least 1.
        pub distance: i64,
        /// How many distinct words it has.
        pub words: i64,
        /// A key for each of its words and operators that the hunk takes out.
        pub removed_keys: Vec<i64>,
        /// A key for each that the hunk brings in.
        pub added_keys: Vec<i64>,
    }
}

/// Comments, imports and lines with no word are left out.
pub fn repaired_lines(text: &str) -> Vec<RepairedLine> {
    let Some(header) = text.lines().next().and_then(Header::parse) else { return Vec::new() };
    let hunk = Hunk::parse(text);
    let is_code = |text: &str| !text.trim().is_empty() && !is_comment(text) && !is_import(text);
    let edited: Vec<usize> = (0..hunk.lines.len())
        .filter(|&at| hunk.lines[at].0 != Side::Context && is_code(hunk.lines[at].1))
        .collect();
    let [removed, added] = [Side::Removed, Side::Added].map(|side| Vocabulary::of_code(hunk.side(side)));
    let brought_in = added.without(&removed);
    let added_lines: Vocabulary =
        hunk.side(Side::Added).map(|text| key_without_whitespace(text).0 as i64).collect();

    let old_lines =
        hunk.lines.iter().enumerate().filter(|(_, line)| line.0 != Side::Added).zip(header.old.0..);
    let repaired =
        old_lines.filter(|((_, line), _)| is_code(line.1)).filter_map(|((at, &(side, text)), line)| {
            let next = edited.partition_point(|&edit| edit < at);
            let neighbours = edited.iter().skip(next.saturating_sub(1)).take(2);
            let distance = neighbours.map(|edit| edit.abs_diff(at)).min()?.max(1) as i64;
            let (role, taken_out) = match side {
                Side::Context => ("context", Vocabulary::default()),
                _ if added_lines.has(key_without_whitespace(text).0 as i64) => {
                    ("kept", Vocabulary::default())
                }
                _ => ("removed", Vocabulary::of_code([text]).without(&added)),
            };
            let words = Vocabulary::of_words(text).0.len() as i64;
            let (removed_keys, added_keys) = (taken_out.0, brought_in.0.clone());
            (words > 0).then(|| RepairedLine {
                line,
                role: role.into(),
                distance,
                words,
                removed_keys,
                added_keys,
            })
        });
    repaired.collect()
}
