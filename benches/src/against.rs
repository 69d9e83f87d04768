//! The same work by two builds of prlake, in one run.

use std::io::{Error, Result};

use crate::bench::Bench;
use crate::measure::cost;

const NEWEST_FIX: &str = "
    SELECT merge_sha FROM pr_history JOIN branches USING (branch)
    WHERE is_trunk AND touches_source AND regexp_like(title, '(?i)fix') ORDER BY ordinal DESC LIMIT 1";

/// What was measured, and how many milliseconds it took.
type Times = Vec<(String, f64)>;

impl Bench {
    fn times(&self, questions: usize, seconds: u64) -> Result<Times> {
        let first = self.ingest(0)?.then(cost(&mut self.prlake(&self.lake(0), &["backport-gaps"]), &[0])?);
        let fix =
            self.column(NEWEST_FIX)?.pop().ok_or(Error::other("the trunk has no fix; give another clone"))?;
        let processes = [
            ("First ingest and first report", first),
            ("The default report", self.time(&["backport-gaps"])?),
            ("`backport-gap` for the newest fix", self.time(&["backport-gap", "--commit", &fix])?),
            ("Ingest of one new change", self.one_new_change()?),
        ];
        let served = self.serve(questions, seconds)?;
        let mut times: Times = processes.map(|(work, cost)| (work.to_owned(), cost.seconds * 1000.0)).into();
        times.extend(
            served.p95.into_iter().map(|(route, p95)| (format!("`{route}` on a warm server, p95"), p95)),
        );
        times.push((
            "Between answers to 32 clients, during ingests".into(),
            1000.0 / served.answers_per_second,
        ));
        Ok(times)
    }

    /// Both must be on copies of the clone.
    pub fn against(&self, other: &Self, questions: usize, seconds: u64) -> Result<()> {
        let (ours, theirs) = (self.times(questions, seconds)?, other.times(questions, seconds)?);
        println!("| Work | This build | The other | Times faster |\n|---|--:|--:|--:|");
        for ((work, ours), (_, theirs)) in ours.into_iter().zip(theirs) {
            println!("| {work} | {ours:.1} ms | {theirs:.1} ms | {:.2} |", theirs / ours);
        }
        Ok(())
    }
}
