//! The `branches` op.

use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::day;

/// `branches`: the ingested branches, then the work that is not judged.
pub fn branches(part: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    document.title(format!("Branches of {}", part.repo));
    let (ingested, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| row["policy"].is_string());
    let plain = |title| (title, Style::Plain);
    let line = |row: &&Row| {
        let cells = ["branch", "line", "parent", "policy"].map(|column| text(row, column));
        cells.into_iter().chain([day(row, "active_at"), text(row, "why")]).map(str::to_owned).collect()
    };
    document.sparse_table(
        &[
            plain("Branch"),
            plain("Line"),
            plain("Parent"),
            plain("Policy"),
            plain("Last work"),
            ("Why", Style::Wrapped),
        ],
        ingested.iter().map(line).collect(),
    );
    if !others.is_empty() {
        document.heading(format!("Not judged ({})", others.len()));
        let line = |row: &&Row| {
            [text(row, "branch"), day(row, "active_at"), text(row, "why")].map(str::to_owned).into()
        };
        document.sparse_table(
            &[plain("Branch or tag"), plain("Last work"), ("Why", Style::Wrapped)],
            others.iter().map(line).collect(),
        );
    }
    document.lines(part.remarks());
    document
}
