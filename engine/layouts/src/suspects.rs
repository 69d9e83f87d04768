//! The ops that rank: duplicates, and the causes of a regression.

use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::{change, day, texts};

fn score(row: &Row) -> String {
    format!("{:.2}", row["score"].as_f64().unwrap_or_default())
}

fn item(row: &Row) -> String {
    match row["key"].as_str() {
        Some(key) if key.parse::<u64>().is_ok() => format!("#{key}"),
        Some(key) => key.to_owned(),
        None => change(row, "pr_number", "merge_sha"),
    }
}

fn similar_items(document: &mut Document, rows: &[Row]) {
    let lines = rows.iter().map(|row| {
        vec![
            item(row),
            text(row, "verdict").replace("_of", ""),
            score(row),
            text(row, "state").into(),
            day(row, "closed_at").into(),
            text(row, "title").into(),
            texts(row, "evidence").join("; "),
        ]
    });
    let columns = [
        ("Item", Style::Plain),
        ("Verdict", Style::Plain),
        ("Score", Style::Number),
        ("State", Style::Plain),
        ("Since", Style::Plain),
        ("Title", Style::Clipped),
        ("Evidence", Style::Wrapped),
    ];
    document.sparse_table(&columns, lines.collect());
}

fn check(noun: &str, part: &Part, rows: &[Row]) -> Document {
    let (mut document, first) = (Document::default(), rows.first().map(item).unwrap_or_default());
    document.title(match part.verdict.as_deref() {
        Some("duplicate_of") => format!("Likely a duplicate of {first} in {}", part.repo),
        Some("related") => format!("No duplicate in {}, but {first} is related", part.repo),
        _ if part.skipped.iter().any(|skipped| skipped.cause == "no_tracker") => {
            format!("{} has no {noun} to compare it with", part.repo)
        }
        _ => format!("No {noun} like it was found in {}", part.repo),
    });
    similar_items(&mut document, rows);
    if let Some(pulls) = part.related_prs.as_ref().filter(|pulls| !pulls.is_empty()) {
        document.heading("Pull requests that may address it");
        similar_items(&mut document, pulls);
    }
    document.lines(part.remarks());
    document
}

/// The layout of `pr_check`.
pub fn pr_check(part: &Part, rows: &[Row]) -> Document {
    check("pull request", part, rows)
}

/// The layout of `duplicate_check`.
pub fn duplicate_check(part: &Part, rows: &[Row]) -> Document {
    check("issue", part, rows)
}

/// The layout of `bisect_candidates`.
pub fn bisect_candidates(part: &Part, rows: &[Row]) -> Document {
    let window = part.summary.first().unwrap_or(&Row::Null);
    let lines = rows.iter().map(|row| {
        let outside = (row["in_window"] == false).then_some("outside the window");
        vec![
            item(row),
            score(row),
            day(row, "merged_at").into(),
            text(row, "title").into(),
            texts(row, "why").join("; "),
            outside.into_iter().chain(texts(row, "marks")).collect::<Vec<_>>().join(", ").replace('_', " "),
        ]
    });
    let columns = [
        ("Change", Style::Plain),
        ("Score", Style::Number),
        ("Merged", Style::Plain),
        ("Title", Style::Clipped),
        ("Why", Style::Wrapped),
        ("Note", Style::Wrapped),
    ];
    let mut document = Document::default();
    document.title(format!(
        "Suspects among {} changes of {}, {}",
        window["candidates"],
        part.repo,
        text(window, "window")
    ));
    document.sparse_table(&columns, lines.collect());
    document.lines(part.remarks());
    document
}
