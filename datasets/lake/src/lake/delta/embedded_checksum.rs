//! Each file of a log has its own checksum, in a value that Delta readers ignore.

use memchr::memmem::find;

use crate::lake::checksum::{self, DIFFERS};

pub(super) const KEY: &str = "prlakeChecksum";
/// The value while the checksum is taken. Either end of it finds the digits if the other is damaged.
pub(super) const BLANK: &str = "xxh3-start:0000000000000000:xxh3-end";
const START: &[u8] = b"xxh3-start:";
const END: &[u8] = b":xxh3-end";
const DIGITS: usize = 16;

fn place(bytes: &[u8]) -> Option<std::ops::Range<usize>> {
    let start =
        find(bytes, START).map(|at| at + START.len()).or_else(|| find(bytes, END)?.checked_sub(DIGITS))?;
    Some(start..start + DIGITS).filter(|digits| digits.end <= bytes.len())
}

/// Fills in the [`BLANK`] of a file.
pub(super) fn filled(mut bytes: Vec<u8>) -> Vec<u8> {
    if let Some(digits) = place(&bytes) {
        let checksum = checksum::of(&bytes);
        bytes[digits].copy_from_slice(checksum.as_bytes());
    }
    bytes
}

/// A file that another tool wrote has no checksum, and passes.
pub(super) fn check(bytes: &[u8]) -> Result<(), &'static str> {
    let Some(digits) = place(bytes) else { return Ok(()) };
    let mut blank = bytes.to_vec();
    blank[digits.clone()].fill(b'0');
    if bytes[digits] == *checksum::of(&blank).as_bytes() { Ok(()) } else { Err(DIFFERS) }
}
