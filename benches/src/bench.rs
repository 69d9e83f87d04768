//! Runs prlake and git on one clone, with lakes in a scratch folder.

use std::io::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{Cost, cost, median, output};

/// A report that names no identifier, so that every passage is scored.
pub const TASK: &str =
    "Requests hang when the server closes the connection during a retry, and the error is never logged";

pub struct Bench {
    pub clone: PathBuf,
    pub runs: usize,
    pub program: PathBuf,
    pub scratch: tempfile::TempDir,
}

impl Bench {
    pub fn new(program: &Path, clone: &Path, runs: usize) -> Result<Self> {
        Ok(Self { clone: clone.into(), runs, program: program.into(), scratch: tempfile::tempdir()? })
    }

    /// For a repository that is still to be generated.
    pub fn for_generated(program: &Path, runs: usize) -> Result<Self> {
        let bench = Self::new(program, Path::new(""), runs)?;
        Ok(Self { clone: bench.scratch.path().join("generated.git"), ..bench })
    }

    /// The same on a copy of the clone, whose trunk may be moved.
    pub fn on_copy(self) -> Result<Self> {
        let copy = self.scratch.path().join("copy.git");
        output(Command::new("git").args(["clone", "--bare", "--shared"]).arg(&self.clone).arg(&copy))?;
        let bench = Self { clone: copy, ..self };
        // A clone's release branches are often only remote-tracking ones, which a copy lacks.
        output(&mut bench.git(&["fetch", "origin", "refs/remotes/*:refs/remotes/*"]))?;
        Ok(bench)
    }

    /// Moves the trunk of a copy, and ingests it.
    pub fn ingest_at(&self, trunk: &str, revision: &str) -> Result<Cost> {
        let patterns = [format!("refs/heads/{trunk}"), format!("refs/remotes/*/{trunk}")];
        for name in output(self.git(&["for-each-ref", "--format=%(refname)"]).args(patterns))?.lines() {
            output(&mut self.git(&["update-ref", name, revision]))?;
        }
        self.ingest(0)
    }

    pub fn trunk(&self) -> Result<String> {
        Ok(self.column("SELECT branch FROM branches WHERE is_trunk")?.concat())
    }

    pub fn lake(&self, run: usize) -> PathBuf {
        self.scratch.path().join(format!("lake{run}"))
    }

    pub fn prlake(&self, lake: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).arg("--lake").arg(lake);
        command
    }

    pub fn git(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(["-c", "core.quotePath=false", "-C"]).arg(&self.clone).args(arguments);
        command
    }

    pub fn ingest(&self, run: usize) -> Result<Cost> {
        cost(self.prlake(&self.lake(run), &["ingest"]).arg(&self.clone), &[0])
    }

    pub fn rows(&self, query: &str) -> Result<Vec<serde_json::Value>> {
        let lines = output(&mut self.prlake(&self.lake(0), &["sql", "--format=jsonl", query]))?;
        Ok(lines.lines().map(str::parse).collect::<serde_json::Result<_>>()?)
    }

    /// The values of a query's one column.
    pub fn column(&self, query: &str) -> Result<Vec<String>> {
        let rows = self.rows(query)?;
        let values = rows.iter().filter_map(|row| row.as_object()?.values().next());
        Ok(values.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect())
    }

    pub fn time(&self, arguments: &[&str]) -> Result<Cost> {
        median(self.runs, |_| cost(&mut self.prlake(&self.lake(0), arguments), &[0]))
    }

    pub fn busiest_file(&self) -> Result<String> {
        let query = "SELECT path FROM file_stats JOIN branches USING (branch) WHERE is_trunk AND class = 'source' ORDER BY churn DESC, path LIMIT 1";
        self.column(query)?.pop().ok_or_else(|| std::io::Error::other("the trunk has no source file"))
    }
}
