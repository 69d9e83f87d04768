//! Narrows a session to some branches. What it may not read is not in its tables.

use datafusion::prelude::SessionContext;
use prlake_datasets::tables::{self, Partitioning, Table};

use crate::Result;

const HAS_TRUNK: &str = "repo IN (SELECT repo FROM branches WHERE is_trunk)";

/// The rows of a table that go with the granted `branches` and `files`.
fn condition(table: &Table) -> String {
    let has = |name: &str| table.columns.iter().any(|column| column.name == name);
    let granted = |column: &str| {
        format!("EXISTS (SELECT 1 FROM branches b WHERE b.repo = t.repo AND b.branch = t.{column})")
    };
    match table.name {
        _ if table.partitioning != Partitioning::Repo => granted("branch"),
        "releases" => granted("branch"),
        "backport_gaps" => format!("{HAS_TRUNK} AND {} AND {}", granted("branch"), granted("source_branch")),
        _ if has("blob_id") => "EXISTS (SELECT 1 FROM files f WHERE f.repo = t.repo AND f.blob_id = t.blob_id)".into(),
        "path_aliases" => format!("{HAS_TRUNK} AND EXISTS (SELECT 1 FROM file_changes f WHERE f.repo = t.repo AND t.path IN (f.path, f.old_path))"),
        "pr_reviews" => "EXISTS (SELECT 1 FROM gh_items i WHERE i.repo = t.repo AND i.number = t.pr_number)".into(),
        "builds" => "EXISTS (SELECT 1 FROM commits c WHERE c.repo = t.repo AND c.sha = t.sha)".into(),
        // An issue belongs to the trunk, and a pull request to the branch that it targets.
        _ if has("base_branch") => {
            "EXISTS (SELECT 1 FROM branches b WHERE b.repo = t.repo AND coalesce(b.branch = t.base_branch, b.is_trunk))".into()
        }
        _ => HAS_TRUNK.into(),
    }
}

/// Replaces each table with a view of the branches whose names match `pattern`.
pub(super) async fn narrow(ctx: &SessionContext, pattern: &str) -> Result<()> {
    // `branches` comes first, and every table after those that its condition reads.
    for table in tables::all() {
        let rows = match table.name {
            "branches" => {
                let all =
                    ctx.sql("SELECT * FROM branches WHERE regexp_like(branch, CAST($1 AS VARCHAR))").await?;
                all.with_param_values(vec![datafusion::common::ScalarValue::from(pattern)])?
            }
            name => ctx.sql(&format!("SELECT * FROM {name} t WHERE {}", condition(table))).await?,
        };
        ctx.deregister_table(table.name)?;
        ctx.register_table(table.name, rows.into_view())?;
    }
    Ok(())
}
