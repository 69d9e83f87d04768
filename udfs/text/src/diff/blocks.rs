//! Checks a hunk block by block. A block is a run of removed and added lines between two lines of context.
//!
//! This shows an edit that was made only in part, which the phrases of the whole hunk do not.

use std::ops::Range;

use super::line::{Line, without_formatting};
use super::{EditKind, Hunk, Side, Text};
use crate::record;

/// The context that matches around a block must weigh as much as one long line.
const LEAST_ANCHOR_WEIGHT: f32 = 1.0;
/// Edited lines that weigh less than this, such as a brace, are too common to say anything.
const LEAST_EDIT_WEIGHT: f32 = 0.4;
/// How many lines of its own a file may have in a block's place.
const MOST_OTHER_LINES: usize = 4;

record! {
    /// What a file has in the place of each block of code. A block with no clear place is not counted.
    pub struct BlockCounts {
        /// The blocks with just the new lines.
        pub made: i64,
        /// The blocks with just the old lines.
        pub unmade: i64,
        /// The blocks with the new lines beside the old ones that they replace.
        pub doubled: i64,
        /// The blocks that only delete, with other code in their place.
        pub replaced: i64,
    }
}

#[derive(Default)]
struct Block<'a> {
    /// The context since the block before.
    context: Vec<Line<'a>>,
    removed: Vec<Line<'a>>,
    added: Vec<Line<'a>>,
}

/// The last block has only context.
fn blocks<'a>(hunk: &Hunk<'a>) -> Vec<Block<'a>> {
    let (mut blocks, mut block) = (Vec::new(), Block::default());
    let is_edited = |block: &Block<'_>| !block.removed.is_empty() || !block.added.is_empty();
    for (side, line) in hunk.lines.iter().filter_map(|&(side, text)| Some((side, code_line(text)?))) {
        if side == Side::Context && is_edited(&block) {
            blocks.push(std::mem::take(&mut block));
        }
        match side {
            Side::Context => block.context.push(line),
            Side::Removed => block.removed.push(line),
            Side::Added => block.added.push(line),
        }
    }
    // With no context at an end, the hunk is at that end of the file.
    if is_edited(&block) {
        blocks.push(std::mem::replace(&mut block, Block { context: vec![Line::END], ..Block::default() }));
    }
    blocks.push(block);
    if blocks[0].context.is_empty() {
        blocks[0].context.push(Line::START);
    }
    blocks
}

fn code_line(text: &str) -> Option<Line<'_>> {
    Line::new(text).filter(|_| EditKind::Code.counted_lines()(text))
}

fn is_same(a: &[Line<'_>], b: &[Line<'_>]) -> bool {
    let text = |lines: &[Line<'_>]| without_formatting(lines.iter().map(|line| line.text));
    text(a) == text(b)
}

/// Whether `place` has all of `lines` that `others` lacks, and they are enough to tell.
fn has_own_lines(place: &[Line<'_>], lines: &[Line<'_>], others: &[Line<'_>]) -> bool {
    let has = |lines: &[Line<'_>], line: &Line<'_>| lines.iter().any(|other| other.key == line.key);
    let mut own = lines.iter().filter(|line| !has(others, line));
    own.clone().any(|line| line.weight >= LEAST_EDIT_WEIGHT) && own.all(|line| has(place, line))
}

/// The lines between the best matches of a block's context and of the context `after` it.
fn place<'a, 'b>(file: &'a [Line<'b>], block: &Block<'_>, after: &[Line<'_>]) -> Option<&'a [Line<'b>]> {
    let weight = |(line, wanted): (&Line<'_>, &Line<'_>)| (line.key == wanted.key).then_some(line.weight);
    let longest = block.removed.len() + block.added.len() + MOST_OTHER_LINES;
    let mut best: Option<(f32, Range<usize>)> = None;
    for start in 0..file.len() {
        let above: f32 = file[..start].iter().rev().zip(block.context.iter().rev()).map_while(weight).sum();
        for end in (start..file.len().min(start + longest + 1)).take_while(|_| above > 0.0) {
            let below: f32 = file[end..].iter().zip(after).map_while(weight).sum();
            let is_best = best.as_ref().is_none_or(|(weight, _)| above + below > *weight);
            if below > 0.0 && above + below >= LEAST_ANCHOR_WEIGHT && is_best {
                best = Some((above + below, start..end));
            }
        }
    }
    best.map(|(_, range)| &file[range])
}

impl Text<'_> {
    /// Checks each block of `hunk`, near the line that [`Text::presence`] found.
    #[doc(hidden)]
    pub fn block_counts(&self, hunk: &Hunk<'_>, line: usize) -> BlockCounts {
        let (at, reach) = (self.raw_index.partition_point(|&raw| raw + 1 < line), 2 * hunk.lines.len());
        let near =
            &self.lines[at.saturating_sub(reach).min(self.lines.len())..self.lines.len().min(at + reach)];
        let file: Vec<Line<'_>> =
            near.iter().copied().filter(|line| EditKind::Code.counted_lines()(line.text)).collect();
        let mut counts = BlockCounts::default();
        for pair in blocks(hunk).windows(2) {
            let Block { removed, added, .. } = &pair[0];
            let is_telling = removed.iter().chain(added).any(|line| line.weight >= LEAST_EDIT_WEIGHT);
            let place = place(&file, &pair[0], &pair[1].context);
            let Some(place) = place.filter(|_| is_telling && !is_same(removed, added)) else { continue };
            let keeps_old = has_own_lines(place, removed, added);
            if is_same(place, added) {
                counts.made += 1;
            } else if is_same(place, removed) {
                counts.unmade += 1;
            } else if keeps_old && has_own_lines(place, added, removed) {
                counts.doubled += 1;
            } else if added.is_empty() && !keeps_old {
                counts.replaced += 1;
            }
        }
        counts
    }
}
