//! Tells a query that a table which it reads is not complete.

use std::collections::{BTreeMap, BTreeSet};

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::logical_expr::LogicalPlan;
use prlake_answer::{Epistemic, Part, Skipped};
use prlake_datasets::lake::RepoState;
use prlake_datasets::tables::{self, Coverage, Timestamp};
use prlake_error::Result;

/// Some repositories, and the latest time from which one of them was read.
type Group<'a> = (Vec<&'a str>, Option<Timestamp>);

/// One part for each table and cause, however many repositories share it.
pub(super) fn incomplete_tables(plan: &LogicalPlan, repos: &[(&str, &RepoState)]) -> Result<Vec<Part>> {
    let mut scanned = BTreeSet::new();
    plan.apply_with_subqueries(|node| {
        if let LogicalPlan::TableScan(scan) = node {
            scanned
                .extend(tables::all().map(|table| table.name).find(|name| *name == scan.table_name.table()));
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    let mut groups: BTreeMap<(String, String), Group<'_>> = BTreeMap::new();
    for (repo, state) in repos.iter().filter(|_| !scanned.is_empty()) {
        for Coverage { table_name, since, cause, .. } in state.coverage() {
            if let Some(cause) = cause.filter(|_| scanned.contains(table_name.as_str())) {
                let group = groups.entry((table_name, cause)).or_default();
                group.0.push(repo);
                group.1 = group.1.max(since);
            }
        }
    }
    let part = |((table, cause), (repos, since)): ((String, String), Group<'_>)| {
        let mut part = Part::default();
        (part.repo, part.epistemic) = (repos[0].to_owned(), Epistemic::LowerBound);
        let others = match repos.len() {
            1 => String::new(),
            count => format!(", for this and {} more repositories", count - 1),
        };
        let extent = since.map_or("not read, or only in part".into(), |since| {
            format!("read only since {}", since.format("%F"))
        });
        part.notes.push(format!("The table {table} was {extent}{others}; see the table coverage."));
        part.skipped.push(Skipped::new(table, cause));
        part
    };
    Ok(groups.into_iter().map(part).collect())
}
