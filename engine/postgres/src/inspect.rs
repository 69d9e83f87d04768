//! Inspects a catalog query without planning it.

use std::collections::HashSet;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, GroupByExpr, Ident, JoinOperator,
    ObjectName, Query, Select, SelectItem, SetExpr, TableFactor, Value, Visit, Visitor, visit_expressions,
};
use datafusion::sql::sqlparser::dialect::PostgreSqlDialect;
use datafusion::sql::sqlparser::parser::Parser;

/// The lake has no keys, indexes, defaults or the like.
const ALWAYS_EMPTY: [&str; 16] = [
    "pg_attrdef",
    "pg_auth_members",
    "pg_constraint",
    "pg_db_role_setting",
    "pg_default_acl",
    "pg_depend",
    "pg_enum",
    "pg_index",
    "pg_inherits",
    "pg_policy",
    "pg_rewrite",
    "pg_sequence",
    "pg_statistic_ext",
    "pg_trigger",
    "pg_ts_config_map",
    "pg_user_mappings",
];
const AGGREGATES: [&str; 8] =
    ["array_agg", "bool_and", "bool_or", "count", "max", "min", "string_agg", "sum"];

pub(super) fn last_word(name: &ObjectName) -> String {
    name.0.last().and_then(|part| part.as_ident()).map(|word| word.value.to_lowercase()).unwrap_or_default()
}

pub(super) fn first_argument(call: &Function) -> Option<&Expr> {
    let FunctionArguments::List(list) = &call.args else { return None };
    match list.args.first()? {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    }
}

/// The name of the column that an expression is, without its table.
pub(super) fn column_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Identifier(name) => Some(&name.value),
        Expr::CompoundIdentifier(names) => names.last().map(|name| name.value.as_str()),
        _ => None,
    }
}

pub(super) fn parsed(sql: &str) -> Option<Box<Query>> {
    Parser::new(&PostgreSqlDialect {}).try_with_sql(sql).ok()?.parse_query().ok()
}

pub(super) fn parsed_expr(sql: &str) -> Option<Expr> {
    Parser::new(&PostgreSqlDialect {}).try_with_sql(sql).ok()?.parse_expr().ok()
}

pub(super) fn has_no_rows(query: &Query) -> bool {
    let SetExpr::Select(select) = &*query.body else { return false };
    let is_empty = |factor: &TableFactor| match factor {
        TableFactor::Table { name, .. } => ALWAYS_EMPTY.contains(&last_word(name).as_str()),
        TableFactor::Derived { subquery, .. } => has_no_rows(subquery),
        _ => false,
    };
    let mut joins = select.from.iter().flat_map(|from| &from.joins);
    let keeps_other_side = joins.any(|join| {
        matches!(
            join.join_operator,
            JoinOperator::Right(_) | JoinOperator::RightOuter(_) | JoinOperator::FullOuter(_)
        )
    });
    let needs_empty_table = select.from.iter().any(|from| {
        let inner = from
            .joins
            .iter()
            .filter(|join| matches!(join.join_operator, JoinOperator::Join(_) | JoinOperator::Inner(_)));
        is_empty(&from.relation) || inner.map(|join| &join.relation).any(is_empty)
    });
    let is_false =
        matches!(&select.selection, Some(Expr::Value(value)) if value.value == Value::Boolean(false));
    (is_false || (needs_empty_table && !keeps_other_side)) && !is_ungrouped_aggregate(select)
}

fn is_ungrouped_aggregate(select: &Select) -> bool {
    let stop = |expr: &Expr| match expr {
        Expr::Function(call) if AGGREGATES.contains(&last_word(&call.name).as_str()) => {
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    };
    matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty())
        && visit_expressions(&select.projection, stop).is_break()
}

pub(super) fn name_of(item: &SelectItem) -> Option<&Ident> {
    match item {
        SelectItem::ExprWithAlias { alias: name, .. } | SelectItem::UnnamedExpr(Expr::Identifier(name)) => {
            Some(name)
        }
        SelectItem::UnnamedExpr(Expr::CompoundIdentifier(names)) => names.last(),
        _ => None,
    }
}

/// A query with the same columns and no rows. `None` if it selects `*`.
pub(super) fn empty_query_like(select: &Select) -> Option<Box<Query>> {
    let mut seen = HashSet::new();
    let columns = select.projection.iter().enumerate().map(|(at, item)| {
        if matches!(item, SelectItem::Wildcard(_) | SelectItem::QualifiedWildcard(..)) {
            return None;
        }
        let name = name_of(item).filter(|name| seen.insert(name.value.to_lowercase()));
        Some(format!("NULL AS {}", name.map_or(format!("column{at}"), Ident::to_string)))
    });
    parsed(&format!("SELECT {} WHERE false", columns.collect::<Option<Vec<_>>>()?.join(", ")))
}

/// The tables that a query reads, and those whose columns it names.
#[derive(Default)]
struct TableNames {
    read: HashSet<String>,
    named: HashSet<String>,
}

impl Visitor for TableNames {
    type Break = ();

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        match factor {
            TableFactor::Table { alias: Some(alias), .. }
            | TableFactor::Derived { alias: Some(alias), .. } => {
                self.read.insert(alias.name.value.to_lowercase())
            }
            TableFactor::Table { name, .. } => self.read.insert(last_word(name)),
            _ => false,
        };
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if let Expr::CompoundIdentifier(names) = expr {
            self.named.extend(names.iter().nth_back(1).map(|table| table.value.to_lowercase()));
        }
        ControlFlow::Continue(())
    }
}

pub(super) fn is_correlated(query: &Query) -> bool {
    let mut tables = TableNames::default();
    let _ = Visit::visit(query, &mut tables);
    !tables.named.is_subset(&tables.read)
}
