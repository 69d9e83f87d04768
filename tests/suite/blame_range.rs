//! The `blame_range` op.

use std::collections::BTreeMap;

use prlake::Epistemic;
use serde_json::json;

use crate::support::*;

fn function(name: &str) -> &'static str {
    let rest = &SUM[SUM.find(&format!("fn {name}")).unwrap()..];
    &rest[..rest.find("\n}\n").unwrap() + 3]
}

#[tokio::test]
async fn last_touched_is_git_s_blame_past_whitespace_moves_renames_and_merges() {
    let repo = Repo::with_releases(&[]);
    let fix = repo.merge_pr("main", 2, "fixes", "Fix two", [overflow_fix(), division_fix()]);
    let moved = [
        edit("src/sum.rs", function("largest"), ""),
        edit("src/sum.rs", "fn total", &format!("{}\nfn total", function("largest"))),
    ];
    repo.squash_pr(3, "Reorder", moved);
    repo.squash_pr(4, "Indent", [edit("src/sum.rs", "    trace_division(sum", "\ttrace_division( sum")]);
    repo.squash_pr(5, "Move", [index_fix(), rename("src/sum.rs", "src/math.rs")]);

    let answer = repo
        .try_op("blame_range", json!({"path": "src/math.rs", "lines": "1-400", "stage": "last_touched"}))
        .await
        .unwrap();
    let rows = answer.rows().unwrap();
    let ours: BTreeMap<u64, &str> = rows
        .iter()
        .flat_map(|row| {
            row["lines"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|line| (line.as_u64().unwrap(), row["sha"].as_str().unwrap()))
        })
        .collect();
    let git = repo.git(&["blame", "-w", "-M", "-l", "--root", "src/math.rs"]);
    assert_eq!(Vec::from_iter(ours.into_values()), git.lines().map(|line| &line[..40]).collect::<Vec<_>>());
    assert_eq!(answer.epistemic(), Epistemic::Exact);
    let inner = rows.iter().find(|row| row["sha"] == fix[0]).unwrap();
    assert_eq!(
        lines(std::slice::from_ref(inner), "pr_number merge_sha path"),
        format!("2 {} src/sum.rs", fix[2])
    );
    assert_eq!(lines(&rows[rows.len() - 1..], "pr_number why"), "4 [\"edited_range\",\"whitespace_only\"]");
}

#[tokio::test]
async fn introduced_lowers_copies_and_tidying_and_lifts_what_speaks_of_the_function() {
    let repo = Repo::with_releases(&[]);
    repo.tag("main", "v1.0.0");
    let line = |number, title, old, new| repo.squash_pr(number, title, [edit("src/sum.rs", old, new)]);
    line(2, "Speed up average", "as u32", "as u32 | 1");
    line(3, "Use the cache\n\nFixes #30", "total(items);", "cached(items);");
    line(4, "Trace less", "trace_division", "debug_division");
    line(5, "Round", "sum_of_items / number_of_items", "sum_of_items.div_ceil(number_of_items)");
    line(6, "Rename the function", "fn average", "fn  average_of");
    let undone = line(7, "Try it", "fn  average_of", "fn other");
    repo.revert("main", &undone);
    line(8, "Tidy", "fn  average_of", "fn average");
    repo.squash_pr(9, "Fix indexing", [index_fix()]);
    repo.put(vec![review(4, 13, "Is this safe?"), review(5, 2, "Elsewhere")]).await;
    repo.put(vec![issue(30, "Sums are slow on large inputs")]).await;

    let arguments = json!({"path": "src/sum.rs", "lines": "11-15", "base": "1.0.0", "mentions": "slow sum"});
    let answer = repo.try_op("blame_range", arguments).await.unwrap();
    insta::assert_snapshot!(lines(&answer.rows().unwrap(), "pr_number lines in_window why"), @r#"
    4 [13] true ["last_touched","reviewed_here"]
    3 [12] true ["last_touched","issue_mentions"]
    2 [11] true ["last_touched","names_function"]
    5 [14] true ["last_touched"]
    9 - true ["touched_file"]
    8 - true ["touched_file"]
    7 - true ["touched_file"]
    - - true ["touched_file","revert"]
    6 - true ["touched_file","rename_only"]
    - [15] false ["last_touched"]
    "#);
    assert_eq!(answer.epistemic(), Epistemic::Heuristic);
}

#[tokio::test]
async fn a_version_is_its_branch_s_tip_else_a_tag_or_a_branch_of_the_clone() {
    let repo = Repo::with_releases(&[]);
    repo.tag("main", "v2.3.0");
    repo.squash_pr(2, "Fix overflow", [overflow_fix()]);
    repo.fork("release/2.4");
    repo.tag("release/2.4", "v2.4.0");
    repo.fork("2.5-new");
    let fix = repo.squash_pr(3, "Fix division", [division_fix()]);
    repo.cherry_pick("release/2.4", &fix);
    repo.commit("2.5-new", "Fix indexing", [index_fix()]);
    repo.switch("main");

    for (head, titles) in [
        ("2.4", "Fix overflow\nFix division"),
        ("2.4.0", "Fix overflow"),
        ("2.5", "Fix indexing\nFix overflow"),
        (&fix[..9], "Fix division\nFix overflow"),
    ] {
        let mut rows = repo
            .op("blame_range", json!({"path": "src/sum.rs", "lines": "1-30", "base": "v2.3.0", "head": head}))
            .await;
        assert_eq!(rows.pop().unwrap()["in_window"], false);
        assert_eq!(lines(&rows, "title").replace(" (#3)", ""), titles, "{head}");
    }
}

#[tokio::test]
async fn with_no_clone_the_floor_still_answers_and_says_so() {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(2, "Fix overflow", [overflow_fix()]);
    repo.squash_pr(3, "Fix indexing", [index_fix()]);
    repo.ingest().await;
    std::fs::remove_dir_all(repo.path()).unwrap();

    let answer = ask(&repo.engine(), "blame_range", json!({"path": "src/sum.rs", "lines": 4})).await.unwrap();
    assert_eq!(
        lines(&answer.rows().unwrap(), "pr_number why"),
        "2 [\"edited_range\"]\n- [\"edited_range\"]\n3 [\"touched_file\"]"
    );
    assert_eq!(causes(&answer, "blame"), "no_mirror");
}
