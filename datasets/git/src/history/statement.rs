//! The ways in which a commit message refers to another commit, pull request or issue.

use std::ops::Range;
use std::sync::LazyLock;

use prlake_text::search::CLOSING_KEYWORDS;
use regex::{Regex, RegexSet};

use super::pattern;
use super::title::split_numbers;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    BackportOf,
    Reverts,
    Relands,
    Fixes,
    FollowsUp,
    Closes,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BackportOf => "backport_of",
            Self::Reverts => "reverts",
            Self::Relands => "relands",
            Self::Fixes => "fixes",
            Self::FollowsUp => "follows_up",
            Self::Closes => "closes",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target<'a> {
    Sha(&'a str),
    Number(i64),
    Subject(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Statement<'a> {
    pub kind: Kind,
    pub target: Target<'a>,
    pub evidence: &'static str,
}

/// In a form, `SHA` and `NUM` stand for what is named, `REFS` for a list of either, and `CLOSES` for a
/// closing keyword.
const FORMS: &[(Kind, &str, &str)] = &[
    (
        Kind::BackportOf,
        "partial_trailer",
        r"(?i)\bpartial(?:ly)? (?:cherry[- ]?pick|backport)(?:ed)? (?:of|from) (?:commit |PR )?REFS",
    ),
    (
        Kind::BackportOf,
        "trailer",
        r"(?im)(?:^|[(\[]|this is an? )(?:manual(?:ly)? |automat(?:ed|ic) )?(?:cherry[- ]?pick|back-?port|forward-?port)(?:ed|s)?:?(?: of| from)?:? (?:commits? |PRs? |pull requests? )?REFS",
    ),
    (
        Kind::BackportOf,
        "trailer",
        r"(?im)^\s*(?:upstream-commit|original-commit|x-original-commit|backport-of|rebased-from): *REFS",
    ),
    (Kind::BackportOf, "trailer", r"(?im)^\s*commit SHA upstream|^\s*\[ ?upstream commit SHA ?\]"),
    (
        Kind::BackportOf,
        "head_branch",
        r"\AMerge .*[/' ](?:backport[-/](?:pr-?)?|cherry-?pick-|automated-cherry-pick-of-#|auto-backport-of-pr-|(?:patchback/backports|mergify/bp)/\S+/pr-)NUM(?:[-/']|\s|\z)",
    ),
    (Kind::BackportOf, "trailer", r"(?m)^Backport [0-9a-f]{7,40} from #NUM"),
    (Kind::BackportOf, "title", r"\[PR #NUM/[0-9a-f]+ backport\]"),
    (Kind::BackportOf, "title", r"(?im)^\[[^\]\n]+\]:? (?:backport|cherry[- ]?pick)(?: of)? (?:PRs? )?REFS"),
    (Kind::Reverts, "trailer", r"(?i)\bthis (?:partially )?reverts\s+(?:commits?\s+|PR )?REFS"),
    (Kind::Reverts, "text", r"(?im)^(?:\[[^\]\n]+\] )?reverts?:? (?:commit |PR |[\w.-]+/[\w.-]+)?REFS"),
    (Kind::Reverts, "head_branch", r"\AMerge .*/revert-NUM-"),
    (Kind::Relands, "text", r"(?im)^(?:this )?re-?(?:lands?|appl(?:y|ies)):?(?: of)? (?:commit |PR )?REFS"),
    (Kind::Fixes, "trailer", r"(?im)^fixes:? +(?:commit )?SHA"),
    (
        Kind::Fixes,
        "text",
        r"(?i)\b(?:regression|regressed|introduced|broken|broke|caused)(?: was)?(?: introduced)?\s+(?:in|by|from|since|with)\s+(?:commit\s+|PR\s+)?REFS",
    ),
    (Kind::FollowsUp, "text", r"(?i)\bfollow[- ]?up(?:\s+(?:to|of|for|on))?:?\s+(?:commit\s+|PR\s+)?REFS"),
    (Kind::Closes, "text", r"(?i)\bCLOSES:? +(?:issue )?(?:#|gh-|https?://\S+/issues/)NUM"),
];
const ONE_REF: &str =
    r"(?:(?:#|gh-|https?://\S+/pull/)[0-9]{1,9}|(?:https?://\S+/commit/)?[0-9a-f]{7,40})(?-u:\b)";

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let expand = |form: &str| {
        form.replace("REFS", &format!(r"({ONE_REF}(?:(?:,\s*|,?\s+and\s+| ){ONE_REF})*)"))
            .replace("CLOSES", CLOSING_KEYWORDS)
            .replace("SHA", r"([0-9a-f]{7,40})\b")
            .replace("NUM", r"([0-9]{1,9})\b")
            // A Unicode word boundary would force the slowest engine on any text that is not ASCII.
            .replace(r"(?-u:\b)", r"\b")
            .replace(r"\b", r"(?-u:\b)")
    };
    FORMS.iter().map(|form| pattern(&expand(form.2))).collect()
});
static ANY_FORM: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(PATTERNS.iter().map(Regex::as_str)).expect("valid patterns"));
static QUOTED_SUBJECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:\[[^\]]*\]:? *)*(?i:(revert)|re-?apply|re-?land):? "(.+)"$"#));
static LINKED_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"https?://\S+?/([^/\s]+)(?:/-)?/(?:pull|issues)/([0-9]+)"));

/// Leaves out the numbers that are linked in another repository than the project or its upstream. Forks and transfers change the
/// owner, so only the name is compared.
pub(super) fn own_statements<'a>(
    message: &'a str,
    project: Option<&str>,
    upstream_url: Option<&str>,
) -> Vec<Statement<'a>> {
    let mut found = statements(message);
    let has_number = found.iter().any(|found| matches!(found.target, Target::Number(_)));
    if let Some(name) = project.and_then(|project| project.rsplit('/').next()).filter(|_| has_number) {
        let is_upstreams =
            |link: &str| upstream_url.is_some_and(|url| link.starts_with(&format!("{url}/pull/")));
        let links = LINKED_NUMBER.captures_iter(message);
        for link in links.filter(|link| !link[1].eq_ignore_ascii_case(name) && !is_upstreams(&link[0])) {
            found.retain(|found| Some(found.target) != link[2].parse().ok().map(Target::Number));
        }
    }
    found
}

/// Everything that `message` states, strongest evidence first.
pub(crate) fn statements(message: &str) -> Vec<Statement<'_>> {
    let mut found = Vec::new();
    for form in ANY_FORM.matches(message) {
        let (kind, evidence, source) = FORMS[form];
        for captures in PATTERNS[form].captures_iter(message) {
            if kind == Kind::BackportOf
                && captures.get(0).is_some_and(|found| is_prose(message, found.range()))
            {
                continue;
            }
            let named = captures.iter().skip(1).flatten().next().map_or("", |named| named.as_str());
            let words =
                named.split([',', ' ', '\n', '\r', '\t']).filter(|word| !word.is_empty() && *word != "and");
            let targets = words.filter_map(|word| target(word, source.contains("NUM")));
            found.extend(targets.map(|target| Statement { kind, target, evidence }));
        }
    }
    let subject = split_numbers(message.lines().next().unwrap_or_default().trim_end()).0;
    if let Some(quoted) = QUOTED_SUBJECT.captures(subject) {
        let kind = if quoted.get(1).is_some() { Kind::Reverts } else { Kind::Relands };
        found.extend(quoted.get(2).map(|subject| Statement {
            kind,
            target: Target::Subject(subject.as_str()),
            evidence: "title",
        }));
    }
    found
}

/// Whether the words of a record are part of a sentence, as in "we could not backport #5".
fn is_prose(message: &str, found: Range<usize>) -> bool {
    static GOES_ON: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^[,)\]]? +(?:(?:to|onto|into|on|for) \S+ +)?(?:will|would|is|isn't|was|wasn't|should|must|can|cannot|can't|could|may|might|has|had|does|doesn't|did|didn't|needs|failed|broke|later|first|next|instead|once|when|if|before|after)\b",
        )
    });
    static UNFINISHED_LINE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:not|cannot|never|to|an?|the|will|should|must|can|could|would|also|we|without|of|unlike|\w+n't)\z",
        )
    });
    let text = message[found.clone()].trim_start();
    let (before, after) = (&message[..found.end - text.len()], &message[found.end..]);
    if !before.contains('\n') {
        return false;
    }
    let line_start = before.rsplit('\n').next().unwrap_or_default().trim();
    let is_wrapped = text.starts_with(char::is_lowercase)
        && before
            .strip_suffix('\n')
            .is_some_and(|above| UNFINISHED_LINE.is_match(above.trim_end_matches('\r')));
    // A remark in brackets with words on both sides of it.
    let is_aside = text.starts_with(['(', '['])
        && !line_start.is_empty()
        && after
            .strip_prefix([')', ']'])
            .is_some_and(|rest| rest.trim_start_matches([' ', ',']).starts_with(char::is_lowercase));
    is_wrapped || is_aside || line_start.starts_with('>') || GOES_ON.is_match(after)
}

/// The pull request that a branch backports, if its name is one that a backport bot gives.
pub(crate) fn backported_by_branch(branch: &str) -> Option<i64> {
    statements(&format!("Merge from /{branch}")).into_iter().find_map(|found| {
        match (found.kind, found.target) {
            (Kind::BackportOf, Target::Number(number)) => Some(number),
            _ => None,
        }
    })
}

/// The `Change-Id` trailers of a message. Gerrit keeps a change's id in its backports.
pub(super) fn change_ids(message: &str) -> impl Iterator<Item = &str> {
    message
        .lines()
        .filter_map(|line| Some(line.strip_prefix("Change-Id: ")?.trim()))
        .filter(|id| id.len() > 8)
}

fn target(word: &str, is_number: bool) -> Option<Target<'_>> {
    let last = word.rsplit(['#', '-', '/']).next()?;
    if is_number || (last.len() < word.len() && !word.contains("/commit/")) {
        return last.parse().ok().map(Target::Number);
    }
    Some(Target::Sha(last))
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::Target::*;
    use super::*;

    #[test]
    fn each_form_of_record_is_read() {
        let cases = [
            ("x\n\n(cherry picked from commit 0123abc)", BackportOf, Sha("0123abc")),
            ("x\n\n(This is a cherry-pick of 0123abc.)", BackportOf, Sha("0123abc")),
            ("x\n\nUpstream-commit: 0123abc", BackportOf, Sha("0123abc")),
            ("x\n\ncommit 0123abc upstream.", BackportOf, Sha("0123abc")),
            ("x\n\nPartial cherry-pick of 0123abc", BackportOf, Sha("0123abc")),
            ("Merge pull request #9 from ann/backport-5", BackportOf, Number(5)),
            ("Merge pull request #9 from bot/cherry-pick-5-to-release/1.7", BackportOf, Number(5)),
            ("Merge pull request #9 from acme/patchback/backports/9.1.x/0123abc/pr-5", BackportOf, Number(5)),
            ("[PR #5/0123abc backport][3.9] x", BackportOf, Number(5)),
            ("x\n\nBackport of #5", BackportOf, Number(5)),
            ("x\n\nThis reverts commit 0123abc.", Reverts, Sha("0123abc")),
            ("x\n\nReverts acme/tool#5", Reverts, Number(5)),
            ("Revert \"Stop it (#5)\" (#6)", Reverts, Subject("Stop it (#5)")),
            ("Reland \"Stop it\"", Relands, Subject("Stop it")),
            ("x\n\nFixes: 0123abc (\"Add it\")", Fixes, Sha("0123abc")),
            ("x\n\nA regression introduced in #5.", Fixes, Number(5)),
            ("x\n\nFollow-up to https://example.org/acme/tool/pull/5", FollowsUp, Number(5)),
            ("x\n\nFixes #5", Closes, Number(5)),
        ];
        for (message, kind, target) in cases {
            let found: Vec<_> = statements(message).iter().map(|found| (found.kind, found.target)).collect();
            assert_eq!(found, [(kind, target)], "{message}");
        }
    }

    #[test]
    fn a_list_names_each_of_its_items() {
        let targets: Vec<_> = statements("Backport #5, #6 and #7").iter().map(|found| found.target).collect();
        assert_eq!(targets, [Number(5), Number(6), Number(7)]);
    }

    #[test]
    fn talk_of_a_backport_is_no_record() {
        for message in [
            "x\n\nWe cannot backport #5 here.",
            "x\n\nThe interface differs, so we cannot\nbackport #5 here.",
            "x\n\nBackport of #5 will follow.",
            "x\n\nBackport #5 to 2.1 first.",
            "x\n\nThe last try (cherry picked from commit 0123abc) broke the build.",
            "x\n\n> (cherry picked from commit 0123abc)",
            "Merge pull request #9 from ann/backport-1.7-fixes",
            "x\n\nFixes acme/other#5",
        ] {
            assert_eq!(statements(message), [], "{message}");
        }
    }
}
