//! A year's report. Git can only say that a branch has a change, so that is what is compared.

use std::collections::BTreeSet;
use std::io::{Error, Result};

use super::Race;
use crate::bench::Bench;
use crate::measure::{Cost, cost_and_output, output};

struct Pair {
    fix: String,
    tip: String,
    is_gap: bool,
}

impl Bench {
    fn year_s_report(&self) -> Result<(Cost, Vec<Pair>)> {
        let rows = self.rows("SELECT merge_sha, tip_sha, verdict FROM backport_gaps(scope => 'all', days => 365) JOIN branches USING (branch) ORDER BY 1, 2")?;
        let text = |row: &serde_json::Value, column| row[column].as_str().unwrap_or_default().to_owned();
        let pair = |row| Pair {
            fix: text(row, "merge_sha"),
            tip: text(row, "tip_sha"),
            is_gap: row["verdict"] == "gap",
        };
        if rows.is_empty() {
            return Err(Error::other("the clone has no maintained release branch"));
        }
        Ok((self.time(&["backport-gaps", "--scope=all", "--days=365"])?, rows.iter().map(pair).collect()))
    }

    pub(super) fn beside_merge_tree(&self, sample: usize) -> Result<Vec<Race>> {
        let (ours, pairs) = self.year_s_report()?;
        let objects =
            output(&mut self.git(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]))?;
        let (mut theirs, mut merged, mut agreement) = (Cost::default(), 0, (0, 0));
        for Pair { fix, tip, is_gap } in pairs.iter().step_by(sample) {
            let mut merge =
                self.git(&["merge-tree", "--write-tree", &format!("--merge-base={fix}^"), tip, fix]);
            // What a merge writes goes to the scratch folder, not into the clone.
            merge
                .env("GIT_OBJECT_DIRECTORY", self.scratch.path())
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects.trim());
            // One that stops at an absent blob is no baseline, and counts as the mean of the others.
            let Ok((cost, tree)) = cost_and_output(&mut merge, &[0, 1]) else { continue };
            theirs = theirs.then(cost);
            merged += 1;
            if tree == output(&mut self.git(&["rev-parse", &format!("{tip}^{{tree}}")]))? {
                agreement = (agreement.0 + usize::from(!is_gap), agreement.1 + 1);
            }
        }
        theirs.seconds *= pairs.len() as f64 / f64::from(merged);
        let work = format!("A year's report, {} rows (the peer on {merged})", pairs.len());
        Ok(vec![Race { work, ours, theirs, agreement }])
    }

    pub(super) fn beside_cherry(&self) -> Result<Vec<Race>> {
        let (ours, pairs) = self.year_s_report()?;
        let trunk = self.column("SELECT tip_sha FROM branches WHERE is_trunk")?.concat();
        let year_ago = self.column(
            "SELECT merge_sha FROM pr_history JOIN branches USING (branch)
             WHERE is_trunk AND merged_at < as_of - INTERVAL '365 days' ORDER BY ordinal DESC LIMIT 1",
        )?;
        let landings =
            self.column("SELECT concat(merge_sha, ' ', sha) FROM commits WHERE cardinality(parents) = 1")?;
        let (mut theirs, mut agreement) = (Cost::default(), (0, 0));
        for tip in pairs.iter().map(|pair| &pair.tip).collect::<BTreeSet<_>>() {
            let (cost, marked) = cost_and_output(self.git(&["cherry", tip, &trunk]).args(&year_ago), &[0])?;
            theirs = theirs.then(cost);
            let found: BTreeSet<&str> = marked.lines().filter_map(|line| line.strip_prefix("- ")).collect();
            for pair in pairs.iter().filter(|pair| pair.tip == *tip) {
                let mut commits = landings.iter().filter_map(|line| line.strip_prefix(&pair.fix)).peekable();
                if commits.peek().is_some() && commits.all(|sha| found.contains(sha.trim())) {
                    agreement = (agreement.0 + usize::from(!pair.is_gap), agreement.1 + 1);
                }
            }
        }
        Ok(vec![Race { work: format!("A year's report, {} rows", pairs.len()), ours, theirs, agreement }])
    }
}
