//! Recovers a pull request's number, title and head branch from a commit message.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

/// The subjects that GitHub, Bitbucket, Gitea, Azure, bors and merge scripts write. The first that matches counts.
static MERGE_SUBJECTS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let forms = [
        r"^Merge pull request '(?<title>.+)' \(#NUMBER\) from (?:\S+:)?(?<head>\S+) into ",
        r"^Merge pull request #?NUMBER (?:in \S+ )?from (?<head>\S+) (?:in)?to \S+$",
        r"^Merged in (?<head>\S+) \(pull request #NUMBER\)",
        r"^(?:[Mm]erge (?:pull request |PR |[\w.-]+/[\w.-]+)?#|(?:Auto|Rollup) merge of #|Merged PR |Pull request #)NUMBER\b(?: from [^/\s]*/(?<head>\S+)|: (?<title>.+))?",
    ];
    forms.iter().map(|form| pattern(&form.replace("NUMBER", "(?<number>[0-9]{1,9})"))).collect()
});
static MERGED_BRANCH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[Mm]erge:? (?:remote-tracking )?branch '(?<head>[^']+)'"));
static NUMBER_SUFFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*\((?:#|GH-|gh-|!)([0-9]{1,9})\)\.?$"));
static NUMBER_TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^(?:See merge request \S*!|(?:PR-URL|Pull-Request|Pull Request resolved): *\S*(?:/pull/|#)|Reviewed-on: \S+/pulls/|(?:Part-of: <)?https?://\S+/-/merge_requests/)([0-9]{1,9})>?\s*$",
    )
});
static CLOSES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?mi)^closes:? +(?:#|gh-|\S+/pull/)([0-9]{1,9})\s*$"));
static BACKPORT_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:\s*(?:\[[^\]]*(?:[0-9]\.[0-9x]|backport|release|stable|cherry)[^\]]*\]:?|(?:backport|cherry[- ]pick):|v?[0-9]+\.[0-9x][0-9x.]*:))+\s*",
    )
});
static NOT_A_TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:#|https?://\S+$|[0-9a-f]{7,40} |\* commit '|\* (?:\S+|.*'.*'.*):(?: \([0-9]+ commits\))?$|Conflicts:|See merge request|[A-Z][a-z]+(?:-[A-Za-z]+)+: |LGTMs?:|.+ \([0-9]+\):$)",
    )
});

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Heading<'a> {
    pub number: Option<i64>,
    pub head_branch: Option<&'a str>,
    /// `None` for a merge whose message says only that it merges.
    pub title: Option<&'a str>,
    pub body: &'a str,
}

/// Splits `Fix it (#12) (#15)` into `Fix it` and the numbers, last first.
pub(crate) fn split_numbers(mut subject: &str) -> (&str, Vec<i64>) {
    let mut numbers = Vec::new();
    while let Some(found) = subject.ends_with([')', '.']).then(|| NUMBER_SUFFIX.captures(subject)).flatten() {
        numbers.extend(found[1].parse::<i64>());
        subject = &subject[..subject.len() - found[0].len()];
    }
    (subject, numbers)
}

/// A subject without pull request numbers and backport prefixes, so that it equals those of its backports.
pub(crate) fn plain_subject(subject: &str) -> &str {
    let subject = split_numbers(subject).0;
    subject[BACKPORT_PREFIX.find(subject).map_or(0, |prefix| prefix.end())..].trim()
}

impl<'a> Heading<'a> {
    /// `Closes #N` names an issue as often as a pull request, so it counts only if N is in `pulls`.
    pub fn parse(message: &'a str, is_merge: bool, pulls: &BTreeSet<i64>) -> Self {
        let (subject, body) = first_line(message);
        let (bare, numbers) = split_numbers(subject);
        let merge = MERGE_SUBJECTS.iter().find_map(|form| form.captures(subject));
        let mut heading = Self { title: Some(bare), body, ..Self::default() };

        let in_merge_subject = merge.as_ref().and_then(|found| found["number"].parse().ok());
        // A bare link in an ordinary commit may be to any merge request.
        let is_own = |found: &Captures<'_>| is_merge || !found[0].starts_with("http");
        let in_trailer = || NUMBER_TRAILER.captures_iter(body).filter(is_own).last()?[1].parse().ok();
        let closed = || {
            CLOSES
                .captures_iter(body)
                .filter_map(|found| found[1].parse().ok())
                .filter(|n| pulls.contains(n))
                .last()
        };
        heading.number = numbers.first().copied().or(in_merge_subject).or_else(in_trailer).or_else(closed);

        let head = merge
            .as_ref()
            .and_then(|found| found.name("head"))
            .or_else(|| MERGED_BRANCH.captures(subject)?.name("head"));
        heading.head_branch = head.map(|head| head.as_str());
        if let Some(title) = merge.as_ref().and_then(|found| found.name("title")) {
            heading.title = Some(split_numbers(title.as_str()).0);
        } else if merge.is_some() || (is_merge && says_nothing(subject) && numbers.is_empty()) {
            let (title, rest) = first_sentence(body);
            heading.title = Some(split_numbers(title).0)
                .filter(|title| !title.is_empty() && !NOT_A_TITLE.is_match(title));
            heading.body = if heading.title.is_some() { rest } else { body };
        }
        heading
    }
}

/// Whether the subject of a merge only says that it merges, or is a placeholder.
fn says_nothing(subject: &str) -> bool {
    subject.starts_with("Merge ")
        || MERGED_BRANCH.is_match(subject)
        || ["merge", "tmp", "temp", "wip"].contains(&subject.to_lowercase().as_str())
}

/// The first line, unless a sentence runs on from it. Such a line is no title.
fn first_sentence(text: &str) -> (&str, &str) {
    let runs_on = text.lines().nth(1).is_some_and(|next| next.starts_with(char::is_lowercase));
    if runs_on { ("", text) } else { first_line(text) }
}

fn first_line(text: &str) -> (&str, &str) {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    (first.trim(), rest.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_titles_are_read_in_each_forge_s_form() {
        let cases = [
            ("Stop the leak (#12)", false, Some(12), Some("Stop the leak")),
            ("Stop the leak (#12) (#15)", false, Some(15), Some("Stop the leak")),
            ("Merge pull request #7 from ann/leak\n\nStop the leak", true, Some(7), Some("Stop the leak")),
            ("merge #8 into acme/tool:main\n\nStop the leak", true, Some(8), Some("Stop the leak")),
            (
                "Merge branch 'leak' into 'main'\n\nStop the leak\n\nSee merge request acme/tool!9",
                true,
                Some(9),
                Some("Stop the leak"),
            ),
            ("merge #8 into acme/tool:main\n\nAnn (2):\n  Stop the leak", true, Some(8), None),
            ("Merged PR 10: Stop the leak", false, Some(10), Some("Stop the leak")),
            ("Stop the leak\n\nCloses #40\nCloses #41", false, Some(40), Some("Stop the leak")),
            ("Stop the leak\n\nCloses #41", false, None, Some("Stop the leak")),
            ("Merge branch 'leak'", true, None, None),
            (
                "Pull request #68: Stop the leak\n\nMerge in A/b from leak to main",
                true,
                Some(68),
                Some("Stop the leak"),
            ),
            (
                "Merge pull request #68 in A/b from leak to main\n\nStop the leak",
                true,
                Some(68),
                Some("Stop the leak"),
            ),
            (
                "Merge pull request #68 in A/b from leak to main\n\n* commit '0123abc':\n  Stop",
                true,
                Some(68),
                None,
            ),
            ("Merged in leak (pull request #68)\n\nStop the leak", false, Some(68), Some("Stop the leak")),
            (
                "Merge pull request 68 from leak into main\n\nStop the leak",
                true,
                Some(68),
                Some("Stop the leak"),
            ),
            ("Merge pull request 'Stop it' (#68) from leak into main", true, Some(68), Some("Stop it")),
            (
                "Merge acme/tool#68: Stop the leak\n\n0123abc Stop (Ann)",
                true,
                Some(68),
                Some("Stop the leak"),
            ),
            (
                "merge: branch 'leak'\n\nStop it\n\nhttps://example.org/a/b/-/merge_requests/9",
                true,
                Some(9),
                Some("Stop it"),
            ),
            ("merge: branch 'leak'\n\nStop the leak, which\nfilled the disk.", true, None, None),
            ("Stop it\n\nhttps://example.org/a/b/-/merge_requests/9", false, None, Some("Stop it")),
            ("tmp", true, None, None),
            ("Merge sorted runs in place", false, None, Some("Merge sorted runs in place")),
        ];
        for (message, is_merge, number, title) in cases {
            let heading = Heading::parse(message, is_merge, &BTreeSet::from([40]));
            assert_eq!((heading.number, heading.title), (number, title), "{message}");
        }
    }

    #[test]
    fn a_backport_has_the_plain_subject_of_its_original() {
        for subject in [
            "[release/1.7] Stop it (#3)",
            "[PR #2/abc1234 backport][3.9] Stop it",
            "1.2.x: Stop it (#2) (#3)",
        ] {
            assert_eq!(plain_subject(subject), "Stop it");
        }
        assert_eq!(plain_subject("[shim] Stop it"), "[shim] Stop it");
    }
}
