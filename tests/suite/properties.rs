//! Seeded property tests, with git as the oracle.

use std::io::Write;
use std::process::Stdio;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::*;

/// Commits with these parents, in any order of time, all merged into `main`.
fn import(repo: &Repo, commits: &[(Vec<prop::sample::Index>, u16)]) {
    let mut script = String::new();
    let mut commit = |branch: &str, mark: usize, time: u16, mut parents: Vec<usize>| {
        let mut seen = std::collections::HashSet::new();
        parents.retain(|&parent| seen.insert(parent));
        script += &format!("reset refs/heads/{branch}\ncommit refs/heads/{branch}\nmark :{mark}\n");
        script += &format!(
            "committer Dev <dev@example.org> {} +0000\ndata 3\n{mark:03}\n",
            1_700_000_000 + u32::from(time)
        );
        for (at, parent) in parents.iter().enumerate() {
            script += &format!("{} :{parent}\n", if at == 0 { "from" } else { "merge" });
        }
    };
    for (at, (parents, time)) in commits.iter().enumerate() {
        commit(
            &format!("topic{at}"),
            at + 1,
            *time,
            parents.iter().filter(|_| at > 0).map(|pick| pick.index(at) + 1).collect(),
        );
    }
    commit("main", commits.len() + 1, 0, (1..=commits.len()).rev().collect());
    let mut git = repo.git_command().args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    assert!(git.wait().unwrap().success());
    // Generation numbers keep git's own answers right when clocks are skewed.
    repo.git(&["commit-graph", "write", "--reachable"]);
}

#[tokio::test]
async fn is_ancestor_and_merge_base_agree_with_git_on_random_graphs() {
    for commits in samples(vec((vec(any::<prop::sample::Index>(), 0..4), any::<u16>()), 6..16), 12) {
        let repo = Repo::empty();
        import(&repo, &commits);
        let pairs = "SELECT a.sha AS a, b.sha AS b, is_ancestor(a.sha, b.sha) AS forward, is_ancestor(b.sha, a.sha) AS back,
            merge_base(a.sha, b.sha) AS base FROM commits a JOIN commits b ON a.sha <= b.sha";
        let answers = repo.sql(pairs).await;
        assert_eq!(answers.lines().count(), (commits.len() + 1) * (commits.len() + 2) / 2);
        for line in answers.lines() {
            let [a, b, forward, back, base] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let bases = Outcome::of(repo.git_command().args(["merge-base", "--all", a, b])).out;
            assert_eq!((forward == "true", back == "true"), (bases.trim() == a, bases.trim() == b), "{line}");
            assert!(if bases.is_empty() { base == "-" } else { bases.contains(base) }, "{line}: {bases}");
        }
    }
}

fn text() -> impl Strategy<Value = String> {
    let line = prop::sample::select(vec![
        "a\n", "b\n", "c\n", "\n", "}\n", "+d\n", "-- e\n", "@@ f\n", "g\r\n", "\\ h\n", "é\n",
    ]);
    (vec(line, 0..120), prop::sample::select(vec!["", "tail"]))
        .prop_map(|(lines, tail)| lines.concat() + tail)
}

#[tokio::test]
async fn git_rebuilds_each_new_file_from_the_old_one_and_the_hunks() {
    // Unrelated texts, and texts that share most of their lines.
    let edited = (text(), text(), any::<prop::sample::Index>(), 0..3).prop_map(|(old, other, at, kind)| {
        let lines: Vec<&str> = old.split_inclusive('\n').collect();
        let (head, tail) = lines.split_at(at.index(lines.len() + 1));
        let new = match kind {
            0 => other,
            1 => head.concat() + "new\n" + &tail.concat(),
            _ => "first\n".to_owned() + &head.concat() + &tail[tail.len().min(2)..].concat(),
        };
        (old, new)
    });
    let files = samples(edited, 150);
    let repo = Repo::empty();
    let old = repo.commit(
        "main",
        "Old",
        files.iter().enumerate().map(|(at, file)| add(&format!("{at}.c"), &file.0)),
    );
    let new = repo.commit(
        "main",
        "New",
        files.iter().enumerate().map(|(at, file)| add(&format!("{at}.c"), &file.1)),
    );

    let patch = format!(
        "SELECT string_agg(diff, '') AS patch FROM (
            SELECT concat('--- a/', path, chr(10), '+++ b/', path, chr(10), string_agg(hunk, '' ORDER BY old_start)) AS diff
            FROM hunks WHERE merge_sha = '{new}' GROUP BY path)"
    );
    std::fs::write(repo.home().join("patch"), repo.sql(&patch).await).unwrap();
    repo.git(&["read-tree", &old]);
    repo.git(&["apply", "--cached", "../patch"]);
    assert_eq!(repo.git(&["write-tree"]), repo.git(&["rev-parse", "HEAD^{tree}"]));
}

#[test]
fn versions_with_timestamps_sort_as_numbers() {
    let ascending = ["1.0.0.dev9999", "1.0.0.dev10000", "1.0.0", "1.0.99999999", "1.0.20240115120000", "1.1"];
    let keys = ascending.map(|name| prlake::udfs::Version::parse(name).unwrap().key());
    assert!(keys.is_sorted(), "{keys:?}");
}

#[test]
fn an_edit_gives_the_same_hunk_however_much_text_follows_it() {
    let text = |edited: usize, length: usize| -> String {
        (0..length)
            .map(|line| if line == edited { "größer\n".into() } else { format!("line {}\n", line % 7) })
            .collect()
    };
    for edited in [0, 36, 300] {
        let hunks = |length| {
            prlake::datasets::parsers::hunks_between(&text(usize::MAX, length), &text(edited, length))
        };
        assert_eq!((hunks(2000).len(), hunks(2000)), (1, hunks(edited + 50)));
    }
}
