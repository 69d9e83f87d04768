//! Writes a repository through `git fast-import`. Each commit edits one function of 4,096 files, a
//! third are fixes, and half of those are backported to the newest release branch.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{BufWriter, Error, Result, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::measure::output;

const FILES: u64 = 4096;
const FUNCTIONS: usize = 6;
const AUTHORS: u64 = 500;
/// 2005-01-01.
const START: u64 = 1_104_537_600;

/// The commit that last edited each function of each file.
type Edits = HashMap<u64, [u64; FUNCTIONS]>;

pub struct Generated {
    path: PathBuf,
    seconds_apart: u64,
    commits_per_release: u64,
    commits: u64,
    trunk: Edits,
    release: Option<(String, Edits)>,
}

/// SplitMix64, so that a size always gives the same repository.
fn mixed(number: u64) -> u64 {
    let mix = |value: u64, shift: u32, factor: u64| (value ^ (value >> shift)).wrapping_mul(factor);
    mix(mix(number.wrapping_add(0x9e37_79b9_7f4a_7c15), 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb)
        >> 8
}

fn text(file: u64, edits: &[u64; FUNCTIONS]) -> String {
    edits.iter().enumerate().fold(String::new(), |mut text, (at, edit)| {
        let body = format!(
            "    limit = request.budget_{edit}(attempt)\n    return min(limit, request.ceiling_{at})\n"
        );
        write!(text, "def handle_{file}_{at}(request, attempt):\n{body}\n\n").ok();
        text
    })
}

impl Generated {
    pub fn new(path: &Path, seconds_apart: u64, commits_per_release: u64) -> Result<Self> {
        output(Command::new("git").args(["init", "--bare", "--initial-branch=main"]).arg(path))?;
        let (commits, trunk, release) = Default::default();
        Ok(Self {
            path: path.to_owned(),
            seconds_apart,
            commits_per_release: commits_per_release.max(2),
            commits,
            trunk,
            release,
        })
    }

    pub fn grow(&mut self, commits: u64) -> Result<()> {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.path).args(["-c", "pack.compression=1", "fast-import", "--quiet"]);
        let mut import = git.stdin(Stdio::piped()).spawn()?;
        let mut stream = BufWriter::new(import.stdin.take().ok_or_else(|| Error::other("git has no stdin"))?);
        for branch in
            self.release.iter().map(|release| release.0.as_str()).chain((self.commits > 0).then_some("main"))
        {
            writeln!(stream, "reset refs/heads/{branch}\nfrom refs/heads/{branch}^0\n")?;
        }
        let end = self.commits + commits;
        while self.commits < end {
            self.change(&mut stream, end)?;
        }
        drop(stream);
        if import.wait()?.success() { Ok(()) } else { Err(Error::other("git fast-import failed")) }
    }

    fn change(&mut self, stream: &mut impl Write, end: u64) -> Result<()> {
        let (number, random) = (self.commits + 1, mixed(self.commits));
        let (file, function, is_fix) =
            (random % FILES, (random >> 12) as usize % FUNCTIONS, (random >> 20).is_multiple_of(3));
        let (author, time) = (
            format!("Dev {0} <dev{0}@example.org>", (random >> 24) % AUTHORS),
            START + number * self.seconds_apart,
        );
        let title = format!(
            "{} the budget of handle_{file}_{function} (#{number})",
            if is_fix { "Fix" } else { "Raise" }
        );
        let message = format!(
            "{title}\n\nA request that is retried gets the budget of its attempt, within the ceiling.\n"
        );
        let mut commit = |branch: &str, edits: &mut Edits| {
            let own = edits.entry(file).or_default();
            own[function] = number;
            let (path, text) =
                (format!("src/part{}/unit{}/file{file}.py", file % 16, file / 16 % 16), text(file, own));
            writeln!(
                stream,
                "commit refs/heads/{branch}\nauthor {author} {time} +0000\ncommitter {author} {time} +0000"
            )?;
            writeln!(
                stream,
                "data {}\n{message}M 644 inline {path}\ndata {}\n{text}",
                message.len(),
                text.len()
            )
        };
        commit("main", &mut self.trunk)?;
        self.commits += 1;
        if let Some((branch, edits)) =
            self.release.as_mut().filter(|_| is_fix && random >> 40 & 1 == 0 && number < end)
        {
            commit(branch, edits)?;
            self.commits += 1;
        }
        let release = (self.commits + self.commits_per_release / 2) / self.commits_per_release;
        let branch = format!("release/{release}.0");
        if release > 0 && self.release.as_ref().is_none_or(|known| known.0 != branch) {
            writeln!(
                stream,
                "reset refs/heads/{branch}\nfrom refs/heads/main\n\nreset refs/tags/v{release}.0.0\nfrom refs/heads/main\n"
            )?;
            self.release = Some((branch, self.trunk.clone()));
        }
        Ok(())
    }
}
