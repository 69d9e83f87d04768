//! Finds the names of code in text.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[A-Za-z_$][A-Za-z0-9_$]*(?:(?:\.|::|#|->)[A-Za-z_$~][A-Za-z0-9_$]*)*"));
static REJECTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)\brejected:(.*?)(?:\brealized:|$)"));

/// An identifier, perhaps qualified.
#[derive(Debug, Clone, Copy)]
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub is_backticked: bool,
    pub is_called: bool,
}

pub(super) fn names(text: &str) -> impl Iterator<Item = Name<'_>> {
    let spans = text.split('`').enumerate();
    let last = text.matches('`').count();
    spans.flat_map(move |(at, span)| {
        NAME.find_iter(span).map(move |found| Name {
            text: found.as_str(),
            is_backticked: at % 2 == 1 && at < last,
            is_called: span[found.end()..].starts_with('('),
        })
    })
}

pub(super) fn parts(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !(c.is_alphanumeric() || "_~?!".contains(c))).filter(|part| !part.is_empty())
}

/// Whether a word is spelt like code and not like English: `snake_case`, `camelCase` or `__dunder__`.
pub(super) fn is_identifier(word: &str) -> bool {
    let is_camel_case =
        word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            || word.as_bytes().windows(4).any(|four| {
                four[..2].iter().all(u8::is_ascii_uppercase) && four[2..].iter().all(u8::is_ascii_lowercase)
            });
    is_camel_case || word.contains('_')
}

fn is_snake_case(word: &str) -> bool {
    word.trim_matches('_').contains('_') && !word.contains(|c: char| c.is_ascii_uppercase())
}

/// The names that a diff should not add without a look at a decision or constraint.
pub fn checked_names(text: &str, is_constraint: bool) -> Vec<String> {
    // Markdown sets the labels in bold.
    let text = text.replace("**", "");
    let rejected = REJECTED.captures(&text).and_then(|found| found.get(1)).map_or("", |part| part.as_str());
    let code_shaped =
        names(rejected).filter(|name| name.is_backticked || name.is_called || name.text.contains("::"));
    // A qualified name is also written bare, after an import.
    let snake_case = names(if is_constraint { &text } else { "" })
        .flat_map(|name| parts(name.text).filter(|part| is_snake_case(part)));
    let mut found: Vec<String> = Vec::new();
    for name in code_shaped.map(|name| name.text).chain(snake_case) {
        if !found.iter().any(|known| known == name) {
            found.push(name.to_owned());
        }
    }
    found
}
