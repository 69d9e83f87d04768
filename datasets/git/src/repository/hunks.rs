//! Splits the difference between two texts into hunks, as `git diff` does.

use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput};
use prlake_lake::tables::Hunk;
use prlake_text::FileClass;
use prlake_text::diff::{self, definition_name, enclosing_definition};

const CONTEXT: usize = 3;
const LONGEST_HEADER: usize = 120;

/// The ranges of old lines and of the new lines that replace them.
type Block = (Range<usize>, Range<usize>);

/// The hunks that turn `old` into `new`. The columns that name the change and the file are left empty.
pub(crate) fn between(old: &str, new: &str, class: FileClass) -> Vec<Hunk> {
    let unread = irrelevant_tail_bytes(old.as_bytes(), new.as_bytes());
    let (old, new) = (lines(&old[..old.len() - unread]), lines(&new[..new.len() - unread]));
    let has_symbols = !matches!(class, FileClass::Docs | FileClass::Config);
    let blocks = edited_blocks(&old, &new);
    let groups = blocks.chunk_by(|a, b| b.0.start - a.0.end <= 2 * CONTEXT);
    groups.map(|group| hunk(&old, &new, group, has_symbols)).collect()
}

/// How many bytes at the end of both texts are too far below the last edit to matter. They are whole lines.
fn irrelevant_tail_bytes(old: &[u8], new: &[u8]) -> usize {
    const STEP: usize = 256;
    const LINES_KEPT: usize = 100;
    // Rounded up and down, so that the two never overlap.
    let head = (old.chunks(STEP).zip(new.chunks(STEP)).take_while(|(a, b)| a == b).count() + 1) * STEP;
    let [old, new] = [old, new].map(|text| text.get(head..).unwrap_or_default());
    let tail =
        old.rchunks_exact(STEP).zip(new.rchunks_exact(STEP)).take_while(|(a, b)| a == b).count() * STEP;
    memchr::memchr_iter(b'\n', &old[old.len() - tail..]).nth(LINES_KEPT).map_or(0, |end| tail - end - 1)
}

/// What `split_inclusive` gives, several times faster. Every version of every file passes through here.
fn lines(text: &str) -> Vec<&str> {
    let (ends, mut start) = (memchr::memchr_iter(b'\n', text.as_bytes()), 0);
    let mut lines = Vec::with_capacity(ends.clone().count() + 1);
    for end in ends {
        lines.push(&text[start..=end]);
        start = end + 1;
    }
    lines.extend(Some(&text[start..]).filter(|last| !last.is_empty()));
    lines
}

fn edited_blocks(old: &[&str], new: &[&str]) -> Vec<Block> {
    // Most of a file is untouched, and comparing it is far cheaper than hashing it. The margin
    // leaves room to slide a block to where a person would put it.
    const MARGIN: usize = 40;
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (head, tail) = (head.saturating_sub(MARGIN), tail.saturating_sub(MARGIN));

    let mut input = InternedInput::default();
    input.update_before(old[head..old.len() - tail].iter().copied());
    input.update_after(new[head..new.len() - tail].iter().copied());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let shifted = |range: Range<u32>| head + range.start as usize..head + range.end as usize;
    diff.hunks().map(|block| (shifted(block.before), shifted(block.after))).collect()
}

fn hunk(old: &[&str], new: &[&str], blocks: &[Block], has_symbols: bool) -> Hunk {
    let (first, last) = (&blocks[0], &blocks[blocks.len() - 1]);
    let (lead, trail) = (first.0.start.min(CONTEXT), (old.len() - last.0.end).min(CONTEXT));
    let (old_range, new_range) =
        (first.0.start - lead..last.0.end + trail, first.1.start - lead..last.1.end + trail);
    // An empty side is numbered by the line before it.
    let start = |range: &Range<usize>| (range.start + usize::from(!range.is_empty())) as i64;

    let (lines, at) = if first.0.is_empty() { (new, first.1.start) } else { (old, first.0.start) };
    let definition =
        has_symbols.then(|| enclosing_definition(lines, at)).flatten().map(|at| lines[at].trim_end());
    // As in git, the header names the enclosing definition. But when a signature is edited, the symbol is
    // that function.
    let signature =
        old[first.0.clone()].first().filter(|_| has_symbols).and_then(|line| definition_name(line));
    let mut row = Hunk {
        symbol: signature.or(definition.and_then(definition_name)).map(str::to_owned),
        old_start: start(&old_range),
        old_lines: old_range.len() as i64,
        new_start: start(&new_range),
        new_lines: new_range.len() as i64,
        additions: blocks.iter().map(|block| block.1.len() as i64).sum(),
        deletions: blocks.iter().map(|block| block.0.len() as i64).sum(),
        ..Hunk::default()
    };
    let mut text = format!("@@ -{},{} +{},{} @@", row.old_start, row.old_lines, row.new_start, row.new_lines);
    if let Some(definition) = definition {
        text.push(' ');
        text.extend(definition.trim_start().chars().take(LONGEST_HEADER));
    }
    text.push('\n');

    let mut push = |prefix: char, lines: &[&str]| {
        for line in lines {
            text.push(prefix);
            text.push_str(line);
            if !line.ends_with('\n') {
                text.push_str("\n\\ No newline at end of file\n");
            }
        }
    };
    let mut next = old_range.start;
    for (removed, added) in blocks {
        push(' ', &old[next..removed.start]);
        push('-', &old[removed.clone()]);
        push('+', &new[added.clone()]);
        next = removed.end;
    }
    push(' ', &old[next..old_range.end]);
    row.kind = diff::Hunk::parse(&text).kind().as_str().to_owned();
    row.hunk = text;
    row
}
