//! Decides whether a file holds the before or the after image of a hunk.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::align::{Alignment, Probe, align, find};
use super::line::{Line, for_each_phrase, words};
use super::nesting::is_nested_alike;
use super::{EditKind, Hunk, Side, definition_name, enclosing_definition};

/// A line that a file repeats more often than this suggests no place.
const MOST_REPEATS: usize = 40;
/// How many places in a file are aligned in full.
const PLACES_TRIED: usize = 4;
/// How far a place may be longer than the hunk, at each end.
const SLACK: usize = 12;
/// Alignment is quadratic, so a longer hunk is judged by its phrases in the whole file.
const LONGEST_ALIGNED: usize = 600;
/// What standing in the hunk's own function is worth, against a fit from 0 to 1.
const SAME_SYMBOL_BONUS: f32 = 0.3;
/// Below this fit, the place is not in the file.
const LEAST_FIT: f32 = 0.34;
/// Shares of an edit from which it counts as there, and up to which it counts as not there.
const MOSTLY: f32 = 0.7;
const HARDLY: f32 = 0.35;

/// What a file shows of a hunk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum State {
    /// The edit is made.
    Present,
    /// The old code is there, without the edit.
    Absent,
    /// The place is there, but holds neither form.
    Diverged,
    /// The place is not in this file.
    #[default]
    Missing,
}

impl State {
    /// The name that SQL sees.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Present => "present",
            Self::Absent => "absent",
            Self::Diverged => "diverged",
            Self::Missing => "missing",
        }
    }
}

/// A [`State`] with its evidence. Shares run from 0 to 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Presence {
    /// The conclusion.
    pub state: State,
    /// The image that `state` names is there line for line, whitespace aside.
    pub exact: bool,
    /// The share of the closer image that is there.
    pub fit: f32,
    /// The share of the context that is there.
    pub context: f32,
    /// The share of what the hunk removes that is at the place, if it removes anything.
    pub removed: Option<f32>,
    /// The share of what the hunk adds that is at the place, if it adds anything.
    pub added: Option<f32>,
    /// The share of the words that the hunk replaces that are at the place, in any arrangement.
    pub words: Option<f32>,
    /// How many words at the place, the context aside, are not in the edited lines.
    pub other_words: Option<usize>,
    /// The line number of the place.
    pub line: Option<usize>,
    /// Whether the file defines the function that the hunk's header names, if it names one.
    pub symbol_found: Option<bool>,
}

/// A file, indexed once for any number of hunks.
pub struct Text<'a> {
    raw: Vec<&'a str>,
    /// The lines that are not blank, between a start and an end marker.
    lines: Vec<Line<'a>>,
    /// For each of `lines`, its index in `raw`.
    raw_index: Vec<usize>,
    /// The key and index of each of `lines`, sorted.
    by_key: Vec<(u64, usize)>,
    phrases: OnceCell<HashMap<u64, i32>>,
    definitions: OnceCell<HashSet<&'a str>>,
}

/// Both images aligned at one place.
struct Place {
    before: Alignment,
    after: Alignment,
    /// `None` where the hunk names no function, or the file does not define it.
    in_symbol: Option<bool>,
}

impl Place {
    fn closer(&self) -> &Alignment {
        // Where one image holds the other, both can be exact: the longer explains more.
        let rank = |image: &Alignment| (image.strength(), if image.exact { image.score } else { 0.0 });
        if rank(&self.after) > rank(&self.before) { &self.after } else { &self.before }
    }

    fn is_after(&self) -> bool {
        std::ptr::eq(self.closer(), &self.after)
    }

    /// Of two equal places the unfixed one wins, so that a fixed twin hides no gap.
    fn rank(&self) -> f32 {
        let bonus = if self.in_symbol == Some(true) { SAME_SYMBOL_BONUS } else { 0.0 };
        self.closer().strength() + bonus + if self.is_after() { 0.0 } else { 0.001 }
    }
}

fn count_phrases<'a>(lines: impl Iterator<Item = &'a str>) -> HashMap<u64, i32> {
    let mut counts = HashMap::with_capacity(128);
    lines.for_each(|line| for_each_phrase(line, |phrase| *counts.entry(phrase).or_default() += 1));
    counts
}

/// The share of the phrases that only one image has (`sign` is 1 for after, -1 for before) that
/// `found` has too, beyond what the `other` image accounts for.
fn share(
    changes: &HashMap<u64, i32>,
    sign: i32,
    other: &HashMap<u64, i32>,
    found: &HashMap<u64, i32>,
) -> Option<f32> {
    let (mut wanted, mut there) = (0, 0);
    for (phrase, change) in changes.iter().filter(|(_, change)| change.signum() == sign) {
        let beyond = found.get(phrase).unwrap_or(&0) - other.get(phrase).unwrap_or(&0);
        wanted += change.abs();
        there += beyond.clamp(0, change.abs());
    }
    (wanted > 0).then(|| there as f32 / wanted as f32)
}

/// A word counts inside a longer one too, as `Info` does in `Infof`.
fn share_of_words(words: &[&str], lines: &[Line<'_>]) -> Option<f32> {
    let there = words.iter().filter(|word| lines.iter().any(|line| line.text.contains(**word)));
    (!words.is_empty()).then(|| there.count() as f32 / words.len() as f32)
}

fn other_words(hunk: &Hunk<'_>, lines: &[Line<'_>]) -> usize {
    let context: HashSet<&str> = hunk.side(Side::Context).map(str::trim).collect();
    let edited: HashSet<&str> =
        hunk.side(Side::Removed).chain(hunk.side(Side::Added)).flat_map(words).collect();
    let others = lines.iter().filter(|line| !context.contains(line.text.trim()));
    others.flat_map(|line| words(line.text)).filter(|word| !edited.contains(word)).count()
}

impl<'a> Text<'a> {
    /// Indexes a file.
    pub fn new(text: &'a str) -> Self {
        let raw: Vec<&str> = text.lines().collect();
        let solid = raw.iter().enumerate().filter_map(|(i, line)| Some((i, Line::new(line)?)));
        let (raw_index, lines): (Vec<_>, Vec<_>) = [(0, Line::START)]
            .into_iter()
            .chain(solid)
            .chain([(raw.len().saturating_sub(1), Line::END)])
            .unzip();
        let mut by_key: Vec<_> = lines.iter().enumerate().map(|(i, line)| (line.key, i)).collect();
        by_key.sort_unstable();
        Self { raw, lines, raw_index, by_key, phrases: OnceCell::new(), definitions: OnceCell::new() }
    }

    /// Looks for `hunk` in the file.
    pub fn presence(&self, hunk: &Hunk<'_>) -> Presence {
        let kind = hunk.kind();
        let changes = hunk.phrase_changes(kind);
        let counts = kind.counted_lines();
        let shares = |found: &HashMap<u64, i32>| {
            let image = |side| count_phrases(hunk.image(side).filter(|text| counts(text)));
            (
                share(&changes, 1, &image(Side::Removed), found),
                share(&changes, -1, &image(Side::Added), found),
            )
        };
        let mut found =
            Presence { symbol_found: hunk.symbol.map(|name| self.defines(name)), ..Presence::default() };

        let is_new_file = hunk.image(Side::Removed).next().is_none();
        if is_new_file || hunk.lines.len() > LONGEST_ALIGNED {
            let whole = self.phrases.get_or_init(|| count_phrases(self.raw.iter().copied()));
            (found.added, found.removed) = shares(whole);
            found.context = self.share_of_lines(hunk.side(Side::Context));
            let fits = [Side::Removed, Side::Added].map(|side| self.share_of_lines(hunk.image(side)));
            found.fit = fits[0].max(fits[1]);
            if found.fit >= LEAST_FIT {
                found.state = state_by_shares(&found, fits[1] > fits[0]);
                found.exact = found.fit == 1.0 && found.state != State::Diverged;
                found.line = Some(1);
            }
            return found;
        }

        let (before, after) = (self.probes(hunk, Side::Removed), self.probes(hunk, Side::Added));
        let symbol = hunk.symbol.filter(|_| found.symbol_found == Some(true));
        let Some(place) = self.best_place(&before, &after, symbol) else {
            return found;
        };
        let closer = place.closer();
        (found.fit, found.context) = (closer.fit, closer.context);
        (found.added, found.removed) = if closer.exact {
            let all_or_none = |sign, is_there| {
                changes.values().any(|change| change.signum() == sign).then_some(f32::from(is_there))
            };
            (all_or_none(1, place.is_after()), all_or_none(-1, !place.is_after()))
        } else {
            shares(&count_phrases(
                self.lines[closer.span.clone()].iter().map(|line| line.text).filter(|text| counts(text)),
            ))
        };
        if !closer.exact && closer.fit < LEAST_FIT * if place.in_symbol == Some(true) { 0.6 } else { 1.0 } {
            return found;
        }
        found.line = Some(self.raw_index[closer.edit_at] + 1);
        found.words = share_of_words(&hunk.replaced_words(), &self.lines[closer.span.clone()]);
        found.other_words =
            Some(if closer.exact { 0 } else { other_words(hunk, &self.lines[closer.span.clone()]) });
        found.state = match (kind, closer.exact, place.is_after()) {
            (EditKind::Whitespace, ..) => self.state_of_whitespace(hunk),
            (_, true, true) => State::Present,
            (_, true, false) => State::Absent,
            (_, false, is_after) => state_by_shares(&found, is_after),
        };
        let texts = || self.lines[closer.span.clone()].iter().map(|line| line.text);
        if found.state == State::Present && closer.exact && !is_nested_alike(hunk, texts()) {
            return Presence { state: State::Absent, added: Some(0.0), ..found };
        }
        // The same lines in another function, or with nothing of their context, are other code.
        let is_anchored =
            place.in_symbol.unwrap_or(found.context >= HARDLY) || found.context >= 0.99 && symbol.is_none();
        if found.state == State::Present && !is_anchored {
            found.state = State::Diverged;
        }
        found.exact = closer.exact && found.state != State::Diverged && place.in_symbol != Some(false);
        found
    }

    fn defines(&self, name: &str) -> bool {
        self.definitions
            .get_or_init(|| self.raw.iter().filter_map(|line| definition_name(line)).collect())
            .contains(name)
    }

    fn positions(&self, key: u64) -> &[(u64, usize)] {
        let rest = &self.by_key[self.by_key.partition_point(|entry| entry.0 < key)..];
        &rest[..rest.partition_point(|entry| entry.0 == key)]
    }

    fn share_of_lines<'h>(&self, lines: impl Iterator<Item = &'h str>) -> f32 {
        let (mut there, mut all) = (0.0, 0.0);
        for line in lines.filter_map(Line::new) {
            all += line.weight;
            there += if self.positions(line.key).is_empty() { 0.0 } else { line.weight };
        }
        there / f32::max(all, f32::EPSILON)
    }

    /// One image. A hunk that lacks context at one end is at that end of its file.
    fn probes<'h>(&self, hunk: &Hunk<'h>, side: Side) -> Vec<Probe<'h>> {
        let edge = |line, end: Option<&(Side, &str)>| {
            end.is_some_and(|end| end.0 != Side::Context).then_some(Probe { line, is_context: true })
        };
        let lines = hunk.lines.iter().filter(|line| line.0 == side || line.0 == Side::Context);
        let probes = lines.filter_map(|&(side, text)| {
            let mut line = Line::new(text)?;
            line.weight /= (self.positions(line.key).len().clamp(1, 16) as f32).sqrt();
            Some(Probe { line, is_context: side == Side::Context })
        });
        edge(Line::START, hunk.lines.first())
            .into_iter()
            .chain(probes)
            .chain(edge(Line::END, hunk.lines.last()))
            .collect()
    }

    fn best_place(&self, before: &[Probe<'_>], after: &[Probe<'_>], symbol: Option<&str>) -> Option<Place> {
        let windows = self.windows([before, after], symbol);
        let best = |matcher: fn(&[Probe<'_>], &[Line<'_>], Range<usize>) -> Alignment| {
            let places = windows.iter().map(|window| Place {
                before: matcher(before, &self.lines, window.clone()),
                after: matcher(after, &self.lines, window.clone()),
                in_symbol: None,
            });
            places
                .filter(|place| place.closer().score > 0.0)
                .map(|place| Place {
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
    fn windows(&self, images: [&[Probe<'_>]; 2], symbol: Option<&str>) -> Vec<Range<usize>> {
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
            // A wide window may hold a twin from the next function, which aligns just as well.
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
    fn likely_starts(&self, image: &[Probe<'_>]) -> Vec<isize> {
        let mut votes: HashMap<isize, f32> = HashMap::default();
        for (i, probe) in image.iter().enumerate() {
            let positions = self.positions(probe.line.key);
            for &(_, at) in positions.iter().filter(|_| positions.len() <= MOST_REPEATS) {
                *votes.entry(at as isize - i as isize).or_default() += probe.line.weight;
            }
        }
        let mut votes: Vec<(isize, f32)> = votes.into_iter().collect();
        votes.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let strongest = votes.first().map_or(0.0, |vote| vote.1);
        votes.into_iter().filter(|vote| vote.1 >= strongest / 3.0).map(|vote| vote.0).collect()
    }

    /// A hunk that only edits whitespace is compared letter for letter.
    fn state_of_whitespace(&self, hunk: &Hunk<'_>) -> State {
        let holds = |side| {
            let image: Vec<&str> = hunk.image(side).collect();
            !image.is_empty() && self.raw.windows(image.len()).any(|window| window == image)
        };
        match (holds(Side::Removed), holds(Side::Added)) {
            (false, true) => State::Present,
            (true, false) => State::Absent,
            _ => State::Diverged,
        }
    }
}

/// The state at a place that holds neither image exactly.
fn state_by_shares(found: &Presence, is_closer_to_after: bool) -> State {
    match (found.added, found.removed) {
        (Some(added), removed)
            if added >= MOSTLY && removed.is_none_or(|left| left <= HARDLY) && is_closer_to_after =>
        {
            State::Present
        }
        (None, Some(removed)) if removed <= HARDLY && found.context >= 0.99 && is_closer_to_after => {
            State::Present
        }
        (added, Some(removed)) if removed >= 0.5 && added.is_none_or(|there| there <= 0.5) => State::Absent,
        (Some(added), None) if added <= HARDLY => State::Absent,
        _ => State::Diverged,
    }
}
