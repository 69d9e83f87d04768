//! Reading a history, and one file's part of it.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Result;

use super::{Race, overlap, python};
use crate::bench::Bench;
use crate::measure::{Cost, cost, median, output};

const TOUCHED: &str = "
    SELECT concat(merge_sha, ' ', path) AS touch FROM (
        SELECT merge_sha, path FROM file_changes UNION SELECT merge_sha, old_path FROM file_changes WHERE old_path IS NOT NULL
    )";

impl Bench {
    fn trunk_tip(&self) -> Result<String> {
        Ok(self.column("SELECT tip_sha FROM branches WHERE is_trunk")?.concat())
    }

    /// They agree on which change touched which path.
    pub(super) fn beside_git_log(&self, ours: Cost) -> Result<Vec<Race>> {
        let tips = self.column("SELECT tip_sha FROM branches")?;
        let theirs = median(self.runs, |_| cost(self.git(&["log", "-p"]).args(&tips), &[0]))?;
        let arguments = ["log", "--first-parent", "--no-renames", "--name-only", "--format=%x01%H"];
        let log = output(self.git(&arguments).args(&tips))?;
        let changes = log.split('\x01').filter_map(|change| change.split_once('\n'));
        let touched = changes.flat_map(|(sha, paths)| {
            paths.lines().filter(|path| !path.is_empty()).map(move |path| format!("{sha} {path}"))
        });
        let work = format!("Ingest, {} commits", self.column("SELECT count(*) FROM commits")?.concat());
        Ok(vec![Race { work, ours, theirs, agreement: overlap(self.column(TOUCHED)?, touched) }])
    }

    /// The same, on the commits that are changes by themselves.
    pub(super) fn beside_pydriller(&self, ours: Cost, sample: usize) -> Result<Vec<Race>> {
        let all = self.column("SELECT sha FROM commits ORDER BY ordinal")?;
        let (chosen, list) =
            (all.iter().step_by(sample).cloned().collect::<Vec<_>>(), self.scratch.path().join("commits"));
        fs::write(&list, chosen.join("\n"))?;
        // PyDriller writes to the settings of the clone that it opens.
        let copy = self.scratch.path().join("drilled");
        output(self.git(&["clone", "--shared", "--no-checkout", "."]).arg(&copy))?;
        let (script, list) = (include_str!("../../peers/pydriller_diffs.py"), File::open(list)?);
        let (cost, touched) = python(script, |python| python.arg(copy).stdin(list))?;
        let plain = BTreeSet::from_iter(self.column("SELECT merge_sha FROM pr_history WHERE NOT is_merge")?);
        let compared: BTreeSet<&str> =
            chosen.iter().filter(|&sha| plain.contains(sha)).map(String::as_str).collect();
        let is_compared =
            |touch: &String| touch.split_once(' ').is_some_and(|(sha, _)| compared.contains(sha));
        let agreement = overlap(
            self.column(TOUCHED)?.into_iter().filter(is_compared),
            touched.lines().map(str::to_owned).filter(is_compared),
        );
        let theirs = Cost { seconds: cost.seconds * all.len() as f64 / chosen.len() as f64, ..cost };
        Ok(vec![Race {
            work: format!("Ingest (the peer on {} commits)", chosen.len()),
            ours,
            theirs,
            agreement,
        }])
    }

    /// Git lists commits, so each stands for the change that landed it.
    pub(super) fn beside_follow(&self) -> Result<Vec<Race>> {
        let (path, tip) = (self.busiest_file()?, self.trunk_tip()?);
        let question = ["history", "--path", &path, "--limit=0", "--format=csv"];
        let follow = || self.git(&["log", "--follow", "--format=%H", &tip, "--", &path]);
        let (ours, theirs) = (self.time(&question)?, median(self.runs, |_| cost(&mut follow(), &[0]))?);
        let landings = self.column("SELECT concat(sha, ' ', merge_sha) FROM commits")?;
        let landed_by: HashMap<_, _> = landings.iter().filter_map(|pair| pair.split_once(' ')).collect();
        let listed = self.column(&format!(
            "SELECT merge_sha FROM history(path => '{}', limit => 0)",
            path.replace('\'', "''")
        ))?;
        let followed = output(&mut follow())?;
        let followed = followed.lines().map(|sha| landed_by.get(sha).unwrap_or(&sha).to_string());
        Ok(vec![Race {
            work: format!("History of {path}"),
            ours,
            theirs,
            agreement: overlap(listed, followed),
        }])
    }
}
