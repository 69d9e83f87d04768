//! Ops as table functions. DataFusion's own take no named arguments and cannot run a query, so
//! each call is run first and its rows take its place in the statement.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use datafusion::common::{DFSchema, TableReference};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    self, Expr, ExprWithAlias, FunctionArg, FunctionArgExpr, Ident, ObjectName, TableAlias, TableFactor,
    VisitMut, VisitorMut,
};
use serde_json::{Map, Value};

use super::SqlSession;
use crate::answer::rows;
use crate::ops::{self, Entry, Run};
use crate::{Answer, Error, Part, Repos, Result};

struct Call {
    op: &'static Entry,
    arguments: Vec<FunctionArg>,
    /// The table that the statement now reads instead.
    table: String,
}

struct Finder<'a> {
    session: &'a SqlSession,
    calls: Vec<Call>,
}

impl VisitorMut for Finder<'_> {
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
            self.calls.push(Call { op, arguments: arguments.args, table });
        }
        ControlFlow::Continue(())
    }
}

fn innermost(statement: &mut Statement) -> Option<&mut ast::Statement> {
    match statement {
        Statement::Statement(inner) => Some(inner),
        Statement::Explain(explain) => innermost(&mut explain.statement),
        _ => None,
    }
}

impl SqlSession {
    /// Runs the ops that `statement` calls, and makes it read their rows.
    pub(super) async fn call_ops(&self, statement: &mut Statement) -> Result<(Vec<Run>, Vec<Part>)> {
        let mut finder = Finder { session: self, calls: Vec::new() };
        if let Some(inner) = innermost(statement) {
            let _ = inner.visit(&mut finder);
        }
        let (mut runs, mut parts) = (Vec::new(), Vec::new());
        for call in finder.calls {
            let mut arguments = self.evaluate(call.op, call.arguments).await?;
            let repos = self.repos_of(&mut arguments)?;
            let op = call.op.with_arguments(arguments)?;
            op.check()?;
            let first = runs.len();
            for (repo, state) in self.engine.select(&self.snapshot, &repos)? {
                runs.push(
                    Run::of(&self.engine, op.as_ref(), &self.engine.target(repo, state, &repos)?).await?,
                );
            }
            if runs.iter().any(Run::would_store) {
                return Err(Error::Argument(
                    "SQL only reads the lake; store with `prlake backport-gaps --store`".into(),
                ));
            }
            let answers = runs[first..].iter().map(|run| run.answer(self.snapshot.number));
            let answer = Answer::joined(answers.collect::<Result<_>>()?)?;
            self.ctx.register_table(
                TableReference::bare(call.table),
                self.ctx.read_batch(answer.items)?.into_view(),
            )?;
            parts.extend(answer.parts);
        }
        Ok((runs, parts))
    }

    fn repos_of(&self, arguments: &mut Map<String, Value>) -> Result<Repos> {
        match (arguments.remove("repo"), arguments.remove("all_repos")) {
            (None, None | Some(Value::Bool(false))) => Ok(self.repos.clone()),
            (Some(Value::String(name)), None) => Ok(Repos::Named(name)),
            (None, Some(Value::Bool(true))) => Ok(Repos::All),
            _ => Err(Error::Argument("give either repo => 'name' or all_repos => true".into())),
        }
    }

    async fn evaluate(&self, op: &Entry, arguments: Vec<FunctionArg>) -> Result<Map<String, Value>> {
        let mut values = Map::new();
        for argument in arguments {
            let (name, expr) = match argument {
                FunctionArg::Named { name, arg: FunctionArgExpr::Expr(expr), .. }
                | FunctionArg::ExprNamed {
                    name: Expr::Identifier(name),
                    arg: FunctionArgExpr::Expr(expr),
                    ..
                } => (name.value.to_lowercase(), expr),
                _ => {
                    let (op, first) = (op.name, &op.shape.fields[0].name);
                    return Err(Error::Argument(format!("name each argument, as in {op}({first} => ...)")));
                }
            };
            let expr = self
                .ctx
                .state()
                .create_logical_expr_from_sql_expr(ExprWithAlias { expr, alias: None }, &DFSchema::empty());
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
