//! The likelihood of a backport, and the report that it ranks.

use serde_json::json;

use crate::support::*;

fn change(repo: &Repo, folder: &str, number: usize, title: &str) -> String {
    let text = format!("fn step_{number}() {{\n    run_{folder}_{number}();\n}}\n");
    repo.commit("main", &format!("{title} {number}"), [add(&format!("src/{folder}/step{number}.rs"), text)])
}

async fn ranking(repo: &Repo, last: usize) -> Vec<prlake::Row> {
    repo.ingest().await;
    let arguments = json!({"scope": "all"});
    let mut rows = repo.op("backport_gaps", arguments.clone()).await;
    assert_eq!(
        ask(&repo.engine_without_ledger(), "backport_gaps", arguments).await.unwrap().rows().unwrap(),
        rows
    );
    rows.sort_by_key(|row| row["merged_at"].to_string());
    rows.split_off(rows.len() - last)
}

#[tokio::test]
async fn with_no_past_the_patterns_rank() {
    let repo = Repo::with_releases(&["1.x"]);
    for (number, title) in ["Fix a crash in step", "Add step", "Refactor step"].into_iter().enumerate() {
        change(&repo, "core", number, title);
    }
    assert_eq!(
        lines(&ranking(&repo, 3).await, "likelihood likelihood_why tier"),
        "0.426 fix title unmarked\n0.182 no sign of a fix other\n0.091 chore or feature other"
    );
}

#[tokio::test]
async fn only_earlier_backports_teach_and_what_they_teach_never_fails_the_gate() {
    let repo = Repo::with_releases(&["1.x"]);
    for number in 0..22 {
        change(&repo, "theme", number, "Add step");
        repo.cherry_pick("1.x", &change(&repo, "driver", number, "Add step"));
    }
    change(&repo, "theme", 90, "Add step");
    let newest = change(&repo, "driver", 90, "Add step");
    let before = ranking(&repo, 2).await;
    assert_eq!(
        lines(&before, "likelihood_why why tier"),
        "folder src/theme/ unlike past backports change other\nfolder src/driver/ like past backports likely unmarked"
    );
    assert!(
        before[0]["likelihood"].as_f64() < Some(0.4) && before[1]["likelihood"].as_f64() > Some(0.6),
        "{before:?}"
    );
    repo.switch("main");
    assert!(repo.run(&["backport-gaps", "--check"]).ok().contains("like past backports"));

    repo.cherry_pick("1.x", &newest);
    repo.cherry_pick("1.x", "main~");
    assert_eq!(lines(&ranking(&repo, 2).await, "likelihood"), lines(&before, "likelihood"));
}

#[tokio::test]
async fn the_screen_has_every_wanted_fix_and_the_likeliest_of_the_others() {
    let repo = Repo::with_releases(&["1.x"]);
    change(&repo, "likely", 0, "Fix a crash in step");
    for number in 0..17 {
        change(&repo, "wanted", number, "Add a step\n\nCc: stable\nStep:");
        change(&repo, "unmarked", number, "Change a step\n\nIt crashed in step");
    }
    let screen = repo.run(&["backport-gaps"]).ok();
    let (wanted, unmarked) = screen.split_once("Unmarked fixes (18)").unwrap();
    assert_eq!([wanted, unmarked].map(|part| part.matches("cherry-pick -x").count()), [17, 15]);
    assert!(unmarked.contains("And 3 less likely ones; --scope fixes lists them all."));
    assert!(unmarked.lines().nth(3).unwrap().contains("Fix a crash in step 0"), "{unmarked}");
    assert_eq!(repo.run(&["backport-gaps", "--scope", "fixes"]).ok().matches("cherry-pick -x").count(), 35);
    assert_eq!(repo.op("backport_gaps", json!({})).await.len(), 35);
}

#[tokio::test]
async fn a_path_narrows_the_report_and_a_wrong_one_does_not_pass_the_gate() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(1, "Fix an overflow\n\nCc: stable", [overflow_fix()]);
    change(&repo, "net", 2, "Fix a crash in step");
    change(&repo, "network", 3, "Fix a crash in step");
    repo.commit("main", "Move the sums", [rename("src/sum.rs", "math/sum.rs")]);
    repo.run(&["backport-gaps", "--store"]).ok();
    for is_stored in [false, true] {
        let listed = async |path| {
            lines(&repo.op("backport_gaps", json!({"path": path, "stored": is_stored})).await, "title")
        };
        assert_eq!(listed("./src/net/").await, "Fix a crash in step 2");
        assert!(listed("math").await.starts_with("Fix an overflow"));
    }
    let narrowed = repo.run(&["backport-gaps", "--check", "--path", "src/net"]).ok();
    assert!(narrowed.contains("Only the changes that touch src/net are listed"), "{narrowed}");
    let refusal = repo.run(&["backport-gaps", "--check", "--path", "src/nett"]).error();
    assert!(refusal.contains("no change in the lake touches \"src/nett\""), "{refusal}");
}
