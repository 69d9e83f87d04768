//! Changes of several commits, and fixes of several changes.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn each_commit_of_a_bundle_has_its_own_verdict() {
    let repo = Repo::with_releases(&["1.x"]);
    let commits = repo.merge_pr("main", 7, "hardening", "Fix the sums", [overflow_fix(), index_fix()]);
    repo.cherry_pick("1.x", &commits[0]);
    repo.tag("1.x", "v1.0.1");

    let rows = repo.gap_rows(7).await;
    assert_eq!(lines(&rows, "verdict reason"), "gap partial");
    assert_eq!(lines(rows[0]["commits"].as_array().unwrap(), "verdict first_tag"), "covered v1.0.1\ngap -");
    for (commit, verdict, release) in [(&commits[0], "covered", "v1.0.1"), (&commits[1], "gap", "")] {
        assert_eq!(lines(&repo.op("backport_gap", json!({"commit": commit})).await, "verdict"), verdict);
        let mut builds = repo.op("first_build", json!({"commit": commit})).await;
        builds.retain(|row| row["branch"] == "1.x");
        assert_eq!(lines(&builds, "name"), release);
    }
}

#[tokio::test]
async fn a_commit_for_code_that_the_branch_lacks_does_not_make_a_backport_partial() {
    let repo = Repo::with_releases(&["1.x"]);
    let cache =
        "fn remember(key: &str) {\n    let slot = find_free_slot(key);\n    store_without_limit(slot);\n}\n";
    repo.squash_pr(6, "Add a cache", [add("src/cache.rs", cache)]);
    let bound = edit("src/cache.rs", "store_without_limit(slot)", "store_within(slot, CAPACITY)");
    let commits = repo.merge_pr("main", 7, "hardening", "Fix two advisories", [overflow_fix(), bound]);
    repo.cherry_pick("1.x", &commits[0]);

    let rows = repo.gap_rows(7).await;
    assert_eq!(lines(&rows, "verdict"), "covered");
    assert_eq!(lines(rows[0]["commits"].as_array().unwrap(), "verdict"), "covered\nnot_affected");
}

#[tokio::test]
async fn the_changes_that_share_a_pull_request_are_one_fix() {
    let repo = Repo::with_releases(&["1.x"]);
    let commit = |subject: &str, edit| {
        repo.commit("main", &format!("{subject}\n\nPR-URL: https://example.org/acme/tool/pull/7"), [edit])
    };
    let first = commit("sum: fix overflow", overflow_fix());
    commit("sum: take the last item", index_fix());
    repo.cherry_pick("1.x", &first);

    assert_eq!(repo.wanted_gaps().await, "7 1.x");
    assert_eq!(lines(&repo.gap_rows(7).await, "fix_sha"), format!("{first}\n{first}"));
}

#[tokio::test]
async fn a_pre_release_is_not_a_release() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.cherry_pick("1.x", &repo.squash_pr(7, "Fix overflow", [overflow_fix()]));
    repo.tag("1.x", "v1.1.0-dev");
    assert_eq!(lines(&repo.gap_rows(7).await, "first_tag first_prerelease"), "- v1.1.0-dev");
    assert!(repo.run(&["first-build", "--pr", "7"]).ok().contains("v1.1.0-dev"));

    repo.tag("1.x", "v1.1.0");
    assert_eq!(lines(&repo.gap_rows(7).await, "first_tag first_prerelease"), "v1.1.0 v1.1.0-dev");
}

#[tokio::test]
async fn a_long_series_is_wanted_only_for_its_security_commits() {
    let repo = Repo::with_releases(&["1.x", "next"]);
    for step in 0..21 {
        repo.commit(
            "next",
            "Add a step",
            [add(&format!("src/step{step}.rs"), format!("fn step{step}() {{}}\n"))],
        );
    }
    let fix = repo.commit("next", "Saturate\n\nCVE-2025-1111", [overflow_fix()]);
    repo.on("main", &["merge", "--no-ff", "--message", "Merge the next version (#7)", "next"]);
    repo.git(&["branch", "--delete", "next"]);
    assert_eq!(
        lines(&repo.gap_rows(7).await, "tier cherry_pick"),
        format!("wanted git cherry-pick -x {}", &fix[..12])
    );

    repo.cherry_pick("1.x", &fix);
    assert_eq!(repo.wanted_gaps().await, "");
}

#[tokio::test]
async fn a_commit_that_is_not_in_the_diff_does_not_make_a_change_a_security_fix() {
    let repo = Repo::with_releases(&["1.x", "topic"]);
    let update = || [add("requirements.txt", "abacus==1.9.3\n")];
    repo.squash_pr(6, "Pin abacus", update());
    repo.squash_pr(5, "Fix overflow", [overflow_fix()]);
    repo.commit("topic", "Update abacus for CVE-2025-1111", update());
    repo.commit("topic", "Take the last item", [index_fix()]);
    repo.on("main", &["merge", "--no-ff", "--message", "Take the last item (#7)", "topic"]);
    assert_eq!(lines(&repo.gap_rows(7).await, "is_security"), "false");
}

#[tokio::test]
async fn the_rest_of_a_series_is_wanted_only_if_it_fixes_something() {
    for (rest, wanted) in [("Fix the index", "7 1.x"), ("Take the last item", "")] {
        let repo = Repo::with_releases(&["1.x", "topic"]);
        let fix = repo.commit("topic", "Fix overflow", [overflow_fix()]);
        repo.commit("topic", rest, [index_fix()]);
        repo.on("main", &["merge", "--no-ff", "--message", "Work on the sums (#7)", "topic"]);
        repo.cherry_pick("1.x", &fix);
        assert_eq!(repo.wanted_gaps().await, wanted);
    }
}
