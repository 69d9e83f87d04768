use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use prlake::{Answer, Engine, IngestOptions, IngestSummary, Row};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Outcome, SUM, lines, prlake, without_ledger};

/// With this set, a changed plan is tested with no rebuild.
const SQL_FOLDER: &str = "PRLAKE_SQL_FOLDER";
/// 2025-01-01, in seconds.
const START: i64 = 1_735_689_600;

#[derive(Clone)]
pub enum Edit {
    Add(String, Vec<u8>),
    Replace(String, String, String),
    Rename(String, String),
}

pub fn add(path: &str, content: impl AsRef<[u8]>) -> Edit {
    Edit::Add(path.into(), content.as_ref().into())
}

pub fn edit(path: &str, old: &str, new: &str) -> Edit {
    Edit::Replace(path.into(), old.into(), new.into())
}

pub fn rename(old: &str, new: &str) -> Edit {
    Edit::Rename(old.into(), new.into())
}

impl Edit {
    /// The same replacement, in another file.
    pub fn at(self, path: &str) -> Self {
        let Self::Replace(_, old, new) = self else { panic!("only a replacement can move") };
        Self::Replace(path.into(), old, new)
    }

    pub fn undone(self) -> Self {
        let Self::Replace(path, old, new) = self else { panic!("only a replacement can be undone") };
        Self::Replace(path, new, old)
    }
}

/// A real clone with a lake beside it. Its clock moves an hour with each git command that commits.
pub struct Repo {
    home: TempDir,
    now: Cell<i64>,
}

impl Repo {
    pub fn empty() -> Self {
        let repo = Self { home: TempDir::new().unwrap(), now: Cell::new(START) };
        fs::create_dir(repo.path()).unwrap();
        repo.git(&["init", "--initial-branch=main"]);
        repo
    }

    /// A trunk with `src/sum.rs`, and branches that fork there.
    pub fn with_releases(branches: &[&str]) -> Self {
        let repo = Self::empty();
        repo.commit("main", "Start", [add("src/sum.rs", SUM)]);
        branches.iter().for_each(|branch| repo.fork(branch));
        repo
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn path(&self) -> PathBuf {
        self.home().join("tool")
    }

    pub fn lake(&self) -> PathBuf {
        self.home().join("lake")
    }

    pub fn git_command(&self) -> Command {
        self.command("git")
    }

    /// Runs a shell script in the clone, as a person would.
    pub fn shell(&self, script: &str) -> Outcome {
        self.now.set(self.now.get() + 3600);
        Outcome::of(self.command("sh").args(["-c", script]))
    }

    /// A clone of this one, with no remote, that goes on from the same time.
    pub fn forked(&self) -> Self {
        let fork = Self::empty();
        fork.now.set(self.now.get() + 1800);
        fork.git(&["pull", self.path().to_str().unwrap(), "main"]);
        fork
    }

    fn command(&self, program: &str) -> Command {
        let mut git = Command::new(program);
        git.current_dir(self.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_EDITOR", "true");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "Dev").env(format!("GIT_{role}_EMAIL"), "dev@example.org");
            git.env(format!("GIT_{role}_DATE"), format!("{} +0000", self.now.get()));
        }
        git
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Outcome::of(self.git_command().args(arguments)).ok().trim_end().to_owned()
    }

    pub fn wait_days(&self, days: i64) {
        self.now.set(self.now.get() + days * 86_400);
    }

    /// Runs a git command that commits on `branch`, and returns the new tip.
    #[track_caller]
    pub fn on(&self, branch: &str, arguments: &[&str]) -> String {
        self.switch(branch);
        self.now.set(self.now.get() + 3600);
        self.git(arguments);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn switch(&self, branch: &str) {
        if self.git(&["branch", "--show-current"]) != branch {
            self.git(&["switch", branch]);
        }
    }

    pub fn fork(&self, branch: &str) {
        self.git(&["branch", branch, "main"]);
    }

    pub fn tag(&self, branch: &str, tag: &str) {
        self.on(branch, &["tag", "--annotate", "--message", tag, tag]);
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path().join(path).parent().unwrap()).unwrap();
        fs::write(self.path().join(path), content).unwrap();
    }

    #[track_caller]
    pub fn commit(&self, branch: &str, message: &str, edits: impl IntoIterator<Item = Edit>) -> String {
        self.switch(branch);
        for edit in edits {
            match edit {
                Edit::Add(path, content) => self.write(&path, content),
                Edit::Replace(path, old, new) => {
                    let text = fs::read_to_string(self.path().join(&path)).unwrap();
                    assert!(text.contains(&old), "{path} on {branch} has no {old:?}");
                    self.write(&path, text.replacen(&old, &new, 1));
                }
                Edit::Rename(old, new) => {
                    self.write(&new, fs::read(self.path().join(&old)).unwrap());
                    fs::remove_file(self.path().join(old)).unwrap();
                }
            }
        }
        self.git(&["add", "--all"]);
        self.on(branch, &["commit", "--allow-empty", "--message", message])
    }

    /// Squash-merges a pull request into the trunk.
    pub fn squash_pr(&self, number: u32, title: &str, edits: impl IntoIterator<Item = Edit>) -> String {
        let (subject, body) = title.split_once('\n').unwrap_or((title, ""));
        self.commit("main", &format!("{subject} (#{number})\n{body}"), edits)
    }

    /// Merges a pull request with one commit for each edit. Returns the commits, then the merge.
    pub fn merge_pr(
        &self,
        base: &str,
        number: u32,
        head: &str,
        title: &str,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Vec<String> {
        self.git(&["branch", head, base]);
        let commit = |(at, edit)| self.commit(head, &format!("{title}, step {at}"), [edit]);
        let mut commits: Vec<String> = edits.into_iter().enumerate().map(commit).collect();
        let message = format!("Merge pull request #{number} from dev/{head}\n\n{title}");
        commits.push(self.on(base, &["merge", "--no-ff", "--message", &message, head]));
        self.git(&["branch", "--delete", "--force", head]);
        commits
    }

    pub fn cherry_pick(&self, branch: &str, sha: &str) -> String {
        self.on(branch, &["cherry-pick", "-x", sha])
    }

    pub fn revert(&self, branch: &str, sha: &str) -> String {
        self.on(branch, &["revert", "--no-edit", sha])
    }

    pub fn engine(&self) -> Engine {
        Engine::open(self.lake()).unwrap().with_sql_folder(std::env::var_os(SQL_FOLDER).map(PathBuf::from))
    }

    /// The same, but it neither reads nor writes a ledger.
    pub fn engine_without_ledger(&self) -> Engine {
        without_ledger(self.engine())
    }

    pub async fn ingest_with(&self, choose: impl FnOnce(&mut IngestOptions)) -> IngestSummary {
        let mut options = IngestOptions::default();
        options.keep_since = true;
        choose(&mut options);
        self.engine().ingest(&self.path(), options, ()).await.unwrap()
    }

    pub async fn ingest(&self) -> IngestSummary {
        self.ingest_with(|_| ()).await
    }

    /// Brings the lake up to date, and runs an op.
    pub async fn try_op(&self, name: &str, arguments: Value) -> prlake::Result<Answer> {
        self.ingest().await;
        super::ask(&self.engine(), name, arguments).await
    }

    pub async fn op(&self, name: &str, arguments: Value) -> Vec<Row> {
        self.try_op(name, arguments).await.unwrap().rows().unwrap()
    }

    pub async fn gap_rows(&self, pr: u32) -> Vec<Row> {
        self.op("backport_gap", json!({ "pr": pr })).await
    }

    /// The branch, verdict and reason of a fix on each branch.
    pub async fn backport_gap(&self, pr: u32) -> String {
        lines(&self.gap_rows(pr).await, "branch verdict reason")
    }

    /// The pull request and branch of each row that fails the gate in the default report.
    pub async fn wanted_gaps(&self) -> String {
        super::open_wanted_rows(&self.try_op("backport_gaps", json!({})).await.unwrap())
    }

    /// Brings the lake up to date, and gives every column of a query as lines.
    pub async fn sql(&self, query: &str) -> String {
        self.ingest().await;
        let answer = self.engine().sql(query).await.unwrap();
        let names: Vec<&str> =
            answer.items.schema_ref().fields().iter().map(|field| field.name().as_str()).collect();
        lines(&answer.rows().unwrap(), &names.join(" "))
    }

    /// The program, run inside the clone with this lake as its default.
    pub fn program(&self) -> Command {
        let mut command = prlake(self.home());
        command.current_dir(self.path()).env("PRLAKE_LAKE", self.lake());
        command.envs(std::env::var_os(SQL_FOLDER).map(|folder| (SQL_FOLDER, folder)));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.program().args(arguments))
    }
}
