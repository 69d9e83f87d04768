//! Reads a version out of a tag or branch name.

use std::sync::LazyLock;

use regex::Regex;

static NUMBERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:[._-][0-9]+)+|[0-9]+").expect("a valid pattern"));
/// In `s3-1.2`, the version starts after the hyphen.
static DIGITS_OF_PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[^0-9]*[a-uw-z][0-9]+-([0-9]+\.[0-9x])").expect("a valid pattern"));
static PRERELEASE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^[._-]?(dev|snapshot|alpha|a|milestone|m|beta|b|preview|pre|rc|c)(?:[._-]?([0-9]+)|$|[._-])",
    )
    .expect("a valid pattern")
});

/// The rank of a final release among the stages of one version.
const FINAL: u8 = 9;

/// A version as it appears in a name such as `v2.4.0-rc.1`, `curl-8_9_1` or `release/1.7`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    /// What precedes the numbers, less a `v`. It tells apart the tag series of one repository.
    pub series: String,
    /// The numeric parts.
    pub numbers: Vec<u64>,
    stage: (u8, u64),
}

impl Version {
    /// Finds the version in `name`: the first dotted run of numbers, else the last number.
    pub fn parse(name: &str) -> Option<Self> {
        let separators = ['.', '_', '-'];
        let start =
            DIGITS_OF_PACKAGE.captures(name).and_then(|found| found.get(1)).map_or(0, |run| run.start());
        let runs: Vec<_> =
            std::iter::successors(NUMBERS.find_at(name, start), |run| NUMBERS.find_at(name, run.end()))
                .collect();
        let run = runs.iter().find(|run| run.as_str().contains(separators)).or(runs.last())?;
        let numbers = run.as_str().split(separators).map(|part| part.parse().ok());
        let stage = PRERELEASE.captures(&name[run.end()..]).map_or((FINAL, 0), |found| {
            let rank = match found[1].to_lowercase().as_str() {
                "dev" | "snapshot" => 1,
                "alpha" | "a" | "milestone" | "m" => 2,
                "beta" | "b" => 3,
                _ => 4,
            };
            (rank, found.get(2).and_then(|n| n.as_str().parse().ok()).unwrap_or(0))
        });
        Some(Self {
            series: name[..run.start()].trim_end_matches(['v', 'V']).to_owned(),
            numbers: numbers.collect::<Option<_>>()?,
            stage,
        })
    }

    /// Whether this is a development version, alpha, beta or release candidate.
    pub fn is_prerelease(&self) -> bool {
        self.stage.0 != FINAL
    }

    /// The numbers joined by dots.
    pub fn dotted(&self) -> String {
        self.numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(".")
    }

    /// Text that sorts as versions do. `1.2` and `1.2.0` have the same key.
    pub fn key(&self) -> String {
        let parts: Vec<String> = (0..self.numbers.len().max(4))
            .map(|i| sortable(self.numbers.get(i).copied().unwrap_or(0), 8))
            .collect();
        format!("{}-{}.{}", parts.join("."), self.stage.0, sortable(self.stage.1, 4))
    }
}

/// Pads a number to `width`. One that is longer, such as a timestamp, sorts by a mark for each further digit.
fn sortable(number: u64, width: usize) -> String {
    let digits = format!("{number:0width$}");
    "~".repeat(digits.len() - width) + &digits
}
