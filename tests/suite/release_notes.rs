//! `release_notes`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::*;

fn released() -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    repo.git(&["remote", "add", "origin", "git@github.com:acme/tool.git"]);
    repo.tag("1.x", "v1.0.0");
    repo
}

async fn notes(repo: &Repo, arguments: Value) -> String {
    lines(&repo.op("release_notes", arguments).await, "section pr_number title backport_pr")
}

#[tokio::test]
async fn each_backport_stands_under_its_original_with_security_first() {
    let repo = released();
    let feature = repo.squash_pr(3, "Add a wish", [add("src/wish.rs", "fn wish() {}\n")]);
    repo.squash_pr(4, "Fix the division", [division_fix()]);
    let division = repo.on("main", &["commit", "--amend", "--no-edit", "--author", "Ann <ann@example.org>"]);
    repo.squash_pr(5, "Saturate the total", [overflow_fix()]);
    repo.cherry_pick("1.x", &feature);
    repo.commit(
        "1.x",
        &format!("[1.x] Division (#10)\n\n(cherry picked from commit {division})"),
        [division_fix()],
    );
    repo.commit("1.x", "Harden the sum (#11)\n\nCVE-2025-0001", [overflow_fix()]);
    repo.tag("1.x", "v1.0.1");
    repo.commit("1.x", "Fix the index (#12)", [index_fix()]);

    assert_snapshot!(repo.run(&["release-notes", "--tag", "1.0.1"]).ok(), @r"
    ## v1.0.1

    Changes since v1.0.0.

    ### Security

    - [#5](https://github.com/acme/tool/pull/5) Saturate the total (Dev, backported in [#11](https://github.com/acme/tool/pull/11)). CVE-2025-0001

    ### Fixes

    - [#4](https://github.com/acme/tool/pull/4) Fix the division (Ann, backported in [#10](https://github.com/acme/tool/pull/10))

    ### Other changes

    - [#3](https://github.com/acme/tool/pull/3) Add a wish (Dev)
    ");
    assert_eq!(notes(&repo, json!({"branch": "1.x"})).await, "fixes 12 Fix the index -");
    assert_eq!(repo.op("release_notes", json!({"since": "v1.0.0"})).await.len(), 4);
}

#[tokio::test]
async fn a_backport_of_several_fixes_gives_an_entry_for_each_and_for_its_own_commit() {
    let repo = released();
    let pair = repo.merge_pr("main", 4, "two", "Fix two things", [overflow_fix(), division_fix()]);
    let index = repo.squash_pr(5, "Fix the index", [index_fix()]);
    repo.git(&["branch", "picks", "1.x"]);
    for sha in [&pair[0], &pair[1], &index] {
        repo.cherry_pick("picks", sha);
    }
    repo.commit("picks", "Limit the input (CVE-2025-0002)", [add("src/limit.rs", "const LIMIT: u32 = 9;\n")]);
    repo.on(
        "1.x",
        &["merge", "--no-ff", "--message", "Merge pull request #9 from a/picks\n\nBackports", "picks"],
    );
    assert_snapshot!(notes(&repo, json!({"branch": "1.x"})).await, @r"
    security 9 Limit the input (CVE-2025-0002) -
    fixes 4 Fix two things 9
    fixes 5 Fix the index 9
    ");
}

#[tokio::test]
async fn an_entry_says_which_commits_it_has_if_it_lacks_some() {
    let repo = released();
    let pair = repo.merge_pr("main", 4, "two", "Fix two things", [overflow_fix(), division_fix()]);
    repo.cherry_pick("1.x", &pair[1]);
    let printed = repo.run(&["release-notes", "--branch", "1.x"]).ok();
    assert!(printed.ends_with("Fix two things (Dev). Only in part: Fix two things, step 1\n"), "{printed}");
}

#[tokio::test]
async fn a_reverted_pair_is_left_out_but_not_a_reland_or_the_revert_of_what_was_released() {
    let repo = released();
    let fixes = [(3, overflow_fix()), (4, division_fix()), (5, index_fix())]
        .map(|(number, fix)| repo.squash_pr(number, &format!("Fix number {number}"), [fix]));
    let shipped = repo.cherry_pick("1.x", &fixes[0]);
    repo.tag("1.x", "v1.0.1");
    repo.revert("1.x", &shipped);
    repo.cherry_pick("1.x", &fixes[1]);
    // The trunk's revert names the original, and is backported.
    repo.cherry_pick("1.x", &repo.revert("main", &fixes[1]));
    repo.revert("1.x", &repo.revert("1.x", &repo.cherry_pick("1.x", &fixes[2])));
    let rows = repo.op("release_notes", json!({"branch": "1.x"})).await;
    let mut titles: Vec<_> = rows.iter().map(|row| row["title"].as_str().unwrap()).collect();
    titles.sort();
    assert_eq!(titles, ["Fix number 5", "Revert \"Fix number 3 (#3)\""]);
}

#[tokio::test]
async fn titles_and_tags_stay_text() {
    let repo = released();
    repo.commit("1.x", "Fix <img src=x> [a](b) $(id) `id` @all \u{1b}[2J (#7)", [overflow_fix()]);
    repo.tag("1.x", "v1.0.1_<b>$(id)");
    assert_snapshot!(repo.run(&["release-notes", "--since", "v1.0.0", "--tag", "v1.0.1_<b>$(id)"]).ok(), @r"
    ## v1.0.1\_&lt;b&gt;\$(id)

    Changes since v1.0.0.

    ### Fixes

    - [#7](https://github.com/acme/tool/pull/7) Fix &lt;img src=x&gt; \[a\](b) \$(id) \`id\` @&#8288;all \\u{1b}\[2J (Dev)
    ");
}

#[tokio::test]
async fn a_range_that_is_wrong_or_empty_says_so() {
    let repo = released();
    repo.commit("1.x", "Fix the total", [overflow_fix()]);
    repo.tag("1.x", "v1.0.1");
    let run =
        |flags: &str| repo.run(&[&["release-notes"], &flags.split(' ').collect::<Vec<_>>()[..]].concat());
    let errors =
        ["--tag v9", "--since v8", "--branch 9", "--since v1.0.1 --tag v1.0.0", "--url javascript:x("];
    assert_snapshot!(errors.map(|flags| run(flags).error()).join("\n"), @r#"
    the lake has no tag "v9"; its latest are v1.0.1, v1.0.0. If it is new, fetch it and ingest again
    the lake has no tag "v8"; its latest are v1.0.1, v1.0.0. If it is new, fetch it and ingest again
    no ingested branch matches "9"; the lake has 1.x, main
    v1.0.1 is later than v1.0.0; swap --since and --tag
    --url takes a repository's address, such as https://github.com/acme/tool
    "#);
    let empty = run("--branch 1.x");
    assert_eq!(
        (empty.out.as_str(), empty.err.as_str()),
        ("", "acme/tool: Nothing has changed since v1.0.1.\n")
    );
}
