//! The types of the parameters that DataFusion does not infer.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use datafusion::arrow::datatypes::DataType;
use datafusion::sql::parser;
use datafusion::sql::sqlparser::ast::{self, Expr, LimitClause, Query, TableFactor, Visit, Visitor};
use prlake_core::Statement;
use prlake_core::query::named_argument;
use prlake_ops as ops;
use prlake_settings::schema::Kind;

use super::parameters::parameter_index;

#[derive(Default)]
struct ParameterTypes(BTreeMap<usize, Option<DataType>>);

impl ParameterTypes {
    fn note(&mut self, expr: &Expr, kind: DataType) {
        self.0.extend(parameter_index(expr).map(|at| (at, Some(kind))));
    }
}

impl Visitor for ParameterTypes {
    type Break = ();

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, args: Some(arguments), .. } = factor
            && let Ok(op) = ops::find(&name.to_string())
        {
            for (name, expr) in arguments.args.iter().filter_map(named_argument) {
                let field = op.shape.field(&name).or_else(|| op.aliases().find(|alias| alias.name == name));
                let kind = match field.map(|field| (&field.kind, field.is_list)) {
                    Some((_, true)) => prlake_udfs::text_list(),
                    Some((Kind::Number, _)) => DataType::Int64,
                    Some((Kind::Fraction, _)) => DataType::Float64,
                    Some((Kind::Switch, _)) => DataType::Boolean,
                    None if name == "all_repos" => DataType::Boolean,
                    None if name == "namespaces" => prlake_udfs::text_list(),
                    _ => DataType::Utf8,
                };
                self.note(expr, kind);
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        if let Some(LimitClause::LimitOffset { limit, offset, .. }) = &query.limit_clause {
            for count in limit.iter().chain(offset.iter().map(|offset| &offset.value)) {
                self.note(count, DataType::Int64);
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        use ast::DataType::{BigInt, Bool, Boolean, Date, Int, Int4, Int8, Integer, SmallInt};
        match expr {
            Expr::AnyOp { right, .. } | Expr::AllOp { right, .. } => {
                self.note(right, prlake_udfs::text_list())
            }
            Expr::Cast { expr, data_type, .. } => match data_type {
                SmallInt(_) | Int(_) | Integer(_) | Int4(_) | Int8(_) | BigInt(_) => {
                    self.note(expr, DataType::Int64)
                }
                Bool | Boolean => self.note(expr, DataType::Boolean),
                Date => self.note(expr, DataType::Date32),
                _ => {}
            },
            _ => {}
        }
        if let Some(at) = parameter_index(expr) {
            self.0.entry(at).or_default();
        }
        ControlFlow::Continue(())
    }
}

/// The type of each parameter, where its use in the statement shows it.
pub fn hinted_types(statement: &Statement) -> Vec<Option<DataType>> {
    let (mut hints, mut inner) = (ParameterTypes::default(), &statement.0);
    while let parser::Statement::Explain(explain) = inner {
        inner = &explain.statement;
    }
    if let parser::Statement::Statement(inner) = inner {
        let _ = Visit::visit(inner, &mut hints);
    }
    let count = hints.0.last_key_value().map_or(0, |(at, _)| at + 1);
    (0..count).map(|at| hints.0.remove(&at).flatten()).collect()
}
