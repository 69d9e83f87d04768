//! `prlake decision`, and the import of ADRs.

use crate::support::*;

const ROWS: &str = "SELECT id, kind, status, title, paths, symbols, source FROM decisions ORDER BY id";

#[tokio::test]
async fn a_decision_is_added_once_listed_retired_and_outlives_a_rebuild() {
    let repo = Repo::with_releases(&[]);
    let add = |text, place: [&str; 2]| repo.run(&["decision", "add", text, place[0], place[1]]).err;
    assert_eq!(add("Sums wrap", ["--symbol", "total"]), "Recorded D-1.\n");
    assert_eq!(add("Sums wrap", ["--symbol", "total"]), "Recorded: 0, already there: 1.\n");
    assert_eq!(
        add("No floats", ["--path", "./lib/"]),
        "\"No floats\" is attached to lib, which the trunk does not have.\nRecorded D-2.\n"
    );
    repo.run(&["decision", "retire", "d-2", "--reason", "Wrong folder"]).ok();
    repo.run(&["ingest", "--rebuild"]).ok();

    insta::assert_snapshot!(repo.run(&["decision", "list"]).ok(), @r"
    Id   Kind      Status  Title      On
    ---  --------  ------  ---------  -----------------
    D-1  decision  active  Sums wrap  src/sum.rs::total
    ");
    assert_eq!(
        repo.sql("SELECT id, status, retired_because FROM decisions ORDER BY id").await,
        "D-1 active -\nD-2 retired Wrong folder"
    );
}

#[tokio::test]
async fn a_folder_of_adrs_is_read_in_either_layout_and_again_without_doubles() {
    let nygard = "# 1. Let sums wrap\n\nDate: 2024-03-01\n\n## Status\n\nAccepted\n\nSupersedes [0](0.md)\n\n## Context\n\nSee `total` and [it](../../src/sum.rs#L1).\n\n## Decision\n\nWrap.\n\n## Rejected alternatives\n\n`saturating_add`\n\n## Consequences\n\n`wrapping_add` stays.\n";
    let madr = "---\nstatus: \"superseded by ADR-0003\"\ntype: constraint\npaths:\n  - src/\n---\n# Sort first\n\n## Decision Outcome\n\nSort.\n";
    let plain = "\u{feff}Count once\r\n==========\r\n\r\n* **Status:** Proposed\r\n* **Symbols:** `average`\r\n\r\nCount once.\r\n";
    let repo = Repo::with_releases(&[]);
    let files = [
        ("0001-wrap.md", nygard),
        ("0002-sort.md", madr),
        ("count.MD", plain),
        ("adr-template-minimal.md", "# T\nText"),
        ("README.md", "# Index\nText"),
        ("template.md", "# T\nText"),
    ];
    repo.commit("main", "Add ADRs", files.map(|(name, text)| add(&format!("docs/adr/{name}"), text)));

    assert_eq!(repo.run(&["decision", "import", "docs/adr"]).err, "Recorded: 3, already there: 0.\n");
    insta::assert_snapshot!(repo.sql(ROWS).await, @r#"
    ADR-0001 decision active Let sums wrap ["src/sum.rs"] ["src/sum.rs::total"] docs/adr/0001-wrap.md
    ADR-0002 constraint retired Sort first ["src"] [] docs/adr/0002-sort.md
    ADR-count decision proposed Count once [] ["src/sum.rs::average"] docs/adr/count.MD
    "#);
    let first = "SELECT value, recorded_at FROM decisions WHERE id = 'ADR-0001'";
    assert_eq!(
        repo.sql(first).await,
        "Let sums wrap.\nWrap.\nRejected: `saturating_add` 2024-03-01T00:00:00Z"
    );

    repo.run(&["decision", "retire", "ADR-0001"]).ok();
    assert_eq!(repo.run(&["decision", "import", "docs/adr"]).err, "Recorded: 0, already there: 3.\n");
    assert_eq!(repo.sql("SELECT status FROM decisions WHERE id = 'ADR-0001'").await, "retired");
}

#[tokio::test]
async fn an_adr_may_be_about_an_index_or_a_template() {
    let repo = Repo::with_releases(&[]);
    let names = ["0001-add-an-index.md", "0002-use-a-template.md", "template-engine/0003-cache.md"];
    repo.commit("main", "Add ADRs", names.map(|name| add(&format!("adr/{name}"), "# Do it\n\nDo it.\n")));
    assert!(repo.run(&["decision", "import", "adr"]).err.ends_with("Recorded: 3, already there: 0.\n"));
}

#[tokio::test]
async fn a_file_is_imported_whole_or_not_at_all() {
    let repo = Repo::with_releases(&[]);
    repo.write("good.toml", "[[decision]]\nid = 'A'\ntype = 'Constraint'\ntext = 'No floats'\npaths = ['src\\sum.rs']\ndate = 2024-03-01\n");
    repo.write("bad.csv", "Id;Decision;Status;Path\nB;Keep;Accepted;src\n\nC;Drop;Maybe;src\n");
    repo.run(&["decision", "import", "good.toml"]).ok();

    let refusal = repo.run(&["decision", "import", "bad.csv"]).error();
    assert_eq!(
        refusal,
        "bad.csv: line 4: \"Maybe\" is not a status; write active, conflicted, proposed or retired"
    );
    assert_eq!(repo.sql(ROWS).await, "A constraint active No floats [\"src/sum.rs\"] [] good.toml");
}
