//! One line of code, reduced to what survives reformatting.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A line with this many characters, spaces aside, has full weight.
const FULL_WEIGHT_LENGTH: f32 = 24.0;
/// Shorter lines occur in too many files to show where code moved.
const DISTINCTIVE_LENGTH: usize = 14;
/// Two lines that share less than this part of their words are unrelated.
const LEAST_SIMILARITY: f32 = 0.55;
/// An adapted line never counts as much as an identical one.
const ADAPTED_CREDIT: f32 = 0.85;

#[derive(Debug, Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// Equal for lines that differ only in whitespace.
    pub key: u64,
    /// How much a match says: a lone brace says little.
    pub weight: f32,
    /// One bit per word, so that comparing two lines costs two instructions.
    words: u128,
}

impl<'a> Line<'a> {
    pub const START: Self = Self::edge(1);
    pub const END: Self = Self::edge(2);

    const fn edge(key: u64) -> Self {
        Self { text: "", key, weight: 0.3, words: 0 }
    }

    /// `None` for a blank line.
    pub fn new(text: &'a str) -> Option<Self> {
        let (key, length) = key_without_whitespace(text);
        (length > 0).then(|| Self {
            text,
            key,
            weight: (length as f32 / FULL_WEIGHT_LENGTH).clamp(0.1, 1.0),
            words: text
                .as_bytes()
                .split(|&byte| !is_word_byte(byte))
                .filter(|word| !word.is_empty())
                .fold(0, |bits, word| bits | 1 << (xxh3_64(word) % 128)),
        })
    }

    /// 1 for the same line, less for an adapted one, 0 for another.
    pub fn similarity(&self, other: &Line<'_>) -> f32 {
        if self.key == other.key {
            return 1.0;
        }
        // Most pairs share fewer than two words, and that shows without counting.
        let shared = self.words & other.words;
        if shared & shared.wrapping_sub(1) == 0 {
            return 0.0;
        }
        let dice =
            2.0 * shared.count_ones() as f32 / (self.words.count_ones() + other.words.count_ones()) as f32;
        if dice < LEAST_SIMILARITY { 0.0 } else { dice * ADAPTED_CREDIT }
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| c.is_ascii() && !is_word_byte(c as u8)).filter(|word| !word.is_empty())
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn fold(hash: u64, byte: u8) -> u64 {
    (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3)
}

/// The hash and length of a line without its whitespace. Patch ids in lakes depend on it.
pub(super) fn key_without_whitespace(text: &str) -> (u64, usize) {
    let non_blank = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    non_blank.fold((0xcbf2_9ce4_8422_2325, 0), |(hash, length), byte| (fold(hash, byte), length + 1))
}

/// The text that a formatter does not change: no whitespace, and no trailing comma before a closing bracket
/// on the next line.
pub(super) fn without_formatting<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(512);
    for line in lines {
        if line.trim_start().starts_with([')', ']', '}']) && bytes.last() == Some(&b',') {
            bytes.pop();
        }
        bytes.extend(line.bytes().filter(|byte| !byte.is_ascii_whitespace()));
    }
    bytes
}

/// Calls `visit` with the hash of each phrase. The two ends of the line count as words.
pub(super) fn for_each_phrase(text: &str, mut visit: impl FnMut(u64)) {
    let bytes = text.as_bytes();
    let (mut before, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        if is_word_byte(byte) {
            let length = bytes[at..].iter().take_while(|&&next| is_word_byte(next)).count();
            let word = &bytes[at..at + length];
            visit(xxh3_64_with_seed(word, before));
            before = xxh3_64(word);
            at += length;
        } else {
            if !byte.is_ascii_whitespace() {
                before = fold(before, byte);
            }
            at += 1;
        }
    }
    if before != 0 {
        visit(xxh3_64_with_seed(b"\n", before));
    }
}

pub(super) fn is_comment(text: &str) -> bool {
    let text = text.trim();
    ["//", "# ", "#: ", "* ", "*/", "-- ", "<!--"].iter().any(|start| text.starts_with(start))
        || matches!(text, "#" | "*")
        || (text.starts_with("/*") && (text.ends_with("*/") || !text.contains("*/")))
}

pub(super) fn is_import(text: &str) -> bool {
    let text = text.trim();
    let is_quoted_path = |word: &str| {
        word.len() > 2 && word.starts_with('"') && word.ends_with('"') && !word.contains(['\\', '%', ','])
    };
    if !text.ends_with('"')
        && !["import", "#include", "from", "us"].iter().any(|start| text.starts_with(start))
    {
        return false;
    }
    let words: Vec<&str> = text.split_whitespace().take(4).collect();
    match words.as_slice() {
        ["import" | "#include", _, ..] | ["from", _, "import", ..] => true,
        ["use" | "using", ..] => text.ends_with(';') && !text.contains('('),
        // The lines of a Go import block.
        [path] => is_quoted_path(path),
        [alias, path] => *alias != "return" && alias.bytes().all(is_word_byte) && is_quoted_path(path),
        _ => false,
    }
}

/// The distinct keys of the lines that are long enough to identify a place in a tree.
pub fn distinctive_keys(text: &str) -> Vec<i64> {
    let mut keys: Vec<i64> = text
        .lines()
        .map(key_without_whitespace)
        .filter(|&(_, length)| length >= DISTINCTIVE_LENGTH)
        .map(|(key, _)| key as i64)
        .collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}
