use serde_json::json;

use super::*;

#[tokio::test]
async fn the_window_comes_from_the_versions_then_the_issue_then_the_dates_then_the_last_90_days() {
    let repo = repo();
    repo.wait_days(100);
    repo.squash_pr(8, "Count leases", [edit("src/net/pool.rs", "+= 1", "+= 2")]);
    repo.link_tracker(
        "key,title,clean_on,reproduces_on\nAPP-1,Broken,0.9;1.0.0,0.5;1.2;1.1.0\nAPP-2,Broken,,7.7\n",
    );
    let date = |revision: &str| repo.git(&["log", "-1", "--format=%cI", revision]);
    let sha = repo.git(&["rev-parse", "main~4"]);

    for (mut arguments, from, candidates) in [
        (json!({"issue": "APP-1", "good_version": "v1.1.0", "bad_version": "main"}), "versions", "8 7"),
        (json!({"issue": "APP-1", "after": date("main")}), "issue", "5 4 3"),
        (json!({"after": date("main~4"), "before": date("main")}), "dates", "7 5 4"),
        (json!({"after": date("main~5"), "bad_sha": &sha[..8]}), "dates", "4 3"),
        (json!({"issue": "APP-2"}), "default", "8"),
    ] {
        arguments["path"] = "src".into();
        let answer = bisect_with(&repo, &[("weak_lead_percent", "0")], arguments.clone()).await;
        let found = (summary(&answer, "window_from candidates_from"), order(&answer));
        assert_eq!(found, (format!("{from} history"), candidates.into()), "{arguments}");
    }
}

#[tokio::test]
async fn a_change_is_a_candidate_where_it_was_first_released() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.tag("1.x", "v1.0.0");
    let fix = repo.squash_pr(2, "Saturate the total", [overflow_fix()]);
    repo.squash_pr(3, "Guard the division", [division_fix()]);
    let backport = repo.cherry_pick("1.x", &fix);
    repo.tag("1.x", "v1.0.1");
    repo.tag("main", "v2.0.0");
    let between = async |good: &str, bad: &str, text: &str| {
        let arguments = json!({"text": text, "good_version": good, "bad_version": bad});
        bisect_with(&repo, &[("weak_lead_percent", "0")], arguments).await
    };

    assert_eq!(order(&between("1.0.1", "2.0.0", "total").await), "3");
    assert_eq!(order(&between("1.0.0", "2.0.0", "saturate").await), "2 3");
    let blamed = between("1.0.0", "1.0.1", "It was broken by #2").await;
    assert_eq!(
        lines(&blamed.rows().unwrap(), "merge_sha score marks"),
        format!(r#"{backport} 1.0 ["backport"]"#)
    );
}

#[tokio::test]
async fn neither_the_backport_of_a_fix_nor_its_original_is_a_suspect() {
    let repo = Repo::with_releases(&[]);
    repo.tag("main", "v1.0.0");
    repo.squash_pr(2, "Saturate the total", [overflow_fix()]);
    repo.fork("1.x");
    let fix = repo.squash_pr(3, "Wrap the total", [edit("src/sum.rs", "saturating_add", "wrapping_add")]);
    let backport = repo.cherry_pick("1.x", &fix);

    for (fix, bad) in [(fix, "1.x"), (backport, "main")] {
        let answer =
            bisect(&repo, json!({"fix_commit": fix, "good_version": "1.0.0", "bad_version": bad})).await;
        assert_eq!(order(&answer), "2 (null)", "{bad}");
    }
}

#[tokio::test]
async fn a_weak_lead_adds_older_candidates_below_a_given_window_and_among_the_default_one() {
    let repo = repo();
    let (weak, strong) = (json!({"path": ["src/sum.rs"]}), json!({"path": ["src/net"]}));
    let answer = bisect(&repo, released(weak.clone())).await;
    assert_eq!((order(&answer).as_str(), summary(&answer, "lead").as_str()), ("5 3 4 (null)", "0.0"));
    assert_eq!(order(&bisect_with(&repo, &[("wide_releases", "1")], released(weak)).await), "5 3 4");
    assert_eq!(order(&bisect(&repo, released(strong)).await), "4 5 3");
    let asked = bisect(&repo, released(json!({"path": "src/net", "rerank": true}))).await;
    assert_eq!((order(&asked).as_str(), causes(&asked, "rerank").as_str()), ("4 5 3 (2)", "not_configured"));

    repo.wait_days(100);
    repo.squash_pr(8, "Add a flag", [add("src/flags.rs", "fn parse() {}\n")]);
    assert_eq!(order(&bisect(&repo, json!({"pattern": "pop_back"})).await), "(4) 8");
    assert_eq!(order(&bisect_with(&repo, &[("wide_days", "95")], json!({"pattern": "pop_back"})).await), "8");
}

#[tokio::test]
async fn with_no_history_a_tracker_supplies_the_candidates() {
    let repo = Repo::empty();
    let records = "key,kind,state,title,files,fix_versions,closed_at\n\
        1,pr,merged,Add a pool,src/pool.rs,1.0,2025-01-01\n2,pr,merged,Prefer warm sockets,src/pool.rs,1.1,2025-02-01\n\
        3,pr,merged,Guard the division,src/sum.rs,1.1;1.2,2025-02-02\n4,pr,merged,Close warm sockets,src/pool.rs,1.2,2025-03-01\n";
    std::fs::write(repo.home().join("prs.csv"), records).unwrap();
    repo.run(&["tracker", "link", "../prs.csv", "--repo", "tool"]).ok();

    let arguments = json!({"text": "Warm sockets hang", "good_version": "1.0", "bad_version": "1.1"});
    let answer = ask(&repo.engine(), "bisect_candidates", arguments).await.unwrap();
    assert_eq!((order(&answer).as_str(), summary(&answer, "candidates_from").as_str()), ("2 3", "tracker"));
    assert_eq!(causes(&answer, "diffs"), "no_repo");
}

#[tokio::test]
async fn a_wrong_question_names_its_cause() {
    let (repo, mut messages) = (repo(), Vec::new());
    for arguments in [
        json!({"good_version": "1.0.0", "text": " "}),
        json!({"text": "hang", "good_version": "0.7"}),
        json!({"text": "hang", "good_version": "1.1.0", "bad_version": "1.0.0"}),
        json!({"text": "hang", "good_version": "1.1.0", "bad_version": "v1.1.0"}),
        json!({"text": "hang", "after": "2030-01-01"}),
        json!({"text": "hang", "after": "2030-01-01", "before": "2020-01-01"}),
        json!({"fix_pr": 7, "good_version": "1.1.0"}),
        json!({"fix_pr": 99}),
        json!({"fix_commit": "abc"}),
        json!({"issue": 99}),
        json!({"pattern": "take("}),
    ] {
        messages.push(repo.try_op("bisect_candidates", arguments).await.unwrap_err().to_string());
    }
    insta::assert_snapshot!(messages.join("\n"));
}
