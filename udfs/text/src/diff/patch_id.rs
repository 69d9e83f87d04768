//! An id for an edit that survives a cherry-pick.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::line::key_without_whitespace;
use super::{Hunk, Side};

/// Sums the removed and added lines of any number of hunks. Paths, context, order and whitespace
/// do not count, so a backport to a renamed or shifted file keeps the id.
#[derive(Debug, Default, Clone, Copy)]
pub struct PatchId(u64);

impl PatchId {
    /// Adds the edited lines of `hunk`.
    pub fn add(&mut self, hunk: &Hunk<'_>) {
        for &(side, text) in hunk.lines.iter().filter(|line| line.0 != Side::Context) {
            let (key, length) = key_without_whitespace(text);
            // A line that is removed and added again cancels out, however the diff aligned it.
            let mixed = if length == 0 { 0 } else { xxh3_64_with_seed(&key.to_le_bytes(), 1) };
            self.0 = match side {
                Side::Added => self.0.wrapping_add(mixed),
                _ => self.0.wrapping_sub(mixed),
            };
        }
    }

    /// Sixteen hex digits, or `None` if no line came or went.
    pub fn finish(self) -> Option<String> {
        (self.0 != 0).then(|| format!("{:016x}", self.0))
    }
}
