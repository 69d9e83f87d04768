//! Clones as people set them up: their remotes, their settings and their attributes.

use std::fs;

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn gitattributes_give_a_class_to_old_changes_too() {
    let repo = Repo::with_releases(&[]);
    let paths = ["api/made.c", "api/own.c", "ext/lib.c", "table.c"];
    repo.commit("main", "Add", paths.map(|path| add(path, "int a;\n")));
    let classes = "SELECT class FROM file_changes WHERE path LIKE '%.c' ORDER BY path";
    assert_eq!(repo.sql(classes).await, "source\nsource\nsource\nsource");

    let marks = "*.c text\r\napi/* linguist-generated=true\r\nown.c -linguist-generated\r\next/** linguist-vendored\r\n/table.c -diff\r\n";
    repo.commit("main", "Mark", [add(".gitattributes", marks)]);
    assert_eq!(repo.sql(classes).await, "generated\nsource\nvendored\ngenerated");
    repo.commit("main", "Mark more", [edit(".gitattributes", "*.c text", "*.h text")]);
    assert_eq!(repo.ingest().await.diffs_read, 1);
}

#[test]
fn a_shorthand_or_an_ssh_alias_is_not_taken_for_a_host() {
    for remote in ["gh:acme/tool", "git@github-work:acme/tool.git"] {
        let repo = Repo::with_releases(&[]);
        repo.git(&["remote", "add", "origin", remote]);
        repo.git(&["config", "url.https://github.com/.insteadOf", "gh:"]);
        // ssh reads the settings of the account, whatever HOME is.
        repo.shell("mkdir ../bin && printf '#!/bin/sh\\necho hostname github.com\\n' > ../bin/ssh && chmod +x ../bin/ssh").ok();
        let path = format!("{}:{}", repo.home().join("bin").display(), std::env::var("PATH").unwrap());
        Outcome::of(repo.program().env("PATH", path).arg("ingest")).ok();
        let url = repo
            .run(&[
                "sql",
                "--lake",
                repo.lake().to_str().unwrap(),
                "--format=csv",
                "SELECT url FROM branches",
            ])
            .ok();
        assert_eq!(url, "url\nhttps://github.com/acme/tool\n");
    }
}

#[test]
fn a_url_is_read_whatever_git_s_default_hash_is() {
    let repo = Repo::with_releases(&[]);
    let url = format!("file://{}", repo.path().display());
    Outcome::of(repo.program().env("GIT_DEFAULT_HASH", "sha256").args(["ingest", &url])).ok();
}

#[test]
fn a_linked_worktree_of_an_unreadable_clone_is_told_the_remedy() {
    let repo = Repo::empty();
    repo.shell("git init -q --object-format=sha256 ../new && cd ../new && git commit --allow-empty -m A && git worktree add ../linked").ok();
    assert!(repo.run(&["ingest", "../linked"]).error().contains("give a SHA-1 repository"));
}

#[test]
fn a_fix_is_dismissed_in_a_clone_of_the_lake_s_source_and_in_no_other() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.shell("git clone -q . ../mine && git init -q ../other").ok();
    for source in [repo.path().display().to_string(), format!("file://{}", repo.path().display())] {
        repo.run(&["ingest", &source, "--name", "tool"]).ok();
        let dismiss = |folder| {
            let mut program = repo.program();
            Outcome::of(program.current_dir(repo.home().join(folder)).args([
                "dismiss",
                "--repo=tool",
                "--pr=7",
                "--reason=Risky",
            ]))
        };
        dismiss("mine").ok();
        fs::remove_file(repo.home().join("mine/.prlake/dismissals.toml")).unwrap();
        assert!(dismiss("other").error().contains("a clone of another repository"));
    }
}

#[tokio::test]
async fn branches_may_be_listed_with_commas() {
    let repo = Repo::with_releases(&["1.6", "1.7", "1.8", "red", "blue", "a,b"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.run(&["ingest", "--branch", "red,blue", "--branch", "a,b"]).ok();
    let rows = repo.op("backport_gap", json!({ "pr": 7, "branch": ["1.6, 1.7", "a,b", "red"] })).await;
    let mut branches: Vec<&str> = rows.iter().map(|row| row["branch"].as_str().unwrap()).collect();
    branches.sort_unstable();
    assert_eq!(branches, ["1.6", "1.7", "a,b", "red"]);
}
