//! What people and programs see.

use crate::support::*;

fn demo(arguments: &[&str]) -> String {
    let home = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        Outcome::of(prlake(home.path()).env("COLUMNS", "120").args(arguments).args(["--lake", "lake"])).ok()
    };
    let report = run(&["demo"]);
    assert_eq!(run(&["demo"]), report);
    if arguments.is_empty() { report } else { run(arguments) }
}

#[test]
fn the_demo_is_what_the_readme_shows() {
    let report = demo(&[]);
    assert!(include_str!("../../README.md").contains(&report), "{report}");
}

#[test]
fn the_demo_has_each_verdict() {
    let verdicts = demo(&["sql", "--format=csv", "SELECT DISTINCT verdict FROM backport_gaps() ORDER BY 1"]);
    assert_eq!(verdicts, "verdict\ncovered\ngap\nnot_affected\npending\nunknown\n");
}

#[test]
fn one_fix_is_explained_hunk_by_hunk() {
    let explained = demo(&["backport-gap", "--pr", "12"]);
    assert!(include_str!("../../docs/backports.md").contains(&explained), "{explained}");
}

#[test]
fn the_report_as_markdown() {
    insta::assert_snapshot!(demo(&["backport-gaps", "--format", "markdown", "--scope", "wanted"]));
}

#[test]
fn a_report_fits_a_narrow_terminal_and_keeps_its_commands_whole() {
    let repo = Repo::with_releases(&["release/1.0"]);
    let fix = repo.squash_pr(7, &format!("Fix {}", "溢れ ".repeat(40)), [overflow_fix()]);
    let report = Outcome::of(repo.program().env("COLUMNS", "72").arg("backport-gaps")).ok();
    let width = |line: &str| line.chars().map(|c| if "溢れ".contains(c) { 2 } else { 1 }).sum::<usize>();
    assert!(report.lines().all(|line| width(line) <= 72), "{report}");
    assert!(
        report.contains(&format!("git cherry-pick -x {}\n", &fix[..12])) && report.contains('…'),
        "{report}"
    );
}

#[test]
fn a_title_stays_text_in_every_format() {
    let title = "=Fix \x1b[31m<b>|[a](b) `@team` \u{202e}\"x\"";
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, title, [overflow_fix()]);
    let report = |format| repo.run(&["backport-gaps", "--format", format]).ok();

    assert!(report("table").contains(r#"=Fix \u{1b}[31m<b>|[a](b) `@team` \u{202e}"x""#));
    assert!(
        report("markdown").contains(r#"=Fix \\u{1b}\[31m&lt;b&gt;\|\[a\](b) \`@&#8288;team\` \\u{202e}"x""#)
    );
    assert!(report("csv").contains(&format!("\"'{}\"", title.replace('"', "\"\""))));
    assert_eq!(report("jsonl").parse::<prlake::Row>().unwrap()["title"], title);
    let envelope: prlake::Row = report("json").parse().unwrap();
    let keys: Vec<_> = envelope.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["items", "verdict", "epistemic", "note", "skipped", "summary", "snapshot"]);
    assert_eq!(envelope["items"][0]["title"], title);
}

#[test]
fn a_long_markdown_table_fits_a_job_summary_and_says_what_is_left() {
    let repo = Repo::with_releases(&[]);
    let table =
        repo.run(&["sql", "--format=markdown", "SELECT repeat('x', 1000) AS text FROM range(2000)"]).ok();
    assert!(table.len() < 1 << 20 && table.ends_with("more rows do not fit; `--format csv` has them all.\n"));
}
