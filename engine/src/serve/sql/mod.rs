//! SQL for callers who are not trusted: it only reads, and it can be stopped.

mod bounded;
mod guard;
mod hints;
mod parameters;
mod physical;

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser;
use prlake_datasets::lake::Snapshot;

pub(super) use hints::hinted_types;
pub(super) use parameters::{bind, literal, literal_of_json};

use super::pg::PgCatalog;
use super::{Code, Limits, Served};
use crate::ops::column;
use crate::query::{Ops, Planned};
use crate::{Answer, Grant, Repos, SqlSession, Statement};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Dialect {
    Plain,
    /// With the catalogs and functions that Postgres clients look for.
    Postgres,
}

/// All that a session depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct SessionKey {
    snapshot: u64,
    /// A lake that is made anew counts its snapshots from one again.
    writers: Vec<String>,
    grant: Option<Grant>,
    repos: std::mem::Discriminant<Repos>,
    repo: Option<String>,
    dialect: Dialect,
}

impl SessionKey {
    pub fn new(snapshot: &Snapshot, grant: Option<Grant>, repos: &Repos, dialect: Dialect) -> Self {
        let writers = snapshot.repos.values().map(|state| state.writer.clone()).collect();
        let repo = if let Repos::Named(name) = repos { Some(name.clone()) } else { None };
        Self {
            snapshot: snapshot.number,
            writers,
            grant,
            repos: std::mem::discriminant(repos),
            repo,
            dialect,
        }
    }
}

pub(super) struct Session {
    pub sql: SqlSession,
    _catalog: Option<PgCatalog>,
}

impl Session {
    pub async fn new(sql: SqlSession, dialect: Dialect, limits: Limits) -> Served<Self> {
        let catalog = match dialect {
            Dialect::Plain => None,
            Dialect::Postgres => Some(PgCatalog::install(sql.context()).await?),
        };
        bounded::bound_functions(sql.context(), limits.memory_bytes());
        Ok(Self { sql, _catalog: catalog })
    }

    async fn plan(&self, statement: Statement, ops: Ops) -> Served<Planned> {
        guard::check_statement(&statement.0)?;
        let planned = self.sql.plan(statement, ops).await?;
        guard::check_plan(&planned.plan)?;
        Ok(planned)
    }

    /// The plan of a statement that may still have parameters. Its ops read nothing.
    pub async fn describe(&self, statement: Statement) -> Served<LogicalPlan> {
        Ok(self.plan(statement, Ops::Describe).await?.plan)
    }

    pub async fn columns(&self, statement: Statement) -> Served<SchemaRef> {
        Ok(Arc::new(self.describe(statement).await?.schema().as_arrow().clone()))
    }

    pub async fn answer(&self, statement: Statement, limits: Limits) -> Served<Answer> {
        if let parser::Statement::Explain(explain) = &statement.0
            && self.sql.hides_branches()
        {
            guard::check_statement(&statement.0)?;
            return self.explain_logically(explain).await;
        }
        let planned = self.plan(statement, Ops::Run).await?;
        let stream = physical::start(self.sql.context().state(), &planned.plan).await?;
        let (mut rows, mut batches, mut meter) = (planned.with_rows(stream)?, Vec::new(), limits.meter());
        while let Some(batch) = rows.next().await? {
            meter(&batch)?;
            batches.push(batch);
        }
        Ok(rows.into_answer(&batches)?)
    }

    /// A physical plan names files and counts their rows, and some files hold every branch.
    async fn explain_logically(&self, explain: &parser::ExplainStatement) -> Served<Answer> {
        if explain.options.analyze {
            return Err(Code::Forbidden.because("EXPLAIN ANALYZE needs a grant of every branch; use EXPLAIN"));
        }
        let planned = self.plan(Statement(*explain.statement.clone()), Ops::Describe).await?;
        let plan = self.sql.context().state().optimize(&planned.plan)?.display_indent().to_string();
        let items = RecordBatch::try_from_iter([
            ("plan_type", column(["logical_plan".to_owned()])),
            ("plan", column([plan])),
        ])?;
        Ok(Answer { items, parts: Vec::new(), snapshot: planned.snapshot, layout: None })
    }
}
