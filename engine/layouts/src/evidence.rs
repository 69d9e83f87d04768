//! The layout of one fix: a verdict per branch, then each hunk and what each branch has in its place.

use prlake_answer::wording::{FINDINGS, REASONS};
use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::{change, day, group_by, is_not_tried, items, short, texts};

const MAX_HUNKS: usize = 12;
const MAX_HUNK_LINES: usize = 24;

/// `backport_gap`: the verdict on each branch, then its evidence.
pub fn backport_gap(part: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    for rows in group_by(rows, "merge_sha") {
        let fix = rows[0];
        document.title(format!("{} {}", change(fix, "pr_number", "merge_sha"), text(fix, "title")));
        let (author, branch, sha) =
            (text(fix, "author"), text(fix, "source_branch"), short(text(fix, "merge_sha")));
        let origin = format!(
            "By {author}, merged into {branch} of {} on {} as {sha}.",
            part.repo,
            day(fix, "merged_at")
        );
        let revert = rows.iter().find_map(|row| row["trunk_revert_sha"].as_str());
        let warning =
            revert.map(|sha| format!("Warning: the trunk has since reverted it, in {}.", short(sha)));
        let advisories = texts(fix, "advisories").join(", ");
        let advisories = (!advisories.is_empty()).then(|| format!("Advisories: {advisories}."));
        let named = rows.iter().find(|row| row["cause_sha"].is_string() && row["cause_basis"] != "lines");
        let named = named.map(|row| format!("It names its cause: {}.", change(row, "cause_pr", "cause_sha")));
        document.lines([origin].into_iter().chain(advisories).chain(named).chain(warning));
        let lines = rows.iter().map(|row| {
            vec![
                text(row, "branch").into(),
                text(row, "verdict").into(),
                text(row, "reason").into(),
                details(row).join("\n"),
            ]
        });
        let columns = [
            ("Branch", Style::Plain),
            ("Verdict", Style::Plain),
            ("Reason", Style::Plain),
            ("Details", Style::Wrapped),
        ];
        document.table(columns, lines);
        commits(&mut document, &rows);
        hunks(&mut document, &rows);
    }
    document.lines(part.remarks());
    document
}

fn details(row: &Row) -> Vec<String> {
    let sha = |column| row[column].as_str().map(short);
    let shas = |column| texts(row, column).into_iter().map(short).collect::<Vec<_>>().join(", ");
    let has = |column| items(row, column).next().is_some();
    let backport = sha("backport_sha").map(|sha| match row["backport_pr"].as_i64() {
        Some(number) => format!("backport #{number} ({sha})"),
        None => format!("backport {sha}"),
    });
    let release = match (row["first_tag"].as_str(), row["first_prerelease"].as_str()) {
        (Some(tag), _) => format!("released in {tag}"),
        (None, Some(tag)) => format!("only in the pre-release {tag}"),
        (None, None) => "not released yet".into(),
    };
    let follows = sha("follows_sha").map(|sha| match row["follows_title"].as_str() {
        Some(title) => format!("it follows up {} \"{title}\"", change(row, "follows_pr", "follows_sha")),
        None => format!("it follows up {sha}"),
    });
    let number = row["backport_pr"].as_i64().map(|number| format!("#{number} "));
    let lines = [
        backport,
        (row["reason"] == "backport_open").then(|| format!("backport {}is open", number.unwrap_or_default())),
        ["backport_branch", "fix_version", "record_conflicts"]
            .contains(&text(row, "reason"))
            .then(|| REASONS.of(text(row, "reason")).into()),
        (row["verdict"] == "covered" && row["reason"] != "fix_version").then_some(release),
        sha("revert_sha").map(|sha| format!("reverted by {sha}")),
        sha("introduced_by").map(|sha| match text(row, "cause_basis") {
            "trailer" | "text" => format!("it names {sha} as its cause, which the branch lacks"),
            _ => format!("it repairs {sha}, which the branch lacks"),
        }),
        sha("replaced_by").map(|sha| format!("the branch has {sha}, which replaced it")),
        follows,
        has("missing_commits").then(|| format!("left out: {}", shas("missing_commits"))),
        row["cherry_pick"].as_str().map(str::to_owned),
        (row["applies"] == "clean").then(|| "applies cleanly".into()),
        is_not_tried(row).then(|| "not tried".into()),
        has("conflicts").then(|| format!("conflicts in {}", texts(row, "conflicts").join(", "))),
        has("needs").then(|| format!("pick first: {}", shas("needs"))),
        row["dismissed"].as_str().map(|reason| format!("dismissed: {reason}")),
    ];
    lines.into_iter().flatten().collect()
}

/// The verdict on each commit of a change that has several, where they differ.
fn commits(document: &mut Document, rows: &[&Row]) {
    let mut lines = Vec::new();
    for row in
        rows.iter().filter(|row| items(row, "commits").any(|commit| commit["verdict"] != row["verdict"]))
    {
        lines.extend(items(row, "commits").map(|commit| {
            let cells = ["subject", "verdict", "reason", "first_tag"].map(|column| text(commit, column));
            [text(row, "branch"), short(text(commit, "sha"))]
                .into_iter()
                .chain(cells)
                .map(str::to_owned)
                .collect()
        }));
    }
    if !lines.is_empty() {
        document.heading("Commit by commit".to_owned());
        let plain = |title| (title, Style::Plain);
        let columns = [
            plain("Branch"),
            plain("Commit"),
            ("Subject", Style::Clipped),
            plain("Verdict"),
            plain("Reason"),
            plain("Released in"),
        ];
        document.sparse_table(&columns, lines);
    }
}

/// Every branch lists the same hunks in the same order. Those that some branch lacks come first.
fn hunks(document: &mut Document, rows: &[&Row]) {
    let count = items(rows[0], "evidence").count();
    let mut order: Vec<usize> = (0..count).collect();
    let is_open = |found: &Row| ["lacking", "diverged", "unreadable"].contains(&text(found, "finding"));
    order.sort_by_key(|&at| {
        !rows.iter().any(|row| row["verdict"] != "covered" && is_open(&row["evidence"][at]))
    });
    for &at in order.iter().take(MAX_HUNKS) {
        let hunk = &rows[0]["evidence"][at];
        let symbol = hunk["symbol"].as_str().map(|symbol| format!(", in {symbol}")).unwrap_or_default();
        document.heading(format!("Hunk {} of {count}: {}{symbol}", at + 1, location(hunk, "path", "line")));
        let lines: Vec<&str> =
            text(hunk, "hunk").trim_end().lines().skip(1).skip_while(|line| line.trim().is_empty()).collect();
        if !lines.is_empty() {
            let more = if lines.len() > MAX_HUNK_LINES { "\n ..." } else { "" };
            document.code("diff", lines[..lines.len().min(MAX_HUNK_LINES)].join("\n") + more);
        }
        let columns = [
            ("Branch", Style::Plain),
            ("Finding", Style::Wrapped),
            ("Context", Style::Number),
            ("Old", Style::Number),
            ("New", Style::Number),
            ("At", Style::Code),
        ];
        document.sparse_table(&columns, rows.iter().map(|row| finding(row, &row["evidence"][at])).collect());
    }
    let rest = count.saturating_sub(MAX_HUNKS);
    document.lines((rest > 0).then(|| format!("{rest} more hunks are in `--format json`.")));
}

fn location(found: &Row, path: &str, line: &str) -> String {
    let line = found[line].as_i64().map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line}", text(found, path))
}

fn finding(row: &Row, found: &Row) -> Vec<String> {
    let by = |column| found[column].as_str().map(|sha| format!(" by {}", short(sha))).unwrap_or_default();
    let name = text(found, "finding");
    let clause = FINDINGS.of(name);
    // The change is named before any "then".
    let (first, rest) = clause.split_at(clause.find(',').unwrap_or(clause.len()));
    let words = match name {
        "applied" | "rewritten" => format!("{first}{}{rest}", by("made_by")),
        "newer_code" => format!("{clause}{}", by("introduced_by")),
        _ => clause.into(),
    };
    let has_location = found["finding"] != "no_code";
    let share = |column| {
        found[column]
            .as_f64()
            .filter(|_| has_location)
            .map(|share| format!("{:.0}%", share * 100.0))
            .unwrap_or_default()
    };
    let at = if has_location { location(found, "branch_path", "branch_line") } else { String::new() };
    vec![text(row, "branch").into(), words, share("context"), share("removed"), share("added"), at]
}
