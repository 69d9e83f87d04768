//! The ops that list changes, and `conventions`.

use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::{change, day, items, short, texts};

const LONGEST_COMMENT: usize = 400;

fn words(row: &Row, column: &str) -> String {
    texts(row, column).join(", ").replace('_', " ")
}

fn issues(row: &Row) -> String {
    let name = |issue| {
        let key = text(issue, "key");
        if key.parse::<u64>().is_ok() { format!("#{key}") } else { key.to_owned() }
    };
    items(row, "issues").map(name).collect::<Vec<_>>().join(", ")
}

/// The titles of the issues and the review comments, under the changes that have any.
fn discussions(document: &mut Document, rows: &[Row]) {
    let mut shown = std::collections::HashSet::new();
    for row in rows.iter().filter(|row| shown.insert(text(row, "merge_sha"))) {
        let titled = items(row, "issues").filter(|issue| issue["title"].is_string());
        let issues = titled.map(|issue| {
            format!("Issue {} ({}): {}", text(issue, "key"), text(issue, "state"), text(issue, "title"))
        });
        let comments = items(row, "reviews").map(|review| {
            let author = review["author"].as_str().unwrap_or("A deleted user");
            let line = review["line"].as_i64().map(|line| format!(":{line}")).unwrap_or_default();
            let body = prlake_udfs::markdown::one_line(text(review, "body"), LONGEST_COMMENT);
            format!("{author} on {}{line}: {body}", text(review, "path"))
        });
        let lines: Vec<String> = issues.chain(comments).collect();
        if !lines.is_empty() {
            document.heading(format!("{} {}", change(row, "pr_number", "merge_sha"), text(row, "title")));
            document.lines(lines);
        }
    }
}

fn changes(title: String, part: &Part, rows: &[Row]) -> Document {
    let has_renames = rows.iter().any(|row| row["path"] != rows[0]["path"]);
    let lines = rows.iter().map(|row| {
        let extraction = row["extracted_from"].as_str().map(|function| format!("extracted from {function}"));
        let edit = extraction.as_deref().or(row["edit"].as_str()).filter(|&edit| edit != "edited");
        vec![
            change(row, "pr_number", "merge_sha"),
            day(row, "merged_at").into(),
            text(row, "title").into(),
            text(row, "author").into(),
            format!("+{} -{}", row["additions"], row["deletions"]),
            edit.into_iter().chain(texts(row, "marks")).collect::<Vec<_>>().join(", "),
            issues(row),
            text(row, "first_release").into(),
            if has_renames { text(row, "path") } else { "" }.into(),
        ]
    });
    let columns = [
        ("Change", Style::Plain),
        ("Merged", Style::Plain),
        ("Title", Style::Clipped),
        ("Author", Style::Wrapped),
        ("Lines", Style::Plain),
        ("Note", Style::Wrapped),
        ("Closes", Style::Wrapped),
        ("Released", Style::Plain),
        ("Path", Style::Code),
    ];
    let mut document = Document::default();
    document.title(title);
    document.sparse_table(&columns, lines.collect());
    discussions(&mut document, rows);
    document.lines(part.remarks());
    document
}

/// The layout of `history`.
pub fn history(part: &Part, rows: &[Row]) -> Document {
    changes(format!("History in {}", part.repo), part, rows)
}

/// The layout of `symbol_history`.
pub fn symbol_history(part: &Part, rows: &[Row]) -> Document {
    let symbol = part.summary.first().unwrap_or(&Row::Null);
    let title = format!(
        "History of {}, lines {}-{} on {}",
        text(symbol, "id"),
        symbol["start_line"],
        symbol["end_line"],
        text(symbol, "branch")
    );
    changes(title, part, rows)
}

/// `3, 4, 5, 9` as `3-5, 9`.
fn line_runs(row: &Row) -> String {
    let lines: Vec<i64> = items(row, "lines").filter_map(Row::as_i64).collect();
    let runs = lines.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(", ")
}

/// The layout of `blame_range`.
pub fn blame_range(part: &Part, rows: &[Row]) -> Document {
    let asked = part.summary.first().unwrap_or(&Row::Null);
    let lines = rows.iter().map(|row| {
        let outside = if row["in_window"] == false { ", before the window" } else { "" };
        vec![
            short(text(row, "sha")).into(),
            row["pr_number"].as_i64().map(|number| format!("#{number}")).unwrap_or_default(),
            day(row, "merged_at").into(),
            text(row, "subject").into(),
            line_runs(row),
            words(row, "why") + outside,
            text(row, "first_release").into(),
        ]
    });
    let columns = [
        ("Commit", Style::Plain),
        ("PR", Style::Plain),
        ("Merged", Style::Plain),
        ("Subject", Style::Clipped),
        ("Lines", Style::Wrapped),
        ("Why", Style::Wrapped),
        ("Released", Style::Plain),
    ];
    let function = asked["function"].as_str().map(|name| format!(", in {name}")).unwrap_or_default();
    let mut document = Document::default();
    document.title(format!(
        "{}:{}-{} at {}{function}",
        text(asked, "path"),
        asked["start_line"],
        asked["end_line"],
        short(text(asked, "head_sha"))
    ));
    document.sparse_table(&columns, lines.collect());
    discussions(&mut document, rows);
    document.lines(part.remarks());
    document
}

/// The layout of `conventions`.
pub fn conventions(part: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    document.title(format!("Conventions of {}", part.repo));
    document.verbatim(rows.iter().map(|row| format!("- {}\n", text(row, "statement"))).collect());
    document.lines(part.remarks());
    document
}
