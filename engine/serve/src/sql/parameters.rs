//! Gives `$1`, `$2` and so on their values.
//!
//! Each becomes a constant in the parsed statement, so it is never read as SQL, and it works wherever a
//! constant does, including in an op's arguments.

use std::ops::ControlFlow;

use datafusion::arrow::array::{Array, AsArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::sql::sqlparser::ast::{self, Expr, Ident, Select, SelectItem, Value, VisitMut, VisitorMut};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;
use prlake_core::Statement;
use serde_json::Value as Json;

use crate::{Code, Fault, Served};

/// Each use of a parameter copies it.
const MAX_BOUND_BYTES: usize = 16 << 20;

fn list(elem: Vec<Expr>) -> Expr {
    Expr::Array(ast::Array { elem, named: false })
}

/// A parameter that came as JSON, as a SQL expression.
pub(crate) fn literal_of_json(value: Json) -> Served<Expr> {
    Ok(Expr::value(match value {
        Json::Null => Value::Null,
        Json::Bool(switch) => Value::Boolean(switch),
        Json::Number(number) => Value::Number(number.to_string(), false),
        Json::String(text) => Value::SingleQuotedString(text),
        Json::Array(items) => {
            return Ok(list(items.into_iter().map(literal_of_json).collect::<Served<_>>()?));
        }
        Json::Object(_) => {
            return Err(
                Code::BadRequest.because("a parameter is text, a number, true, false, null or a list")
            );
        }
    }))
}

/// A typed parameter as a SQL expression.
pub fn literal(value: &ScalarValue) -> Served<Expr> {
    let kind = value.data_type();
    let written = match value {
        _ if value.is_null() => Value::Null,
        ScalarValue::Boolean(Some(switch)) => return literal_of_json((*switch).into()),
        ScalarValue::List(lists) => {
            let items = lists.value(0);
            let items = (0..items.len()).map(|at| literal(&ScalarValue::try_from_array(&items, at)?));
            return Ok(list(items.collect::<Served<_>>()?));
        }
        ScalarValue::Binary(Some(bytes)) => {
            Value::HexStringLiteral(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
        }
        _ if kind.is_integer() => return Ok(Expr::value(Value::Number(value.to_string(), false))),
        _ => {
            let text = value.cast_to(&DataType::Utf8)?.to_array()?.as_string::<i32>().value(0).to_owned();
            if kind.is_string() {
                return literal_of_json(text.into());
            }
            Value::SingleQuotedString(text)
        }
    };
    // An integer of any width is a bigint once it has a value.
    let kind = if kind.is_integer() { DataType::Int64 } else { kind };
    let parser = Parser::new(&GenericDialect).try_with_sql("arrow_cast($1, $2)");
    let mut cast =
        parser.and_then(|mut parser| parser.parse_expr()).map_err(|error| Fault::internal(&error))?;
    let values = [Expr::value(written), literal_of_json(kind.to_string().into())?];
    let _ = VisitMut::visit(&mut cast, &mut Binder::new(&values));
    Ok(cast)
}

/// The index of a parameter in the list of values.
pub(super) fn parameter_index(expr: &Expr) -> Option<usize> {
    let Expr::Value(value) = expr else { return None };
    let Value::Placeholder(name) = &value.value else { return None };
    usize::from(name.strip_prefix('$')?.parse::<u16>().ok()?).checked_sub(1)
}

struct Binder<'a> {
    values: &'a [Expr],
    bytes: usize,
    wanted: usize,
}

impl<'a> Binder<'a> {
    fn new(values: &'a [Expr]) -> Self {
        Self { values, bytes: 0, wanted: 0 }
    }
}

impl VisitorMut for Binder<'_> {
    type Break = Fault;

    /// A column is named after its expression, and its name should not change with the values.
    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<Fault> {
        let has_parameter = |expr: &Expr| {
            let stop =
                |expr: &Expr| parameter_index(expr).map_or(ControlFlow::Continue(()), ControlFlow::Break);
            ast::visit_expressions(expr, stop).is_break()
        };
        for item in &mut select.projection {
            if let SelectItem::UnnamedExpr(expr) = item
                && has_parameter(expr)
            {
                let alias = Ident::with_quote('"', expr.to_string());
                *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias };
            }
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Fault> {
        let Some(at) = parameter_index(expr) else { return ControlFlow::Continue(()) };
        self.wanted = self.wanted.max(at + 1);
        if let Some(value) = self.values.get(at) {
            self.bytes += value.to_string().len();
            *expr = value.clone();
        }
        if self.bytes > MAX_BOUND_BYTES {
            let message = "the parameters make the statement longer than 16 MiB; use each fewer times";
            return ControlFlow::Break(Code::TooLarge.because(message));
        }
        ControlFlow::Continue(())
    }
}

/// Binds the values, and returns how many parameters the statement has. Too few values are an error.
pub fn bind(statement: &mut Statement, values: &[Expr]) -> Served<usize> {
    let mut binder = Binder::new(values);
    if let Some(ControlFlow::Break(fault)) =
        statement.innermost().map(|inner| VisitMut::visit(inner, &mut binder))
    {
        return Err(fault);
    }
    let (wanted, given) = (binder.wanted, values.len());
    if wanted > given {
        let message =
            format!("the statement has {wanted} parameters, and {given} are given; give one for each");
        return Err(Code::BadRequest.because(message).with_sqlstate("08P01"));
    }
    Ok(wanted)
}
