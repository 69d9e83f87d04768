//! The checksums by which a reader notices damaged bytes.

use std::ops::Range;

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

pub(super) const DIFFERS: &str = "its bytes are not those that were written";
/// A query reads only some of a file, so a large file has a checksum for each of up to this many blocks.
const MOST_BLOCKS: u64 = 16;
const SMALLEST_BLOCK_BYTES: u64 = 64 << 10;
const DIGITS: usize = 16;
const LAST_KEY: &str = ",\"checksum\":\"";
const END: &str = "\"}";

pub(super) fn of(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

/// How many blocks a file of this size has.
pub(super) fn block_count(size: u64) -> u64 {
    size.div_ceil(SMALLEST_BLOCK_BYTES).clamp(1, MOST_BLOCKS)
}

/// The checksums of a file's blocks, end to end. `None` if it has only one.
pub(super) fn of_blocks(bytes: &[u8]) -> Option<String> {
    let count = block_count(bytes.len() as u64) as usize;
    (count > 1).then(|| bytes.chunks(bytes.len().div_ceil(count)).map(of).collect())
}

/// The size of a file, and the checksums of its blocks. All blocks but the last have the same size.
pub(super) struct Blocks {
    pub size: u64,
    pub checksums: String,
}

impl Blocks {
    fn block_bytes(&self) -> u64 {
        self.size.div_ceil((self.checksums.len() / DIGITS).max(1) as u64).max(1)
    }

    /// The fewest runs of whole blocks that hold all the ranges, in order.
    pub fn covering(&self, ranges: &[Range<u64>]) -> Vec<Range<u64>> {
        let step = self.block_bytes();
        let whole = |range: &Range<u64>| {
            range.start / step * step..range.end.next_multiple_of(step).min(self.size).max(range.end)
        };
        let mut runs: Vec<Range<u64>> = ranges.iter().map(whole).collect();
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            earlier.end = if touches { earlier.end.max(later.end) } else { earlier.end };
            touches
        });
        runs
    }

    /// Whether these are the bytes that were written in that run.
    pub fn are_intact(&self, run: &Range<u64>, bytes: &[u8]) -> bool {
        let first = (run.start / self.block_bytes()) as usize;
        let mut blocks = (first..).zip(bytes.chunks(self.block_bytes() as usize));
        blocks.all(|(at, block)| self.checksums.get(at * DIGITS..(at + 1) * DIGITS) == Some(&of(block)))
    }
}

/// Ends a JSON object with a key that has the checksum of all the bytes before that key.
pub(super) fn appended_to_json(json: &[u8]) -> Bytes {
    let open = json.strip_suffix(b"}").unwrap_or(json);
    [open, LAST_KEY.as_bytes(), of(open).as_bytes(), END.as_bytes()].concat().into()
}

/// Whether such an object is intact. `None` if it has no checksum.
pub(super) fn is_json_intact(json: &[u8]) -> Option<bool> {
    let (open, last) = json.split_at(json.len().checked_sub(LAST_KEY.len() + DIGITS + END.len())?);
    // Either half shows that there is one, if the other is damaged.
    let (has_key, has_value) =
        (last.starts_with(LAST_KEY.as_bytes()), last.ends_with((of(open) + END).as_bytes()));
    (has_key || has_value).then_some(has_key && has_value)
}
