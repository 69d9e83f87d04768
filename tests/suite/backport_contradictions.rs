//! Records and likenesses that the code contradicts.

use crate::support::*;

fn claim(fix: &str) -> String {
    format!("Port\n\n(cherry picked from commit {fix})")
}

#[tokio::test]
async fn a_badly_resolved_conflict_is_no_backport() {
    let repo = Repo::with_releases(&["1.x", "2.x", "3.x"]);
    let (sort, trace) = ("    sorted_items.sort_unstable();\n", "    trace_sorting(&sorted_items);\n");
    let stable = "    order_keeping_ties(&mut sorted_items);\n";
    let fix = repo.squash_pr(7, "Fix the order", [edit("src/sum.rs", sort, stable)]);
    repo.commit("3.x", &claim(&fix), [edit("src/sum.rs", sort, stable)]);
    repo.commit("2.x", &claim(&fix), [edit("src/sum.rs", trace, &format!("{stable}{trace}"))]);
    repo.commit("1.x", "Port it", [edit("src/sum.rs", trace, &format!("{stable}{trace}"))]);

    assert_eq!(lines(&repo.gap_rows(7).await, "branch verdict"), "3.x covered\n2.x gap\n1.x gap");
}

#[tokio::test]
async fn a_trailer_that_names_another_fix_covers_only_the_one_whose_lines_came() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let other = repo.squash_pr(8, "Fix indexing", [index_fix()]);
    repo.commit("1.x", &claim(&other), [overflow_fix()]);

    assert_eq!(repo.backport_gap(7).await, "1.x covered same_patch");
    assert_eq!(repo.backport_gap(8).await, "1.x gap fix_absent");
}

#[tokio::test]
async fn a_binary_file_a_mode_or_a_submodule_that_went_back_is_a_gap() {
    let (old, new) = ("1".repeat(40), "2".repeat(40));
    let repo = Repo::with_releases(&[]);
    let blob = |bytes: &[u8]| {
        std::fs::write(repo.home().join("blob"), bytes).unwrap();
        repo.git(&["hash-object", "-w", "../blob"])
    };
    let script = blob(b"#!/bin/sh\nexec serve\n");
    let entries = [
        ("table.bin", format!("100644,{}", blob(b"\0old")), format!("100644,{}", blob(b"\0new"))),
        ("start.sh", format!("100644,{script}"), format!("100755,{script}")),
        ("library", format!("160000,{old}"), format!("160000,{new}")),
    ];
    let set = |branch: &str, message: &str, path: &str, entry: &str| {
        repo.git(&["switch", "--force", branch]);
        repo.git(&["update-index", "--add", "--cacheinfo", &format!("{entry},{path}")]);
        repo.on(branch, &["commit", "--message", message])
    };
    for (path, before, _) in &entries {
        set("main", "Add a file", path, before);
    }
    repo.fork("1.x");
    for (number, (path, before, after)) in (7..).zip(&entries) {
        let fix = set("main", &format!("Fix {path} (#{number})"), path, after);
        set("1.x", &claim(&fix), path, after);
        assert_eq!(repo.backport_gap(number).await, "1.x covered backported", "{path}");
        set("1.x", "Tidy up", path, before);
        assert_eq!(repo.backport_gap(number).await, "1.x gap backport_reverted", "{path}");
    }
}

#[tokio::test]
async fn a_deleted_line_that_the_branch_reworded_is_not_fixed() {
    let repo = Repo::with_releases(&["1.x"]);
    let leak = "    trace_division(sum_of_items, number_of_items);\n";
    repo.commit("1.x", "Use the logger", [edit("src/sum.rs", leak, "    log::dump_everything(items);\n")]);
    repo.squash_pr(7, "Fix a leak of secrets", [edit("src/sum.rs", leak, "")]);
    assert_eq!(repo.backport_gap(7).await, "1.x gap code_diverged");
}

#[tokio::test]
async fn a_like_edit_in_another_function_is_no_backport() {
    let function = |name: &str, call: &str| {
        format!(
            "fn {name}() {{\n    prepare_{name}();\n    measure_{name}();\n    announce_{name}();\n    {call};\n    \
             finish_{name}();\n    record_{name}();\n    forget_{name}();\n}}\n\n"
        )
    };
    let (old, new) = ("wait_forever(queue)", "wait_at_most(queue, DEADLINE)");
    let repo = Repo::with_releases(&[]);
    repo.commit(
        "main",
        "Add queues",
        [add("src/queue.rs", function("reader", old) + &function("writer", old))],
    );
    repo.fork("1.x");
    let fix = |name| [edit("src/queue.rs", &function(name, old), &function(name, new))];
    repo.commit("1.x", "Bound the reader", fix("reader"));
    repo.squash_pr(7, "Fix a hang of the writer", fix("writer"));
    assert_eq!(repo.backport_gap(7).await, "1.x gap fix_absent");
}

#[tokio::test]
async fn an_edit_from_long_before_the_fix_is_not_named_as_its_backport() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.commit("1.x", "Harden the sums", [overflow_fix(), index_fix()]);
    repo.wait_days(700);
    repo.commit("1.x", "Go on", []);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    assert_eq!(lines(&repo.gap_rows(7).await, "verdict reason backport_sha"), "not_affected patch_present -");
}

#[tokio::test]
async fn the_same_patch_in_another_file_is_the_backport_of_another_fix() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Copy the sums", [add("src/copy.rs", SUM)]);
    repo.fork("1.x");
    let backport = repo.cherry_pick("1.x", &repo.squash_pr(7, "Fix overflow", [overflow_fix()]));
    let twin = repo.squash_pr(8, "Fix the copy too", [overflow_fix().at("src/copy.rs")]);
    repo.revert("1.x", &repo.cherry_pick("1.x", &twin));

    assert_eq!(lines(&repo.gap_rows(7).await, "verdict backport_sha"), format!("covered {backport}"));
    assert_eq!(repo.backport_gap(8).await, "1.x gap backport_reverted");
}

#[tokio::test]
async fn a_security_fix_that_lost_a_condition_or_a_setting_is_partial() {
    let repo = Repo::with_releases(&[]);
    repo.commit(
        "main",
        "Add settings",
        [add("config/app.yaml", "server:\n  verify_peer: false\n  port: 80\n")],
    );
    ["1.x", "2.x", "3.x", "4.x"].iter().for_each(|branch| repo.fork(branch));
    let old = "items.iter().copied()";
    let (half, whole) =
        (format!("{old}.take(LIMIT)"), format!("{old}.take(LIMIT).filter(is_trusted).map(clamp)"));
    let (code, setting) = (edit("src/sum.rs", old, &whole), edit("config/app.yaml", "false", "true"));
    let fix = repo.squash_pr(7, "Fix CVE-2025-1111", [code.clone(), setting.clone()]);
    repo.cherry_pick("4.x", &fix);
    repo.commit("3.x", &claim(&fix), [code]);
    repo.commit("2.x", &claim(&fix), [edit("src/sum.rs", old, &half), setting]);
    repo.cherry_pick("1.x", &fix);
    repo.commit("1.x", "Take all again", [edit("src/sum.rs", &whole, "items.iter().cloned()")]);

    assert_eq!(repo.wanted_gaps().await, "7 3.x\n7 2.x\n7 1.x");
}

#[tokio::test]
async fn a_dependency_is_found_in_another_manifest_and_under_another_version_in_its_name() {
    let repo = Repo::with_releases(&[]);
    repo.commit(
        "main",
        "Pin them",
        [add("requirements.txt", "abacus==1.2.0\n"), add("lib/tally-2.0.0.jar", "\0a")],
    );
    repo.fork("1.x");
    repo.git(&["rm", "requirements.txt", "lib/tally-2.0.0.jar"]);
    let project = "[project]\nname = \"tool\"\ndependencies = [\n    \"abacus==1.2.0\",\n]\n";
    repo.commit("main", "Move them", [add("pyproject.toml", project), add("lib/tally-2.0.1.jar", "\0b")]);
    repo.squash_pr(7, "Bump abacus for CVE-2025-1111", [edit("pyproject.toml", "1.2.0", "1.2.5")]);
    repo.git(&["rm", "lib/tally-2.0.1.jar"]);
    repo.squash_pr(8, "Bump tally for CVE-2025-2222", [add("lib/tally-2.0.2.jar", "\0c")]);
    assert_eq!(repo.wanted_gaps().await, "7 1.x\n8 1.x");

    let update = edit("requirements.txt", "1.2.0", "1.2.5");
    repo.git(&["switch", "1.x"]);
    repo.git(&["rm", "lib/tally-2.0.0.jar"]);
    repo.commit("1.x", "Update both", [update, add("lib/tally-2.0.2.jar", "\0c")]);
    assert_eq!(repo.wanted_gaps().await, "");
}

#[tokio::test]
async fn an_update_for_the_same_advisory_counts_until_it_is_undone() {
    let pin = |version| [add("requirements.txt", format!("abacus=={version}\n"))];
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Pin it", pin("3.2.1"));
    repo.fork("1.x");
    repo.commit("main", "Take the next major version", pin("4.0.0"));
    repo.squash_pr(7, "Bump abacus for CVE-2025-1111", pin("4.0.5"));
    repo.commit("1.x", "Take abacus 3.2.9, which fixes CVE-2025-1111", pin("3.2.9"));
    assert_eq!(lines(&repo.gap_rows(7).await, "verdict"), "covered");

    repo.commit("1.x", "Go back", pin("3.2.1"));
    assert_eq!(lines(&repo.gap_rows(7).await, "verdict"), "gap");
}
