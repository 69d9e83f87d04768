//! The layout of `search`.

use prlake_answer::{Document, Part, Row, text};

use crate::values::{day, items, short, texts};

/// `#12` or `APP-12`.
fn name(key: &str) -> String {
    if key.parse::<u64>().is_ok() { format!("#{key}") } else { key.to_owned() }
}

fn with_prefix(prefix: &str, text: &str) -> Option<String> {
    (!text.is_empty()).then(|| format!("{prefix}{text}"))
}

/// What a hit is, whose it is, and when it was written.
fn origin(hit: &Row) -> String {
    let (kind, state) = (text(hit, "kind"), text(hit, "state"));
    let what = match kind {
        "change" => format!("Merged to {}", text(hit, "branch")),
        "comment" => {
            let place = with_prefix(" on ", text(hit, "path")).unwrap_or_default();
            format!("Comment{place}{}", with_prefix(", pull request ", state).unwrap_or_default())
        }
        "issue" => format!("Issue, {state}"),
        _ => format!("Pull request, {state}"),
    };
    let parts = [
        Some(what),
        with_prefix("", day(hit, "date")),
        with_prefix("by ", text(hit, "author")),
        with_prefix("labels: ", &texts(hit, "labels").join(", ")),
        with_prefix("also on ", &texts(hit, "backported_to").join(", ")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// A line for a record, unless the hit's own line says it all.
fn record_line(record: &Row) -> Option<String> {
    let versions = with_prefix("fixed in ", &texts(record, "fix_versions").join(", "));
    let verb = match text(record, "relation") {
        "closes" => "Closes",
        "mentions" => "Mentions",
        _ => return versions.map(|versions| format!("In {}: {versions}", text(record, "tracker"))),
    };
    let facts = [
        with_prefix("", text(record, "state")),
        with_prefix("labels: ", &texts(record, "labels").join(", ")),
        versions,
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let facts = with_prefix(" (", &facts).map(|facts| facts + ")").unwrap_or_default();
    let title = with_prefix(": ", text(record, "title")).unwrap_or_default();
    Some(format!("{verb} {}{facts}{title}", name(text(record, "key"))))
}

/// The issues that a hit closes and the lake has no record of, on one line.
fn unknown_issues(hit: &Row) -> Option<String> {
    let unknown = items(hit, "records").filter(|record| record["tracker"].is_null());
    with_prefix("Closes ", &unknown.map(|record| name(text(record, "key"))).collect::<Vec<_>>().join(", "))
}

/// The layout of `search`.
pub fn search(part: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    document.title(format!("Search in {}", part.repo));
    for hit in rows {
        let key = hit["key"].as_str().map_or_else(|| short(text(hit, "merge_sha")).to_owned(), name);
        document.heading(format!("{key} {}", text(hit, "title")).trim_end());
        let snippet = with_prefix("\"", text(hit, "snippet")).map(|snippet| snippet + "\"");
        let known = items(hit, "records").filter(|record| record["tracker"].is_string());
        let records = known.filter_map(record_line).chain(unknown_issues(hit));
        let lines =
            [origin(hit)].into_iter().chain(snippet).chain(records).chain(with_prefix("", text(hit, "url")));
        document.lines(lines);
    }
    document.lines(part.remarks());
    document
}
