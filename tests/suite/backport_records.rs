//! Verdicts that ancestry and the record of backports decide.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_fix_is_covered_where_it_was_inherited_or_picked_and_a_gap_elsewhere() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.fork("3.x");
    let backport = repo.cherry_pick("2.x", &fix);

    let rows = repo.gap_rows(7).await;
    assert_eq!(
        lines(&rows, "branch verdict reason exact"),
        "3.x covered in_ancestry true\n2.x covered backported true\n1.x gap fix_absent true"
    );
    assert_eq!(rows[1]["backport_sha"], backport);
    assert_eq!(rows[2]["cherry_pick"], format!("git cherry-pick -x {}", &fix[..12]));
}

#[tokio::test]
async fn every_form_of_record_covers_a_backport_that_shares_no_line_with_the_fix() {
    let branches = ["1.1", "1.2", "1.3", "1.4", "1.5", "1.6", "1.7", "1.8"];
    let repo = Repo::with_releases(&branches);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let by_hand =
        || [edit("src/sum.rs", "let mut running_total = 0;", "let mut running_total = Saturating(0);")];
    repo.commit("1.1", &format!("Port\n\n(This is a cherry-pick of {}.)", &fix[..9]), by_hand());
    repo.commit("1.2", &format!("Port\n\nUpstream-commit: {fix}"), by_hand());
    repo.commit("1.3", &format!("Port\n\ncommit {fix} upstream."), by_hand());
    repo.commit("1.4", "Fix overflow (#7) (#20)", by_hand());
    repo.commit("1.5", &format!("[PR #7/{} backport][1.5] Port (#21)", &fix[..8]), by_hand());
    repo.merge_pr("1.6", 22, "backport-7", "Port", by_hand());
    repo.merge_pr("1.7", 23, "cherry-pick-7-to-1.7", "Port", by_hand());
    repo.merge_pr("1.8", 24, &format!("patchback/backports/1.8/{fix}/pr-7"), "Port", by_hand());

    assert_eq!(
        lines(&repo.gap_rows(7).await, "verdict reason"),
        ["covered backport_rewritten"; 8].join("\n")
    );
}

#[tokio::test]
async fn a_subject_alone_is_not_proof() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.squash_pr(7, "Fix a bug", [overflow_fix()]);
    repo.commit("1.x", "Fix a bug (#8)", [index_fix()]);
    repo.commit(
        "2.x",
        "[2.x] Fix a bug (#9)",
        [edit("src/sum.rs", "running_total = running_total + item", "add_up(&mut sum)")],
    );

    assert_eq!(repo.backport_gap(7).await, "2.x covered same_subject\n1.x gap fix_absent");
}

#[tokio::test]
async fn a_reverted_backport_is_a_gap_until_it_lands_again() {
    let repo = Repo::with_releases(&["1.x"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let backport = repo.cherry_pick("1.x", &fix);
    let revert = repo.revert("1.x", &backport);
    assert_eq!(
        lines(&repo.gap_rows(7).await, "verdict reason revert_sha"),
        format!("gap backport_reverted {revert}")
    );

    repo.revert("1.x", &revert);
    assert_eq!(repo.backport_gap(7).await, "1.x covered backported");
}

#[tokio::test]
async fn a_revert_outranks_ancestry_even_if_it_does_not_say_so() {
    let repo = Repo::with_releases(&[]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.fork("1.x");
    repo.fork("2.x");
    repo.revert("1.x", &fix);
    repo.commit("2.x", "Go back to plain sums", [overflow_fix().undone()]);

    assert_eq!(repo.backport_gap(7).await, "2.x gap backport_reverted\n1.x gap backport_reverted");
}

#[tokio::test]
async fn picking_one_commit_of_a_pull_request_is_partial_and_names_the_rest() {
    let repo = Repo::with_releases(&["1.x"]);
    let commits = repo.merge_pr("main", 7, "fixes", "Fix arithmetic", [overflow_fix(), index_fix()]);
    repo.cherry_pick("1.x", &commits[0]);
    let rows = repo.gap_rows(7).await;
    assert_eq!(lines(&rows, "verdict reason"), "gap partial");
    assert_eq!(rows[0]["missing_commits"], json!([commits[1]]));
    assert_eq!(rows[0]["cherry_pick"], format!("git cherry-pick -x {}", &commits[1][..12]));

    repo.cherry_pick("1.x", &commits[1]);
    assert_eq!(repo.backport_gap(7).await, "1.x covered backported");
}

#[tokio::test]
async fn a_trailer_does_not_cover_the_part_that_was_dropped() {
    let repo = Repo::with_releases(&["1.x", "2.x", "3.x"]);
    let fix = repo.squash_pr(7, "Fix arithmetic", [overflow_fix(), index_fix(), add("CHANGES.md", "Fixed")]);
    repo.commit("1.x", &format!("Port\n\n(cherry picked from commit {fix})"), [overflow_fix()]);
    repo.commit("2.x", &format!("Port\n\nPartial cherry-pick of {fix}"), [overflow_fix()]);
    repo.commit("3.x", &format!("Port\n\n(cherry picked from commit {fix})"), [add("CHANGES.md", "Fixed")]);

    assert_eq!(repo.backport_gap(7).await, "3.x gap partial\n2.x gap partial\n1.x gap partial");
}

#[tokio::test]
async fn a_backport_of_a_backport_counts_and_stands_for_its_original() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow\n\nCloses #3", [overflow_fix()]);
    let first =
        repo.commit("2.x", &format!("Port (#8)\n\n(cherry picked from commit {fix})"), [overflow_fix()]);
    repo.commit("1.x", &format!("Port (#9)\n\n(cherry picked from commit {first})"), [overflow_fix()]);

    for named in [json!({"pr": 9}), json!({"issue": 3}), json!({"commit": first[..8].to_uppercase()})] {
        let rows = repo.op("backport_gap", named).await;
        assert_eq!(
            lines(&rows, "pr_number branch reason backport_pr"),
            "7 2.x backported 8\n7 1.x backported 9"
        );
    }
}

#[tokio::test]
async fn merging_a_branch_back_puts_no_trunk_fix_on_it() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let fix = repo.squash_pr(8, "Fix indexing", [index_fix()]);
    repo.cherry_pick("1.x", &fix);
    repo.on("main", &["merge", "--no-ff", "--message", "Merge branch '1.x'", "1.x"]);

    let rows = repo.op("backport_gaps", json!({"scope": "fixes"})).await;
    assert_eq!(
        lines(&rows, "pr_number branch verdict reason"),
        "7 1.x gap fix_absent\n8 1.x covered backported"
    );
}

#[tokio::test]
async fn fixes_that_are_merged_forward_are_covered_and_one_that_is_not_is_a_gap_on_the_trunk() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.commit("1.x", "Fix overflow (#7)", [overflow_fix()]);
    repo.on("2.x", &["merge", "--no-ff", "--message", "Merge branch '1.x' into 2.x", "1.x"]);
    repo.on("main", &["merge", "--no-ff", "--message", "Merge branch '2.x'", "2.x"]);
    repo.commit("1.x", "Fix indexing (#8)", [index_fix()]);

    assert_eq!(
        repo.backport_gap(7).await,
        "main covered in_ancestry\n2.x covered in_ancestry\n1.x covered in_ancestry"
    );
    let rows = repo.op("backport_gaps", json!({})).await;
    let open: Vec<_> = rows.into_iter().filter(|row| row["verdict"] != "covered").collect();
    assert_eq!(
        lines(&open, "pr_number branch verdict why"),
        "8 main gap branch_only\n8 2.x gap on_older_branch"
    );
}

#[tokio::test]
async fn a_merge_that_threw_the_fix_away_is_a_gap() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.commit("1.x", "Fix overflow (#7)", [overflow_fix()]);
    repo.on("main", &["merge", "--strategy=ours", "--message", "Merge branch '1.x'", "1.x"]);

    assert_eq!(repo.backport_gap(7).await, "main gap merge_dropped\n1.x covered in_ancestry");
}

#[tokio::test]
async fn a_pull_ref_does_not_make_a_backport_pending() {
    let repo = Repo::with_releases(&["1.x", "stale"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.git(&["update-ref", "refs/pull/8/merge", &repo.cherry_pick("stale", &fix)]);

    let answer = repo.try_op("backport_gap", json!({"pr": 7})).await.unwrap();
    assert_eq!(lines(&answer.rows().unwrap(), "branch verdict"), "1.x gap");
    assert_eq!(
        lines(answer.envelope().unwrap()["skipped"].as_array().unwrap(), "leg cause"),
        "open_backports no_forge_data"
    );
}

#[tokio::test]
async fn a_later_first_release_does_not_hide_a_fix_that_the_branch_contains() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.tag("main", "v2.0.0");
    repo.on("1.x", &["merge", "--no-ff", "--message", "Merge branch 'main' into 1.x", "main"]);

    assert_eq!(repo.backport_gap(7).await, "1.x covered in_ancestry");
}

#[tokio::test]
async fn a_link_to_another_repository_is_no_record() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.git(&["remote", "add", "origin", "https://example.org/fork/tool.git"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    for (branch, project) in [("1.x", "other/lib"), ("2.x", "acme/Tool")] {
        let message = format!("Port\n\nBackport of https://example.org/{project}/pull/7");
        let another_way =
            edit("src/sum.rs", "        running_total =", "        stop_at(item);\n        running_total =");
        repo.commit(branch, &message, [another_way]);
    }
    assert_eq!(repo.backport_gap(7).await, "2.x covered backport_rewritten\n1.x gap fix_absent");
}

/// Each pick keeps the trailers of those before it.
#[tokio::test]
async fn a_fix_is_followed_from_branch_to_branch() {
    let branches: Vec<String> = (10..34).map(|minor| format!("1.{minor}")).collect();
    let repo = Repo::with_releases(&branches.iter().map(String::as_str).collect::<Vec<_>>());
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    branches.iter().rev().fold(fix, |newer, branch| repo.cherry_pick(branch, &newer));
    assert_eq!(repo.sql("SELECT count(*) FROM links WHERE kind = 'backport_of'").await, "300");
}
