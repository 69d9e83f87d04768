//! The SQL plans behind prlake's ops and views.
//!
//! A **script** is any number of stages and then one query. A **stage** is a
//! `CREATE TEMP TABLE name AS ...` statement: it runs once, and later statements read its rows.
//! A line `-- include: <file>` stands for that file, so that ops share their steps. After it,
//! `with a=b c=d` renames the words `a` and `c` there, also where they open a name such as `a_files`.

macro_rules! embed {
    ($($path:literal),+ $(,)?) => { &[$(($path, include_str!(concat!("../", $path)))),+] };
}

/// Every SQL file, by its path in this crate.
pub const FILES: &[(&str, &str)] = embed![
    "backports/ancestry.sql",
    "backports/at_source.sql",
    "backports/branch_history.sql",
    "backports/findings.sql",
    "backports/named.sql",
    "backports/origins.sql",
    "backports/places.sql",
    "backports/policies.sql",
    "backports/presence.sql",
    "backports/presentation.sql",
    "backports/records.sql",
    "backports/report.sql",
    "backports/signals.sql",
    "backports/symbols.sql",
    "backports/tags.sql",
    "backports/tiers.sql",
    "backports/trackers.sql",
    "backports/verdicts.sql",
    "context/files.sql",
    "context/hits.sql",
    "context/references.sql",
    "context/sections.sql",
    "context/task.sql",
    "context/text.sql",
    "dashboard/branches.sql",
    "dashboard/gaps_over_time.sql",
    "dashboard/hot_files.sql",
    "dashboard/matrix.sql",
    "dashboard/throughput.sql",
    "dashboard/time_to_backport.sql",
    "duplicates/draft.sql",
    "duplicates/issues.sql",
    "duplicates/pulls.sql",
    "duplicates/scores.sql",
    "duplicates/verdict.sql",
    "grants/backport_gaps.sql",
    "grants/branches.sql",
    "grants/builds.sql",
    "grants/by_base_branch.sql",
    "grants/by_blob.sql",
    "grants/by_trunk.sql",
    "grants/links.sql",
    "grants/path_aliases.sql",
    "grants/pr_history.sql",
    "grants/pr_reviews.sql",
    "grants/releases.sql",
    "history/annotations.sql",
    "history/ends.sql",
    "history/marks.sql",
    "history/names.sql",
    "history/reviews.sql",
    "history/rows.sql",
    "history/symbol.sql",
    "history/trace.sql",
    "history/window.sql",
    "ops/backport_gap.sql",
    "ops/backport_gaps.sql",
    "ops/backport_gaps_stored.sql",
    "ops/bisect_candidates.sql",
    "ops/blame_range.sql",
    "ops/context_pack.sql",
    "ops/conventions.sql",
    "ops/duplicate_check.sql",
    "ops/first_build.sql",
    "ops/history.sql",
    "ops/history_of_symbol.sql",
    "ops/pr_check.sql",
    "ops/review_brief.sql",
    "ops/symbol_history.sql",
    "regressions/evidence.sql",
    "regressions/fix.sql",
    "regressions/legs.sql",
    "regressions/reasons.sql",
    "regressions/report.sql",
    "regressions/rerank.sql",
    "regressions/window.sql",
    "review/attachments.sql",
    "review/change.sql",
    "review/rationale.sql",
    "review/rules.sql",
    "shared/closings.sql",
    "shared/index.sql",
    "shared/issues.sql",
    "shared/terms.sql",
    "shared/tip.sql",
    "views/backports.sql",
    "views/definitions.sql",
];

/// The embedded text of a file.
pub fn file(path: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}

/// The script at `path` with its includes filled in. `read` gives the text of a file; the error
/// is the path of one that it could not give.
pub fn script(path: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut text = String::new();
    for line in read(path).ok_or(path)?.split_inclusive('\n') {
        match line.strip_prefix("-- include:") {
            Some(included) => {
                let (file, names) = included.split_once(" with ").unwrap_or((included, ""));
                let renames = names.split_whitespace().filter_map(|pair| pair.split_once('='));
                text += &renames.fold(script(file.trim(), read)?, |text, (old, new)| rename(&text, old, new));
            }
            None => text += line,
        }
    }
    Ok(text)
}

fn rename(text: &str, old: &str, new: &str) -> String {
    let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let renamed = words.map(|word| match word.strip_prefix(old) {
        Some(rest) if !rest.starts_with(char::is_alphanumeric) => [new, rest],
        _ => [word, ""],
    });
    renamed.flatten().collect()
}

/// A query that is offered as a table.
#[derive(Debug, Clone, Copy)]
pub struct View {
    /// Its name in SQL.
    pub name: &'static str,
    /// What a row is: the comment that opens its file.
    pub about: &'static str,
    /// Its query.
    pub sql: &'static str,
}

/// Every view.
pub fn views() -> impl Iterator<Item = View> {
    FILES.iter().filter_map(|&(path, sql)| {
        let name = path.strip_prefix("views/")?.strip_suffix(".sql")?;
        Some(View { name, about: sql.lines().next()?.trim_start_matches("-- "), sql })
    })
}
