//! Queries that need more memory than they may have.

use std::path::Path;

use crate::support::*;

/// Each holds about 20 MB at once.
const QUERIES: [&str; 5] = [
    "SELECT count(DISTINCT text) FROM wide",
    "SELECT sum(value * place % 97) FROM (SELECT value, row_number() OVER (ORDER BY text) AS place FROM wide)",
    "SELECT count(*), max(n) FROM (SELECT text, count(*) AS n FROM wide GROUP BY text)",
    "SELECT sum(a.value + length(b.text)) FROM wide a JOIN wide b ON a.text = b.text",
    "CREATE TEMP TABLE held AS SELECT * FROM wide; SELECT count(*), sum(value + length(text)) FROM held",
];
const WIDE: &str =
    "(SELECT value, concat(value * 7919 % 100003, repeat('-', 200)) AS text FROM range(100000))";

#[test]
fn sorts_aggregates_joins_and_held_tables_spill_and_give_the_same_rows() {
    let repo = Repo::with_releases(&[]);
    repo.run(&["ingest"]).ok();
    let (folder, absent) = (repo.home().join("tmp"), repo.home().join("absent"));
    std::fs::create_dir(&folder).unwrap();
    for query in QUERIES.map(|query| query.replace("wide", WIDE)) {
        let run = |limit: &str, folder| {
            let arguments = ["sql", "--format=csv", "--max-memory-mib", limit, &query];
            Outcome::of(repo.program().env("TMPDIR", folder).args(arguments))
        };
        assert_eq!(run("16", &folder).ok(), run("1000", &absent).ok(), "{query}");
        assert_eq!(run("16", &absent).code, 2, "{query} needs no disk");
    }
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn what_cannot_spill_names_the_flag() {
    let repo = Repo::with_releases(&[]);
    repo.run(&["ingest"]).ok();
    let query = format!("SELECT cardinality(array_agg(text)) FROM {WIDE}");
    assert!(repo.run(&["sql", "--max-memory-mib=4", &query]).error().ends_with("or raise --max-memory-mib"));
}

#[test]
fn a_report_is_the_same_in_little_memory() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.cherry_pick("2.x", &repo.squash_pr(7, "Fix overflow", [overflow_fix()]));
    // About 6 MB of hunks, which the report holds from one stage to the next.
    let table = |file: u32| {
        let row = |line: u32| format!("const ROW_{file}_{line}: &str = \"{}\";\n", "-".repeat(200));
        add(&format!("src/table_{file}.rs"), (0..500).map(row).collect::<String>())
    };
    repo.squash_pr(8, "Add tables", (0..50).map(table));
    repo.run(&["ingest"]).ok();
    let (folder, absent) = (repo.home().join("tmp"), repo.home().join("absent"));
    std::fs::create_dir(&folder).unwrap();
    let report = |limit: &str, folder: &Path| {
        let arguments = ["backport-gaps", "--scope=all", "--format=json", "--max-memory-mib", limit];
        Outcome::of(repo.program().env("TMPDIR", folder).env("PRLAKE_LEDGER", "false").args(arguments))
    };

    let in_memory = report("1000", &absent).ok();
    assert_eq!(report("16", &folder).ok(), in_memory);
    let envelope: serde_json::Value = serde_json::from_str(&in_memory).unwrap();
    let mut rows = envelope["items"].as_array().unwrap().clone();
    assert_eq!(rows.len(), 6);
    rows.retain(|row| row["pr_number"] == 7);
    assert_eq!(lines(&rows, "branch verdict"), "1.x gap\n2.x covered");
    // It did spill, since it fails with no folder to spill to.
    let no_disk = report("16", &absent).error();
    assert!(no_disk.contains("absent"), "{no_disk}");
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 0);
}
