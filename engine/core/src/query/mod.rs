//! SQL that users write. It reads the lake and calls ops, and writes nothing.

mod calls;
mod catalog;
mod coverage;
mod parse;
mod unsupported;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringArray};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::execute_stream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::SessionContext;
use datafusion::sql::parser;
use datafusion::sql::sqlparser::ast;
use futures::{StreamExt, TryStreamExt, stream};
use prlake_answer::{Answer, Part};
use prlake_datasets::lake::{RepoState, Snapshot};
use prlake_error::{Error, Result};
use prlake_script::{StageResult, refuse_writes, session, spill};
use prlake_udfs::SharedGraph;
use tokio::sync::OnceCell;

use crate::run::Run;
use crate::{Engine, Repos};

pub use calls::{Ops, named_argument};
pub use parse::Statement;

/// The rows of a statement, as they are computed.
pub struct Rows {
    stream: SendableRecordBatchStream,
    parts: Vec<Part>,
    snapshot: u64,
}

impl Rows {
    /// The columns. A statement that returns nothing has none.
    pub fn schema(&self) -> SchemaRef {
        self.stream.schema()
    }

    /// The verdicts and notes of the ops that the statement called.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The next rows.
    pub async fn next(&mut self) -> Result<Option<RecordBatch>> {
        Ok(self.stream.try_next().await?)
    }

    /// All the rows that are left.
    pub async fn collect(mut self) -> Result<Answer> {
        let batches: Vec<_> = self.stream.by_ref().try_collect().await?;
        self.into_answer(&batches)
    }

    /// The answer, from the rows that were read with [`Rows::next`].
    #[doc(hidden)]
    pub fn into_answer(self, batches: &[RecordBatch]) -> Result<Answer> {
        let items = concat_batches(&self.schema(), batches)?;
        Ok(Answer::of_rows(items, self.parts, self.snapshot))
    }
}

/// Runs statements on one snapshot. Temporary tables last as long as it does.
pub struct SqlSession {
    engine: Engine,
    repos: Repos,
    snapshot: Arc<Snapshot>,
    ctx: SessionContext,
    has_graph: OnceCell<()>,
    calls: AtomicUsize,
}

impl Engine {
    /// Starts a SQL session on the newest snapshot. Its tables hold the repository that is named,
    /// and else all of them.
    pub async fn session(&self, repos: Repos) -> Result<SqlSession> {
        SqlSession::on(self.snapshot().await?, self.clone(), repos).await
    }

    /// Runs SQL on all repositories, and returns the rows of its last statement.
    pub async fn sql(&self, sql: &str) -> Result<Answer> {
        self.query(Repos::Only, sql).await
    }

    /// Runs SQL on some repositories, and returns the rows of its last statement.
    #[doc(hidden)]
    pub async fn query(&self, repos: Repos, sql: &str) -> Result<Answer> {
        let session = self.session(repos).await?;
        let mut last = Err(Error::Argument("there is no statement to run".into()));
        for statement in SqlSession::parse(sql)? {
            last = Ok(session.execute(statement).await?.collect().await?);
        }
        last
    }
}

impl SqlSession {
    /// A session on a snapshot that is already read.
    #[doc(hidden)]
    pub async fn on(snapshot: Arc<Snapshot>, engine: Engine, repos: Repos) -> Result<Self> {
        let readable = Self::readable(&engine, &snapshot, &repos)?;
        let config = session::config();
        #[cfg(feature = "cluster")]
        let config = if engine.has_cluster() { prlake_cluster::Cluster::configure(config) } else { config };
        let ctx = engine.runner.session(config, &readable)?;
        session::dialect::register(&ctx)?;
        // Register the functions with an empty graph, so that they can be planned. The graph is loaded for
        // the first statement that calls them.
        prlake_udfs::register_ancestry(&ctx, &SharedGraph::default());
        for view in prlake_sql::views() {
            ctx.register_table(view.name, ctx.sql(view.sql).await?.into_view())?;
        }
        Ok(Self { engine, repos, snapshot, ctx, has_graph: OnceCell::new(), calls: AtomicUsize::new(0) })
    }

    fn readable<'a>(
        engine: &Engine,
        snapshot: &'a Snapshot,
        repos: &Repos,
    ) -> Result<Vec<(&'a str, &'a RepoState)>> {
        match repos {
            Repos::Named(_) => engine.select(snapshot, repos),
            _ => Ok(snapshot.repos.iter().map(|(name, state)| (name.as_str(), state)).collect()),
        }
    }

    /// Whether the lake has no repository.
    pub fn is_empty(&self) -> bool {
        self.snapshot.repos.is_empty()
    }

    /// The DataFusion session, with the lake's tables and prlake's functions but not its ops.
    pub fn context(&self) -> &SessionContext {
        &self.ctx
    }

    /// Runs a query, `EXPLAIN`, `DESCRIBE`, `SHOW`, `SET` or `CREATE TEMP TABLE name AS query`.
    pub async fn execute(&self, statement: Statement) -> Result<Rows> {
        #[cfg(feature = "cluster")]
        if let Some(cluster) = self.engine.cluster().filter(|_| self.runs_on_cluster(&statement.0)) {
            let planned = self.plan(statement, Ops::Run).await?;
            let repos = Self::readable(&self.engine, &self.snapshot, &self.repos)?;
            let rows = cluster.query(self.ctx.state(), &planned.plan, self.engine.lake(), &repos).await?;
            return planned.with_rows(rows);
        }
        let planned = self.plan(statement, Ops::Run).await?;
        let (state, plan) = self.ctx.execute_logical_plan(planned.plan.clone()).await?.into_parts();
        let plan = &plan;
        // A join builds its hash table before the first row, so wait for that row to see whether a retry is
        // needed.
        let attempt = |state: SessionState| async move {
            let mut rows = execute_stream(state.create_physical_plan(plan).await?, state.task_ctx())?;
            let first = stream::iter(rows.try_next().await?).map(Ok);
            Ok(RecordBatchStreamAdapter::new(rows.schema(), first.chain(rows)))
        };
        planned.with_rows(Box::pin(spill::retry_with_less_memory(state, attempt).await?))
    }

    /// Whether a statement runs on the cluster. Only this process has the catalog.
    fn runs_on_cluster(&self, statement: &parser::Statement) -> bool {
        let is_catalog = |table: &ast::ObjectName| {
            let name = table.to_string().to_lowercase();
            if name.contains("information_schema") {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        self.engine.has_cluster()
            && matches!(statement, parser::Statement::Statement(inner)
                if matches!(**inner, ast::Statement::Query(_)) && ast::visit_relations(inner, is_catalog).is_continue())
    }

    /// Whether a repository of the lake has branches that the caller may not read.
    #[doc(hidden)]
    pub fn hides_branches(&self) -> bool {
        self.snapshot.repos.keys().any(|repo| self.engine.runner.hides_branches_of(repo))
    }

    /// Runs the ops that a statement calls, and plans it.
    #[doc(hidden)]
    pub async fn plan(&self, Statement(mut statement): Statement, ops: Ops) -> Result<Planned> {
        unsupported::refuse_unsupported(&mut statement)?;
        // A plan keeps the tables that it reads, so their names need only last until it is made.
        let (_tables, runs, mut parts) = self.call_ops(&mut statement, ops).await?;
        let text = statement.to_string().to_lowercase();
        let asks_ancestry = ["is_ancestor", "merge_base"].iter().any(|name| text.contains(name));
        if asks_ancestry && !self.runs_on_cluster(&statement) {
            let repos = Self::readable(&self.engine, &self.snapshot, &self.repos)?;
            self.has_graph
                .get_or_try_init(|| self.engine.runner.register_ancestry(&self.ctx, &repos))
                .await?;
        }
        let plan = match statement {
            parser::Statement::Statement(inner) if is_temporary_table(&inner) => {
                if let ast::Statement::CreateTable(ast::CreateTable { name, query: Some(query), .. }) = *inner
                {
                    let name = datafusion::common::TableReference::parse_str(&name.to_string());
                    StageResult::create_table(&self.ctx, name.table().to_owned(), query).await?;
                }
                datafusion::logical_expr::LogicalPlanBuilder::empty(false).build()?
            }
            statement => self.ctx.state().statement_to_plan(statement).await.map_err(with_hint)?,
        };
        refuse_writes(&plan)?;
        parts.extend(coverage::incomplete_tables(
            &plan,
            &Self::readable(&self.engine, &self.snapshot, &self.repos)?,
        )?);
        Ok(Planned { plan, runs, parts, snapshot: self.snapshot.number })
    }
}

/// A statement whose ops have run.
pub struct Planned {
    /// The plan, which reads their rows.
    pub plan: LogicalPlan,
    runs: Vec<Run>,
    parts: Vec<Part>,
    /// The number of the snapshot that was read.
    pub snapshot: u64,
}

impl Planned {
    /// Combines the plan's rows with the verdicts and notes of its ops.
    pub fn with_rows(self, rows: SendableRecordBatchStream) -> Result<Rows> {
        let stream = match self.plan {
            LogicalPlan::Explain(_) => after_stage_plans(rows, &self.runs, false)?,
            LogicalPlan::Analyze(_) => after_stage_plans(rows, &self.runs, true)?,
            _ => rows,
        };
        Ok(Rows { stream, parts: self.parts, snapshot: self.snapshot })
    }
}

fn is_temporary_table(statement: &ast::Statement) -> bool {
    matches!(statement, ast::Statement::CreateTable(table) if table.temporary && table.query.is_some())
}

fn with_hint(error: datafusion::error::DataFusionError) -> Error {
    match Error::from(error) {
        Error::Sql(cause) if cause.starts_with("table") && cause.ends_with("not found") => {
            Error::Sql(cause.replace("datafusion.public.", "") + "; `prlake tables` lists the tables")
        }
        other => other,
    }
}

/// An op has run by the time its caller is planned, so `EXPLAIN` lists its stages first.
fn after_stage_plans(
    rows: SendableRecordBatchStream,
    runs: &[Run],
    with_metrics: bool,
) -> Result<SendableRecordBatchStream> {
    let stages: Vec<_> = runs.iter().flat_map(|run| run.plans(with_metrics)).collect();
    let columns: Vec<ArrayRef> = vec![
        Arc::new(StringArray::from_iter_values(stages.iter().map(|stage| format!("stage {}", stage.stage)))),
        Arc::new(StringArray::from_iter_values(stages.iter().map(|stage| &stage.plan))),
    ];
    let schema = rows.schema();
    let first = RecordBatch::try_new(schema.clone(), columns)?;
    Ok(Box::pin(RecordBatchStreamAdapter::new(schema, stream::iter([Ok(first)]).chain(rows))))
}
