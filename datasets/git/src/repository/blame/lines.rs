//! Finds which lines of a version an earlier version had.

use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput};
use xxhash_rust::xxh3::xxh3_64;

/// Git's default: lines count as moved only if together they have this many letters and digits.
const LEAST_MOVED: usize = 20;

/// Neighbouring lines, counted from 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Run {
    /// Where they start in the version that was asked about.
    pub asked: usize,
    /// Where they start in the suspect's version.
    pub own: usize,
    pub length: usize,
}

impl Run {
    fn part(self, lines: Range<usize>) -> Option<Self> {
        let (start, end) = (lines.start.max(self.own), lines.end.min(self.own + self.length));
        (start < end).then(|| Self { asked: self.asked + start - self.own, own: start, length: end - start })
    }
}

/// Equal to another line that differs only in whitespace.
#[derive(Debug, Clone, Copy, Default, Eq)]
struct Line<'a> {
    key: u64,
    text: &'a str,
}

impl PartialEq for Line<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl std::hash::Hash for Line<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.key);
    }
}

impl AsRef<[u8]> for Line<'_> {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

pub(super) struct Version {
    text: String,
    lines: Vec<(u64, Range<usize>)>,
}

impl Version {
    pub fn new(text: &str) -> Self {
        let (mut solid, mut end) = (Vec::new(), 0);
        let lines = text.split_inclusive('\n').map(|line| {
            solid.clear();
            solid.extend(line.bytes().filter(|byte| !byte.is_ascii_whitespace()));
            end += line.len();
            (xxh3_64(&solid), end - line.len()..end)
        });
        Self { lines: lines.collect(), text: text.to_owned() }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Line<'_>> {
        self.lines[range].iter().map(|(key, bytes)| Line { key: *key, text: &self.text[bytes.clone()] })
    }

    fn weight(&self, run: Run) -> usize {
        self.lines(run.own..run.own + run.length)
            .flat_map(|line| line.text.bytes())
            .filter(u8::is_ascii_alphanumeric)
            .count()
    }
}

/// The stretches of `range` in `new` that a diff leaves alone, each with its start in `old`.
fn common(old: &Version, new: &Version, range: Range<usize>) -> Vec<(Range<usize>, usize)> {
    let mut input = InternedInput::default();
    input.update_before(old.lines(0..old.len()));
    input.update_after(new.lines(range.clone()));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let (mut stretches, mut old_at, mut new_at) = (Vec::new(), 0, range.start);
    for hunk in diff.hunks() {
        stretches.push((new_at..range.start + hunk.after.start as usize, old_at));
        (old_at, new_at) = (hunk.before.end as usize, range.start + hunk.after.end as usize);
    }
    stretches.push((new_at..range.end, old_at));
    stretches
}

/// Takes out of `runs` the lines that stayed in place, numbered as in `old`.
pub(super) fn take_kept(old: &Version, new: &Version, runs: &mut Vec<Run>) -> Vec<Run> {
    if runs.is_empty() {
        return Vec::new();
    }
    let (stretches, mut taken) = (common(old, new, 0..new.len()), Vec::new());
    for run in std::mem::take(runs) {
        let mut next = 0;
        for (stretch, old_start) in stretches.iter().filter(|(stretch, _)| !stretch.is_empty()) {
            runs.extend(run.part(next..stretch.start));
            taken.extend(
                run.part(stretch.clone())
                    .map(|part| Run { own: old_start + part.own - stretch.start, ..part }),
            );
            next = stretch.end;
        }
        runs.extend(run.part(next..usize::MAX));
    }
    taken
}

/// Takes out of `runs` the lines that stood elsewhere in `old`, the weightiest stretch first.
pub(super) fn take_moved(old: &Version, new: &Version, runs: &mut Vec<Run>) -> Vec<Run> {
    let (mut pending, mut taken) = (std::mem::take(runs), Vec::new());
    while let Some(run) = pending.pop() {
        let stretches = if new.weight(run) < LEAST_MOVED {
            Vec::new()
        } else {
            common(old, new, run.own..run.own + run.length)
        };
        let parts =
            stretches.into_iter().filter_map(|(stretch, old_start)| Some((run.part(stretch)?, old_start)));
        match parts
            .max_by_key(|&(part, _)| new.weight(part))
            .filter(|&(part, _)| new.weight(part) >= LEAST_MOVED)
        {
            Some((part, old_start)) => {
                pending.extend(
                    [0..part.own, part.own + part.length..usize::MAX]
                        .into_iter()
                        .filter_map(|rest| run.part(rest)),
                );
                taken.push(Run { own: old_start, ..part });
            }
            None => runs.push(run),
        }
    }
    taken
}
