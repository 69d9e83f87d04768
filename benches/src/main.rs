//! Runs prlake beside git on a clone, and prints times, peak memory and ratios.

mod blame;
mod measure;
mod serve;
mod serve_client;

use std::io::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use measure::{cost, median, output};

/// Each calls one family of functions on many rows, and returns how many.
const FUNCTIONS: [(&str, &str); 4] = [
    ("tokens", "SELECT count(tokens(message)) FROM commits"),
    ("is_ancestor", "SELECT count(is_ancestor(c.sha, r.sha)) FROM releases r CROSS JOIN commits c"),
    ("patch_id", "SELECT count(coalesce(patch_id(hunk), '')) FROM hunks"),
    (
        "hunk_presence",
        "SELECT count(hunk_presence(h.hunk, b.text)) FROM (SELECT * FROM hunks WHERE year >= (SELECT max(year) - 1 FROM hunks)) h
         JOIN files f ON f.path = h.path AND f.branch = h.branch JOIN blobs b ON b.blob_id = f.blob_id",
    ),
];

/// A report that names no identifier, so that every passage is scored.
const TASK: &str =
    "Requests hang when the server closes the connection during a retry, and the error is never logged";

/// Runs prlake beside git on a clone. Build both first: cargo build --release --workspace
#[derive(Parser)]
struct Arguments {
    /// The repository to measure on. It is only read
    clone: PathBuf,
    /// How often to run each command. The median is printed
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Only compare blame with git's, on this many ranges
    #[arg(long, value_name = "RANGES")]
    blame: Option<usize>,
    /// Only measure `prlake serve`: this many questions of each op, then 32 clients during an ingest
    #[arg(long, value_name = "QUESTIONS", num_args = 0..=1, default_missing_value = "100")]
    serve: Option<usize>,
    /// How long those clients ask
    #[arg(long, default_value_t = 60, requires = "serve")]
    seconds: u64,
}

struct Bench {
    clone: PathBuf,
    runs: usize,
    program: PathBuf,
    scratch: tempfile::TempDir,
}

impl Bench {
    fn lake(&self, run: usize) -> PathBuf {
        self.scratch.path().join(format!("lake{run}"))
    }

    fn prlake(&self, lake: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).arg("--lake").arg(lake);
        command
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.clone).args(arguments);
        command
    }

    /// The lines of a query's one column.
    fn column(&self, query: &str) -> Result<Vec<String>> {
        let csv = output(&mut self.prlake(&self.lake(0), &["sql", "--format=csv", query]))?;
        Ok(csv.lines().skip(1).map(str::to_owned).collect())
    }

    fn time(&self, arguments: &[&str]) -> Result<measure::Cost> {
        median(self.runs, |_| cost(&mut self.prlake(&self.lake(0), arguments), &[0]))
    }

    fn ingest(&self) -> Result<()> {
        let ours =
            median(self.runs, |run| cost(self.prlake(&self.lake(run), &["ingest"]).arg(&self.clone), &[0]))?;
        println!("ingest of {} commits: {ours}", self.column("SELECT count(*) FROM commits")?[0]);
        let tips = self.column("SELECT tip_sha FROM branches")?;
        match median(self.runs, |_| cost(self.git(&["log", "-p"]).args(&tips), &[0])) {
            Ok(git) => {
                println!("git log -p: {git}; ingest takes {:.2} times that", ours.seconds / git.seconds)
            }
            Err(_) => println!("git log -p: no baseline, because it fails on this clone"),
        }
        Ok(())
    }

    fn reports(&self) -> Result<()> {
        println!("default report: {}", self.time(&["backport-gaps"])?);
        let ours = self.time(&["backport-gaps", "--scope=all", "--days=365"])?;
        let pairs = self.column(
            "SELECT merge_sha || ' ' || tip_sha FROM backport_gaps(scope => 'all', days => 365) JOIN branches USING (branch)",
        )?;
        println!("a year, scope all, {} rows: {ours}", pairs.len());
        if pairs.is_empty() {
            return Ok(());
        }

        // What a merge writes goes to the scratch folder, not into the clone.
        let objects =
            output(&mut self.git(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]))?;
        let (mut seconds, mut failed) = (0.0, 0);
        for (fix, tip) in pairs.iter().filter_map(|pair| pair.split_once(' ')) {
            let mut merge =
                self.git(&["merge-tree", "--write-tree", &format!("--merge-base={fix}^"), tip, fix]);
            merge
                .env("GIT_OBJECT_DIRECTORY", self.scratch.path())
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects.trim());
            match cost(&mut merge, &[0, 1]) {
                Ok(merge) => seconds += merge.seconds,
                Err(_) => failed += 1,
            }
        }
        let ratio = seconds / ours.seconds;
        println!(
            "git merge-tree for each row ({failed} failed, and are not counted): {seconds:.1} s; the report is {ratio:.1} times faster"
        );
        Ok(())
    }

    fn rankers(&self) -> Result<()> {
        let path =
            self.column("SELECT path FROM file_stats WHERE class = 'source' ORDER BY churn DESC LIMIT 1")?;
        println!("pr check: {}", self.time(&["pr-check", "--title", TASK, "--path", &path[0]])?);
        println!("duplicate check: {}", self.time(&["duplicate-check", "--title", TASK])?);
        println!("bisect, no window: {}", self.time(&["bisect-candidates", "--text", TASK])?);
        let tags = "SELECT tag FROM releases JOIN branches USING (branch) WHERE is_trunk AND is_primary AND NOT is_prerelease AND ordinal IS NOT NULL";
        if let [bad, good] = &self.column(&format!("{tags} ORDER BY ordinal DESC LIMIT 2"))?[..] {
            let cost = self.time(&[
                "bisect-candidates",
                "--text",
                TASK,
                "--good-version",
                good,
                "--bad-version",
                bad,
            ])?;
            println!("bisect, {good} to {bad}: {cost}");
        }
        Ok(())
    }

    /// Takes the trunk of a copy back, and then on by one change at a time.
    fn one_new_commit(&self) -> Result<()> {
        let (copy, lake) = (self.scratch.path().join("copy.git"), self.lake(self.runs));
        output(Command::new("git").args(["clone", "--bare", "--shared"]).arg(&self.clone).arg(&copy))?;
        let trunk = self.column("SELECT branch FROM branches WHERE is_trunk")?.remove(0);
        let changes = self.column(&format!(
            "SELECT merge_sha FROM (SELECT merge_sha, ordinal FROM pr_history JOIN branches USING (branch)
             WHERE is_trunk AND touches_source ORDER BY ordinal DESC LIMIT {}) ORDER BY ordinal",
            self.runs
        ))?;
        let ingest = |revision: &str| {
            output(Command::new("git").arg("-C").arg(&copy).args([
                "update-ref",
                &format!("refs/heads/{trunk}"),
                revision,
            ]))?;
            cost(self.prlake(&lake, &["ingest"]).arg(&copy), &[0])
        };
        let cost = median(changes.len(), |run| {
            ingest(&format!("{}~", changes[run])).and_then(|_| ingest(&changes[run]))
        })?;
        println!("ingest of one new change of source: {cost}");
        Ok(())
    }

    fn functions(&self) -> Result<()> {
        for (name, query) in FUNCTIONS {
            println!("{name} on {} rows: {}", self.column(query)?[0], self.time(&["sql", query])?);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let Arguments { clone, runs, blame, serve, seconds } = Arguments::parse();
    let bench = Bench {
        clone,
        runs,
        program: std::env::current_exe()?.with_file_name("prlake"),
        scratch: tempfile::tempdir()?,
    };
    if let Some(ranges) = blame {
        return bench.blame(ranges);
    }
    if let Some(questions) = serve {
        return bench.serve(questions, seconds);
    }
    bench.ingest()?;
    bench.one_new_commit()?;
    println!("context pack: {}", bench.time(&["context-pack", "--task", TASK])?);
    bench.rankers()?;
    bench.reports()?;
    bench.functions()
}
