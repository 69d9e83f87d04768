//! Rewrites the catalog queries that DataFusion cannot plan even after the compatibility parser.
//!
//! Most ask about things that a lake does not have.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArguments, Ident, Query, Select, SelectItem, SetExpr, Statement, TableAlias, TableFactor,
    Value, VisitMut, VisitorMut, visit_expressions_mut,
};

use crate::functions::ALWAYS_NULL;
use crate::inspect::{empty_query_like, has_no_rows, is_correlated, last_word, name_of, parsed, parsed_expr};
use crate::settings;

pub(super) fn adapt(statement: &mut Statement) {
    let _ = VisitMut::visit(statement, &mut Adapter);
}

/// The statement with `'public'` for each subquery that lists the search path, if it has any. Grafana's
/// pickers have one, which the compatibility parser would make empty.
pub(super) fn with_search_path(statement: &mut Statement) -> Option<String> {
    let mut is_changed = false;
    let _ = visit_expressions_mut(statement, |expr| {
        if let Expr::InSubquery { expr: schema, subquery, negated } = expr
            && subquery.to_string().contains("current_setting('search_path')")
        {
            let list = vec![Expr::value(Value::SingleQuotedString("public".into()))];
            (*expr, is_changed) = (Expr::InList { expr: schema.clone(), list, negated: *negated }, true);
        }
        ControlFlow::<()>::Continue(())
    });
    is_changed.then(|| statement.to_string())
}

struct Adapter;

impl VisitorMut for Adapter {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        if let SetExpr::Select(select) = &*query.body
            && has_no_rows(query)
            && let Some(empty) = empty_query_like(select)
        {
            *query = *empty;
        }
        ControlFlow::Continue(())
    }

    /// The compatibility parser does this only for a subquery that is a whole column.
    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        for (at, item) in select.projection.iter_mut().enumerate() {
            let (name, mut is_changed) = (name_of(item).cloned(), false);
            let _ = visit_expressions_mut(item, |expr| {
                let is_null = match expr {
                    // The library's `pg_class` lacks this column.
                    Expr::CompoundIdentifier(names) => {
                        names.last().is_some_and(|name| name.value == "reloptions")
                    }
                    Expr::Subquery(query) => has_no_rows(query) || is_correlated(query),
                    Expr::Function(call) => match &call.args {
                        // DataFusion has no `ARRAY(query)`.
                        FunctionArguments::Subquery(_) => true,
                        _ => ALWAYS_NULL.contains(&last_word(&call.name).as_str()),
                    },
                    _ => false,
                };
                if is_null {
                    (*expr, is_changed) = (Expr::value(Value::Null), true);
                }
                ControlFlow::<()>::Continue(())
            });
            if let SelectItem::UnnamedExpr(expr) = item
                && is_changed
            {
                *item = SelectItem::ExprWithAlias {
                    expr: expr.clone(),
                    alias: name.unwrap_or_else(|| Ident::new(format!("column{at}"))),
                };
            }
        }
        ControlFlow::Continue(())
    }

    /// The library's `pg_settings` has one row, and drivers look for others.
    fn post_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, alias, .. } = factor
            && last_word(name) == "pg_settings"
        {
            let rows: Vec<String> =
                settings::all().map(|(name, value)| format!("('{name}', '{value}')")).collect();
            let default_alias =
                TableAlias { explicit: true, name: Ident::new("pg_settings"), columns: Vec::new(), at: None };
            if let Some(subquery) =
                parsed(&format!("SELECT * FROM (VALUES {}) t (name, setting)", rows.join(", ")))
            {
                *factor = TableFactor::Derived {
                    lateral: false,
                    subquery,
                    alias: alias.take().or(Some(default_alias)),
                    sample: None,
                };
            }
        }
        ControlFlow::Continue(())
    }

    /// DataFusion's only escape is the backslash.
    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::Like { pattern, escape_char, .. } = expr
            && let Some(escape) = escape_char.take()
            && let Some(escaped) = parsed_expr(&format!("replace({pattern}, {escape}, chr(92))"))
        {
            **pattern = escaped;
        }
        ControlFlow::Continue(())
    }
}
