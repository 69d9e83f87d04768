//! Which branches are judged, where each takes its fixes from, and what is said of the others.

use serde_json::json;

use crate::support::*;

const HOLE: &str = "Fix overflow\n\nCVE-2025-1111";

async fn branches(repo: &Repo) -> String {
    lines(&repo.op("branches", json!({})).await, "branch parent policy basis")
}

/// Replaces the clone by one of it, so that its branches are those of a remote.
fn clone_again(repo: &Repo) {
    let origin = repo.home().join("origin/tool");
    copy_folder(&repo.path(), &origin);
    std::fs::remove_dir_all(repo.path()).unwrap();
    std::fs::create_dir(repo.path()).unwrap();
    repo.git(&["clone", origin.to_str().unwrap(), "."]);
}

#[tokio::test]
async fn a_series_and_its_minor_branch_each_need_the_fix() {
    for (has, lacks, note) in [("4.x", "4.2", "Backport-to: 4.2"), ("4.2", "4.x", "")] {
        let repo = Repo::with_releases(&["4.x"]);
        repo.commit("4.x", "Start the next minor", [add("VERSION", "4.2")]);
        repo.git(&["branch", "4.2", "4.x"]);
        repo.cherry_pick(has, &repo.squash_pr(7, &format!("Fix overflow\n\n{note}"), [overflow_fix()]));

        assert_eq!(
            branches(&repo).await,
            "main - active trunk\n4.x main active newest\n4.2 4.x active newest"
        );
        assert_eq!(repo.wanted_gaps().await, format!("7 {lacks}"));
    }
}

#[tokio::test]
async fn a_branch_takes_its_fixes_from_a_second_trunk() {
    let repo = Repo::with_releases(&["dev-v1"]);
    repo.commit("dev-v1", "Keep the old line going", [add("VERSION", "1")]);
    repo.git(&["branch", "release-1.8", "dev-v1"]);
    repo.commit("main", "Start again", [add("src/sum.rs", "fn nothing_in_common() {}\n")]);
    repo.commit("dev-v1", "Fix overflow (#7)\n\nCVE-2025-1111", [overflow_fix()]);

    assert!(branches(&repo).await.contains("release-1.8 dev-v1 active"));
    assert_eq!(repo.wanted_gaps().await, "7 release-1.8");
}

#[tokio::test]
async fn the_setting_overrides_a_parent_and_must_name_a_branch() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.commit("main", "Set a parent", [add("prlake.toml", "[parents]\n'1.x' = '2.x'")]);
    assert!(branches(&repo).await.contains("1.x 2.x active"));

    repo.commit("main", "Mistype it", [edit("prlake.toml", "'2.x'", "'9.x'")]);
    assert!(repo.run(&["branches"]).error().starts_with("the setting parents names \"9.x\""));
}

#[tokio::test]
async fn a_hotfix_of_git_flow_is_wanted_on_the_open_release() {
    let repo = Repo::with_releases(&["develop"]);
    repo.tag("main", "v1.0.0");
    repo.commit("develop", "Add a flag", [add("src/flag.rs", "fn flag() {}\n")]);
    repo.git(&["branch", "release/1.1.0", "develop"]);
    repo.commit("release/1.1.0", "Prepare", [add("VERSION", "1.1.0")]);
    repo.squash_pr(7, HOLE, [overflow_fix()]);
    repo.tag("main", "v1.0.1");
    repo.on("develop", &["merge", "--no-edit", "main"]);
    repo.switch("main");
    clone_again(&repo);

    assert_eq!(repo.wanted_gaps().await, "7 release/1.1.0");
}

#[tokio::test]
async fn the_branch_of_a_package_is_not_superseded_by_the_project() {
    for (branch, tag) in
        [("sums-1.x", "sums-v1.0.0"), ("sums@1.x", "@acme/sums@1.0.0"), ("sums/v1.x", "sums/v1.0.0")]
    {
        let repo = Repo::with_releases(&[branch, "release/5.0"]);
        repo.commit(branch, "Prepare", [add("VERSION", "1")]);
        repo.tag(branch, tag);
        repo.commit("release/5.0", "Prepare", [add("VERSION", "5")]);
        repo.tag("release/5.0", "v5.0.0");
        repo.wait_days(60);
        repo.cherry_pick("release/5.0", &repo.squash_pr(7, HOLE, [overflow_fix()]));

        repo.squash_pr(8, &format!("Take the last item\n\nBackport: {branch}"), [index_fix()]);

        assert_eq!(repo.wanted_gaps().await, format!("7 {branch}\n8 {branch}"));
    }
}

#[tokio::test]
async fn an_abandoned_stable_is_dead_and_a_quiet_middle_branch_is_not() {
    let repo = Repo::with_releases(&["stable"]);
    repo.wait_days(900);
    for version in ["3.0", "3.1", "3.2"] {
        repo.commit("main", "Raise the version", [add("VERSION", version)]);
        repo.fork(version);
        repo.tag(version, &format!("v{version}.0"));
    }
    repo.wait_days(45);
    let fix = repo.squash_pr(7, HOLE, [overflow_fix()]);
    repo.cherry_pick("3.0", &fix);
    repo.cherry_pick("3.2", &fix);

    insta::assert_snapshot!(branches(&repo).await, @r"
    main - active trunk
    3.2 main active newest
    3.1 main active between_maintained
    3.0 main active recent_work
    stable main eol idle
    ");
    assert_eq!(repo.wanted_gaps().await, "7 3.1");
}

#[tokio::test]
async fn a_mark_may_name_a_patch_version_or_a_bare_number() {
    let repo = Repo::with_releases(&["release/12.4", "REL_13_STABLE"]);
    repo.squash_pr(7, "Saturate\n\nBackport-to: 12.4.9", [overflow_fix()]);
    repo.squash_pr(8, "Guard the index\n\nBackpatch-through: 13", [index_fix()]);
    assert_eq!(repo.wanted_gaps().await, "8 REL_13_STABLE\n7 REL_13_STABLE\n7 release/12.4");
}

#[tokio::test]
async fn a_branch_of_any_remote_can_be_named() {
    let repo = Repo::with_releases(&["shipping"]);
    repo.squash_pr(7, HOLE, [overflow_fix()]);
    repo.git(&["remote", "add", "origin", "https://example.org/acme/tool.git"]);
    repo.git(&["remote", "add", "vendor", "https://example.org/vendor/product.git"]);
    repo.git(&["update-ref", "refs/remotes/vendor/shipping", "shipping"]);
    repo.git(&["branch", "--delete", "shipping"]);

    repo.run(&["ingest", "--branch", "vendor/shipping"]).ok();
    assert_eq!(repo.wanted_gaps().await, "7 vendor/shipping");
    assert_eq!(repo.run(&["backport-gaps", "--check", "--branch", "vendor/shipping"]).code, 1);
}

#[test]
fn a_report_names_its_trunk_and_the_recent_work_that_it_did_not_judge() {
    let repo = Repo::with_releases(&["2.x", "customer", "scratch"]);
    repo.commit("customer", "Tune for them", [index_fix()]);
    repo.commit("scratch", "Patch the old line", [division_fix()]);
    repo.tag("scratch", "v1.4.1");
    repo.squash_pr(7, HOLE, [overflow_fix()]);
    repo.git(&["branch", "--delete", "--force", "scratch"]);

    let report = repo.run(&["backport-gaps"]).ok();
    assert!(report.contains("The trunk is main."), "{report}");
    assert!(
        report.contains("own: v1.4.1, customer. Add one with `prlake ingest --branch v1.4.1`."),
        "{report}"
    );

    repo.run(&["ingest", "--branch", "v1.4.1", "--branch", "customer"]).ok();
    let report = repo.run(&["backport-gaps"]).ok();
    assert!(!report.contains("Not judged") && report.contains("customer"), "{report}");
}

#[test]
fn the_gate_refuses_a_trunk_that_is_a_guess() {
    let repo = Repo::with_releases(&["1.x", "develop"]);
    repo.commit("develop", HOLE, [overflow_fix()]);
    assert!(repo.run(&["backport-gaps"]).ok().contains("which is a guess"));
    assert!(repo.run(&["backport-gaps", "--check"]).error().contains("`prlake ingest --trunk BRANCH`"));

    repo.run(&["ingest", "--trunk", "develop"]).ok();
    assert_eq!(repo.run(&["backport-gaps", "--check"]).code, 1);
}

#[tokio::test]
async fn a_fix_has_the_same_row_whichever_way_it_is_asked_for() {
    let repo = Repo::with_releases(&["1.x", "2.x", "3.x"]);
    repo.cherry_pick("1.x", &repo.squash_pr(7, "Saturate", [overflow_fix()]));

    let columns = "branch verdict reason tier why cherry_pick applies";
    let whole = lines(&repo.op("backport_gaps", json!({})).await, columns);
    let one = lines(&repo.op("backport_gaps", json!({"branch": ["2.x"]})).await, columns);
    assert!(one.starts_with("2.x gap fix_absent wanted on_older_branch") && whole.contains(&one), "{whole}");
    assert_eq!(lines(&repo.op("backport_gap", json!({"pr": 7, "branch": ["2.x"]})).await, columns), one);
}
