//! Plays random projects, and holds the gate to what the play knows of each branch's bugs.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::support::*;

/// Branch names from the oldest to the newest, each with the start of its tags. A name that ends in `>` is a series,
/// and those after it that start with `>` are cut from it.
const LAYOUTS: [&[(&str, &str)]; 8] = [
    &[("release/1.9", "v1.9"), ("release/1.10", "v1.10"), ("release/2.0", "v2.0")],
    &[("6.2.x", "6.2"), ("7.0.x", "7.0")],
    &[("7.x>", ""), (">7.14", "v7.14"), (">7.15", "v7.15"), ("8.0", "v8.0")],
    &[("dev-v3>", ""), (">release-3.9", "v3.9"), ("release-4.0", "v4.0")],
    &[("stable/2023.2", "2023.2"), ("stable/2024.1", "2024.1")],
    &[("REL_12_STABLE", "v12"), ("REL_13_STABLE", "v13"), ("REL_14_STABLE", "v14")],
    &[("parser-1.x", "parser-v1.0"), ("v3.x", "v3.0"), ("4-1-stable", "v4.1")],
    &[("stable", "v1.0")],
];
const WANTED: [&str; 4] =
    ["CVE-2025-1234", "GHSA-2222-3333-4444", "See GO-2025-1000.", "Cc: stable@example.org"];
const BUGS: usize = 6;

#[derive(Debug, Clone, Copy)]
enum Pick {
    Clean,
    Unrecorded,
    /// Made by hand, with another name for a variable.
    Adapted,
    /// One of the fix's two edits is left out.
    Half,
    /// The old line is kept beside the new one.
    KeptOldLine,
    /// Only the trailer is there.
    Empty,
    Reverted,
    /// Taken out by a commit that does not say so.
    Undone,
}

#[derive(Debug, Clone)]
enum Step {
    /// The next bug is fixed on the trunk, with one of `WANTED` or none. Then each branch picks it or does not.
    Fix(Option<&'static str>, Vec<Option<Pick>>),
    Wait(i64),
    CutBranch,
    /// A branch that lacks a fix gets it whole.
    Repair(Index),
}

fn step() -> impl Strategy<Value = Step> {
    use Pick::*;
    let pick = select(vec![Clean, Unrecorded, Adapted, Half, KeptOldLine, Empty, Reverted, Undone]);
    let mark = prop::option::weighted(0.8, select(WANTED.to_vec()));
    prop_oneof![
        4 => (mark, vec(prop::option::weighted(0.8, pick), 4)).prop_map(|(mark, picks)| Step::Fix(mark, picks)),
        2 => (20..160_i64).prop_map(Step::Wait),
        3 => Just(Step::CutBranch),
        1 => any::<Index>().prop_map(Step::Repair),
    ]
}

/// The file of one bug, with these lines in its two faulty places.
fn source(bug: usize, first: &str, second: &str) -> [Edit; 1] {
    let function = |name: &str, lines: &str| {
        format!(
            "fn {name}_{bug}(request: &Request) {{\n    let session = open_{name}_{bug}(request);\n    \
             check_{name}_quota(&session);\n{lines}    count_{name}_bytes(&session);\n    close_{name}_{bug}(session);\n}}\n\n"
        )
    };
    [add(&format!("src/part{bug}.rs"), function("upload", first) + &function("download", second))]
}

const OLD: [&str; 2] = ["    copy_without_limit(request.body);\n", "    follow_any_link(request.path);\n"];
const NEW: [&str; 2] = [
    "    copy_at_most(request.body, session.remaining_budget());\n",
    "    stay_inside(session.root_folder(), request.path);\n",
];

struct Project {
    repo: Repo,
    uncut: &'static [(&'static str, &'static str)],
    branches: Vec<(&'static str, &'static str)>,
    /// Each fix's commit, and whether it is wanted. The pull request of fix `n` is `100 + n`.
    fixes: Vec<(String, bool)>,
    /// The bugs that each branch still has, although the trunk has fixed them.
    bugs: BTreeMap<&'static str, Vec<usize>>,
    releases: usize,
}

impl Project {
    fn start(layout: &'static [(&'static str, &'static str)]) -> Self {
        let repo = Repo::empty();
        repo.commit("main", "Start", (0..BUGS).flat_map(|bug| source(bug, OLD[0], OLD[1])));
        let mut project = Self {
            repo,
            uncut: layout,
            branches: Vec::new(),
            fixes: Vec::new(),
            bugs: BTreeMap::new(),
            releases: 0,
        };
        project.cut_branch();
        project
    }

    fn cut_branch(&mut self) {
        let Some((&(name, tags), later)) = self.uncut.split_first() else { return };
        let parent = if name.starts_with('>') { self.branches[0].0 } else { "main" };
        let branch = name.trim_matches('>');
        self.repo.commit(parent, "Raise the version", [add("VERSION", branch)]);
        self.repo.git(&["branch", branch, parent]);
        self.bugs.insert(branch, self.bugs.get(parent).cloned().unwrap_or_default());
        self.branches.push((branch, tags));
        self.uncut = later;
        self.release_all();
    }

    /// A branch that goes silent for good is end-of-life, so each goes on releasing.
    fn release_all(&mut self) {
        self.releases += 1;
        for (branch, tags) in &self.branches {
            self.repo.commit(
                branch,
                "Prepare a release",
                [add("NEWS", format!("{branch} {}", self.releases))],
            );
            if !tags.is_empty() {
                self.repo.tag(branch, &format!("{tags}.{}", self.releases));
            }
        }
    }

    fn fix(&mut self, mark: Option<&str>, picks: &[Option<Pick>]) {
        let bug = self.fixes.len();
        if bug == BUGS {
            return;
        }
        let message = format!("Fix the limits of part {bug}\n\n{}", mark.unwrap_or("It was slow."));
        let sha = self.repo.squash_pr(100 + bug as u32, &message, source(bug, NEW[0], NEW[1]));
        self.fixes.push((sha, mark.is_some()));
        for (&(branch, _), pick) in self.branches.iter().zip(picks) {
            if !pick.is_some_and(|pick| self.pick(branch, bug, pick)) {
                self.bugs.get_mut(branch).unwrap().push(bug);
            }
        }
    }

    /// Returns whether the bug is gone.
    fn pick(&self, branch: &str, bug: usize, pick: Pick) -> bool {
        let (repo, fix) = (&self.repo, &self.fixes[bug].0);
        let recorded = format!("Port the limits of part {bug}\n\n(cherry picked from commit {fix})");
        let port = |message: &str, first: &str, second: &str| {
            repo.commit(branch, message, source(bug, first, second))
        };
        match pick {
            Pick::Clean => port(&recorded, NEW[0], NEW[1]),
            Pick::Unrecorded => port("Take a change from the trunk", NEW[0], NEW[1]),
            Pick::Adapted => port(&recorded, &NEW[0].replace("remaining_budget", "budget"), NEW[1]),
            Pick::Half => port(&recorded, NEW[0], OLD[1]),
            Pick::KeptOldLine => port(&recorded, &format!("{}{}", OLD[0], NEW[0]), NEW[1]),
            Pick::Empty => port(&recorded, OLD[0], OLD[1]),
            Pick::Reverted => repo.revert(branch, &port(&recorded, NEW[0], NEW[1])),
            Pick::Undone => {
                port(&recorded, NEW[0], NEW[1]);
                port("Tidy up", OLD[0], OLD[1])
            }
        };
        matches!(pick, Pick::Clean | Pick::Unrecorded | Pick::Adapted)
    }

    fn missing(&self) -> Vec<(&'static str, usize)> {
        self.bugs.iter().flat_map(|(&branch, bugs)| bugs.iter().map(move |&bug| (branch, bug))).collect()
    }

    fn repair(&mut self, (branch, bug): (&str, usize)) {
        self.pick(branch, bug, Pick::Clean);
        self.bugs.get_mut(branch).unwrap().retain(|&other| other != bug);
    }

    /// The gate fails on each wanted fix that is missing, and on no fix that is there.
    async fn check(&self, story: &str) {
        self.repo.switch("main");
        let answer = self.repo.try_op("backport_gaps", json!({"check": true})).await.unwrap();
        let open = open_wanted_rows(&answer);
        let row = |&(branch, bug): &(&str, usize)| format!("{} {branch}", 100 + bug);
        let missing = self.missing();
        for wanted in missing.iter().filter(|(_, bug)| self.fixes[*bug].1).map(row) {
            assert!(open.lines().any(|line| line == wanted), "{wanted} is not in:\n{open}\n{story}");
        }
        for line in open.lines() {
            assert!(missing.iter().any(|pair| row(pair) == line), "{line} is no gap\n{story}");
        }
        assert_eq!(answer.parts[0].verdict.as_deref(), Some(if open.is_empty() { "pass" } else { "fail" }));
    }
}

#[tokio::test]
async fn the_gate_fails_while_a_wanted_fix_is_missing_and_passes_once_all_are_picked() {
    for (layout, steps) in LAYOUTS.into_iter().zip(samples(vec(step(), 8..14), LAYOUTS.len())) {
        let story = format!("{layout:?}\n{steps:?}");
        let mut project = Project::start(layout);
        for step in &steps {
            match step {
                Step::Fix(mark, picks) => project.fix(*mark, picks),
                Step::CutBranch => project.cut_branch(),
                Step::Wait(days) => {
                    project.repo.wait_days(*days);
                    project.release_all();
                }
                Step::Repair(_) if project.missing().is_empty() => {}
                Step::Repair(index) => project.repair(*index.get(&project.missing())),
            }
        }
        project.check(&story).await;
        project.missing().into_iter().for_each(|pair| project.repair(pair));
        project.check(&story).await;
    }
}
