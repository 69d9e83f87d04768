//! Leaves out what the parameters rule out, since planning is most of what a small stage costs.
//!
//! A **guard** is a condition of a `WHERE` that reads one parameter and nothing else, such as `$check`, `$pr IS NOT NULL` or
//! `cardinality($branch) > 0`. A `SELECT` with a false guard has no rows.

use std::ops::ControlFlow;

use datafusion::arrow::array::Array;
use datafusion::common::ScalarValue;
use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Distinct, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, GroupByExpr, Query,
    Select, SelectItem, SetExpr, SetOperator, SetQuantifier, UnaryOperator, Value, VisitMut, VisitorMut,
    visit_expressions,
};

/// The values of the parameters.
pub(crate) struct Guards<'a> {
    /// By name, without the `$`.
    pub parameters: &'a [(String, ScalarValue)],
    pub is_aggregate: &'a dyn Fn(&str) -> bool,
}

impl Guards<'_> {
    /// Whether a query has no rows, whatever its tables hold.
    pub fn rule_out(&self, body: &SetExpr) -> bool {
        match body {
            SetExpr::Select(select) => {
                select.selection.as_ref().is_some_and(|condition| self.is_false(condition))
                    && !self.is_total(select)
            }
            SetExpr::SetOperation { op: SetOperator::Union, left, right, .. } => {
                self.rule_out(left) && self.rule_out(right)
            }
            _ => false,
        }
    }

    /// All that guards can tell of the parameters. Runs with the same have the same stages.
    pub fn outcomes(&self) -> String {
        let outcome = |value: &ScalarValue| match value {
            _ if value.is_null() => "null",
            ScalarValue::Boolean(Some(false)) => "false",
            ScalarValue::List(lists) if lists.value(0).is_empty() => "empty",
            _ => "given",
        };
        self.parameters.iter().flat_map(|(name, value)| [name, " ", outcome(value), " "]).collect()
    }

    /// The query without the arms of its unions that are ruled out, and with the result of each `$name IS NULL`, so that
    /// its plan serves any value. `None` if it has neither.
    pub fn shorten(&self, query: &Query) -> Option<Query> {
        let (mut query, mut shortener) = (query.clone(), Shortener { guards: self, is_changed: false });
        let _ = query.visit(&mut shortener);
        shortener.is_changed.then_some(query)
    }

    /// An aggregate with no `GROUP BY` makes a row of no rows.
    fn is_total(&self, select: &Select) -> bool {
        let is_grouped = !matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
        let find_aggregate = |expr: &Expr| match expr {
            Expr::Function(call) if (self.is_aggregate)(&call.name.to_string().to_lowercase()) => {
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        };
        !is_grouped
            && (select.having.is_some() || visit_expressions(&select.projection, find_aggregate).is_break())
    }

    fn is_false(&self, condition: &Expr) -> bool {
        let is =
            |expr, wanted| self.value(expr).is_some_and(|value| *value == ScalarValue::Boolean(Some(wanted)));
        match condition {
            Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
                self.is_false(left) || self.is_false(right)
            }
            Expr::BinaryOp { left, op, right } => match (self.cardinality(left), op) {
                (Some(items), BinaryOperator::Gt) => items == 0 && right.to_string() == "0",
                (Some(items), BinaryOperator::Eq) => items > 0 && right.to_string() == "0",
                _ => false,
            },
            Expr::IsNull(inner) => self.value(inner).is_some_and(|value| !value.is_null()),
            Expr::IsNotNull(inner) => self.value(inner).is_some_and(ScalarValue::is_null),
            Expr::Value(literal) => literal.value == Value::Boolean(false),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => is(expr, true),
            other => is(other, false),
        }
    }

    /// By now a parameter is a call of the function that has its name.
    fn value(&self, expr: &Expr) -> Option<&ScalarValue> {
        let Expr::Function(call) = expr else { return None };
        let name = call.name.0.first()?.as_ident()?.value.strip_prefix('$')?;
        self.parameters.iter().find(|parameter| parameter.0 == name).map(|parameter| &parameter.1)
    }

    fn cardinality(&self, expr: &Expr) -> Option<usize> {
        let Expr::Function(call) = expr else { return None };
        let FunctionArguments::List(list) = &call.args else { return None };
        let [FunctionArg::Unnamed(FunctionArgExpr::Expr(argument))] = &list.args[..] else { return None };
        let ScalarValue::List(lists) = self.value(argument)? else { return None };
        (call.name.to_string() == "cardinality" && lists.is_valid(0)).then(|| lists.value(0).len())
    }
}

struct Shortener<'a> {
    guards: &'a Guards<'a>,
    is_changed: bool,
}

impl VisitorMut for Shortener<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        // An `ORDER BY` reads other names after a union than after a `SELECT`.
        if query.order_by.is_none() {
            self.shorten(&mut query.body);
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::IsNull(inner) | Expr::IsNotNull(inner) = &*expr
            && let Some(value) = self.guards.value(inner)
        {
            let holds = value.is_null() == matches!(expr, Expr::IsNull(_));
            (*expr, self.is_changed) = (Expr::value(Value::Boolean(holds)), true);
        }
        ControlFlow::Continue(())
    }
}

impl Shortener<'_> {
    fn shorten(&mut self, body: &mut SetExpr) {
        let SetExpr::SetOperation { op: SetOperator::Union, set_quantifier, left, right } = body else {
            return;
        };
        self.shorten(left);
        let mut rest = if self.guards.rule_out(right) {
            (**left).clone()
        } else if self.guards.rule_out(left) && column_names(left) == column_names(right) {
            (**right).clone()
        } else {
            return;
        };
        if has_untyped_column(&rest) {
            return;
        }
        match (set_quantifier, &mut rest) {
            (SetQuantifier::All, _) => {}
            (SetQuantifier::None, SetExpr::Select(select)) => select.distinct = Some(Distinct::Distinct),
            (SetQuantifier::None, SetExpr::SetOperation { op: SetOperator::Union, set_quantifier, .. }) => {
                *set_quantifier = SetQuantifier::None;
            }
            _ => return,
        }
        (*body, self.is_changed) = (rest, true);
    }
}

/// A bare `NULL` takes its type from the other arms.
fn has_untyped_column(body: &SetExpr) -> bool {
    let is_null = |item: &SelectItem| match item {
        SelectItem::UnnamedExpr(Expr::Value(value))
        | SelectItem::ExprWithAlias { expr: Expr::Value(value), .. } => value.value == Value::Null,
        _ => false,
    };
    match body {
        SetExpr::Select(select) => select.projection.iter().any(is_null),
        SetExpr::SetOperation { left, right, .. } => has_untyped_column(left) || has_untyped_column(right),
        _ => true,
    }
}

/// A union takes its names from its first arm.
fn column_names(body: &SetExpr) -> Vec<String> {
    let name = |item: &SelectItem| match item {
        SelectItem::ExprWithAlias { alias, .. } => alias.to_string(),
        SelectItem::UnnamedExpr(Expr::CompoundIdentifier(parts)) => parts[parts.len() - 1].to_string(),
        other => other.to_string(),
    };
    match body {
        SetExpr::Select(select) => select.projection.iter().map(name).collect(),
        SetExpr::SetOperation { left, .. } => column_names(left),
        other => vec![other.to_string()],
    }
}
