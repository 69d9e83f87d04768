//! Reads and shortens the values of rows.

use prlake_answer::{Row, text};

pub(crate) fn short(sha: &str) -> &str {
    sha.get(..12).unwrap_or(sha)
}

pub(crate) fn day<'a>(row: &'a Row, column: &str) -> &'a str {
    text(row, column).get(..10).unwrap_or_default()
}

/// The pull request in one column, or else the commit in another.
pub(crate) fn change(row: &Row, number: &str, sha: &str) -> String {
    if let Some(number) = row["upstream_pr"].as_i64().filter(|_| number == "pr_number") {
        return format!("upstream#{number}");
    }
    row[number].as_i64().map_or_else(|| short(text(row, sha)).to_owned(), |number| format!("#{number}"))
}

/// Whether a row has a cherry-pick command that is not known to be clean or to conflict.
pub(crate) fn is_not_tried(row: &Row) -> bool {
    row["cherry_pick"].is_string() && row["applies"].is_null()
}

pub(crate) fn items<'a>(row: &'a Row, column: &str) -> impl Iterator<Item = &'a Row> {
    row[column].as_array().into_iter().flatten()
}

pub(crate) fn texts<'a>(row: &'a Row, column: &str) -> Vec<&'a str> {
    items(row, column).filter_map(Row::as_str).collect()
}

/// Groups rows by a column, in the order of their first rows.
pub(crate) fn group_by<'a>(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> Vec<Vec<&'a Row>> {
    let (mut groups, mut indexes) = (Vec::<Vec<&Row>>::new(), std::collections::HashMap::new());
    for row in rows {
        let index = *indexes.entry(text(row, column)).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(row);
    }
    groups
}
