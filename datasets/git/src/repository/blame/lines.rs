//! Finds which lines of a version an earlier version had.

use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput};
use xxhash_rust::xxh3::xxh3_64;

/// Git's default: lines count as moved only if together they have this many letters and digits.
const LEAST_MOVED: usize = 20;

/// Neighbouring lines, counted from 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct LineRange {
    /// Where they start in the version that was asked about.
    pub requested_start: usize,
    /// Where they start in the suspect's version.
    pub start_in_suspect: usize,
    pub length: usize,
}

impl LineRange {
    fn part(self, lines: Range<usize>) -> Option<Self> {
        let (start, end) =
            (lines.start.max(self.start_in_suspect), lines.end.min(self.start_in_suspect + self.length));
        (start < end).then(|| Self {
            requested_start: self.requested_start + start - self.start_in_suspect,
            start_in_suspect: start,
            length: end - start,
        })
    }
}

/// Equal to another line that differs only in whitespace.
#[derive(Debug, Clone, Copy, Default, Eq)]
struct KeyedLine<'a> {
    key: u64,
    text: &'a str,
}

impl PartialEq for KeyedLine<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl std::hash::Hash for KeyedLine<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.key);
    }
}

impl AsRef<[u8]> for KeyedLine<'_> {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

pub(super) struct FileVersion {
    text: String,
    lines: Vec<(u64, Range<usize>)>,
}

impl FileVersion {
    pub fn new(text: &str) -> Self {
        let (mut non_space, mut end) = (Vec::new(), 0);
        let lines = text.split_inclusive('\n').map(|line| {
            non_space.clear();
            non_space.extend(line.bytes().filter(|byte| !byte.is_ascii_whitespace()));
            end += line.len();
            (xxh3_64(&non_space), end - line.len()..end)
        });
        Self { lines: lines.collect(), text: text.to_owned() }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    fn lines(&self, range: Range<usize>) -> impl Iterator<Item = KeyedLine<'_>> {
        self.lines[range].iter().map(|(key, bytes)| KeyedLine { key: *key, text: &self.text[bytes.clone()] })
    }

    fn alphanumeric_count(&self, run: LineRange) -> usize {
        self.lines(run.start_in_suspect..run.start_in_suspect + run.length)
            .flat_map(|line| line.text.bytes())
            .filter(u8::is_ascii_alphanumeric)
            .count()
    }
}

/// The stretches of `range` in `new` that a diff leaves alone, each with its start in `old`.
fn common(old: &FileVersion, new: &FileVersion, range: Range<usize>) -> Vec<(Range<usize>, usize)> {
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

/// Takes out of `ranges` the lines that stayed in place, numbered as in `old`.
pub(super) fn take_kept(old: &FileVersion, new: &FileVersion, ranges: &mut Vec<LineRange>) -> Vec<LineRange> {
    if ranges.is_empty() {
        return Vec::new();
    }
    let (stretches, mut taken) = (common(old, new, 0..new.len()), Vec::new());
    for run in std::mem::take(ranges) {
        let mut next = 0;
        for (stretch, old_start) in stretches.iter().filter(|(stretch, _)| !stretch.is_empty()) {
            ranges.extend(run.part(next..stretch.start));
            taken.extend(run.part(stretch.clone()).map(|part| LineRange {
                start_in_suspect: old_start + part.start_in_suspect - stretch.start,
                ..part
            }));
            next = stretch.end;
        }
        ranges.extend(run.part(next..usize::MAX));
    }
    taken
}

/// Takes out of `ranges` the lines that stood elsewhere in `old`, starting with the stretch that has the
/// most letters and digits.
pub(super) fn take_moved(
    old: &FileVersion,
    new: &FileVersion,
    ranges: &mut Vec<LineRange>,
) -> Vec<LineRange> {
    let (mut pending, mut taken) = (std::mem::take(ranges), Vec::new());
    while let Some(run) = pending.pop() {
        let stretches = if new.alphanumeric_count(run) < LEAST_MOVED {
            Vec::new()
        } else {
            common(old, new, run.start_in_suspect..run.start_in_suspect + run.length)
        };
        let parts =
            stretches.into_iter().filter_map(|(stretch, old_start)| Some((run.part(stretch)?, old_start)));
        match parts
            .max_by_key(|&(part, _)| new.alphanumeric_count(part))
            .filter(|&(part, _)| new.alphanumeric_count(part) >= LEAST_MOVED)
        {
            Some((part, old_start)) => {
                pending.extend(
                    [0..part.start_in_suspect, part.start_in_suspect + part.length..usize::MAX]
                        .into_iter()
                        .filter_map(|rest| run.part(rest)),
                );
                taken.push(LineRange { start_in_suspect: old_start, ..part });
            }
            None => ranges.push(run),
        }
    }
    taken
}
