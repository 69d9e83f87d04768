//! The `backport_plan` op: the picks in order, then what is set aside.

use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::{change, items};

/// `backport_plan`: a table of the picks, and one of the fixes that need a person.
pub fn backport_plan(part: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    let plan = part.summary.first().unwrap_or(&Row::Null);
    document.title(format!("Backport plan for {} of {}", text(plan, "branch"), part.repo));
    let sections: [(&str, &[&str]); 3] = [
        ("Picks", &["clean"]),
        ("Set aside", &["conflict", "blocked", "not_tried"]),
        ("Already there", &["already_applied"]),
    ];
    for (heading, statuses) in sections {
        let listed = rows.iter().filter(|row| statuses.contains(&text(row, "status")));
        let lines: Vec<_> = listed.map(line).collect();
        if !lines.is_empty() {
            document.heading(format!("{heading} ({})", lines.len()));
            let columns = [
                ("Step", Style::Number),
                ("Change", Style::Plain),
                ("Title", Style::Clipped),
                ("Author", Style::Clipped),
                ("Commits", Style::Number),
                ("Note", Style::Wrapped),
            ];
            document.sparse_table(&columns, lines);
        }
    }
    let next = match plan["picks"].as_i64() {
        Some(1..) => {
            "Add --script for a shell script that does the picks on a new branch, or --pull-request for a description."
        }
        _ => "There is nothing to pick.",
    };
    document.lines([next.to_owned()].into_iter().chain(part.remarks()));
    document
}

fn line(row: &Row) -> Vec<String> {
    let is_picked = row["position"].is_i64();
    let if_picked = |cell: String| if is_picked { cell } else { String::new() };
    vec![
        if_picked(row["position"].to_string()),
        change(row, "pr_number", "merge_sha"),
        text(row, "title").into(),
        if_picked(text(row, "author").into()),
        if_picked(items(row, "commits").count().to_string()),
        text(row, "details").into(),
    ]
}

/// The same plan as a shell script.
pub fn pick_script(part: &Part, _: &[Row]) -> Document {
    let mut document = Document::default();
    part.summary.iter().for_each(|plan| document.code("sh", text(plan, "script")));
    document
}

/// The same plan as the description of a pull request.
pub fn pull_request_text(part: &Part, _: &[Row]) -> Document {
    let mut document = Document::default();
    part.summary.iter().for_each(|plan| document.verbatim(text(plan, "pull_request").into()));
    document
}
