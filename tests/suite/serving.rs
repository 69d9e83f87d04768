//! The engine under a server: grants, and the stages that it holds between questions.

use prlake::ops::{BackportGaps, History};
use prlake::{Engine, Grant, Repos};
use serde_json::json;

use crate::support::*;

const MEMORY: usize = 256 << 20;

fn granted(engine: &Engine, repo: &str, branch: &str) -> Engine {
    engine.clone().with_grant(Grant::new([(repo, branch)]).unwrap())
}

async fn held_stages(engine: &Engine, path: &str) -> (usize, usize) {
    let mut op = History::default();
    op.path = Some(path.into());
    let stages = engine.explain(&op, Repos::Only, false).await.unwrap().stages;
    (stages.iter().filter(|stage| stage.plan.contains("from an earlier question")).count(), stages.len())
}

#[tokio::test]
async fn a_stage_is_held_until_its_arguments_the_grant_or_the_snapshot_differ() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(2, "Add a pool", [add("src/pool.rs", "fn take() {}\n")]);
    repo.ingest().await;
    let engine = repo.engine().for_serving(MEMORY).unwrap();
    let titles = async |path: &str| {
        lines(&ask(&engine, "history", json!({"path": path})).await.unwrap().rows().unwrap(), "title")
    };

    let unused = || repo.engine().for_serving(MEMORY).unwrap();
    assert_eq!(held_stages(&unused(), "src/sum.rs").await.0, 0);

    assert_eq!(titles("src/sum.rs").await, "Start");
    let (held, all) = held_stages(&engine, "src/sum.rs").await;
    assert_eq!(held, all);
    assert!(held > 0);

    // Without the table that it was read from, only the engine that holds the answer can give it.
    let question = json!({"path": "src/sum.rs"});
    let expected = ask(&repo.engine(), "history", question.clone()).await.unwrap().envelope().unwrap();
    let (table, aside) = (repo.lake().join("pr_history"), repo.home().join("aside"));
    std::fs::rename(&table, &aside).unwrap();
    assert_eq!(ask(&engine, "history", question.clone()).await.unwrap().envelope().unwrap(), expected);
    let unread = ask(&unused(), "history", question).await.unwrap_err().to_string();
    assert!(unread.contains("pr_history"), "{unread}");
    std::fs::rename(&aside, &table).unwrap();

    let unknown = async || {
        ask(&engine, "history", json!({"path": "src/sum.rs", "branch": "9.x"})).await.unwrap_err().to_string()
    };
    let refusal = unknown().await;
    assert_eq!(refusal, "no ingested branch matches \"9.x\"; the lake has 1.x, main");
    assert_eq!(unknown().await, refusal);
    let (held, all) = held_stages(&engine, "src/pool.rs").await;
    assert!((1..all).contains(&held));
    assert_eq!(titles("src/pool.rs").await, "Add a pool");
    assert_eq!(held_stages(&granted(&engine, "*", "main"), "src/sum.rs").await.0, 0);

    repo.squash_pr(3, "Saturate", [overflow_fix()]);
    repo.ingest().await;
    assert_eq!(titles("src/sum.rs").await, "Saturate\nStart");
}

#[tokio::test]
async fn what_a_branch_of_the_clone_says_is_never_held() {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(2, "Saturate", [overflow_fix()]);
    repo.git(&["branch", "mine", "main~"]);
    repo.commit("mine", "Add a pool", [add("src/pool.rs", "fn take() {}\n")]);
    repo.ingest().await;
    let engine = repo.engine().for_serving(MEMORY).unwrap();
    let verdict =
        async || ask(&engine, "pr_check", json!({"commit": "mine"})).await.unwrap().parts[0].verdict.clone();

    assert_eq!(verdict().await.as_deref(), Some("none"));
    repo.git(&["reset", "--hard", "main~"]);
    repo.commit("mine", "Keep sums from wrapping", [overflow_fix()]);
    assert_eq!(verdict().await.as_deref(), Some("duplicate_of"));
}

#[tokio::test]
async fn no_table_has_a_hidden_row_and_no_expression_meets_one() {
    let repo = Repo::with_releases(&["1.x-secret"]);
    let fix = repo.squash_pr(2, "Saturate", [overflow_fix()]);
    repo.cherry_pick("1.x-secret", &fix);
    let hidden =
        [rename("src/sum.rs", "a/secret.rs"), add("b.rs", "use secret::a;\nfn secret() { secret() }\n")];
    repo.commit("1.x-secret", "A secret", hidden);
    repo.squash_pr(3, "Move", [rename("src/sum.rs", "src/total.rs")]);
    repo.tag("1.x-secret", "secret-1.0.0");
    repo.ingest_with(|options| options.branches = vec!["1.x*".into()]).await;
    repo.link_tracker("key,kind,title,base_branch\n9,pr,A secret,1.x-secret\n");
    let mut report = BackportGaps::default();
    (report.store, report.scope) = (true, Some(prlake::ops::Scope::All));
    repo.engine().run(&report, Repos::Only).await.unwrap();

    let tables_with_secrets = async |engine: Engine| {
        let mut names = Vec::new();
        for table in prlake::datasets::tables::all() {
            let rows = engine.sql(&format!("SELECT * FROM {}", table.name)).await.unwrap().rows().unwrap();
            names.extend(json!(rows).to_string().contains("secret").then_some(table.name));
        }
        names
    };
    let narrowed = granted(&repo.engine(), "to*", "main");
    assert!(tables_with_secrets(repo.engine()).await.len() >= 18);
    assert_eq!(tables_with_secrets(narrowed.clone()).await, [""; 0]);
    assert_eq!(narrowed.sql("SELECT * FROM blobs").await.unwrap().items.num_rows(), 1);

    // The cast fails on the hidden row alone, and would quote it.
    let probe = "SELECT count(*) FROM blobs WHERE CAST(CASE WHEN text LIKE 'use%' THEN text END AS INT) = 1";
    assert!(repo.engine().sql(probe).await.unwrap_err().to_string().contains("secret"));
    narrowed.sql(probe).await.unwrap();
    let refusal = ask(&granted(&repo.engine(), "other", "*"), "history", json!({"pr": 2})).await.unwrap_err();
    assert!(refusal.to_string().starts_with("the lake has no repository that you may read"));
}

#[tokio::test]
async fn a_gate_fails_for_want_of_the_trunk() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.ingest().await;
    let check = async |branch| {
        ask(&granted(&repo.engine(), "*", branch), "backport_gaps", json!({"check": true})).await.unwrap()
    };

    assert_eq!(check("*").await.verdict(), Some("pass"));
    let narrowed = check("1.x").await;
    assert_eq!(
        (narrowed.verdict(), causes(&narrowed, "fixes_of_the_trunk").as_str()),
        (Some("fail"), "trunk_not_readable")
    );
}

#[tokio::test]
async fn neither_a_server_nor_a_grant_writes() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.ingest().await;
    // So that an ingest has something to write.
    repo.squash_pr(2, "Saturate", [overflow_fix()]);
    let files = files_below(&repo.lake());
    let server = repo.engine().for_serving(MEMORY).unwrap();
    let narrowed = granted(&repo.engine(), "*", "*");
    for (engine, cause) in [(server, "a server only reads the lake"), (narrowed, "cannot write")] {
        let stored = ask(&engine, "backport_gaps", json!({"store": true})).await.map(drop);
        let ingested = engine.ingest(&repo.path(), Default::default(), ()).await.map(drop);
        for refusal in [stored.unwrap_err(), ingested.unwrap_err()] {
            assert!(matches!(refusal, prlake::Error::Argument(_)), "{refusal:?}");
            assert!(refusal.to_string().contains(cause), "{refusal}");
        }
        assert_eq!(ask(&engine, "backport_gaps", json!({})).await.unwrap().snapshot, 1);
        assert_eq!(files_below(&repo.lake()), files);
    }

    // A plain engine writes with the same two calls.
    let engine = repo.engine();
    ask(&engine, "backport_gaps", json!({"store": true})).await.unwrap();
    engine.ingest(&repo.path(), Default::default(), ()).await.unwrap();
    assert_eq!(engine.snapshot().await.unwrap().number, 3);
}

#[tokio::test]
async fn a_commit_leaves_the_stages_of_other_tables_held() {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(2, "Saturate\n\nFixes #9", [overflow_fix()]);
    repo.ingest().await;
    let engine = repo.engine().for_serving(MEMORY).unwrap();
    let issues = async || {
        let rows = ask(&engine, "history", json!({"path": "src/sum.rs"})).await.unwrap().rows().unwrap();
        rows[0]["issues"][0]["title"].clone()
    };
    assert_eq!(issues().await, json!(null));

    repo.link_tracker("key,title\n9,Sums wrap\n");
    let (held, all) = held_stages(&engine, "src/sum.rs").await;
    assert!((all / 2..all).contains(&held), "{held} of {all}");
    assert_eq!(issues().await, "Sums wrap");
}

#[tokio::test]
async fn callers_who_ask_at_once_run_each_stage_once() {
    let repo = Repo::with_releases(&[]);
    repo.ingest().await;
    let engine = repo.engine().for_serving(MEMORY).unwrap();
    let ((first, all), (second, _)) =
        tokio::join!(held_stages(&engine, "src/sum.rs"), held_stages(&engine, "src/sum.rs"));
    assert_eq!(first + second, all);
}

#[tokio::test]
async fn a_kept_plan_gives_each_question_and_each_snapshot_its_own_rows() {
    let repo = Repo::with_releases(&["1.x"]);
    let engine = repo.engine().for_serving(MEMORY).unwrap();
    let fixes = [
        ("overflow in total", overflow_fix()),
        ("division in average", division_fix()),
        ("index in largest", index_fix()),
    ];
    for ((title, fix), number) in fixes.into_iter().zip(1..) {
        let path = format!("src/part{number}.rs");
        let sha = repo.squash_pr(number, &format!("Fix the {title}"), [fix, add(&path, SUM)]);
        if number == 2 {
            repo.cherry_pick("1.x", &sha);
        }
        repo.ingest().await;
        let questions = [
            ("history", json!({"path": path})),
            ("backport_gap", json!({"commit": sha})),
            ("backport_gaps", json!({"scope": "all"})),
            ("pr_check", json!({"title": title, "path": path})),
            ("context_pack", json!({"task": title})),
            ("affected_releases", json!({"commit": sha})),
        ];
        for (op, arguments) in questions {
            let answer = async |engine| ask(engine, op, arguments.clone()).await.unwrap().envelope().unwrap();
            assert_eq!(answer(&engine).await, answer(&repo.engine()).await, "{op} {number}");
        }
    }
}
