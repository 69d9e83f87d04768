//! The words and operators of some lines, as sets that are quick to compare.

use xxhash_rust::xxh3::xxh3_64;

use super::line::{is_comment, words};
use crate::rarity::camel_words;

/// These are in too many lines to tell one edit from another.
const PLAIN_OPERATORS: [&str; 3] = ["=", "->", "*"];

/// Sorted hashes, each once.
#[derive(Debug, Clone, Default)]
pub(super) struct Vocabulary(pub Vec<i64>);

impl FromIterator<i64> for Vocabulary {
    fn from_iter<I: IntoIterator<Item = i64>>(keys: I) -> Self {
        let mut keys = Vec::from_iter(keys);
        keys.sort_unstable();
        keys.dedup();
        Self(keys)
    }
}

/// Names are split into their parts, so that a line is still known after `max_size` has become `maxSize`.
fn word_keys(text: &str) -> impl Iterator<Item = i64> {
    let parts = words(text).flat_map(|word| word.split('_')).flat_map(camel_words);
    parts.map(|part| xxh3_64(part.to_lowercase().as_bytes()) as i64)
}

fn operator_keys(text: &str) -> impl Iterator<Item = i64> {
    let operators = text.split(|c| !"<>=!&|+-*/%".contains(c));
    let telling = operators.filter(|operator| !operator.is_empty() && !PLAIN_OPERATORS.contains(operator));
    telling.map(|operator| xxh3_64(operator.as_bytes()) as i64)
}

impl Vocabulary {
    pub fn of_words(line: &str) -> Self {
        word_keys(line).collect()
    }

    /// The words and operators of the lines that are not comments.
    pub fn of_code<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let code = lines.into_iter().filter(|line| !is_comment(line));
        code.flat_map(|line| word_keys(line).chain(operator_keys(line))).collect()
    }

    pub fn has(&self, key: i64) -> bool {
        self.0.binary_search(&key).is_ok()
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().copied().filter(|&key| !other.has(key)).collect())
    }

    pub fn count_of(&self, keys: &[i64]) -> usize {
        keys.iter().filter(|&&key| self.has(key)).count()
    }

    /// The Dice coefficient, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        2.0 * self.count_of(&other.0) as f64 / (self.0.len() + other.0.len()).max(1) as f64
    }
}
