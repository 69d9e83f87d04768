//! Plays random histories. After each ingest the ledger equals a fresh lake's, and answers equal those of the live plan.

use prlake::{Engine, IngestOptions};
use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
use serde_json::{Value, json};

use crate::support::*;

const PLAYS: usize = 2;
const INGESTS: usize = 5;
const FILES: usize = 4;
const FUNCTIONS: usize = 3;
const MARKS: [&str; 4] = ["CVE-2025-1234", "Cc: stable@example.org", "It was slow.", "Backport: no"];
const SETTINGS: [&str; 5] = [
    "days = 20",
    "fix_title_pattern = '(?i)limit'",
    "[policies]\n'1.0.x' = 'eol'",
    "[policies]\n'1.0.x' = 'security'",
    "",
];

fn function(name: &str) -> String {
    format!(
        "fn {name}(request: &Request) {{\n    let session = open_{name}(request);\n    check_quota_of_{name}(&session);\n    \
         copy_{name}(request.body, LIMIT_0);\n    count_bytes_of_{name}(&session);\n    close_{name}(session);\n}}\n\n"
    )
}

struct Play {
    repo: Repo,
    random: TestRng,
    branches: Vec<String>,
    /// The fixes that were made, on any branch.
    fixes: Vec<String>,
    story: Vec<String>,
}

impl Play {
    fn start(random: TestRng) -> Self {
        let repo = Repo::empty();
        let file = |file| {
            let functions = (0..FUNCTIONS).map(|at| function(&format!("part{file}_step{at}")));
            add(&format!("src/part{file}.rs"), functions.collect::<String>())
        };
        repo.commit("main", "Start", (0..FILES).map(file));
        let mut play =
            Self { repo, random, branches: vec!["main".into()], fixes: Vec::new(), story: Vec::new() };
        for _ in 0..2 {
            play.cut_branch();
            (0..3).for_each(|_| play.fix("main"));
        }
        play
    }

    fn choose<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.random.next_u32() as usize % among.len()].clone()
    }

    fn some_file(&mut self, branch: &str) -> (String, String) {
        let listed = self.repo.git(&["ls-tree", "-r", "--name-only", branch, "src"]);
        let path = self.choose(&listed.lines().collect::<Vec<_>>()).to_owned();
        (self.repo.git(&["show", &format!("{branch}:{path}")]) + "\n", path)
    }

    fn cut_branch(&mut self) {
        let branch = format!("1.{}.x", self.branches.len() - 1);
        self.repo.fork(&branch);
        self.branches.push(branch);
    }

    fn fix(&mut self, branch: &str) {
        let ((text, path), number) = (self.some_file(branch), 100 + self.fixes.len());
        let old = self.choose(&text.lines().filter(|line| line.contains("copy_")).collect::<Vec<_>>());
        let new = format!(
            "{}(request.checked_part_{number}(), session.budget_{number});",
            old.split('(').next().unwrap()
        );
        let cause = self.fixes.last().filter(|_| number % 3 == 0).map(|sha| format!("\nFixes: {sha}"));
        let message = format!(
            "Fix a limit in {path} (#{number})\n\n{}{}",
            self.choose(&MARKS),
            cause.unwrap_or_default()
        );
        self.fixes.push(self.repo.commit(branch, &message, [edit(&path, old, &new)]));
    }

    /// Runs a git command that commits, and takes it back if it meets a conflict.
    fn attempt(&self, branch: &str, arguments: &[&str]) {
        self.repo.on(branch, &["status"]);
        if !self.repo.git_command().args(arguments).output().unwrap().status.success() {
            self.repo.git(&["reset", "--hard"]);
        }
    }

    fn step(&mut self) {
        let (branch, fix) = (self.choose(&self.branches.clone()), self.choose(&self.fixes.clone()));
        let kinds = [
            "fix",
            "fix",
            "own fix",
            "pick",
            "pick",
            "bare pick",
            "revert",
            "revert tip",
            "force-push",
            "cut",
            "rename",
            "move",
            "merge",
            "wait",
            "tag",
            "settings",
            "dismiss",
        ];
        let (kind, count) = (self.choose(&kinds), self.story.len());
        self.story.push(format!("{kind} {branch} {}", &fix[..7]));
        match kind {
            "fix" => self.fix("main"),
            "own fix" => self.fix(&branch),
            "pick" => self.attempt(&branch, &["cherry-pick", "-x", &fix]),
            "bare pick" => self.attempt(&branch, &["cherry-pick", &fix]),
            "revert" => self.attempt(&branch, &["revert", "--no-edit", &fix]),
            "revert tip" => self.attempt(&branch, &["revert", "--no-edit", "HEAD"]),
            "force-push" if self.repo.git(&["rev-list", "--count", &branch]) != "1" => {
                self.attempt(&branch, &["reset", "--hard", "HEAD^"]);
            }
            "cut" => self.cut_branch(),
            "rename" => {
                let path = self.some_file(&branch).1;
                self.repo.commit(
                    &branch,
                    "Rename a file",
                    [rename(&path, &format!("src/renamed{count}.rs"))],
                );
            }
            "move" => {
                let (text, path) = self.some_file(&branch);
                if let Some((first, rest)) =
                    text.split_once("}\n\n").filter(|(_, rest)| rest.contains("copy_"))
                {
                    let edits =
                        [add(&path, rest), add(&format!("src/moved{count}.rs"), format!("{first}}}\n"))];
                    self.repo.commit(&branch, "Move a function", edits);
                }
            }
            "merge" => self.attempt(&branch, &["merge", "--no-ff", "--no-edit", "--strategy=ours", "1.0.x"]),
            "wait" => self.repo.wait_days([15, 80, 200][count % 3]),
            "tag" => self
                .repo
                .tag(&branch, &format!("v{}.{count}", branch.replace("main", "2.0").trim_end_matches(".x"))),
            "settings" => {
                let settings = self.choose(&SETTINGS);
                self.repo.commit("main", "Change the settings", [add("prlake.toml", settings)]);
            }
            _ => {
                let entry = format!("[[dismissal]]\ncommit = '{fix}'\nreason = 'Too risky'\n");
                self.repo.commit("main", "Dismiss a fix", [add(".prlake/dismissals.toml", entry)]);
            }
        }
        self.repo.switch("main");
    }
}

async fn ledger_rows(engine: &Engine) -> Vec<String> {
    let mut all = Vec::new();
    for table in ["verdicts", "judged_changes", "branch_policies"] {
        let rows = engine.sql(&format!("SELECT * FROM {table}")).await.unwrap().rows().unwrap();
        all.extend(rows.iter().map(|row| format!("{table} {row}")));
    }
    all.sort();
    all
}

async fn whole_answer(engine: &Engine, op: &str, arguments: &Value) -> Result<Value, String> {
    let answer = ask(engine, op, arguments.clone()).await.map_err(|error| error.to_string())?;
    Ok(json!([answer.rows().unwrap(), format!("{:?} {}", answer.parts, answer.items.schema())]))
}

#[tokio::test]
async fn the_ledger_equals_a_fresh_one_and_the_live_plan_after_any_history() {
    let mut random = seeded_random();
    for _ in 0..PLAYS {
        let mut play = Play::start(random);
        play.repo.ingest().await;
        for ingest in 0..INGESTS {
            (0..=ingest % 3).for_each(|_| play.step());
            play.repo.ingest().await;
            let fresh = Engine::open(play.repo.home().join(format!("fresh{ingest}"))).unwrap();
            fresh.ingest(&play.repo.path(), IngestOptions::default(), ()).await.unwrap();
            let (kept, expected) = (ledger_rows(&play.repo.engine()).await, ledger_rows(&fresh).await);
            assert!(expected.iter().any(|row| row.starts_with("verdicts")), "{:#?}", play.story);
            let odd = |one: &[String], other: &[String]| one.iter().find(|row| !other.contains(row)).cloned();
            assert_eq!(odd(&kept, &expected), odd(&expected, &kept), "{:#?}", play.story);
            assert_eq!(kept.len(), expected.len());

            let fix = play.choose(&play.fixes.clone());
            let questions = [
                ("backport_gaps", json!({"check": true})),
                ("backport_gap", json!({"commit": fix})),
                ("backport_gaps", json!({"scope": "all", "since": "fork"})),
                ("first_build", json!({"commit": fix})),
                ("backport_gaps", json!({"days": 365, "branch": ["1.1.x"]})),
            ];
            let (op, arguments) = &questions[ingest % questions.len()];
            assert_eq!(
                whole_answer(&play.repo.engine(), op, arguments).await,
                whole_answer(&play.repo.engine_without_ledger(), op, arguments).await,
                "{op} {arguments} {:#?}",
                play.story
            );
        }
        random = play.random;
    }
}
