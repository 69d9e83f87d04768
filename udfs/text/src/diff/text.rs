//! Indexes a file, and finds the place in it that is most like a hunk.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::align::{Alignment, ImageLine, align, find};
use super::line::Line;
use super::{Hunk, Side, definition_name, enclosing_definition};

/// A line that a file repeats more often than this suggests no place.
const MOST_REPEATS: usize = 40;
/// How many places in a file are aligned in full.
const PLACES_TRIED: usize = 4;
/// How far a place may be longer than the hunk, at each end.
const SLACK: usize = 12;
/// The bonus for a match inside the hunk's own function. It is added to a fit from 0 to 1.
const SAME_SYMBOL_BONUS: f32 = 0.3;

/// A file, indexed once for any number of hunks.
pub struct Text<'a> {
    pub(super) raw: Vec<&'a str>,
    /// The lines that are not blank, between a start and an end marker.
    pub(super) lines: Vec<Line<'a>>,
    /// For each of `lines`, its index in `raw`.
    pub(super) raw_index: Vec<usize>,
    /// The key and index of each of `lines`, sorted.
    by_key: Vec<(u64, usize)>,
    pub(super) phrases: OnceCell<HashMap<u64, i32>>,
    definitions: OnceCell<HashSet<&'a str>>,
}

/// Both images aligned at one place.
pub(super) struct Placement {
    before: Alignment,
    after: Alignment,
    /// `None` where the hunk names no function, or the file does not define it.
    pub in_symbol: Option<bool>,
}

impl Placement {
    pub fn closer(&self) -> &Alignment {
        // Where one image holds the other, both can be exact: the longer explains more.
        let rank = |image: &Alignment| (image.strength(), if image.exact { image.score } else { 0.0 });
        if rank(&self.after) > rank(&self.before) { &self.after } else { &self.before }
    }

    pub fn is_after(&self) -> bool {
        std::ptr::eq(self.closer(), &self.after)
    }

    /// Of two equal matches the unfixed one wins, so that a fixed copy of the code does not hide a gap.
    fn rank(&self) -> f32 {
        let bonus = if self.in_symbol == Some(true) { SAME_SYMBOL_BONUS } else { 0.0 };
        self.closer().strength() + bonus + if self.is_after() { 0.0 } else { 0.001 }
    }
}

impl<'a> Text<'a> {
    /// Indexes a file.
    pub fn new(text: &'a str) -> Self {
        let raw: Vec<&str> = text.lines().collect();
        let non_blank = raw.iter().enumerate().filter_map(|(i, line)| Some((i, Line::new(line)?)));
        let (raw_index, lines): (Vec<_>, Vec<_>) = [(0, Line::START)]
            .into_iter()
            .chain(non_blank)
            .chain([(raw.len().saturating_sub(1), Line::END)])
            .unzip();
        let mut by_key: Vec<_> = lines.iter().enumerate().map(|(i, line)| (line.key, i)).collect();
        by_key.sort_unstable();
        Self { raw, lines, raw_index, by_key, phrases: OnceCell::new(), definitions: OnceCell::new() }
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.definitions
            .get_or_init(|| self.raw.iter().filter_map(|line| definition_name(line)).collect())
            .contains(name)
    }

    fn positions(&self, key: u64) -> &[(u64, usize)] {
        let rest = &self.by_key[self.by_key.partition_point(|entry| entry.0 < key)..];
        &rest[..rest.partition_point(|entry| entry.0 == key)]
    }

    pub(super) fn share_of_lines<'h>(&self, lines: impl Iterator<Item = &'h str>) -> f32 {
        let (mut there, mut all) = (0.0, 0.0);
        for line in lines.filter_map(Line::new) {
            all += line.weight;
            there += if self.positions(line.key).is_empty() { 0.0 } else { line.weight };
        }
        there / f32::max(all, f32::EPSILON)
    }

    /// The lines of one image. A hunk that has no context at one end is anchored to that end of the file.
    pub(super) fn image_lines<'h>(&self, hunk: &Hunk<'h>, side: Side) -> Vec<ImageLine<'h>> {
        let edge = |line, end: Option<&(Side, &str)>| {
            end.is_some_and(|end| end.0 != Side::Context).then_some(ImageLine { line, is_context: true })
        };
        let lines = hunk.lines.iter().filter(|line| line.0 == side || line.0 == Side::Context);
        let image_lines = lines.filter_map(|&(side, text)| {
            let mut line = Line::new(text)?;
            line.weight /= (self.positions(line.key).len().clamp(1, 16) as f32).sqrt();
            Some(ImageLine { line, is_context: side == Side::Context })
        });
        edge(Line::START, hunk.lines.first())
            .into_iter()
            .chain(image_lines)
            .chain(edge(Line::END, hunk.lines.last()))
            .collect()
    }

    pub(super) fn best_placement(
        &self,
        before: &[ImageLine<'_>],
        after: &[ImageLine<'_>],
        symbol: Option<&str>,
    ) -> Option<Placement> {
        let windows = self.windows([before, after], symbol);
        let best = |matcher: fn(&[ImageLine<'_>], &[Line<'_>], Range<usize>) -> Alignment| {
            let places = windows.iter().map(|window| Placement {
                before: matcher(before, &self.lines, window.clone()),
                after: matcher(after, &self.lines, window.clone()),
                in_symbol: None,
            });
            places
                .filter(|place| place.closer().score > 0.0)
                .map(|place| Placement {
                    in_symbol: symbol.map(|name| self.is_in(name, place.closer())),
                    ..place
                })
                .max_by(|a, b| a.rank().total_cmp(&b.rank()))
        };
        // No inexact place can beat a solid exact one in the right function.
        best(find)
            .filter(|place| place.closer().score >= 1.0 && place.in_symbol != Some(false))
            .or_else(|| best(align))
    }

    /// Whether any part of an alignment is inside the definition of `name`.
    fn is_in(&self, name: &str, alignment: &Alignment) -> bool {
        let names = |at: usize| definition_name(self.raw.get(at).unwrap_or(&"")) == Some(name);
        let first_lines = alignment.span.start..=alignment.edit_at;
        first_lines
            .map(|i| self.raw_index[i])
            .any(|at| names(at) || enclosing_definition(&self.raw, at).is_some_and(names))
    }

    /// The stretches of the file that are worth aligning with the images.
    fn windows(&self, images: [&[ImageLine<'_>]; 2], symbol: Option<&str>) -> Vec<Range<usize>> {
        let clamp = |at: isize| at.clamp(0, self.lines.len() as isize) as usize;
        let (mut wide, mut tight) = (Vec::new(), Vec::new());
        for image in images {
            let (starts, length) = (self.likely_starts(image), image.len() as isize);
            let window = |start: isize, slack: isize| clamp(start - slack)..clamp(start + length + slack);
            let in_symbol = |start: &&isize| {
                let at = self.raw_index[clamp(**start + length / 2).min(self.lines.len() - 1)];
                enclosing_definition(&self.raw, at).and_then(|at| definition_name(self.raw[at])) == symbol
            };
            let own = starts
                .iter()
                .take(MOST_REPEATS)
                .filter(|_| symbol.is_some() && starts.len() > 1)
                .find(in_symbol);
            let slack = SLACK as isize + length / 4;
            wide.extend(starts.iter().take(PLACES_TRIED).chain(own).map(|&start| window(start, slack)));
            // A wide window may include similar code from the next function, which aligns just as well.
            tight.extend(own.map(|&start| window(start, 2)));
        }
        wide.sort_by_key(|window| window.start);
        // Windows that are a few lines apart hold the same place.
        wide.dedup_by(|next, kept| {
            let is_same = next.start - kept.start <= SLACK / 2;
            kept.end = if is_same { kept.end.max(next.end) } else { kept.end };
            is_same
        });
        [tight, wide].concat()
    }

    /// Where the image would start, by the votes of its lines, likeliest first.
    fn likely_starts(&self, image: &[ImageLine<'_>]) -> Vec<isize> {
        let mut votes: HashMap<isize, f32> = HashMap::default();
        for (i, image_line) in image.iter().enumerate() {
            let positions = self.positions(image_line.line.key);
            for &(_, at) in positions.iter().filter(|_| positions.len() <= MOST_REPEATS) {
                *votes.entry(at as isize - i as isize).or_default() += image_line.line.weight;
            }
        }
        let mut votes: Vec<(isize, f32)> = votes.into_iter().collect();
        votes.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let strongest = votes.first().map_or(0.0, |vote| vote.1);
        votes.into_iter().filter(|vote| vote.1 >= strongest / 3.0).map(|vote| vote.0).collect()
    }
}
