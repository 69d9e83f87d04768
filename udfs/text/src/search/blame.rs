//! Finds the changes that a report blames.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::record;

const CHANGE: &str = concat!(
    r"(?:(?:the )?(?:commit|change|pr|pull request|mr|merge request|merge of|merging)s?:? +)?[`(\[<]?",
    r"(?:https?://[!-~]+/(?:pull|merge_requests)/(?P<link>[0-9]{1,9})|(?:https?://[!-~]+/commit/)?(?P<sha>[0-9a-f]{7,40})",
    r"|(?:[#!]|(?:pr|pull request) )(?P<number>[0-9]{1,9}))\b",
);

static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let after = concat!(
        r"(?:\b(?:regress(?:ion|ed)|introduced|broken?|breaks|caused|started|began|appeared|fail(?:s|ing)|bug|stopped working)\s+",
        r"(?:[a-z]+\s+){0,2}?(?:from|in|by|since|with|after)|\bbisect(?:ed|ing|ion|s)?\s+(?:[a-z]+\s+){0,3}?(?:to|at)",
        r"|\b(?:culprit|first bad commit|cause|suspect)(?: is| was| seems to be|:)|\breverting|^fixes:)\s+CHANGE",
    );
    let before = concat!(
        r"(?:^|[ \t(])CHANGE[`)\]>]?\s+(?:(?:has|probably|likely|seems to have|appears to have)\s+)?",
        r"(?:is the (?:first bad commit|culprit|cause)|broke|breaks|introduced|caused)\b",
    );
    [after, before].map(|form| pattern(&format!("(?im-u){}", form.replace("CHANGE", CHANGE))))
});
static DENIAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)(?:\bnot|n't|\bnever|\bno|\bnor)\s+(?:[a-z]+\s+){0,3}$"));
/// As in "reverting #12 does not help".
static CLEARING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)^[`)\]>]?\s+(?:(?:does|did) ?n[o']t|(?:makes|made|has|had) no)\b"));

record! {
    /// A change that a text blames.
    pub struct BlamedChange {
        /// Its commit id, which may be abbreviated.
        pub sha: Option<String>,
        /// Its pull request.
        pub number: Option<i64>,
    }
}

/// The changes that `text` blames, in order of appearance.
pub fn blamed_changes(text: &str) -> Vec<BlamedChange> {
    let mut found: Vec<(usize, BlamedChange)> = Vec::new();
    for names in FORMS.iter().flat_map(|form| form.captures_iter(text)) {
        let whole = names.get_match();
        let start = whole.end() - whole.as_str().trim_start().len();
        let before = &text[text.floor_char_boundary(start.saturating_sub(60))..start];
        if DENIAL.is_match(before) || CLEARING.is_match(&text[whole.end()..]) {
            continue;
        }
        let number =
            names.name("number").or(names.name("link")).and_then(|number| number.as_str().parse().ok());
        found.push((
            start,
            BlamedChange { sha: names.name("sha").map(|sha| sha.as_str().to_lowercase()), number },
        ));
    }
    found.sort_by_key(|found| found.0);
    found.into_iter().map(|found| found.1).collect()
}
