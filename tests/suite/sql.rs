//! `prlake sql`, ops as table functions, and `explain`.

use serde_json::json;

use crate::support::*;

fn with_gap() -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo
}

#[tokio::test]
async fn an_op_gives_the_same_rows_as_a_call_a_table_function_and_a_command() {
    let repo = Repo::with_releases(&["1.x"]);
    (0..5).for_each(|step| drop(repo.commit("main", "Take notes", [add("notes.md", step.to_string())])));
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let cases = [
        (
            "backport_gaps",
            json!({"scope": "all", "since": "2025-01-01"}),
            "scope => 'all', since => DATE '2025-01-01'",
            "--scope all --since 2025-01-01",
        ),
        (
            "backport_gap",
            json!({"pr": 7, "branch": ["1.x"]}),
            "pr => 3 + 4, branch => ['1.x']",
            "--pr 7 --branch 1.x",
        ),
        (
            "history",
            json!({"path": "src/sum.rs"}),
            "path => 'src/sum.rs', repo => 'tool'",
            "--path src/sum.rs",
        ),
        ("branches", json!({}), "repo => 'tool'", "--repo tool"),
        (
            "backport_plan",
            json!({"branch": "1.x", "pr": 7}),
            "branch => '1.x', pr => [7]",
            "--branch 1.x --pr 7",
        ),
        ("release_notes", json!({"tag": "v2.0.0"}), "tag => 'v2.0.0'", "--tag v2.0.0"),
        ("search", json!({"query": "overflow"}), "query => 'overflow'", "--query overflow"),
        ("first_build", json!({"pr": 7}), "pr => 7", "--pr 7"),
        ("affected_releases", json!({"pr": 7}), "pr => 7", "--pr 7"),
        ("symbol_history", json!({"symbol": "total"}), "symbol => 'total'", "--symbol total"),
        (
            "blame_range",
            json!({"path": "src/sum.rs", "lines": 4}),
            "path => 'src/sum.rs', lines => 4",
            "--path src/sum.rs --lines 4",
        ),
        ("context_pack", json!({"task": "average"}), "task => 'average'", "--task average"),
        ("review_brief", json!({"pr": 7}), "pr => 7", "--pr 7"),
        (
            "conventions",
            json!({"pr": 7, "title": "lower"}),
            "pr => 7, title => 'lower'",
            "--pr 7 --title lower",
        ),
        ("pr_check", json!({"path": "src/sum.rs"}), "path => 'src/sum.rs'", "--path src/sum.rs"),
        ("duplicate_check", json!({"title": "wraps"}), "title => 'wraps'", "--title wraps"),
        ("bisect_candidates", json!({"symbol": "total"}), "symbol => 'total'", "--symbol total"),
    ];
    repo.tag("main", "v2.0.0");
    repo.link_tracker("key,title\nAPP-1,The total wraps\n");
    assert_eq!(cases.len(), prlake::ops::all().len());
    for (op, arguments, in_sql, flags) in cases {
        let rows = repo.op(op, arguments).await;
        assert!(!rows.is_empty(), "{op}");
        assert_eq!(
            repo.engine().sql(&format!("SELECT * FROM {op}({in_sql})")).await.unwrap().rows().unwrap(),
            rows
        );
        let printed = Outcome::of(
            repo.program().args([&op.replace('_', "-"), "--format=jsonl"]).args(flags.split(' ')),
        )
        .ok();
        assert_eq!(printed.lines().map(|line| line.parse().unwrap()).collect::<Vec<prlake::Row>>(), rows);
    }
}

#[tokio::test]
async fn ops_join_with_tables_and_with_each_other() {
    let query = "CREATE TEMP TABLE gaps AS SELECT * FROM backport_gaps();
        SELECT gaps.branch, history.status, f.additions FROM gaps
        JOIN history(path => 'src/sum.rs') ON history.merge_sha = gaps.merge_sha
        JOIN file_changes f ON f.merge_sha = gaps.merge_sha";
    assert_eq!(with_gap().sql(query).await, "1.x modified 1");
}

#[test]
fn explain_shows_parquet_scans_and_the_udfs() {
    // Only a fix whose code has moved is looked for by the rarity of its lines.
    let (repo, total) = (Repo::with_releases(&["1.x"]), &SUM[..SUM.find("fn average").unwrap()]);
    repo.squash_pr(6, "Split", [edit("src/sum.rs", total, ""), add("src/total.rs", total)]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix().at("src/total.rs")]);
    assert!(repo.run(&["explain", "backport-gaps"]).ok().contains("verdicts/repo=tool/"));
    let anew =
        |arguments: &[&str]| Outcome::of(repo.program().env("PRLAKE_LEDGER", "false").args(arguments)).ok();
    let op = anew(&["explain", "backport-gaps"]);
    let (script, plans) = op.split_once("\nStage ").unwrap();
    assert!(script.contains("CREATE TEMP TABLE pair_verdicts AS"));
    for plans in [plans, &anew(&["sql", "EXPLAIN SELECT * FROM backport_gaps()"])] {
        for word in ["file_type=parquet", "hunk_presence(", "reaches(", "rarity("] {
            assert!(plans.contains(word), "{word}");
        }
    }
}

#[tokio::test]
async fn sql_writes_nothing_and_says_what_is_wrong() {
    let repo = with_gap();
    repo.ingest().await;
    let copy = format!("COPY commits TO '{}/out.csv'", repo.home().display());
    let deep = format!("SELECT {}1{}", "(".repeat(500), ")".repeat(500));
    let cases = [
        ("DROP TABLE commits", "SQL only reads the lake"),
        ("DELETE FROM commits", "SQL only reads the lake"),
        ("CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'a.csv'", "SQL only reads the lake"),
        (&copy, "SQL only reads the lake"),
        ("SELECT * FROM backport_gaps(store => true)", "SQL only reads the lake"),
        ("SELECT * FROM backport_gaps('all')", "name each argument, as in backport_gaps(scope => ...)"),
        ("SELECT * FROM backport_gaps(scop => 'all')", "there is no argument \"scop\"; did you mean scope?"),
        ("SELECT * FROM backport_gaps(scope => fixes)", "scope takes a constant"),
        ("SELECT * FROM comits", "table 'comits' not found; `prlake tables` lists the tables"),
        ("SELECT rarity('a')", "call it as rarity(df, n)"),
        ("SELECT * FROM commits TABLESAMPLE SYSTEM (10)", "lacks TABLESAMPLE; use WHERE random()"),
        (
            "SELECT * FROM commits c, generate_series(1, c.ordinal + 1)",
            "cannot read a column of another table",
        ),
        ("SELECT * FROM commits c CROSS JOIN LATERAL unnest(c.parents)", "put it in the SELECT list"),
        (
            "SELECT * FROM commits c WHERE EXISTS (SELECT 1 FROM commits WHERE sha = c.sha OFFSET 1)",
            "ignores OFFSET",
        ),
        (&deep, "recursion limit"),
        (&format!("SELECT 1{}", "+1".repeat(100_000)), "over 2,000 keywords and operators"),
        (&" ".repeat(2 << 20), "longer than 1 MiB"),
    ];
    for (query, message) in cases {
        let error = repo.engine().sql(query).await.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(!repo.home().join("out.csv").exists());
}

#[tokio::test]
async fn temporary_tables_and_the_arguments_of_ops_have_the_dialect_too() {
    let query = "CREATE TEMP TABLE ages AS
        SELECT median(TIMESTAMP '2030-01-01' - date) AS age FROM search(query => 'overflow', since => to_date('2024', 'YYYY'));
        SELECT age > INTERVAL '1 year' AS is_old FROM ages";
    assert_eq!(with_gap().sql(query).await, "true");
}

#[tokio::test]
async fn functions_take_nulls_and_every_string_type() {
    let repo = with_gap();
    for manual in prlake::functions() {
        let nulls = vec!["NULL"; manual.syntax.split(',').count()].join(", ");
        let name = manual.syntax.split('(').next().unwrap();
        assert_eq!(repo.sql(&format!("SELECT {name}({nulls}) IS NULL AS is_null")).await, "true", "{name}");
    }
    for kind in ["Utf8", "LargeUtf8", "Utf8View", "Dictionary(Int32, Utf8)"] {
        let query = format!("SELECT file_class(arrow_cast(path, '{kind}')) AS class FROM files LIMIT 1");
        assert_eq!(repo.sql(&query).await, "source", "{kind}");
    }
}

#[test]
fn statements_come_from_a_file_or_stdin() {
    let repo = with_gap();
    repo.run(&["ingest"]).ok();
    repo.write("query.sql", "\u{feff}-- Two results\r\nSELECT max(pr_number) AS pr FROM pr_history;\r\n;\r\nselect 'a;b' as text\r\n");
    let expected = "{\"pr\":7}\n{\"text\":\"a;b\"}\n";
    assert_eq!(repo.run(&["sql", "--file", "query.sql", "--format=jsonl"]).ok(), expected);
    let input = std::fs::File::open(repo.path().join("query.sql")).unwrap();
    assert_eq!(Outcome::of(repo.program().args(["sql", "--format=jsonl"]).stdin(input)).ok(), expected);
}
