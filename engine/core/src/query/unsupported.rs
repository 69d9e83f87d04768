//! Refuses what DataFusion would ignore, or would refuse for a cause that misleads.

use std::ops::ControlFlow;

use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, LimitClause, TableFactor, Visit, Visitor, visit_expressions,
    visit_relations,
};
use prlake_error::{Error, Result};

use super::parse::innermost;

const READS_COLUMN: &str = "a function in FROM cannot read a column of another table; put it in the SELECT list, as in \
    unnest(list) or unnest(generate_series(1, n))";

struct Finder;

impl Visitor for Finder {
    type Break = &'static str;

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<&'static str> {
        match factor {
            TableFactor::Table { sample: Some(_), .. } | TableFactor::Derived { sample: Some(_), .. } => {
                ControlFlow::Break("DataFusion lacks TABLESAMPLE; use WHERE random() < 0.1")
            }
            TableFactor::Table { args: Some(arguments), .. } if arguments.args.iter().any(is_column) => {
                ControlFlow::Break(READS_COLUMN)
            }
            TableFactor::Function { args, .. } if args.iter().any(is_column) => {
                ControlFlow::Break(READS_COLUMN)
            }
            _ => ControlFlow::Continue(()),
        }
    }

    /// DataFusion drops the `OFFSET` when it turns a correlated `EXISTS` into a join.
    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<&'static str> {
        if let Expr::Exists { subquery, .. } = expr
            && let Some(LimitClause::LimitOffset { offset: Some(_), .. }) = subquery.limit_clause
            && subquery.body.as_select().is_some_and(|select| select.selection.is_some())
        {
            return ControlFlow::Break(
                "DataFusion ignores OFFSET in EXISTS; compare (SELECT count(*) ...) with the number",
            );
        }
        ControlFlow::Continue(())
    }
}

/// Whether an argument names a table's column outside any subquery.
fn is_column(argument: &FunctionArg) -> bool {
    let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = argument else { return false };
    let find = |expr: &Expr| match expr {
        Expr::CompoundIdentifier(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    visit_relations(expr, |_| ControlFlow::Break(())).is_continue()
        && visit_expressions(expr, find).is_break()
}

pub(super) fn refuse_unsupported(statement: &mut Statement) -> Result<()> {
    match innermost(statement).map(|inner| Visit::visit(inner, &mut Finder)) {
        Some(ControlFlow::Break(message)) => Err(Error::Sql(message.into())),
        _ => Ok(()),
    }
}
