//! The tables of a caller who may read only some branches of a repository.
//!
//! The files of other branches are not in the caller's snapshot. This drops those branches' rows from shared
//! files.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{Result, ScalarValue, project_schema};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::union::UnionExec;
use datafusion::prelude::SessionContext;
use futures::{StreamExt, TryStreamExt, stream};
use prlake_datasets::tables::{Partitioning, Table};

/// The query for the granted rows of a table. `None` if its files hold no others. A table that
/// branches share and that has no query of its own belongs to the trunk.
pub(super) fn query(table: &Table) -> Option<String> {
    let has = |name: &str| table.columns.iter().any(|column| column.name == name);
    let file = |name: &str| prlake_sql::file(&format!("grants/{name}.sql"));
    let sql = match file(table.name) {
        Some(specific) if table.name == "branches" => return Some(specific.to_owned()),
        Some(specific) => specific,
        None if table.partitioning != Partitioning::Repo => return None,
        None if has("blob_id") => file("by_blob")?,
        None if has("base_branch") => file("by_base_branch")?,
        None if has("pr_number") => file("by_pull_request")?,
        None => file("by_trunk")?,
    };
    Some(format!(
        "WITH granted AS ({}\n), shared AS (SELECT * FROM {})\n{sql}",
        file("branches")?,
        table.name
    ))
}

/// A repository's own session, and the regular expression for its granted branches.
#[derive(Clone)]
pub(super) struct Narrowing {
    pub ctx: SessionContext,
    pub pattern: String,
}

impl std::fmt::Debug for Narrowing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.pattern)
    }
}

/// A view would let the optimizer move a caller's expression below the grant's filter, where an
/// error could quote a hidden row and `EXPLAIN ANALYZE` count them. This table is opaque.
#[derive(Debug)]
pub(super) struct NarrowedTable {
    /// The rows of the repositories that are granted whole.
    pub whole: Arc<dyn TableProvider>,
    pub query: String,
    pub repos: Vec<Narrowing>,
}

#[async_trait]
impl TableProvider for NarrowedTable {
    fn schema(&self) -> SchemaRef {
        self.whole.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = project_schema(&self.schema(), projection)?;
        let parts = self.repos.iter().map(|repo| -> Arc<dyn PartitionStream> {
            Arc::new(GrantedRows { schema: schema.clone(), query: self.query.clone(), repo: repo.clone() })
        });
        let narrowed = StreamingTableExec::try_new(schema.clone(), parts.collect(), None, [], false, limit)?;
        UnionExec::try_new(vec![self.whole.scan(state, projection, &[], limit).await?, Arc::new(narrowed)])
    }
}

#[derive(Debug, Clone)]
struct GrantedRows {
    schema: SchemaRef,
    query: String,
    repo: Narrowing,
}

impl GrantedRows {
    async fn start(self) -> Result<impl futures::Stream<Item = Result<RecordBatch>>> {
        let names: Vec<&str> = self.schema.fields().iter().map(|field| field.name().as_str()).collect();
        let all = self.repo.ctx.sql(&self.query).await?;
        let granted = all.with_param_values(vec![ScalarValue::from(self.repo.pattern)])?;
        let rows = granted.select_columns(&names)?.execute_stream().await?;
        Ok(rows.map(move |batch| {
            let batch = batch?;
            let columns = batch.columns().iter().zip(self.schema.fields());
            let columns =
                columns.map(|(column, field)| cast(column, field.data_type())).collect::<Result<_, _>>()?;
            let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?)
        }))
    }
}

impl PartitionStream for GrantedRows {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let rows = stream::once(self.clone().start()).try_flatten();
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), rows))
    }
}
