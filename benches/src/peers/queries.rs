//! SQL, on the same Parquet and on the clone.

use std::io::{Error, Result};
use std::process::Command;

use serde_json::Value;

use super::{Race, overlap, python};
use crate::bench::Bench;
use crate::measure::{cost_and_output, median};

const ON_TRUNK: &str = "JOIN (SELECT reach FROM branches WHERE is_trunk) ON reaches(reach, ordinal)";

impl Bench {
    /// The queries that call prlake's own functions or ops have no baseline.
    pub(super) fn beside_duckdb(&self) -> Result<Vec<Race>> {
        let mut races = Vec::new();
        for recipe in include_str!("../../../docs/cookbook.md").split("\n## ").skip(1) {
            let query = recipe.split("```").nth(1).unwrap_or_default().trim_start_matches("sql").trim();
            let run = || {
                python(include_str!("../../peers/duckdb_query.py"), |python| {
                    python.arg(self.lake(0)).arg(query)
                })
            };
            let Ok((_, rows)) = run() else { continue };
            let (ours, theirs): (_, Vec<Value>) = (self.rows(query)?, serde_json::from_str(&rows)?);
            let is_same = |(ours, theirs): &(&Value, &Value)| {
                let mut columns = theirs.as_object().into_iter().flatten();
                columns.all(|(name, value)| match (ours[name].as_f64(), value.as_f64()) {
                    // The median of integers is rounded by one, and not by the other.
                    (Some(a), Some(b)) => (a - b).abs() < 1.0,
                    _ => ours[name] == *value,
                })
            };
            races.push(Race {
                work: recipe.lines().next().unwrap_or_default().to_owned(),
                ours: self.time(&["sql", query])?,
                theirs: median(self.runs, |_| Ok(run()?.0))?,
                agreement: (ours.iter().zip(&theirs).filter(is_same).count(), ours.len().max(theirs.len())),
            });
        }
        if races.is_empty() { Err(Error::other("python3 has no duckdb")) } else { Ok(races) }
    }

    /// GitQL reads the branch that is checked out. Each tool has its own diff, so the churn is compared by author alone.
    pub(super) fn beside_gitql(&self) -> Result<Vec<Race>> {
        // GitQL does not apply `.mailmap`.
        let address = "coalesce(unmapped_email, author_email) AS address";
        let authors = (
            "Commits by author",
            format!("SELECT {address}, count(*) AS n FROM commits {ON_TRUNK} GROUP BY address"),
            "SELECT author_email, COUNT(author_email) AS n FROM commits GROUP BY author_email",
        );
        let churn = (
            "Churn by author",
            format!(
                "SELECT address, sum(additions), sum(deletions) FROM pr_history \
                 JOIN (SELECT sha, {address} FROM commits {ON_TRUNK}) ON sha = merge_sha GROUP BY address"
            ),
            "SELECT author_email, SUM(insertions), SUM(removals) FROM diffs GROUP BY author_email",
        );
        let race = |(work, ours, theirs): (&str, String, &str)| {
            let mut gitql = Command::new("gitql");
            gitql.arg("--repos").arg(&self.clone).args(["--output", "json", "--query", theirs]);
            let (cost, rows) = cost_and_output(&mut gitql, &[0])?;
            let line =
                |address: &Value, count: &Value| format!("{address} {}", count.to_string().trim_matches('"'));
            let rows: Vec<Value> = serde_json::from_str(&rows)?;
            let agreement = overlap(
                self.rows(&ours)?.iter().map(|row| line(&row["address"], &row["n"])),
                rows.iter().map(|row| line(&row["author_email"], &row["n"])),
            );
            Ok(Race { work: work.into(), ours: self.time(&["sql", &ours])?, theirs: cost, agreement })
        };
        [authors, churn].into_iter().map(race).collect()
    }
}
