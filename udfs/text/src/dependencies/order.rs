//! Orders the versions of a dependency.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^v?(?<release>[0-9]+(?:\.[0-9]+)*)[.-]?(?<suffix>[^+]*)").expect("a valid pattern")
});
/// What follows the numbers of a pre-release, earliest stage first. The first has Go's pseudo-versions.
static STAGES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"(?:0\.)?[0-9]{14}-|dev|snapshot|canary|nightly|next",
        r"alpha|a[0-9]|m[0-9]",
        r"beta|b[0-9]",
        r"rc|cr|pre",
    ]
    .map(|stage| Regex::new(&format!("(?i)^(?:{stage})")).expect("a valid pattern"))
});

/// How two versions compare in the ecosystems that prlake reads. `None` if either is no version.
pub fn compare_versions(a: &str, b: &str) -> Option<Ordering> {
    Some(sort_key(a)?.cmp(&sort_key(b)?))
}

fn sort_key(version: &str) -> Option<(Vec<u64>, usize, Vec<u64>)> {
    let numbers = |text: &str| -> Vec<u64> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
    };
    let found = VERSION.captures(version)?;
    let mut release = numbers(&found["release"]);
    while release.last() == Some(&0) {
        release.pop();
    }
    let stage = STAGES.iter().position(|stage| stage.is_match(&found["suffix"])).unwrap_or(STAGES.len());
    Some((release, stage, numbers(&found["suffix"])))
}
