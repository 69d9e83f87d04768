//! When the ledger is written and read, and how much of it an ingest judges again.

use prlake::datasets::tables::{Row as _, Verdict};
use prlake::settings::Sources;
use prlake::{Engine, Repos, ops};
use serde_json::{Value, json};

use crate::support::*;

/// Two fixes in two files. `1.x` has the first.
async fn two_fixes() -> Repo {
    let repo = Repo::empty();
    repo.commit(
        "main",
        "Start",
        [add("src/sum.rs", SUM), add("src/mean.rs", SUM.replace("items", "values"))],
    );
    ["1.x", "2.x"].into_iter().for_each(|branch| repo.fork(branch));
    let fix = repo.squash_pr(1, "Fix an overflow\n\nCVE-2025-1234", [overflow_fix()]);
    repo.squash_pr(2, "Fix a division", [edit("src/mean.rs", "sum_of_values / ", "sum_of_values.max(1) / ")]);
    repo.cherry_pick("1.x", &fix);
    repo.switch("main");
    repo.ingest().await;
    repo
}

/// The script that answers, as the log names it.
fn script_of(repo: &Repo, arguments: &[&str]) -> String {
    let log = Outcome::of(repo.program().arg("-v").args(arguments)).err;
    log.split("script=").nth(1).unwrap_or_else(|| panic!("{log}")).split('"').nth(1).unwrap().to_owned()
}

/// Ingests, and says how many pairs that judged.
fn pairs_judged(repo: &Repo) -> usize {
    let log = Outcome::of(repo.program().args(["-v", "ingest"])).err;
    assert!(log.contains("updated the ledger"), "{log}");
    log.split(" pairs=")
        .skip(1)
        .map(|rest| rest.split_whitespace().next().unwrap().parse::<usize>().unwrap())
        .sum()
}

async fn rows(engine: &Engine, op: &str, arguments: Value) -> Vec<prlake::Row> {
    ask(engine, op, arguments).await.unwrap().rows().unwrap()
}

#[tokio::test]
async fn duckdb_reads_the_matrix_with_its_evidence() {
    let repo = two_fixes().await;
    let query = format!(
        "SELECT string_agg(concat_ws(' ', pr_number, branch, verdict, evidence[1].finding), ', ' ORDER BY pr_number, branch) \
         FROM read_parquet('{}/verdicts/**/*.parquet', hive_partitioning = true) \
         WHERE pr_number IS NOT NULL",
        repo.lake().display()
    );
    assert_eq!(
        duckdb(&[query]),
        ["1 1.x covered applied, 1 2.x gap lacking, 2 1.x gap lacking, 2 2.x gap lacking"]
    );
}

#[tokio::test]
async fn an_ingest_judges_only_the_dirty_pairs() {
    let repo = two_fixes().await;
    repo.squash_pr(3, "Add a guide", [add("GUIDE.md", "Read this.\n")]);
    assert_eq!(pairs_judged(&repo), 2, "its own, on the two release branches");
    repo.squash_pr(4, "Log the sorting", [edit("src/sum.rs", "trace_sorting", "log_sorting")]);
    assert_eq!(pairs_judged(&repo), 2, "the verdicts on #1 do not rest on the trunk's file");
    repo.tag("1.x", "v1.0.1");
    assert_eq!(pairs_judged(&repo), 0);
    assert_eq!(
        repo.sql("SELECT first_tag FROM verdicts WHERE pr_number = 1 AND branch = '1.x'").await,
        "v1.0.1"
    );
    repo.commit("2.x", "Reword", [edit("src/mean.rs", "trace_sorting", "log_sorting")]);
    // Its own three, and on 2.x the first commit and #2, which share its file.
    assert_eq!(pairs_judged(&repo), 5);
}

#[tokio::test]
async fn a_question_that_the_ledger_cannot_answer_is_judged_anew() {
    let repo = two_fixes().await;
    assert_eq!(script_of(&repo, &["backport-gaps"]), "ledger/backport_gaps.sql");
    assert_eq!(script_of(&repo, &["backport-gap", "--pr", "1"]), "ledger/backport_gap.sql");
    assert_eq!(script_of(&repo, &["first-build", "--pr", "1"]), "ledger/first_build.sql");
    assert_eq!(script_of(&repo, &["backport-gaps", "--since", "2020-01-01"]), "ops/backport_gaps.sql");
    assert_eq!(script_of(&repo, &["backport-gap", "--pr", "1", "--depth", "exact"]), "ops/backport_gap.sql");

    repo.run(&["dismiss", "--pr", "1", "--branch", "2.x", "--reason", "Unused there"]).ok();
    assert_eq!(script_of(&repo, &["backport-gaps"]), "ledger/backport_gaps_from_tiers.sql");
    assert_eq!(script_of(&repo, &["backport-gap", "--pr", "1"]), "ledger/backport_gap_from_tiers.sql");
    repo.run(&["backport-gaps", "--check"]).ok();

    repo.write("prlake.toml", "fix_title_pattern = 'division'");
    assert_eq!(script_of(&repo, &["backport-gaps"]), "ops/backport_gaps.sql");
    repo.run(&["ingest"]).ok();
    assert_eq!(script_of(&repo, &["backport-gaps"]), "ledger/backport_gaps.sql");
}

#[tokio::test]
async fn stored_tiers_give_the_rows_of_the_live_plan() {
    let repo = Repo::with_releases(&["1.x"]);
    let commits = repo.merge_pr("main", 1, "topic", "Fix the sums", [overflow_fix(), division_fix()]);
    repo.cherry_pick("1.x", &commits[0]);
    repo.tag("1.x", "v1.0.1");
    repo.switch("main");
    repo.ingest().await;
    repo.run(&["dismiss", "--pr", "1", "--reason", "Too risky"]).ok();
    let sources = Sources::default().in_folder(&repo.path());
    let live = sources.clone().with_variables([("PRLAKE_LEDGER".into(), "false".into())]);
    let [engine, live] = [sources, live].map(|sources| repo.engine().with_sources(sources));
    for (op, arguments) in
        [("backport_gap", json!({"commit": commits[0]})), ("backport_gaps", json!({"scope": "all"}))]
    {
        let stored = ask(&engine, op, arguments.clone()).await.unwrap();
        assert_eq!(lines(&stored.rows().unwrap()[..1], "dismissed"), "Too risky");
        assert_eq!(stored.items, ask(&live, op, arguments).await.unwrap().items);
    }
}

#[tokio::test]
async fn a_damaged_ledger_is_not_trusted_and_is_made_again() {
    let repo = two_fixes().await;
    let (engine, report) = (repo.engine(), json!({"check": true}));
    let expected = rows(&engine, "backport_gaps", report.clone()).await;
    let state = engine.lake().repo("tool").await.unwrap().unwrap();
    std::fs::remove_file(repo.lake().join(&state.files(Verdict::TABLE)[0].path)).unwrap();
    assert_eq!(rows(&engine, "backport_gaps", report.clone()).await, expected);

    let repaired = engine.repair(Repos::All, Default::default(), || ()).await.unwrap();
    assert!(repaired.left.damage.is_empty(), "{repaired:?}");
    assert_eq!(script_of(&repo, &["backport-gaps"]), "ledger/backport_gaps.sql");
    assert_eq!(rows(&engine, "backport_gaps", report).await, expected);
}

#[tokio::test]
async fn a_lake_with_no_ledger_gains_one_at_any_write() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(1, "Fix an overflow", [overflow_fix()]);
    repo.engine_without_ledger().ingest(&repo.path(), Default::default(), ()).await.unwrap();
    assert!(!repo.lake().join("verdicts").exists());
    let store = ops::find("backport_gaps")
        .unwrap()
        .with_arguments(json!({"store": true}).as_object().unwrap().clone());
    repo.engine().run(store.unwrap().as_ref(), Repos::Only).await.unwrap();
    assert_eq!(script_of(&repo, &["backport-gaps"]), "ledger/backport_gaps.sql");
}

#[tokio::test]
async fn a_caller_reads_only_the_verdicts_of_granted_branches() {
    let repo = two_fixes().await;
    let query = "SELECT DISTINCT branch, why FROM verdicts WHERE pr_number = 1 ORDER BY branch";
    let seen = async |globs: &[&str]| {
        lines(&repo.engine().with_branches(globs).sql(query).await.unwrap().rows().unwrap(), "branch why")
    };
    assert_eq!(seen(&["*"]).await, "1.x security\n2.x security");
    assert_eq!(seen(&["main", "2.x"]).await, "2.x -");
    assert_eq!(seen(&["1.x", "2.x"]).await, "");
}

#[tokio::test]
async fn a_commit_is_looked_up_in_the_index_unless_that_is_out_of_date() {
    let repo = two_fixes().await;
    let of_commits = "SELECT m.sha, m.merge_sha, m.branch, c.year FROM commits m JOIN pr_history c USING (merge_sha) ORDER BY 1";
    assert_eq!(
        repo.sql("SELECT sha, merge_sha, branch, change_year FROM commit_ids").await,
        repo.sql(of_commits).await
    );
    let (engine, fix) = (repo.engine(), json!({"commit": &repo.git(&["rev-parse", "main"])[..8]}));
    let (commits, aside) = (repo.lake().join("commits"), repo.home().join("aside"));
    std::fs::rename(&commits, &aside).unwrap();
    let indexed = rows(&engine, "backport_gap", fix.clone()).await;
    std::fs::rename(&aside, &commits).unwrap();

    // An earlier release writes other files of commits, and leaves the index as it was.
    for file in files_below(&repo.lake().join("_snapshots")) {
        let mut snapshot: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        if let Some(digest) = snapshot.pointer_mut("/repos/tool/tables/commit_ids/0/digest") {
            *digest = "of other files".into();
            write_as_earlier_release(&file, snapshot);
        }
    }
    std::fs::remove_dir_all(repo.lake().join("commit_ids")).unwrap();
    assert_eq!(rows(&repo.engine(), "backport_gap", fix).await, indexed);
}

#[tokio::test]
async fn a_question_about_one_year_opens_no_file_of_another() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.wait_days(366);
    repo.commit("1.x", "Add a guide", [add("GUIDE.md", "Read this.\n")]);
    let fix = json!({"commit": repo.squash_pr(1, "Fix an overflow", [overflow_fix()])});
    repo.ingest().await;
    let whole = rows(&repo.engine(), "backport_gap", fix.clone()).await;
    for table in ["hunks", "pr_history"] {
        std::fs::remove_dir_all(repo.lake().join(table).join("repo=tool/branch=main/year=2025")).unwrap();
    }
    assert_eq!(rows(&repo.engine(), "backport_gap", fix).await, whole);
}
