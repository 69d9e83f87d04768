//! Branches that lack a fix's lines, and still do not need it.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn dependencies_are_compared_by_version() {
    let manifests = [
        ("go.mod", "module example.org/tool\n\nrequire (\n\texample.org/abacus v@\n)\n"),
        ("Cargo.toml", "[dependencies]\nabacus = \"@\"\n"),
        ("package.json", "{\n  \"dependencies\": {\n    \"abacus\": \"@\"\n  }\n}\n"),
        ("requirements.txt", "abacus==@\n"),
        (
            "pom.xml",
            "<dependency>\n  <artifactId>abacus</artifactId>\n  <version>@</version>\n</dependency>\n",
        ),
        ("build.gradle", "dependencies {\n    implementation 'org.example:abacus:@'\n}\n"),
    ];
    for (path, text) in manifests {
        let at = |version| [add(path, text.replace('@', version))];
        let repo = Repo::with_releases(&[]);
        repo.commit("main", "Add a dependency", at("1.2.0"));
        repo.fork("1.x");
        repo.commit("main", "Update it", at("1.9.0"));
        repo.fork("2.x");
        repo.commit("2.x", "Update everything", at("1.10.0"));
        repo.wait_days(200);
        repo.commit("1.x", "Go on", []);
        repo.squash_pr(7, "Bump abacus to 1.9.3 for RUSTSEC-2025-0001", at("1.9.3"));

        assert_eq!(
            lines(&repo.gap_rows(7).await, "branch verdict tier advisories"),
            "2.x not_affected wanted [\"RUSTSEC-2025-0001\"]\n1.x gap wanted [\"RUSTSEC-2025-0001\"]",
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_branch_with_the_replacement_of_a_fix_does_not_need_the_fix() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let division = "    sum_of_items / number_of_items\n";
    let guard = "    if number_of_items == 0 {\n        return 0;\n    }\n";
    let trace = "    trace_division(";
    repo.squash_pr(7, "Fix division\n\nCc: stable", [edit("src/sum.rs", trace, &format!("{guard}{trace}"))]);
    let better = edit("src/sum.rs", division, "    divide_or_default(sum_of_items, number_of_items)\n");
    let later = repo.squash_pr(8, "Divide safely", [edit("src/sum.rs", guard, ""), better.clone()]);
    repo.commit("2.x", &format!("Divide safely\n\n(cherry picked from commit {later})"), [better]);

    assert_eq!(
        lines(&repo.gap_rows(7).await, "branch verdict replaced_by"),
        format!("2.x not_affected {later}\n1.x gap -")
    );
}

#[tokio::test]
async fn a_change_id_is_a_record() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let id = |digit: &str| format!("Change-Id: I{}", digit.repeat(40));
    repo.squash_pr(7, &format!("Fix overflow\n\n{}", id("1")), [overflow_fix()]);
    let another_way = edit(
        "src/sum.rs",
        "        running_total =",
        "        stop_at_limit(item);\n        running_total =",
    );
    repo.commit("2.x", &format!("Stop in time\n\n{}", id("1")), [another_way.clone()]);
    repo.commit("1.x", &format!("Stop in time\n\n{}", id("2")), [another_way]);
    assert_eq!(lines(&repo.gap_rows(7).await, "branch verdict"), "2.x covered\n1.x gap");
}

#[tokio::test]
async fn a_port_of_a_fix_that_the_trunk_reverted_is_not_asked_of_the_trunk() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.commit("1.x", "Fix the sum of large items (#8)", [overflow_fix()]);
    repo.revert("main", &fix);
    // Only the revert is wanted, on the branch that has the port.
    let rows = repo.op("backport_gaps", json!({"scope": "wanted"})).await;
    assert_eq!(lines(&rows, "title branch why"), "Revert \"Fix overflow (#7)\" 1.x follow_up");
}

#[tokio::test]
async fn the_branch_of_a_backport_bot_is_a_hint_while_it_is_fresh() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.commit("2.x", "Prepare", [add("VERSION", "2")]);
    let fix = repo.squash_pr(7, "Fix overflow\n\nCc: stable", [overflow_fix()]);
    repo.git(&["branch", "backport-7-to-2.x", "2.x"]);
    repo.cherry_pick("backport-7-to-2.x", &fix);
    repo.switch("main");
    assert_eq!(repo.backport_gap(7).await, "2.x pending backport_branch\n1.x gap fix_absent");
    assert_eq!(repo.run(&["backport-gaps", "--check", "--branch", "2.x"]).code, 1);

    repo.wait_days(40);
    repo.commit("main", "Go on", []);
    assert_eq!(lines(&repo.op("backport_gap", json!({"pr": 7})).await, "verdict"), "gap\ngap");
}

#[tokio::test]
async fn the_go_that_a_branch_builds_with_outranks_the_minimum_in_go_mod() {
    let minimum = |version| add("go.mod", format!("module example.org/tool\n\ngo {version}\n"));
    let image = |version| add("Dockerfile", format!("FROM golang:{version}\nRUN make\n"));
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Build it", [minimum("1.24.0"), image("1.24.1")]);
    ["1.x", "2.x"].iter().for_each(|branch| repo.fork(branch));
    repo.squash_pr(7, "Update Go for CVE-2025-1111", [minimum("1.24.3"), image("1.24.3")]);
    repo.commit("2.x", "Use a later Go", [image("1.24.9")]);
    assert_eq!(repo.wanted_gaps().await, "7 1.x");
}
