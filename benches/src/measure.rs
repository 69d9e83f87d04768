//! Times whole processes.

use std::fmt;
use std::fs::File;
use std::io::{Error, Read, Result, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    pub peak_bytes: u64,
}

impl Cost {
    /// The cost of this and `next`, one after the other.
    pub fn then(self, next: Self) -> Self {
        Self { seconds: self.seconds + next.seconds, peak_bytes: self.peak_bytes.max(next.peak_bytes) }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} s, {} MB", self.seconds, self.peak_bytes / 1_000_000)
    }
}

/// Runs a command with its output thrown away. It must exit with one of `codes`.
pub fn cost(command: &mut Command, codes: &[i32]) -> Result<Cost> {
    cost_of(command.stdout(Stdio::null()), codes)
}

fn cost_of(command: &mut Command, codes: &[i32]) -> Result<Cost> {
    let errors = tempfile::tempfile()?;
    let began = Instant::now();
    let used = command.stderr(errors.try_clone()?).spawn()?.wait4()?;
    if !used.status.code().is_some_and(|code| codes.contains(&code)) {
        let (program, cause) = (command.get_program(), written_text(errors)?);
        return Err(Error::other(format!("{program:?} ended with {}: {cause}", used.status)));
    }
    Ok(Cost { seconds: began.elapsed().as_secs_f64(), peak_bytes: used.rusage.maxrss })
}

/// The run of median time.
pub fn median(runs: usize, run: impl FnMut(usize) -> Result<Cost>) -> Result<Cost> {
    let mut costs = (0..runs.max(1)).map(run).collect::<Result<Vec<_>>>()?;
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(costs[costs.len() / 2])
}

/// Runs a command for both its cost and what it prints.
pub fn cost_and_output(command: &mut Command, codes: &[i32]) -> Result<(Cost, String)> {
    let file = tempfile::tempfile()?;
    let cost = cost_of(command.stdout(file.try_clone()?), codes)?;
    Ok((cost, written_text(file)?))
}

fn written_text(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn output(command: &mut Command) -> Result<String> {
    let done = command.output()?;
    if !done.status.success() {
        return Err(Error::other(String::from_utf8_lossy(&done.stderr).into_owned()));
    }
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}
