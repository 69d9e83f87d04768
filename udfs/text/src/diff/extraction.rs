//! Finds the code that a new function was made from.

use std::ops::Range;

use super::file_edit::{Block, FileEdit, blocks};
use super::line::{Line, indent, is_comment, words};
use super::symbol::{definition_name, is_label};
use super::unified::Header;
use super::vocabulary::Vocabulary;
use super::{Hunk, Side};

/// A line of less weight, such as `return err`, is in too many functions to show where code came from.
const LEAST_LINE_WEIGHT: f32 = 0.55;
/// The weight that is assumed of an unchanged line that no hunk shows.
const HIDDEN_LINE_WEIGHT: f32 = 0.5;
/// Matching lines that are further apart than this are different pieces of code.
const LONGEST_GAP: i64 = 12;
/// The weight of lines, and the share of the new function, that a piece must have if a call has taken its place.
const LEAST_IF_CALLED: (f32, f32) = (1.5, 0.25);
/// The same if only its text speaks for it.
const LEAST_OTHERWISE: (f32, f32) = (3.0, 0.6);
/// A function that is less like the code that stood in its place is not an edit of that code.
const LEAST_LIKENESS: f64 = 0.4;

/// The lines that a function was made from.
pub(super) struct Source<'a> {
    pub file: &'a FileEdit,
    pub start: i64,
    pub end: i64,
    /// The function that had them, unless the new one is that function in a new place or under a new name.
    pub extracted_from: Option<&'a str>,
}

/// A function just after a change.
pub(super) struct Function<'a> {
    pub path: &'a str,
    /// The lines that the change added to it, from its first line on.
    pub added: &'a [&'a str],
    /// The lines of the old file that the diff puts in its place.
    pub place: Range<i64>,
}

impl<'a> Function<'a> {
    /// Which of the added lines has its name, and that name. Decorators or a return type may come first.
    fn header(&self) -> Option<(usize, &'a str)> {
        let (at, name) =
            self.added.iter().enumerate().find_map(|(at, &line)| Some((at, definition_name(line)?)))?;
        (indent(self.added[at]) == indent(self.added[0])).then_some((at, name))
    }

    /// Whether `removed` has neither its name nor many of its words.
    pub fn is_unlike(&self, removed: &[&str]) -> bool {
        let vocabulary = |lines: &[&str]| Vocabulary::of_code(lines.iter().copied());
        self.header().is_some_and(|(_, name)| !removed.iter().any(|line| has_word(line, name)))
            && vocabulary(self.added).likeness(&vocabulary(removed)) < LEAST_LIKENESS
    }
}

#[derive(Clone, Copy)]
struct OldLine<'a> {
    number: i64,
    line: Line<'a>,
    is_removed: bool,
    /// The innermost definition that it is in.
    owner: Option<&'a str>,
}

/// The lines of the old file that a hunk shows.
fn old_lines(edit: &FileEdit) -> Vec<OldLine<'_>> {
    let text = edit.hunk.as_deref().unwrap_or_default();
    let Some(header) = text.lines().next().and_then(Header::parse) else { return Vec::new() };
    let hunk = Hunk::parse(text);
    let first_edit =
        header.old.0 + hunk.lines.iter().take_while(|line| line.0 == Side::Context).count() as i64;
    // The header's definition holds the first edit, and is known to end only at the margin.
    let mut open: Vec<(usize, &str)> = Vec::from_iter(hunk.symbol.map(|name| (0, name)));
    let mut lines = Vec::new();
    for (&(side, text), number) in hunk.lines.iter().filter(|line| line.0 != Side::Added).zip(header.old.0..)
    {
        let Some(line) = Line::new(text) else {
            lines.push(OldLine { number, line: Line::END, is_removed: side == Side::Removed, owner: None });
            continue;
        };
        let defined = definition_name(text);
        let is_inside = text.trim_start().starts_with(['{', '}', ')', '#']) || is_label(text);
        if defined.is_some() || (number >= first_edit && !is_inside) {
            open.retain(|&(depth, _)| depth < indent(text));
        }
        open.extend(defined.map(|name| (indent(text), name)));
        let owner = open.last().map(|innermost| innermost.1);
        lines.push(OldLine { number, line, is_removed: side == Side::Removed, owner });
    }
    lines
}

fn has_word(line: &str, wanted: &str) -> bool {
    words(line).any(|word| word == wanted)
}

fn is_telling(line: &Line<'_>) -> bool {
    line.weight >= LEAST_LINE_WEIGHT
}

fn defines<'a, 'b: 'a>(mut lines: impl Iterator<Item = &'a &'b str>, name: &str) -> bool {
    lines.any(|line| definition_name(line) == Some(name))
}

/// Whether a use of `name` was added at or near these old lines.
fn is_called(blocks: &[Block<'_>], name: &str, start: i64, end: i64) -> bool {
    blocks
        .iter()
        .filter(|block| block.old_start <= end + LONGEST_GAP && start - LONGEST_GAP <= block.old_end())
        .flat_map(|block| &block.added)
        .filter(|line| !is_comment(line) && definition_name(line) != Some(name))
        .any(|line| has_word(line, name))
}

/// Whether a file that had the definition `name` has lost it.
fn is_gone(blocks: &[Block<'_>], name: &str) -> bool {
    defines(blocks.iter().flat_map(|block| &block.removed), name)
        && !defines(blocks.iter().flat_map(|block| &block.added), name)
}

/// The runs of `lines` that are in one old function, and that `wanted` has or that stayed in `place`.
fn pieces<'a>(lines: &[OldLine<'a>], wanted: &[Line<'_>], place: &Range<i64>) -> Vec<Vec<OldLine<'a>>> {
    let is_in_place = |old: &OldLine<'_>| place.contains(&old.number);
    let is_wanted = |old: &OldLine<'_>| wanted.iter().any(|line| line.similarity(&old.line) > 0.0);
    let matches: Vec<OldLine<'a>> = lines
        .iter()
        .copied()
        .filter(|old| is_telling(&old.line) && if old.is_removed { is_wanted(old) } else { is_in_place(old) })
        .collect();
    let runs = matches.chunk_by(|a, b| {
        a.owner == b.owner && (b.number - a.number <= LONGEST_GAP || (is_in_place(a) && is_in_place(b)))
    });
    runs.map(<[_]>::to_vec).collect()
}

/// The weight of the lines of `place` that the change left as they were.
fn kept_weight(lines: &[OldLine<'_>], place: &Range<i64>) -> f32 {
    let shown = || lines.iter().filter(|old| place.contains(&old.number));
    let kept = shown().filter(|old| !old.is_removed && is_telling(&old.line));
    let hidden = (place.end - place.start - shown().count() as i64).max(0);
    kept.map(|old| old.line.weight).sum::<f32>() + hidden as f32 * HIDDEN_LINE_WEIGHT
}

/// The piece of one old function that has most of `function`'s lines, as they are or adapted. The hunks of each file
/// must be together in `change`.
pub(super) fn source_of_function<'a>(change: &'a [FileEdit], function: &Function<'_>) -> Option<Source<'a>> {
    let (header, name) = function.header()?;
    let body = &function.added[header + 1..];
    let wanted: Vec<Line<'_>> = body.iter().filter_map(|text| Line::new(text)).filter(is_telling).collect();
    let own = change.iter().filter(|edit| edit.path == function.path);
    let kept = kept_weight(&own.flat_map(old_lines).collect::<Vec<_>>(), &function.place);
    let total = kept + wanted.iter().map(|line| line.weight).sum::<f32>();

    let mut best: Option<(f32, Source<'a>)> = None;
    for edits in change.chunk_by(|a, b| a.path == b.path) {
        let (file, blocks) = (&edits[0], blocks(edits.iter()));
        let place = if file.path == function.path { function.place.clone() } else { 0..0 };
        let mut lines: Vec<OldLine<'a>> = edits.iter().flat_map(old_lines).collect();
        lines.sort_by_key(|old| old.number);
        // The old signature may be of a form that is not known for a definition.
        let had_name = defines(blocks.iter().flat_map(|block| &block.removed), name)
            || lines.iter().any(|old| old.number == place.start && has_word(old.line.text, name));
        for piece in pieces(&lines, &wanted, &place) {
            let Some(owner) = piece[0].owner else { continue };
            // A function whose signature stayed among these lines has not been taken apart.
            let mut kept_lines = lines.iter().filter(|old| !old.is_removed && place.contains(&old.number));
            if kept_lines.any(|old| definition_name(old.line.text) == Some(owner)) {
                continue;
            }
            let (mut start, mut end) = (piece[0].number, piece[piece.len() - 1].number);
            let credit = |line: &Line<'_>| {
                let removed = piece.iter().filter(|old| old.is_removed);
                line.weight * removed.map(|old| line.similarity(&old.line)).fold(0.0, f32::max)
            };
            let mut shared: f32 = wanted.iter().map(credit).sum();
            if piece.iter().any(|old| place.contains(&old.number)) {
                shared += kept;
                (start, end) = (start.min(place.start), end.max(place.end - 1));
            }
            if shared < LEAST_IF_CALLED.0 || best.as_ref().is_some_and(|best| shared <= best.0) {
                continue;
            }
            let is_extracted =
                owner != name && !had_name && !is_gone(&blocks, owner) && !defines(body.iter(), owner);
            let is_replaced_by_call = is_extracted && is_called(&blocks, name, start, end);
            let (least_weight, least_share) =
                if is_replaced_by_call { LEAST_IF_CALLED } else { LEAST_OTHERWISE };
            if shared >= least_weight && shared >= least_share * total {
                // A function that has moved whole takes its signature with it.
                let is_signature = |old: &&OldLine<'_>| {
                    (start - LONGEST_GAP..start).contains(&old.number)
                        && definition_name(old.line.text) == Some(owner)
                };
                let signature =
                    lines.iter().rfind(is_signature).filter(|old| old.is_removed && !is_extracted);
                let start = signature.map_or(start, |old| old.number);
                let extracted_from = is_extracted.then_some(owner);
                best = Some((shared, Source { file, start, end, extracted_from }));
            }
        }
    }
    best.map(|best| best.1)
}
