//! Ops as table functions.
//!
//! DataFusion's table functions take no named arguments and cannot run a query. So each op is run first, and
//! the call is replaced by a table of its rows.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use datafusion::common::{DFSchema, TableReference};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    Expr, ExprWithAlias, FunctionArg, FunctionArgExpr, Ident, ObjectName, TableAlias, TableFactor, VisitMut,
    VisitorMut,
};
use prlake_answer::{Answer, Part, rows};
use prlake_datasets::lake::RepoState;
use prlake_error::{Error, Result};
use prlake_ops as ops;
use prlake_ops::Entry;
use serde_json::{Map, Value};

use super::SqlSession;
use super::parse::innermost;
use crate::Repos;
use crate::run::{Purpose, Run};

struct OpCall {
    op: &'static Entry,
    arguments: Vec<FunctionArg>,
    /// The table that the statement now reads instead.
    table: String,
}

struct CallFinder<'a> {
    session: &'a SqlSession,
    calls: Vec<OpCall>,
}

impl VisitorMut for CallFinder<'_> {
    type Break = ();

    fn post_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, args, alias, .. } = factor
            && let Ok(op) = ops::find(&name.to_string())
            && let Some(arguments) = args.take()
        {
            let table = format!("{}#{}", op.name, self.session.calls.fetch_add(1, Ordering::Relaxed) + 1);
            *name = ObjectName::from(vec![Ident::with_quote('"', &table)]);
            alias.get_or_insert(TableAlias {
                explicit: true,
                name: Ident::new(op.name),
                columns: Vec::new(),
                at: None,
            });
            self.calls.push(OpCall { op, arguments: arguments.args, table });
        }
        ControlFlow::Continue(())
    }
}

/// What is wanted of the ops that a statement calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ops {
    /// Their rows.
    Run,
    /// Only their columns, for a statement whose parameters have no values yet.
    Describe,
}

/// The tables that hold the rows of calls. They leave the session when this is dropped.
pub(super) struct CallTables<'a> {
    ctx: &'a SessionContext,
    names: Vec<String>,
}

impl Drop for CallTables<'_> {
    fn drop(&mut self) {
        for name in &self.names {
            self.ctx.deregister_table(TableReference::bare(name.as_str())).ok();
        }
    }
}

/// The two sides of `name => value`.
pub fn named_argument(argument: &FunctionArg) -> Option<(String, &Expr)> {
    match argument {
        FunctionArg::Named { name, arg: FunctionArgExpr::Expr(expr), .. }
        | FunctionArg::ExprNamed { name: Expr::Identifier(name), arg: FunctionArgExpr::Expr(expr), .. } => {
            Some((name.value.to_lowercase(), expr))
        }
        _ => None,
    }
}

impl SqlSession {
    /// Runs the ops that `statement` calls, and makes it read their rows.
    pub(super) async fn call_ops(
        &self,
        statement: &mut Statement,
        ops: Ops,
    ) -> Result<(CallTables<'_>, Vec<Run>, Vec<Part>)> {
        let mut finder = CallFinder { session: self, calls: Vec::new() };
        if let Some(inner) = innermost(statement) {
            let _ = inner.visit(&mut finder);
        }
        let mut tables = CallTables { ctx: &self.ctx, names: Vec::new() };
        let (mut explained, mut parts) = (Vec::new(), Vec::new());
        for call in finder.calls {
            let runs = match ops {
                Ops::Run => self.run_call(&call, matches!(statement, Statement::Explain(_))).await?,
                Ops::Describe => vec![self.run_on_nothing(call.op).await?],
            };
            let answers = runs.iter().map(|run| run.answer(self.snapshot.number));
            let answer = Answer::joined(answers.collect::<Result<_>>()?)?;
            let rows = self.ctx.read_batch(answer.items)?.into_view();
            self.ctx.register_table(TableReference::bare(call.table.as_str()), rows)?;
            tables.names.push(call.table);
            parts.extend(answer.parts);
            if matches!(statement, Statement::Explain(_)) {
                explained.extend(runs);
            }
        }
        Ok((tables, explained, parts))
    }

    async fn run_call(&self, call: &OpCall, is_explained: bool) -> Result<Vec<Run>> {
        let mut arguments = self.evaluate(call).await?;
        let repos = self.repos.or_named_in(&mut arguments)?;
        let repos = self.engine.resolve_namespaces(call.op, &mut arguments, repos).await?;
        if let Some(field) = call.op.shape.writing_field(&arguments) {
            let (command, flag) = (call.op.name.replace('_', "-"), &field.name);
            return Err(Error::Argument(format!(
                "SQL only reads the lake; {flag} with `prlake {command} --{flag}`"
            )));
        }
        let op = call.op.with_arguments(arguments)?;
        op.check()?;
        let purpose = if is_explained { Purpose::AnswerAndPlans } else { Purpose::Answer };
        self.engine.run_on_each(op.as_ref(), &self.snapshot, &repos, purpose).await
    }

    async fn run_on_nothing(&self, op: &Entry) -> Result<Run> {
        let (op, empty) = (op.with_arguments(Map::new())?, RepoState::default());
        self.engine
            .run_once(op.as_ref(), &self.engine.target("", &empty, &Repos::Only)?, Purpose::Describe)
            .await
    }

    async fn evaluate(&self, call: &OpCall) -> Result<Map<String, Value>> {
        let mut values = Map::new();
        for argument in &call.arguments {
            let Some((name, expr)) = named_argument(argument) else {
                let (op, first) = (call.op.name, &call.op.shape.fields[0].name);
                return Err(Error::Argument(format!("name each argument, as in {op}({first} => ...)")));
            };
            let expr = ExprWithAlias { expr: expr.clone(), alias: None };
            let expr = self.ctx.state().create_logical_expr_from_sql_expr(expr, &DFSchema::empty());
            let expr = expr.map_err(|_| {
                Error::Argument(format!("{name} takes a constant; put text in single quotes"))
            })?;
            let value = rows(&self.ctx.read_empty()?.select([expr.alias("value")])?.collect().await?)?;
            if values
                .insert(name.clone(), value.first().map_or(Value::Null, |row| row["value"].clone()))
                .is_some()
            {
                return Err(Error::Argument(format!("the argument {name} is given twice; keep one")));
            }
        }
        Ok(values)
    }
}
