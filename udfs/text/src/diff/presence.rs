//! Decides whether a file holds the before or the after image of a hunk.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::line::{Line, for_each_phrase, words};
use super::nesting::has_same_nesting;
use super::{EditKind, Hunk, Side, Text};

/// Alignment is quadratic, so a longer hunk is judged by its phrases in the whole file.
const LONGEST_ALIGNED: usize = 600;
/// Below this fit, the place is not in the file.
const LEAST_FIT: f32 = 0.34;
/// An edit counts as present when at least this share of it is found.
const PRESENT_SHARE: f32 = 0.7;
/// An edit counts as absent when at most this share of it is found.
const ABSENT_SHARE: f32 = 0.35;

/// Between two sections or tests, the context is boilerplate that stands in many places. So an insertion of this many
/// lines is there if all of them are, in their context and with this fit, wherever else the bare context is.
const LONG_INSERTION: usize = 10;
const INSERTED_FIT: f32 = 0.9;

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

impl Text<'_> {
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

        let (before, after) = (self.image_lines(hunk, Side::Removed), self.image_lines(hunk, Side::Added));
        let symbol = hunk.symbol.filter(|_| found.symbol_found == Some(true));
        let is_long_insertion = hunk.symbol.is_none()
            && hunk.side(Side::Removed).next().is_none()
            && after.len() >= before.len() + LONG_INSERTION
            && self.share_of_lines(hunk.side(Side::Added)) == 1.0;
        let inserted = is_long_insertion.then(|| self.best_placement(&[], &after, None)).flatten();
        let inserted =
            inserted.filter(|place| place.closer().fit >= INSERTED_FIT && place.closer().context >= 0.99);
        let Some(place) = inserted.or_else(|| self.best_placement(&before, &after, symbol)) else {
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
        if found.state == State::Present && closer.exact && !has_same_nesting(hunk, texts()) {
            return Presence { state: State::Absent, added: Some(0.0), ..found };
        }
        // The same lines in another function, or without any of their context, are unrelated code.
        let is_anchored = place.in_symbol.unwrap_or(found.context >= ABSENT_SHARE)
            || found.context >= 0.99 && symbol.is_none();
        // Other code in the place of deleted lines may do just what they did.
        let is_replaced = || found.line.is_some_and(|line| self.block_counts(hunk, line).replaced > 0);
        if found.state == State::Present
            && (!is_anchored || (!closer.exact && found.added.is_none() && is_replaced()))
        {
            found.state = State::Diverged;
        }
        found.exact = closer.exact && found.state != State::Diverged && place.in_symbol != Some(false);
        found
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
            if added >= PRESENT_SHARE
                && removed.is_none_or(|left| left <= ABSENT_SHARE)
                && is_closer_to_after =>
        {
            State::Present
        }
        (None, Some(removed)) if removed <= ABSENT_SHARE && found.context >= 0.99 && is_closer_to_after => {
            State::Present
        }
        (added, Some(removed)) if removed >= 0.5 && added.is_none_or(|there| there <= 0.5) => State::Absent,
        (Some(added), None) if added <= ABSENT_SHARE => State::Absent,
        _ => State::Diverged,
    }
}
