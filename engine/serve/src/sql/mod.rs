//! SQL for callers who are not trusted: it only reads, and it can be stopped.

mod bounded;
mod counted;
mod guard;
mod hints;
mod parameters;
mod physical;

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::memory::MemoryStream;
use datafusion::prelude::SessionContext;
use datafusion::sql::parser;
use futures::TryStreamExt;
use prlake_answer::{Answer, column};
use prlake_core::query::{Ops, Planned};
use prlake_core::{Repos, Rows, SqlSession, Statement};
use prlake_datasets::lake::Snapshot;
use prlake_script::Grant;

use crate::flags::without_flags;
use crate::{Code, Limits, Served};

pub use hints::hinted_types;
pub(crate) use parameters::literal_of_json;
pub use parameters::{bind, literal};

/// A query whose expressions do not fit is run again with batches of these sizes.
const SMALLER_BATCHES: [usize; 2] = [256, 8];

/// What a protocol adds to its sessions.
#[async_trait]
pub trait Dialect: Sync {
    /// Its name. Only callers with the same dialect share a session.
    fn name(&self) -> &'static str;

    /// Adds its catalogs and functions. What it returns is kept as long as the session.
    async fn install(&self, ctx: &SessionContext) -> Served<Box<dyn Any + Send + Sync>>;
}

/// DataFusion's own SQL.
pub(crate) struct PlainDialect;

#[async_trait]
impl Dialect for PlainDialect {
    fn name(&self) -> &'static str {
        "plain"
    }

    async fn install(&self, _: &SessionContext) -> Served<Box<dyn Any + Send + Sync>> {
        Ok(Box::new(()))
    }
}

/// All that a session depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct SessionKey {
    snapshot: u64,
    /// A recreated lake numbers its snapshots from one again, so the number alone is not enough.
    writers: Vec<String>,
    grant: Option<Grant>,
    repos: std::mem::Discriminant<Repos>,
    repo: Option<String>,
    dialect: &'static str,
}

impl SessionKey {
    pub fn new(snapshot: &Snapshot, grant: Option<Grant>, repos: &Repos, dialect: &dyn Dialect) -> Self {
        let writers = snapshot.repos.values().map(|state| state.writer.clone()).collect();
        let repo = if let Repos::Named(name) = repos { Some(name.clone()) } else { None };
        Self {
            snapshot: snapshot.number,
            writers,
            grant,
            repos: std::mem::discriminant(repos),
            repo,
            dialect: dialect.name(),
        }
    }
}

/// A SQL session that checks each statement, and bounds what it may take.
pub struct Session {
    pub(crate) sql: SqlSession,
    _installed: Box<dyn Any + Send + Sync>,
}

impl Session {
    pub(crate) async fn new(sql: SqlSession, dialect: &dyn Dialect, limits: Limits) -> Served<Self> {
        let installed = dialect.install(sql.context()).await?;
        bounded::bound_functions(sql.context(), limits.memory_bytes());
        Ok(Self { sql, _installed: installed })
    }

    async fn plan(&self, statement: Statement, ops: Ops) -> Served<Planned> {
        guard::check_statement(&statement.0)?;
        let planned = self.sql.plan(statement, ops).await.map_err(without_flags)?;
        guard::check_plan(&planned.plan)?;
        Ok(planned)
    }

    /// The plan of a statement that may still have parameters. Its ops read nothing.
    pub async fn describe(&self, statement: Statement) -> Served<LogicalPlan> {
        Ok(self.plan(statement, Ops::Describe).await?.plan)
    }

    /// The columns that a statement would give.
    pub async fn columns(&self, statement: Statement) -> Served<SchemaRef> {
        Ok(Arc::new(self.describe(statement).await?.schema().as_arrow().clone()))
    }

    /// Runs a statement. A reply beyond the limits is an error.
    pub async fn answer(&self, statement: Statement, limits: Limits) -> Served<Answer> {
        if let parser::Statement::Explain(explain) = &statement.0
            && self.sql.hides_branches()
        {
            guard::check_statement(&statement.0)?;
            return self.explain_logically(explain, limits).await;
        }
        Ok(self.rows(statement, limits).await?.collect().await?)
    }

    /// The same in batches, for a caller from whom no branch is hidden.
    pub(crate) async fn rows(&self, statement: Statement, limits: Limits) -> Served<Rows> {
        let planned = self.plan(statement, Ops::Run).await?;
        let rows = self.run(&planned.plan, limits).await?;
        Ok(planned.with_rows(rows)?)
    }

    /// Computes all the rows, within the limits.
    async fn run(&self, plan: &LogicalPlan, limits: Limits) -> Served<SendableRecordBatchStream> {
        let state = self.sql.context().state();
        let (mut batch_rows, mut smaller) = (state.config().batch_size(), SMALLER_BATCHES.into_iter());
        loop {
            let mut stream = physical::start(state.clone(), plan, limits.memory_bytes(), batch_rows).await?;
            let (mut batches, mut meter) = (Vec::new(), limits.meter());
            let error = loop {
                match stream.try_next().await {
                    Ok(Some(batch)) => batches.push(meter(&batch).map(|()| batch)?),
                    Ok(None) => return Ok(Box::pin(MemoryStream::try_new(batches, stream.schema(), None)?)),
                    Err(error) => break error,
                }
            };
            batch_rows = smaller
                .next()
                .filter(|_| error.find_root().message().contains(counted::REFUSAL))
                .ok_or(error)?;
        }
    }

    /// A physical plan names files and counts their rows, and some files hold every branch.
    async fn explain_logically(&self, explain: &parser::ExplainStatement, limits: Limits) -> Served<Answer> {
        if explain.options.analyze {
            return Err(Code::Forbidden.because("EXPLAIN ANALYZE needs a grant of every branch; use EXPLAIN"));
        }
        let planned = self.plan(Statement(*explain.statement.clone()), Ops::Describe).await?;
        let state = self.sql.context().state();
        let budget = counted::Budget::new(&state.runtime_env().memory_pool, limits.memory_bytes(), 1);
        let plan = physical::optimize(&state, &planned.plan, &budget)?.display_indent().to_string();
        let items = RecordBatch::try_from_iter([
            ("plan_type", column(["logical_plan".to_owned()])),
            ("plan", column([plan])),
        ])?;
        Ok(Answer::of_rows(items, Vec::new(), planned.snapshot))
    }
}
