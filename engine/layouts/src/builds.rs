//! The `first_build` op.

use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::{change, day, short};

/// `first_build`: the first CI run, and the first release on each branch.
pub fn first_build(part: &Part, rows: &[Row]) -> Document {
    let (mut document, fix) = (Document::default(), part.summary.first().unwrap_or(&Row::Null));
    document.title(format!("{} {}", change(fix, "pr_number", "merge_sha"), text(fix, "title")));
    let of_kind = |kind: &'static str| rows.iter().filter(move |row| row["kind"] == kind);
    let backport = |row: &Row| match row["backport_sha"].is_string() {
        true => format!("backport {}", change(row, "backport_pr", "backport_sha")),
        false => String::new(),
    };
    let builds = of_kind("build").map(|row| {
        let name: Vec<&str> =
            ["name", "build_id"].into_iter().filter_map(|column| row[column].as_str()).collect();
        let how = if row["exact"] == true {
            "built it".into()
        } else {
            format!("built {}, which has it", short(text(row, "sha")))
        };
        let owned_text = |column| text(row, column).to_owned();
        vec![
            owned_text("branch"),
            name.join(" "),
            owned_text("version"),
            day(row, "at").into(),
            owned_text("status"),
            how,
            backport(row),
            owned_text("url"),
        ]
    });
    let plain = |title| (title, Style::Plain);
    let columns = [
        plain("Branch"),
        ("First run", Style::Wrapped),
        plain("Version"),
        plain("Started"),
        plain("Status"),
        ("It", Style::Wrapped),
        plain("Through"),
        ("Page", Style::Code),
    ];
    document.sparse_table(&columns, builds.collect());
    let releases = of_kind("release").map(|row| {
        let early = of_kind("prerelease").find(|early| early["branch"] == row["branch"]);
        vec![
            text(row, "branch").into(),
            row["name"].as_str().unwrap_or("none yet").into(),
            day(row, "at").into(),
            early.map(|early| format!("{} ({})", text(early, "name"), day(early, "at"))).unwrap_or_default(),
            backport(row),
        ]
    });
    document.sparse_table(
        &["Branch", "First release", "Date", "Pre-release", "Through"].map(plain),
        releases.collect(),
    );
    document.lines(part.remarks());
    document
}
