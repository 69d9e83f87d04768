//! Histories whose cost may grow faster than their size, each at two sizes.

use std::fmt::Write as _;
use std::io::{Result, Seek, Write};
use std::path::Path;
use std::process::Command;

use crate::bench::Bench;
use crate::measure::{Cost, cost, output};

/// Writes a history of some size.
type Shape = fn(&mut History, usize);

/// Each with its smaller size. The larger has ten times the pairs.
const SHAPES: [(&str, usize, Shape); 3] = [
    ("Maintained branches, with 200 fixes", 6, many_branches),
    ("Fixes that are merged forward through three branches", 300, forward_merges),
    ("Fixes that each edit the lock file", 200, lock_file),
];

/// The input of `git fast-import`.
#[derive(Default)]
struct History {
    text: String,
    commits: usize,
}

type File = (String, String);

fn source(number: usize, step: &str) -> File {
    let text = format!(
        "def handle_{number}(request):\n    value = load_{number}(request)\n    value = {step}_{number}(value)\n    return store_{number}(value)\n"
    );
    (format!("src/part{}/handler{number}.py", number / 50), text)
}

impl History {
    /// If `is_merge`, its second parent is the commit that was made before it.
    fn commit(&mut self, branch: &str, message: &str, files: impl IntoIterator<Item = File>, is_merge: bool) {
        self.commits += 1;
        let (mark, time) = (self.commits, 1_750_000_000 + 60 * self.commits);
        let merge = if is_merge { format!("merge :{}\n", mark - 1) } else { String::new() };
        let header =
            format!("commit refs/heads/{branch}\nmark :{mark}\ncommitter Dev <dev@example.org> {time} +0000");
        write!(self.text, "{header}\ndata {}\n{message}\n{merge}", message.len()).ok();
        for (path, text) in files {
            writeln!(self.text, "M 100644 inline {path}\ndata {}\n{text}", text.len()).ok();
        }
    }

    /// Starts the trunk with this many faulty files, and cuts the branches.
    fn start(&mut self, files: usize, branches: usize) -> Vec<String> {
        self.commit("main", "Start", (0..files).map(|number| source(number, "plain")), false);
        let cut = |minor| {
            let branch = format!("release/1.{minor}");
            self.commit("main", &format!("Prepare {branch}"), [("VERSION".into(), branch.clone())], false);
            let mark = self.commits;
            writeln!(
                self.text,
                "reset refs/heads/{branch}\nfrom :{mark}\n\nreset refs/tags/v1.{minor}.0\nfrom :{mark}\n"
            )
            .ok();
            branch
        };
        (0..branches).map(cut).collect()
    }
}

fn many_branches(history: &mut History, branches: usize) {
    let branches = history.start(200, branches);
    for number in 0..200 {
        let title = format!("Fix a crash in handler {number}");
        history.commit("main", &format!("{title}\n\nCc: stable"), [source(number, "check")], false);
        for branch in branches.iter().filter(|_| number % 4 == 0) {
            history.commit(branch, &title, [source(number, "check")], false);
        }
    }
}

fn forward_merges(history: &mut History, fixes: usize) {
    let branches = [history.start(fixes, 3), vec!["main".into()]].concat();
    for number in 0..fixes {
        history.commit(
            &branches[0],
            &format!("Fix a crash in handler {number}"),
            [source(number, "check")],
            false,
        );
        for pair in branches.windows(2) {
            let message = format!("Merge branch '{}' into {}", pair[0], pair[1]);
            history.commit(&pair[1], &message, [source(number, "check")], true);
        }
    }
}

fn lock_file(history: &mut History, fixes: usize) {
    history.start(fixes, 2);
    let mut versions = [0; 100];
    for number in 0..fixes {
        versions[number * 37 % versions.len()] += 1;
        let entries = versions
            .iter()
            .enumerate()
            .map(|(at, patch)| format!("[[package]]\nname = \"p{at}\"\nversion = \"1.0.{patch}\"\n\n"));
        let files = [source(number, "check"), ("Cargo.lock".into(), entries.collect())];
        history.commit("main", &format!("Fix a crash in handler {number}\n\nCc: stable"), files, false);
    }
}

/// The cost of an ingest with its ledger, and of a report that judges anew.
fn measure(program: &Path, history: &History) -> Result<[Cost; 2]> {
    let bench = Bench::for_generated(program, 1)?;
    output(Command::new("git").args(["init", "--bare", "--initial-branch=main"]).arg(&bench.clone))?;
    let mut input = tempfile::tempfile()?;
    input.write_all(history.text.as_bytes())?;
    input.rewind()?;
    output(bench.git(&["fast-import", "--quiet"]).stdin(input))?;
    let ingest = bench.ingest(0)?;
    Ok([ingest, cost(bench.prlake(&bench.lake(0), &["backport-gaps"]).env("PRLAKE_LEDGER", "false"), &[0])?])
}

pub fn by_shape(program: &Path) -> Result<()> {
    println!("| History | Work | Smaller | Ten times the pairs | Time | Memory |\n|---|---|--:|--:|--:|--:|");
    for (name, size, write) in SHAPES {
        let [small, large] = [size, size * 10].map(|size| {
            let mut history = History::default();
            write(&mut history, size);
            measure(program, &history)
        });
        for (work, (small, large)) in
            ["Ingest", "Report with no ledger"].iter().zip(small?.into_iter().zip(large?))
        {
            let (time, memory) =
                (large.seconds / small.seconds, large.peak_bytes as f64 / small.peak_bytes as f64);
            println!("| {name}: {size} | {work} | {small} | {large} | {time:.1} | {memory:.1} |");
        }
    }
    Ok(())
}
