//! How each op's rows are laid out for a person.

mod builds;
mod evidence;
mod history;
mod report;
mod suspects;

pub use builds::first_build;
pub use evidence::backport_gap;
pub use history::{blame_range, conventions, history, symbol_history};
pub use report::{backport_gaps, every_backport};
pub use suspects::{bisect_candidates, duplicate_check, pr_check};

use prlake_answer::{Document, Part, Row, text};

fn short(sha: &str) -> &str {
    sha.get(..12).unwrap_or(sha)
}

fn day<'a>(row: &'a Row, column: &str) -> &'a str {
    text(row, column).get(..10).unwrap_or_default()
}

/// The pull request in one column, or else the commit in another.
fn change(row: &Row, number: &str, sha: &str) -> String {
    row[number].as_i64().map_or_else(|| short(text(row, sha)).to_owned(), |number| format!("#{number}"))
}

fn items<'a>(row: &'a Row, column: &str) -> impl Iterator<Item = &'a Row> {
    row[column].as_array().into_iter().flatten()
}

fn texts<'a>(row: &'a Row, column: &str) -> Vec<&'a str> {
    items(row, column).filter_map(Row::as_str).collect()
}

/// Groups rows by a column, in the order of their first rows.
fn group_by<'a>(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> Vec<Vec<&'a Row>> {
    let (mut groups, mut places) = (Vec::<Vec<&Row>>::new(), std::collections::HashMap::new());
    for row in rows {
        let place = *places.entry(text(row, column)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(row);
    }
    groups
}

/// The Markdown that the op wrote itself, in its column `markdown`.
pub fn markdown(_: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    document.verbatim(rows.iter().map(|row| text(row, "markdown")).collect());
    document
}
