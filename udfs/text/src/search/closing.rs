//! Finds the issues that a text says it closes.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? +[`*(\[<]*",
        r"(?:#([0-9]+)|(?:#|https?://[!-~]+/(?:browse|issues?)/)?([a-z][a-z0-9_]+-[0-9]+))\b",
    ))
});

/// Numbers and upper-case keys, in order of appearance.
pub fn closed_issues(text: &str) -> Vec<String> {
    let keys = CLOSING.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    keys.map(|key| key.as_str().to_uppercase()).collect()
}
