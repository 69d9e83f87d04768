//! Counts a language model's tokens, with the `cl100k_base` vocabulary.

use std::ops::RangeInclusive;

use bpe_openai::cl100k_base;

/// How many tokens a text is. This takes linear time on any input.
pub fn token_count(text: &str) -> usize {
    cl100k_base().count(text)
}

/// The tokens of a text, counted once for any number of its line ranges.
#[derive(Debug)]
pub struct LineTokens {
    /// The tokens that start before each line, and at last all of them.
    before: Vec<usize>,
}

impl LineTokens {
    /// Counts a text.
    pub fn of(text: &str) -> Self {
        let (tokenizer, mut before, mut total) = (cl100k_base(), vec![0], 0);
        for piece in tokenizer.split(text) {
            total += tokenizer.bpe.count(piece.as_bytes());
            before.extend(piece.bytes().filter(|&byte| byte == b'\n').map(|_| total));
        }
        before.push(total);
        Self { before }
    }

    /// The tokens of these lines, which count from 1.
    pub fn within(&self, lines: RangeInclusive<usize>) -> usize {
        let before = |line: usize| self.before[line.min(self.before.len() - 1)];
        before(*lines.end()).saturating_sub(before(lines.start().saturating_sub(1)))
    }

    /// The tokens of the whole text.
    pub fn total(&self) -> usize {
        self.before[self.before.len() - 1]
    }
}
