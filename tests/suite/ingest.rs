//! What ingest reads from git.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

#[tokio::test]
async fn numbers_links_and_releases_come_from_git_alone() {
    let repo = Repo::with_releases(&["release/1.0", "dependabot/attrs-24.1"]);
    let commits = repo.merge_pr("main", 7, "fixes", "Fix arithmetic", [overflow_fix(), index_fix()]);
    repo.tag("main", "v1.1.0");
    let fix = repo.squash_pr(8, "Fix division\n\nFixes #3", [division_fix()]);
    repo.revert("main", &fix);
    repo.cherry_pick("release/1.0", &commits[0]);

    assert_eq!(
        repo.sql("SELECT branch, is_trunk, version FROM branches ORDER BY 1").await,
        "main true -\nrelease/1.0 false 1.0"
    );
    let changes = "SELECT pr_number, title, commit_count, linked_issues, first_release FROM pr_history WHERE pr_number > 0 ORDER BY 1";
    assert_eq!(repo.sql(changes).await, "7 Fix arithmetic 2 [] v1.1.0\n8 Fix division 1 [3] -");
    assert_eq!(
        repo.sql("SELECT kind, target_number FROM links ORDER BY 1").await,
        "backport_of 7\ncloses 3\nreverts 8"
    );
}

#[tokio::test]
async fn the_commits_of_a_rebased_pull_request_do_not_fix_each_other() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "First\n\nCloses #7", [overflow_fix()]);
    let head = repo.commit("main", "Second\n\nCloses #7", [index_fix()]);
    repo.git(&["update-ref", "refs/pull/7/head", &head]);

    assert_eq!(
        repo.sql(
            "SELECT count(pr_number) AS numbered, (SELECT count(*) FROM links) AS links FROM pr_history"
        )
        .await,
        "2 0"
    );
}

#[tokio::test]
async fn odd_files_are_marked_and_ingest_goes_on() {
    let repo = Repo::with_releases(&[]);
    std::os::unix::fs::symlink("src/sum.rs", repo.path().join("link")).unwrap();
    std::fs::write(repo.path().join(OsStr::from_bytes(b"caf\xe9.c")), b"// caf\xe9\n").unwrap();
    repo.commit(
        "main",
        "Odd files",
        [add("image.bin", "\0\x01"), add("huge.c", "x\n".repeat(2 << 20)), add("lost.c", "gone\n")],
    );
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},module", "1".repeat(40))]);
    repo.on("main", &["commit", "--message", "Submodule"]);
    let lost = repo.git(&["rev-parse", "HEAD:lost.c"]);
    std::fs::remove_file(repo.path().join(".git/objects").join(&lost[..2]).join(&lost[2..])).unwrap();

    assert_eq!(repo.ingest().await.unread_files, 2);
    let files = "SELECT c.path, f.mode, c.content, trim(chr(10) FROM b.text) AS text FROM file_changes c JOIN files f USING (path)
        LEFT JOIN blobs b ON b.blob_id = f.blob_id WHERE c.path <> 'src/sum.rs' ORDER BY 1";
    insta::assert_snapshot!(repo.sql(files).await, @r"
    caf\xe9.c file text // café
    huge.c file too_large -
    image.bin file binary -
    link symlink text src/sum.rs
    lost.c file absent -
    module submodule submodule -
    ");
}

#[tokio::test]
async fn empty_commits_octopus_merges_and_several_roots_pass() {
    let repo = Repo::with_releases(&["a", "b"]);
    repo.commit("a", "A", [add("a.c", "a\n")]);
    repo.commit("b", "B", [add("b.c", "b\n")]);
    repo.commit("main", "Empty", []);
    repo.on("main", &["merge", "--message", "Octopus", "a", "b"]);
    repo.git(&["switch", "--orphan", "other"]);
    repo.commit("other", "Second root", [add("c.c", "c\n")]);
    repo.on("main", &["merge", "--allow-unrelated-histories", "--message", "Join", "other"]);

    let changes = repo.sql("SELECT title, commit_count, files FROM pr_history ORDER BY ordinal").await;
    assert_eq!(
        changes,
        "Start 1 [\"src/sum.rs\"]\nEmpty 1 []\nOctopus 2 [\"a.c\",\"b.c\"]\nJoin 1 [\"c.c\"]"
    );
    assert_eq!(
        repo.sql("SELECT count(*) AS n FROM commits").await,
        repo.git(&["rev-list", "--count", "main"])
    );
}

#[tokio::test]
async fn a_second_ingest_reads_only_what_is_new() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    assert_eq!(repo.ingest().await.diffs_read, 2);
    assert!(!repo.ingest().await.is_changed);
    repo.squash_pr(8, "Fix indexing", [index_fix()]);
    assert_eq!(repo.ingest().await.diffs_read, 1);
}

#[test]
fn any_kind_of_clone_gives_the_default_branch_as_the_trunk() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.git(&["branch", "--move", "main", "development"]);
    repo.git(&["clone", "--bare", ".", "../bare.git"]);
    repo.git(&["clone", "--shared", ".", "../tracking"]);
    repo.git(&["-C", "../tracking", "switch", "--create", "main"]);
    repo.git(&["-C", "../tracking", "worktree", "add", "../linked"]);
    for (clone, name) in [("bare.git", "bare"), ("tracking/src", "tracking"), ("linked", "tracking")] {
        repo.run(&["ingest", &format!("../{clone}")]).ok();
        let branches = repo.run(&[
            "sql",
            "--repo",
            name,
            "--format=csv",
            "SELECT branch, is_trunk FROM branches ORDER BY 1",
        ]);
        assert_eq!(branches.ok(), "branch,is_trunk\n1.x,false\ndevelopment,true\n", "{clone}");
    }
}

#[test]
fn a_url_is_cloned_once_and_then_fetched() {
    let repo = Repo::with_releases(&["1.x"]);
    let url = format!("file://{}", repo.path().display());
    let report = || Outcome::of(prlake(repo.home()).args(["backport-gaps", &url])).ok();
    assert!(report().contains("Nothing to list."));
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    assert!(report().contains("#7   Fix overflow"));
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn another_repository_never_overwrites_a_name() {
    let (repo, other) = (Repo::with_releases(&[]), Repo::empty());
    other.commit("main", "Another start", [add("a.c", "a\n")]);
    repo.run(&["ingest"]).ok();
    let path = other.path().to_str().unwrap().to_owned();
    assert!(
        repo.run(&["ingest", &path])
            .error()
            .starts_with("the lake already holds another repository named tool")
    );

    assert!(repo.run(&["history", &path, "--path", "a.c"]).ok().contains("Another start"));
    assert!(repo.run(&["history", "--path", "src/sum.rs"]).ok().contains("Start"));
}

#[tokio::test]
async fn many_identical_files_are_each_followed_through_a_move() {
    let repo = Repo::with_releases(&[]);
    let path = |root: &str, number: u32| format!("{root}/part{number}/__init__.py");
    repo.commit("main", "Add", (0..300).map(|number| add(&path("old", number), "# Licence\n")));
    repo.commit("main", "Move", (0..300).map(|number| rename(&path("old", number), &path("src", number))));
    let followed = "SELECT count(*) FROM file_changes WHERE substr(old_path, 4) = substr(path, 4)";
    assert_eq!(repo.sql(followed).await, "300");
}

#[tokio::test]
async fn the_tags_of_a_deleted_branch_reach_what_it_forked_from() {
    let repo = Repo::with_releases(&["gone"]);
    for tag in ["v1.0.0", "v1.0.1"] {
        repo.commit("gone", tag, []);
        repo.tag("gone", tag);
    }
    repo.commit("main", "Later", [overflow_fix()]);
    repo.git(&["branch", "--delete", "--force", "gone"]);
    let query =
        "SELECT tag, subject FROM releases r JOIN commits c ON reaches(r.reach, c.ordinal) ORDER BY 1";
    assert_eq!(repo.sql(query).await, "v1.0.0 Start\nv1.0.1 Start");
}

#[tokio::test]
async fn an_ingest_that_is_cancelled_at_any_step_commits_nothing() {
    struct CancelledAt(&'static str, AtomicBool);
    impl prlake::Progress for CancelledAt {
        fn begin(&self, step: &str, _: usize) {
            self.1.fetch_or(step == self.0, Ordering::Relaxed);
        }
        fn is_cancelled(&self) -> bool {
            self.1.load(Ordering::Relaxed)
        }
    }
    let repo = Repo::with_releases(&["release/1.0"]);
    repo.ingest().await;
    let before = repo.engine().snapshot().await.unwrap().number;
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);

    for step in ["commits", "diffs", "symbols", "tables", "verdicts"] {
        let progress = CancelledAt(step, AtomicBool::new(false));
        let error = repo.engine().ingest(&repo.path(), Default::default(), progress).await.unwrap_err();
        assert_eq!(error.to_string(), "the ingest was cancelled, and nothing was committed", "{step}");
        assert_eq!(repo.engine().snapshot().await.unwrap().number, before, "{step}");
    }
    assert_eq!(repo.backport_gap(7).await, "release/1.0 gap fix_absent");
    assert!(repo.engine().verify(prlake::Repos::Only).await.unwrap().is_sound());
}
