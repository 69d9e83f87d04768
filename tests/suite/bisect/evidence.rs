use serde_json::json;

use super::*;

#[test]
fn a_report_ranks_the_code_changes_of_its_window_and_says_why() {
    let repo = repo();
    let text = "The running total saturates\n\nsaturating_add hides an overflow.";
    let versions = ["--good-version", "1.0.0", "--bad-version", "1.1.0"];
    insta::assert_snapshot!(repo.run(&[&["bisect-candidates", "--text", text], &versions[..]].concat()).ok());
}

#[tokio::test]
async fn frames_and_symbols_favour_the_diffs_that_edit_them_and_turn_the_wideners_off() {
    let repo = repo();
    let trace = "It crashed near running_total\n   3: tool::sum::average\n             at /build/tool/src/sum.rs:14:5";
    let answer = bisect(&repo, released(json!({"text": trace}))).await;
    assert_eq!(best(&answer, "pr_number marks"), r#"5 ["touches_symbol"]"#);
    assert!(best(&answer, "why").starts_with(r#"["edits average""#));
    assert_eq!(summary(&answer, "widened_by"), "[]");

    let answer = bisect(&repo, released(json!({"symbol": "Pool::take_connection", "no_marks": true}))).await;
    assert_eq!(best(&answer, "pr_number why marks"), r#"4 ["edits take_connection"] -"#);
}

#[tokio::test]
async fn paths_patterns_and_each_widener_narrow_the_candidates() {
    let repo = repo();
    repo.squash_pr(9, "Tidy", [edit("src/net/pool.rs", "fn take", "// Leases.\nfn take")]);
    for (arguments, first, widened_by) in [
        (json!({"path": "src/net"}), 4, "[]"),
        (json!({"pattern": r"checked_\w+\("}), 5, "[]"),
        (json!({"component": "Net"}), 4, r#"["component"]"#),
        (json!({"fix_pr": 9}), 4, r#"["fix"]"#),
        (json!({"text": "Odd results from saturating_add"}), 3, r#"["identifiers"]"#),
        (
            json!({"text": "Odd results from saturating_add", "component": "net", "wideners": "component"}),
            3,
            r#"["component"]"#,
        ),
    ] {
        let answer = bisect(&repo, released(arguments.clone())).await;
        let found = (best(&answer, "pr_number"), summary(&answer, "widened_by"));
        assert_eq!(found, (first.to_string(), widened_by.into()), "{arguments}");
    }
    let docs = bisect_with(&repo, &[("code_pattern", r"\.md$")], released(json!({"text": "total"}))).await;
    assert_eq!(order(&docs), "6");
}

#[tokio::test]
async fn a_change_that_the_report_blames_comes_first_unless_it_is_cleared() {
    let repo = repo();
    let (text, pool) = ("The running total saturates.", repo.git(&["rev-parse", "--short", "main~3"]));
    for blame in ["This is a regression from #4.".into(), format!("{pool} is the first bad commit")] {
        let answer = bisect(&repo, released(json!({"text": format!("{text}\n{blame}")}))).await;
        assert_eq!(order(&answer), "4 3 5", "{blame}");
        assert!(best(&answer, "score why").starts_with(r#"1.0 ["the report blames it""#));
    }
    let late = bisect(&repo, released(json!({"text": format!("{text} Caused by #7.")}))).await;
    assert_eq!(best(&late, "pr_number"), "3");
    assert!(late.parts[0].notes.iter().any(|note| note.ends_with("which the bad version does not have.")));

    for (text, blamed) in [
        ("Introduced in https://example.org/a/b/pull/12.", "12"),
        ("PR #12 probably broke it", "12"),
        ("I bisected this to `ABCDEF1234`", "abcdef1234"),
        ("Fixes: 0123abc (\"Add a pool\")", "0123abc"),
        ("Reverting #12 makes it go away", "12"),
        ("It is not caused by #12", ""),
        ("This wasn't a regression from #12", ""),
        ("Reverting #12 did not help", ""),
        ("See #12, and fixes #13", ""),
    ] {
        let query =
            "SELECT concat(b['sha'], b['number']) AS name FROM (SELECT unnest(blamed_changes('TEXT')) AS b)";
        assert_eq!(repo.sql(&query.replace("TEXT", &text.replace('\'', "''"))).await, blamed, "{text}");
    }
}

#[tokio::test]
async fn the_lines_of_a_fix_lead_to_the_change_that_wrote_them_across_a_rename() {
    let repo = repo();
    repo.squash_pr(8, "Move the sums", [rename("src/sum.rs", "src/math.rs")]);
    repo.wait_days(200);
    repo.squash_pr(9, "Report more", [edit("src/math.rs", "trace_sorting(", "log_sorting(")]);
    let fix = repo.squash_pr(10, "Mend it", [edit("src/math.rs", "saturating_add", "wrapping_add")]);
    repo.squash_pr(11, "Mend it again", [edit("src/math.rs", "wrapping_add", "strict_add")]);

    for arguments in [json!({"fix_pr": 10}), json!({"fix_commit": &fix[..9]})] {
        let answer = bisect(&repo, arguments).await;
        // Neither the fix nor what came after it can be the cause.
        assert_eq!(order(&answer), "(3) (null) 9");
        assert!(best(&answer, "why").starts_with(r#"["wrote lines that #10 changed in src/math.rs""#));
    }
}

#[tokio::test]
async fn a_report_borrows_the_fix_of_an_issue_like_it_unless_that_takes_too_long() {
    let repo = repo();
    repo.squash_pr(9, "APP-1: Mend it", [edit("src/net/pool.rs", "pop_back", "pop_front")]);
    let culprit = repo.git(&["rev-parse", "main~3"]);
    repo.squash_pr(
        10,
        &format!("APP-2: Mend more\n\nFixes: {culprit}"),
        [add("src/other.rs", "fn a() {}\n")],
    );
    let text = "Stale sessions linger\nAfter midnight the balancer resets every quiet stream and clients see errors.";
    let (title, body) = text.split_once('\n').unwrap();
    repo.link_tracker(&format!(
        "key,title,body\nAPP-1,{title},{body}\nAPP-2,Sessions linger,Another story.\n"
    ));

    let answer = bisect(&repo, released(json!({"text": text}))).await;
    assert_eq!(summary(&answer, "fix borrowed_from"), "#9 APP-1");
    assert_eq!(order(&answer), "4 5 3 (2)");
    let why = lines(&answer.rows().unwrap(), "why");
    assert!(why.contains("wrote lines that #9 changed in src/net/pool.rs for the like issue APP-1"), "{why}");
    assert!(why.contains("#10, the fix of issue APP-2, names it as the cause"), "{why}");

    let late = bisect_with(&repo, &[("duplicate_milliseconds", "0")], released(json!({"text": text}))).await;
    assert_eq!((causes(&late, "duplicate_check").as_str(), summary(&late, "fix").as_str()), ("timeout", "-"));
    assert_eq!(order(&late), "5 4 3");
}

#[tokio::test]
async fn candidates_are_marked_and_one_that_was_reverted_counts_half() {
    let repo = Repo::with_releases(&[]);
    repo.tag("main", "v1.0.0");
    let undo = repo.revert("main", &repo.squash_pr(2, "Saturate the total", [overflow_fix()]));
    repo.squash_pr(3, "Indent", [edit("src/sum.rs", "    trace_sorting", "\ttrace_sorting")]);
    repo.tag("main", "v1.1.0");
    let before = bisect(&repo, released(json!({"pattern": "saturating_add"}))).await.rows().unwrap();
    assert_eq!(
        lines(&before, "pr_number score marks"),
        "- 1.0 [\"revert\"]\n2 0.5 [\"reverted\"]\n3 0.0 [\"whitespace_only\"]"
    );

    repo.revert("main", &undo);
    repo.squash_pr(4, "Move", [rename("src/sum.rs", "src/math.rs")]);
    let after =
        bisect(&repo, json!({"pattern": "saturating_add", "good_version": "1.1.0", "limit": 2})).await;
    assert_eq!(lines(&after.rows().unwrap(), "marks"), "[\"reland\",\"revert\"]\n[\"rename_only\"]");
}

#[tokio::test]
async fn evidence_that_leads_nowhere_is_named() {
    let evidence =
        json!({"text": "total, broken by #99", "path": "nope.rs", "symbol": "nosuch", "pattern": "zzz"});
    let notes = bisect(&repo(), released(evidence)).await.parts[0].notes.join("\n");
    for note in ["matches the frames and symbols", "matches the paths", "matches the patterns", "blames #99"]
    {
        assert!(notes.contains(note), "{notes}");
    }
}
