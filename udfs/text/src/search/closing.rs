//! Finds the issues that a text says it closes.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// A pattern for the words with which a text closes an issue. It sets no flags.
pub const CLOSING_KEYWORDS: &str = "(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)";

static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    let issue = r"(?:#([0-9]+)|(?:#|https?://[!-~]+/(?:browse|issues?)/)?([a-z][a-z0-9_]+-[0-9]+))\b";
    pattern(&format!(r"(?i-u)\b{CLOSING_KEYWORDS}:? +[`*(\[<]*{issue}"))
});

/// The issues that `text` closes, as numbers and upper-case keys, in order of appearance.
pub fn closed_issues(text: &str) -> Vec<String> {
    let keys = CLOSING.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    keys.map(|key| key.as_str().to_uppercase()).collect()
}
