//! Rewrites a plan once the types of its expressions are known.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchema, Result};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    Expr, ExprSchemable, LogicalPlan, Operator, Projection, WindowFunctionDefinition, cast, lit,
};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;

use super::pattern::is_strftime;
use super::{aggregates, intervals, parse_time};

const COMPARISONS: [Operator; 8] = {
    use Operator::*;
    [Eq, NotEq, Lt, LtEq, Gt, GtEq, IsDistinctFrom, IsNotDistinctFrom]
};

#[derive(Debug)]
pub(super) struct TimeRewrites;

impl AnalyzerRule for TimeRewrites {
    fn name(&self) -> &str {
        "time_rewrites"
    }

    fn analyze(&self, plan: LogicalPlan, config: &ConfigOptions) -> Result<LogicalPlan> {
        let plan = plan.transform_up_with_subqueries(rewrite_node)?;
        // A stand-in took any types, so the arguments of its original are not yet cast.
        if plan.transformed { TypeCoercion::new().analyze(plan.data, config) } else { Ok(plan.data) }
    }
}

fn rewrite_node(node: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let (promised, inputs, names) =
        (node.schema().clone(), merge_schema(&node.inputs()), NamePreserver::new(&node));
    let rewritten = node.map_expressions(|expr| {
        let name = names.save(&expr);
        Ok(expr.transform_up(|expr| rewrite_expr(expr, &inputs))?.update_data(|expr| name.restore(expr)))
    })?;
    if !rewritten.transformed || !matches!(rewritten.data, LogicalPlan::Aggregate(_) | LogicalPlan::Window(_))
    {
        return Ok(rewritten);
    }
    let (node, mut has_numbers) = (rewritten.data.recompute_schema()?, false);
    let columns = promised.iter().zip(node.schema().fields()).map(|((table, field), computed)| {
        let column = Expr::Column(Column::from((table, field)));
        if !field.data_type().is_temporal() || !computed.data_type().is_numeric() {
            return column;
        }
        has_numbers = true;
        aggregates::from_number(column, field.data_type()).alias_qualified(table.cloned(), field.name())
    });
    let columns = columns.collect();
    Ok(Transformed::yes(if has_numbers {
        LogicalPlan::Projection(Projection::try_new(columns, node.into())?)
    } else {
        node
    }))
}

fn rewrite_expr(mut expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let is_changed = match &mut expr {
        Expr::AggregateFunction(call) => aggregates::restore(&mut call.func, &mut call.params.args, schema)?,
        Expr::WindowFunction(call) => match &mut call.fun {
            WindowFunctionDefinition::AggregateUDF(function) => {
                aggregates::restore(function, &mut call.params.args, schema)?
            }
            WindowFunctionDefinition::WindowUDF(_) => false,
        },
        Expr::BinaryExpr(pair) if COMPARISONS.contains(&pair.op) => {
            compare_by_length([&mut *pair.left, &mut *pair.right], schema)
        }
        Expr::Between(range) => {
            compare_by_length([&mut *range.expr, &mut *range.low, &mut *range.high], schema)
        }
        Expr::InList(test) => {
            compare_by_length(std::iter::once(&mut *test.expr).chain(&mut test.list), schema)
        }
        Expr::ScalarFunction(_) => return rewrite_call(expr, schema),
        _ => false,
    };
    Ok(Transformed::new_transformed(expr, is_changed))
}

fn rewrite_call(mut expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let Expr::ScalarFunction(call) = &mut expr else { return Ok(Transformed::no(expr)) };
    let name = call.func.name();
    if ["greatest", "least"].contains(&name) && compare_by_length(&mut call.args, schema) {
        return Ok(Transformed::yes(cast(expr, intervals::INTERVAL)));
    }
    // Arrow counts whole seconds in 32 bits, and so gives null beyond 68 years.
    if name == "date_part"
        && let [Expr::Literal(part, _), span] = &call.args[..]
        && part.try_as_str().flatten().is_some_and(|part| part.eq_ignore_ascii_case("epoch"))
        && matches!(span.get_type(schema)?, DataType::Duration(_))
    {
        return Ok(Transformed::yes(intervals::as_number(span.clone()) / lit(1e6)));
    }
    if (name == "to_date" || name.starts_with("to_timestamp"))
        && let [text, Expr::Literal(pattern, _)] = &call.args[..]
        && let Some(pattern) = pattern.try_as_str().flatten().filter(|pattern| !is_strftime(pattern))
        && !text.get_type(schema)?.is_temporal()
    {
        let parsed = parse_time::function().call(vec![text.clone(), lit(pattern), lit(name != "to_date")]);
        return Ok(Transformed::yes(cast(parsed, expr.get_type(schema)?)));
    }
    Ok(Transformed::no(expr))
}

/// Replaces operands that are intervals by their lengths, and returns whether they were. Arrow compares the months, then
/// the days, then the time. A duration is cast to a time alone, so it would always be less than one day.
fn compare_by_length<'a>(operands: impl IntoIterator<Item = &'a mut Expr>, schema: &DFSchema) -> bool {
    let mut operands = operands.into_iter().peekable();
    if !operands.peek().is_some_and(|first| matches!(first.get_type(schema), Ok(DataType::Interval(_)))) {
        return false;
    }
    operands.for_each(|operand| *operand = intervals::length().call(vec![operand.clone()]));
    true
}
