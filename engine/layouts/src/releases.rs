//! The `affected_releases` op: the fix and its cause, then the range of releases on each branch.

use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::{change, day, group_by};

/// `affected_releases`: for each branch, the first and last affected release, and the first fixed one.
pub fn affected_releases(part: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    for causes in group_by(&part.summary, "merge_sha") {
        document.title(format!(
            "{} {}",
            change(causes[0], "pr_number", "merge_sha"),
            text(causes[0], "title")
        ));
        document.lines(causes.into_iter().map(cause));
    }
    let (touched, untouched): (Vec<_>, Vec<_>) = group_by(rows, "branch")
        .into_iter()
        .partition(|tags| tags.iter().any(|tag| tag["status"] != "not_affected"));
    let columns = [
        ("Branch", Style::Plain),
        ("First affected", Style::Plain),
        ("Last affected", Style::Plain),
        ("First fixed", Style::Plain),
        ("Unknown", Style::Wrapped),
    ];
    document.sparse_table(&columns, touched.iter().map(|tags| ranges(tags)).collect());
    let clear: Vec<&str> = untouched.iter().filter_map(|tags| tags[0]["branch"].as_str()).collect();
    let clear = (!clear.is_empty()).then(|| format!("No release has the bug on: {}.", clear.join(", ")));
    document.lines(clear.into_iter().chain(part.remarks()));
    document
}

/// The same answer as an OSV record.
pub fn osv_record(part: &Part, _: &[Row]) -> Document {
    let mut document = Document::default();
    document.code("json", format!("{:#}", part.summary.first().map_or(&Row::Null, |fix| &fix["osv"])));
    document
}

fn cause(row: &Row) -> String {
    let how = match text(row, "cause_basis") {
        "" => return "Its cause is not known.".into(),
        "trailer" => "The fix names it in a trailer",
        "text" => "The fix's message names it",
        "advisory" => "The advisory names it",
        "lines" => "The lines that the fix repairs trace back to it",
        _ => "The lines that the fix repairs are at least this old",
    };
    let name = change(row, "cause_pr", "cause_sha");
    format!("Cause: {name} \"{}\", of {}. {how}.", text(row, "cause_title"), day(row, "cause_at"))
}

/// A branch's tags are in order. A pre-release is named only where no release has that status.
fn ranges(tags: &[&Row]) -> Vec<String> {
    let with = |status: &str| {
        let all = || tags.iter().filter(|tag| tag["status"] == status);
        let has_release = all().any(|tag| tag["is_prerelease"] == false);
        all()
            .filter(|tag| tag["is_prerelease"] != has_release)
            .map(|tag| text(tag, "tag"))
            .collect::<Vec<_>>()
    };
    let (affected, fixed, unknown) = (with("affected"), with("fixed"), with("unknown"));
    // A fix that was reverted later does not end the range.
    let position = |name: &str| tags.iter().position(|tag| tag["tag"] == name);
    let lasting = fixed.iter().find(|tag| position(tag) > affected.last().and_then(|last| position(last)));
    let no_fix = if affected.is_empty() { "" } else { "none yet" };
    vec![
        tags[0]["branch"].as_str().unwrap_or("(not ingested)").into(),
        affected.first().copied().unwrap_or(if unknown.is_empty() { "none" } else { "none known" }).into(),
        affected.last().copied().unwrap_or_default().into(),
        lasting.copied().unwrap_or(no_fix).into(),
        match unknown[..] {
            [first, _, .., last] => format!("{} from {first} to {last}", unknown.len()),
            _ => unknown.join(", "),
        },
    ]
}
