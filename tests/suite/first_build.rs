//! The `first_build` op.

use prlake::Epistemic;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_run_of_the_commit_is_exact_and_a_later_one_a_lower_bound() {
    let repo = Repo::with_releases(&[]);
    let [start, first, second, third] = [
        repo.git(&["rev-parse", "HEAD"]),
        repo.squash_pr(2, "Fix overflow", [overflow_fix()]),
        repo.squash_pr(3, "Fix division", [division_fix()]),
        repo.squash_pr(4, "Fix indexing", [index_fix()]),
    ];
    repo.squash_pr(5, "Not built", []);
    let runs = format!(
        "Build;Commit;Version;Result;Date\n1;{start};3.9;ok;2025-01-05\n2;{second};;Canceled;2025-01-02\n3;{};3.10;ok;2025-01-03\n4;{first};;ok;2025-01-04\n5;{third};;ok;2025-01-06\n",
        &third[..8].to_uppercase()
    );
    repo.write("../ci.csv", runs);
    repo.run(&["tracker", "link", "../ci.csv", "--builds"]).ok();

    for (arguments, run, epistemic) in [
        (json!({"pr": 2}), "build 4 - true", Epistemic::Exact),
        (json!({"commit": &second[..7]}), "build 3 3.10 false", Epistemic::LowerBound),
        (json!({"pr": 5}), "release - - true", Epistemic::Exact),
    ] {
        let answer = repo.try_op("first_build", arguments).await.unwrap();
        assert_eq!(
            (lines(&answer.rows().unwrap()[..1], "kind build_id version exact").as_str(), answer.epistemic()),
            (run, epistemic)
        );
    }
}

#[tokio::test]
async fn the_first_tag_of_each_branch_includes_backports_and_needs_no_run() {
    let repo = Repo::with_releases(&["1.0.x", "1.1.x", "1.2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.tag("1.1.x", "v1.1.0");
    repo.commit("1.1.x", "By hand (#8)", [overflow_fix()]);
    let undone = repo.cherry_pick("1.2.x", &fix);
    repo.revert("1.2.x", &undone);
    for (branch, tag) in [
        ("1.0.x", "v1.0.1"),
        ("1.1.x", "v1.1.1"),
        ("1.1.x", "v1.1.2"),
        ("1.2.x", "v1.2.0"),
        ("main", "v2.0.0"),
    ] {
        repo.tag(branch, tag);
    }
    insta::assert_snapshot!(repo.run(&["first-build", "--pr", "7"]).ok(), @r"
    #7 Fix overflow

    Branch  First release  Date        Through
    ------  -------------  ----------  -----------
    main    v2.0.0         2025-01-01
    1.1.x   v1.1.1         2025-01-01  backport #8

    Not listed, because they reverted it or have only a part: 1.2.x.
    Not checked: builds (git does not record them; run `prlake backfill-prs`).
    ");
}
