//! Rewrites the catalog queries that DataFusion cannot plan even after the compatibility parser.
//!
//! Most ask about things that a lake does not have.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Expr, FunctionArguments, Ident, Query, Select, SelectItem, SetExpr, Statement,
    TableAlias, TableFactor, Value, VisitMut, VisitorMut, visit_expressions, visit_expressions_mut,
};

use crate::descriptions::{DESCRIBING, function_list};
use crate::functions::ALWAYS_NULL;
use crate::inspect::{
    column_name, empty_query_like, first_argument, has_no_rows, is_correlated, last_word, name_of, parsed,
    parsed_expr,
};
use crate::settings;

/// The library's catalogs lack these columns.
const MISSING_COLUMNS: [&str; 6] =
    ["colliculocale", "collicurules", "daticurules", "proacl", "relacl", "reloptions"];

pub(super) fn adapt(statement: &mut Statement) {
    let text = statement.to_string();
    let lists_functions = text.contains("pg_get_function_result") && text.contains("\"Result data type\"");
    let _ = VisitMut::visit(statement, &mut Adapter { lists_functions });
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

fn is_null(expr: &Expr) -> bool {
    matches!(expr, Expr::Value(value) if value.value == Value::Null)
}

/// Whether a part of a selected column is answered with null. Its own parts have already been replaced.
fn is_taken_for_null(expr: &Expr) -> bool {
    match expr {
        Expr::CompoundIdentifier(_) => column_name(expr).is_some_and(|name| MISSING_COLUMNS.contains(&name)),
        Expr::Subquery(query) => has_no_rows(query) || is_correlated(query),
        Expr::BinaryOp { left, op: BinaryOperator::StringConcat, right } => is_null(left) && is_null(right),
        // DataFusion has no `ARRAY(query)`.
        Expr::Function(call) if matches!(call.args, FunctionArguments::Subquery(_)) => true,
        Expr::Function(call) => match (last_word(&call.name).as_str(), first_argument(call)) {
            // The library has lists of privileges as text, and the lake grants none that way.
            ("array_to_string", Some(list)) => {
                is_null(list) || column_name(list).is_some_and(|name| name.ends_with("acl"))
            }
            // A name that is computed cannot be cast to its OID.
            (name, Some(oid)) if DESCRIBING.contains(&name) => {
                let find_call = |expr: &Expr| {
                    if matches!(expr, Expr::Function(_)) {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                };
                visit_expressions(oid, find_call).is_break()
            }
            (name, _) => ALWAYS_NULL.contains(&name),
        },
        _ => false,
    }
}

/// The library's `pg_settings` has one row, and drivers look for others.
fn setting_list() -> String {
    let rows: Vec<String> = settings::all().map(|(name, value)| format!("('{name}', '{value}')")).collect();
    format!(
        "SELECT *, setting AS boot_val, 'default' AS source, 'string' AS vartype, 'user' AS context \
        FROM (VALUES {}) t (name, setting)",
        rows.join(", ")
    )
}

struct Adapter {
    /// Whether the statement is psql's `\df`.
    lists_functions: bool,
}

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
                if is_taken_for_null(expr) {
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

    fn post_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        let TableFactor::Table { name, alias, .. } = factor else { return ControlFlow::Continue(()) };
        let name = last_word(name);
        let query = match name.as_str() {
            "pg_settings" => parsed(&setting_list()),
            "pg_parameter_acl" => parsed("SELECT '' AS parname, '' AS paracl WHERE false"),
            "pg_partition_tree" => parsed("SELECT 0 AS relid, 0 AS level, false AS isleaf WHERE false"),
            "pg_proc" if self.lists_functions => parsed(&function_list()),
            _ => None,
        };
        if let Some(subquery) = query {
            let own_name =
                TableAlias { explicit: true, name: Ident::new(name), columns: Vec::new(), at: None };
            *factor = TableFactor::Derived {
                lateral: false,
                subquery,
                alias: alias.take().or(Some(own_name)),
                sample: None,
            };
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        match expr {
            // It only joins a catalog to `pg_description`.
            Expr::CompoundIdentifier(_) if column_name(expr) == Some("tableoid") => {
                *expr = Expr::value(Value::Null)
            }
            // `\dT` asks so whether a type is composite, and none is.
            Expr::BinaryOp { left, op: BinaryOperator::Or, right } if matches!(&**right, Expr::Subquery(query) if is_correlated(query)) =>
            {
                *expr = (**left).clone();
            }
            _ => {}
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
