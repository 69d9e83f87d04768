//! The backport report: a summary per branch, then one line per fix.

use prlake_answer::{Document, Part, Row, Style, text};

use crate::values::{change, day, group_by, is_not_tried, items, short, texts};

const NAMED_EOL_BRANCHES: usize = 4;
const SHOWN_UNMARKED_FIXES: usize = 15;

#[derive(Clone, Copy, PartialEq)]
enum ReportSection {
    Wanted,
    Unknown,
    Pending,
    NotOnTrunk,
    Withdrawn,
    Upstream,
    Unmarked,
    Other,
    Dismissed,
    Covered,
    NotAffected,
}

/// Each section with its heading, and the title of its column of branches.
const SECTIONS: [(ReportSection, &str, &str); 11] = [
    (ReportSection::Wanted, "Wanted fixes", "Lacking on"),
    (ReportSection::Unknown, "Could not be checked", "On"),
    (ReportSection::Pending, "Backport still open", "For"),
    (ReportSection::NotOnTrunk, "Fixed on a branch, but not on the trunk", "Lacking on"),
    (ReportSection::Withdrawn, "Backported, but since reverted on the trunk", "Still on"),
    (ReportSection::Upstream, "Unmarked fixes of the upstream", "Lacking on"),
    (ReportSection::Unmarked, "Unmarked fixes", "Lacking on"),
    (ReportSection::Other, "Other changes", "Lacking on"),
    (ReportSection::Dismissed, "Dismissed", "For"),
    (ReportSection::Covered, "Covered", "On"),
    (ReportSection::NotAffected, "Not affected", "On"),
];

fn section(part: &Part, row: &Row) -> ReportSection {
    let is_its_upstream =
        |branch: &Row| branch["policy"] == "upstream" && branch["branch"] == row["source_branch"];
    match (text(row, "verdict"), text(row, "tier")) {
        ("covered", _) if !row["trunk_revert_sha"].is_null() => ReportSection::Withdrawn,
        ("covered", _) => ReportSection::Covered,
        ("not_affected", _) => ReportSection::NotAffected,
        _ if !row["dismissed"].is_null() => ReportSection::Dismissed,
        ("unknown", _) => ReportSection::Unknown,
        ("pending", _) => ReportSection::Pending,
        _ if row["why"] == "branch_only" => ReportSection::NotOnTrunk,
        (_, "wanted") => ReportSection::Wanted,
        (_, "unmarked") if part.summary.iter().any(is_its_upstream) => ReportSection::Upstream,
        (_, "unmarked") => ReportSection::Unmarked,
        _ => ReportSection::Other,
    }
}

/// Lists what there is to do, with as many unmarked fixes as fit a screen, and counts the rest.
pub fn backport_gaps(part: &Part, rows: &[Row]) -> Document {
    report(part, to_do(part, rows), SHOWN_UNMARKED_FIXES)
}

/// The same report, with every unmarked fix.
pub fn every_gap(part: &Part, rows: &[Row]) -> Document {
    report(part, to_do(part, rows), usize::MAX)
}

/// The same, with the covered and unaffected rows listed too.
pub fn every_backport(part: &Part, rows: &[Row]) -> Document {
    report(part, rows.iter().collect(), usize::MAX)
}

fn to_do<'a>(part: &Part, rows: &'a [Row]) -> Vec<&'a Row> {
    rows.iter()
        .filter(|row| ![ReportSection::Covered, ReportSection::NotAffected].contains(&section(part, row)))
        .collect()
}

fn report(part: &Part, rows: Vec<&Row>, most_unmarked: usize) -> Document {
    let mut document = Document::default();
    document.title(format!("Backport gaps in {}", part.repo));
    let has_branches = summary(&mut document, part);
    for (wanted, heading, branches_title) in SECTIONS {
        let fixes = group_by(rows.iter().copied().filter(|row| section(part, row) == wanted), "fix_sha");
        if !fixes.is_empty() {
            document.heading(format!("{heading} ({})", fixes.len()));
            let columns = [
                ("Fix", Style::Plain),
                ("Title", Style::Clipped),
                (branches_title, Style::Wrapped),
                ("Likelihood", Style::Number),
                ("Why", Style::Wrapped),
                ("Command", Style::Code),
            ];
            let shown =
                if wanted == ReportSection::Unmarked { most_unmarked.min(fixes.len()) } else { fixes.len() };
            document
                .sparse_table(&columns, fixes[..shown].iter().map(|rows| line(part, wanted, rows)).collect());
            let rest = fixes.len() - shown;
            document.lines(
                (rest > 0).then(|| format!("And {rest} less likely ones; --scope fixes lists them all.")),
            );
        }
    }
    let mut remarks = Vec::new();
    if has_branches && rows.is_empty() {
        remarks.push("Nothing to list.".to_owned());
    } else if !has_branches && part.summary.iter().any(|branch| branch["policy"] == "eol") {
        remarks.push("No release branch is maintained. Ask for one with --branch.".to_owned());
    }
    if rows.iter().any(|row| row["applies"] == "conflict") {
        remarks.push(
            "A ! marks a cherry-pick that conflicts. `prlake backport-gap` names the files, and `prlake backport-plan` finds what has to go first."
                .into(),
        );
    }
    if rows.iter().any(|row| is_not_tried(row) && row["dismissed"].is_null()) {
        remarks.push("A ? marks a cherry-pick that was not tried.".into());
    }
    let folded = part.summary.iter().filter_map(|branch| branch["no_source"].as_i64()).max().unwrap_or(0);
    if folded > 0 {
        remarks
            .push(format!("Changes that touch no source are left out ({folded}); --scope all lists them."));
    }
    document.lines(remarks.into_iter().chain(part.remarks()));
    document
}

/// False if there is no branch to report on.
fn summary(document: &mut Document, part: &Part) -> bool {
    let counts = [
        ("Wanted", "wanted_gaps"),
        ("Unmarked", "unmarked_gaps"),
        ("Other", "other_gaps"),
        ("Unknown", "unknown"),
        ("Pending", "pending"),
        ("Dismissed", "dismissed"),
        ("Covered", "covered"),
        ("Unaffected", "not_affected"),
        ("Merged", "merged"),
        ("Unreleased", "merged_unreleased"),
    ];
    let has_any = |branch: &Row| counts.iter().any(|count| branch[count.1].as_i64() > Some(0));
    let is_listed = |branch: &&Row| {
        branch["is_reported"] == true
            && (branch["is_trunk"] == false || branch["parent"].is_string() || has_any(branch))
    };
    let listed: Vec<&Row> = part.summary.iter().filter(is_listed).collect();
    let is_used = |column: &str| {
        column == "wanted_gaps" || listed.iter().any(|branch| branch[column].as_i64() > Some(0))
    };
    let counts: Vec<_> = counts.iter().filter(|count| is_used(count.1)).collect();
    let legend = (is_used("merged") || is_used("merged_unreleased")).then(|| {
        "Merged counts all that a branch took in the time range, and Unreleased all that it has in no release. \
         The other columns count only the fixes in scope.".to_owned()
    });
    let rows = listed.iter().map(|branch| {
        let policy = match text(branch, "basis") {
            "trunk" => "trunk".into(),
            "setting" => format!("{} (set)", text(branch, "policy")),
            _ => text(branch, "policy").into(),
        };
        let numbers = counts
            .iter()
            .map(|count| branch[count.1].as_i64().map_or("-".into(), |number| number.to_string()));
        [text(branch, "branch").into(), policy].into_iter().chain(numbers).collect()
    });
    let names = [("Branch", Style::Plain), ("Policy", Style::Plain)];
    let columns: Vec<_> =
        names.into_iter().chain(counts.iter().map(|count| (count.0, Style::Number))).collect();
    document.sparse_table(&columns, rows.collect());

    let ended =
        part.summary.iter().filter(|branch| branch["policy"] == "eol" && branch["is_reported"] == false);
    let mut names: Vec<String> = ended
        .map(|branch| match text(branch, "basis") {
            "idle" => format!("{} (idle since {})", text(branch, "branch"), day(branch, "active_at")),
            "setting" => format!("{} (set)", text(branch, "branch")),
            basis => format!("{} ({basis})", text(branch, "branch")),
        })
        .collect();
    if names.len() > NAMED_EOL_BRANCHES {
        let older = names.split_off(NAMED_EOL_BRANCHES - 1).len();
        names.push(format!("{older} older"));
    }
    let ended = (!names.is_empty()).then(|| format!("Left out as end-of-life: {}.", names.join(", ")));
    document.lines(legend.into_iter().chain(ended));
    !listed.is_empty()
}

/// A branch's version where that is enough to tell it from the others.
fn branch_label<'a>(part: &'a Part, name: &'a str) -> &'a str {
    let version = part
        .summary
        .iter()
        .find(|branch| branch["branch"] == name)
        .map_or("", |branch| text(branch, "version"));
    let namesakes = part.summary.iter().filter(|branch| branch["version"] == version).count();
    if namesakes == 1 && version.contains('.') && name.len() > version.len() + 2 { version } else { name }
}

fn distinct(words: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    words.filter(|word| !word.is_empty() && seen.insert(word.clone())).collect()
}

fn advisories(row: &Row) -> String {
    match texts(row, "advisories")[..] {
        [first, _, ref others @ ..] if !others.is_empty() => format!("{first} and {} more", others.len() + 1),
        ref few => few.join(", "),
    }
}

fn line(part: &Part, section: ReportSection, rows: &[&Row]) -> Vec<String> {
    let branches = rows.iter().map(|row| {
        let mark = match text(row, "applies") {
            "conflict" => "!",
            _ if is_not_tried(row) && section != ReportSection::Dismissed => "?",
            _ => "",
        };
        format!("{}{mark}", branch_label(part, text(row, "branch")))
    });
    let is_ranked = [ReportSection::Unmarked, ReportSection::Other].contains(&section);
    let likelihood = rows[0]["likelihood"].as_f64().filter(|_| is_ranked);
    let why = |row: &&Row| match section {
        ReportSection::Dismissed => text(row, "dismissed").into(),
        ReportSection::Pending => {
            row["backport_pr"].as_i64().map_or("a bot's branch".into(), |number| format!("#{number}"))
        }
        ReportSection::Withdrawn => format!("reverted by {}", short(text(row, "trunk_revert_sha"))),
        ReportSection::NotOnTrunk => format!("made on {}", text(row, "source_branch")),
        ReportSection::NotAffected if row["introduced_by"].is_string() => {
            format!("lacks its cause {}", change(row, "cause_pr", "introduced_by"))
        }
        ReportSection::Covered | ReportSection::NotAffected | ReportSection::Unknown => {
            text(row, "reason").replace('_', " ")
        }
        _ if !row["trunk_revert_sha"].is_null() => "reverted on the trunk".into(),
        _ if row["why"] == "security" && items(row, "advisories").next().is_some() => advisories(row),
        _ if row["why"] == "follow_up" => format!("follows up {}", change(row, "follows_pr", "follows_sha")),
        _ if is_ranked && row["likelihood_why"].is_string() => text(row, "likelihood_why").into(),
        _ => text(row, "why").replace('_', " "),
    };
    let warning = |row: &&Row| match text(row, "reason") {
        "partial"
            if items(row, "missing_commits").next().is_some() && items(row, "commits").next().is_some() =>
        {
            format!(
                "lacks {} of {} commits",
                items(row, "missing_commits").count(),
                items(row, "commits").count()
            )
        }
        "partial" if row["why"] != "partly_backported" => "partial".to_owned(),
        reason @ ("backport_reverted" | "merge_dropped") => reason.replace('_', " "),
        _ => String::new(),
    };
    let commands = distinct(rows.iter().map(|row| text(row, "cherry_pick").to_owned()));
    let command = match &commands[..] {
        _ if section == ReportSection::Dismissed => String::new(),
        [] => String::new(),
        [only] => only.clone(),
        _ if rows[0]["pr_number"].is_i64() => format!("prlake backport-gap --pr {}", rows[0]["pr_number"]),
        _ => format!("prlake backport-gap --commit {}", short(text(rows[0], "merge_sha"))),
    };
    vec![
        change(rows[0], "pr_number", "merge_sha"),
        text(rows[0], "title").into(),
        distinct(branches).join(" "),
        likelihood.map(|share| format!("{share:.2}")).unwrap_or_default(),
        distinct(rows.iter().map(why).chain(rows.iter().map(warning))).join(", "),
        command,
    ]
}
