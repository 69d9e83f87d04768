//! Times the ops and functions that have no peer.

use std::io::Result;

use crate::bench::{Bench, TASK};
use crate::measure::{Cost, median};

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

impl Bench {
    pub fn ops(&self) -> Result<()> {
        println!("ingest: {}", self.ingest(0)?);
        println!("default report: {}", self.time(&["backport-gaps"])?);
        println!("context pack: {}", self.time(&["context-pack", "--task", TASK])?);
        self.rankers()?;
        self.functions()?;
        println!("ingest of one new change of source: {}", self.one_new_change()?);
        Ok(())
    }

    fn rankers(&self) -> Result<()> {
        println!("pr check: {}", self.time(&["pr-check", "--title", TASK, "--path", &self.busiest_file()?])?);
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
    pub fn one_new_change(&self) -> Result<Cost> {
        let trunk = self.trunk()?;
        let changes = self.column(&format!(
            "SELECT merge_sha FROM (SELECT merge_sha, ordinal FROM pr_history JOIN branches USING (branch)
             WHERE is_trunk AND touches_source ORDER BY ordinal DESC LIMIT {}) ORDER BY ordinal",
            self.runs
        ))?;
        median(changes.len(), |run| {
            self.ingest_at(&trunk, &format!("{}~", changes[run]))?;
            self.ingest_at(&trunk, &changes[run])
        })
    }

    fn functions(&self) -> Result<()> {
        for (name, query) in FUNCTIONS {
            println!("{name} on {} rows: {}", self.column(query)?[0], self.time(&["sql", query])?);
        }
        Ok(())
    }
}
