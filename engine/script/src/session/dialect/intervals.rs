//! The length of an interval, and `*` and `/` on intervals and durations.
//!
//! A **duration** is the difference of two times. An **interval** has months, days and a time, as in `INTERVAL '1 day'`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, DurationMicrosecondArray, IntervalMonthDayNanoArray};
use datafusion::arrow::compute::try_binary;
use datafusion::arrow::datatypes::{
    DataType, DurationMicrosecondType, Float64Type, IntervalMonthDayNano, IntervalMonthDayNanoType,
    IntervalUnit, TimeUnit,
};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::logical_expr::{Expr, ExprSchemable, ScalarFunctionArgs, ScalarUDF, cast};
use datafusion::sql::sqlparser::ast::BinaryOperator;

use super::function::{Function, argument};

pub(super) const DURATION: DataType = DataType::Duration(TimeUnit::Microsecond);
pub(super) const INTERVAL: DataType = DataType::Interval(IntervalUnit::MonthDayNano);
pub(super) const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;
/// As Postgres counts a month that has no date.
const DAYS_PER_MONTH: i64 = 30;

pub(super) fn is_span(kind: &DataType) -> bool {
    matches!(kind, DataType::Duration(_) | DataType::Interval(_))
}

/// An interval or a duration as a duration in microseconds.
pub(super) fn length() -> ScalarUDF {
    Function::new("interval_length", 1, |_| Ok(DURATION), lengths).build()
}

/// The microseconds of an interval or a duration.
pub(super) fn as_number(span: Expr) -> Expr {
    cast(cast(length().call(vec![span]), DataType::Int64), DataType::Float64)
}

fn lengths(call: &ScalarFunctionArgs) -> Result<ArrayRef> {
    if matches!(call.args[0].data_type(), DataType::Duration(_)) {
        return argument(call, 0, &DURATION);
    }
    let spans = argument(call, 0, &INTERVAL)?;
    let lengths: DurationMicrosecondArray = spans.as_primitive::<IntervalMonthDayNanoType>().unary(|span| {
        let days = i64::from(span.months) * DAYS_PER_MONTH + i64::from(span.days);
        days.saturating_mul(MICROSECONDS_PER_DAY).saturating_add(span.nanoseconds / 1000)
    });
    Ok(Arc::new(lengths))
}

pub(super) fn multiply() -> ScalarUDF {
    Function::new("multiply_interval", 2, scaled_type, |call| scaled(call, |span, factor| span * factor))
        .build()
}

pub(super) fn divide() -> ScalarUDF {
    Function::new("divide_interval", 2, scaled_type, |call| scaled(call, |span, factor| span / factor))
        .build()
}

fn scaled_type(arguments: &[DataType]) -> Result<DataType> {
    Ok(if matches!(arguments.first(), Some(DataType::Duration(_))) { DURATION } else { INTERVAL })
}

fn whole<T: TryFrom<i128>>(number: f64) -> Result<T, ArrowError> {
    let fitting = number.is_finite().then(|| T::try_from(number.round() as i128).ok()).flatten();
    fitting.ok_or_else(|| ArrowError::ComputeError("an interval is out of range, or divided by zero".into()))
}

fn scaled(call: &ScalarFunctionArgs, scale: fn(f64, f64) -> f64) -> Result<ArrayRef> {
    let spans = argument(call, 0, &scaled_type(&[call.args[0].data_type()])?)?;
    let factors = argument(call, 1, &DataType::Float64)?;
    let factors = factors.as_primitive::<Float64Type>();
    if let Some(lengths) = spans.as_primitive_opt::<DurationMicrosecondType>() {
        let lengths: DurationMicrosecondArray =
            try_binary(lengths, factors, |length, factor| whole(scale(length as f64, factor)))?;
        return Ok(Arc::new(lengths));
    }
    // What is left of a month goes to the days, and what is left of a day to the time.
    let scale_one = |span: IntervalMonthDayNano, factor| {
        let months = scale(span.months.into(), factor);
        // Rounded, so that a third of a month is 10 days and not a hair less.
        let spare_days = (months.fract() * DAYS_PER_MONTH as f64 * 1e6).round() / 1e6;
        let days = scale(span.days.into(), factor) + spare_days;
        let time = scale(span.nanoseconds as f64 / 1e3, factor) + days.fract() * MICROSECONDS_PER_DAY as f64;
        let nanoseconds = whole::<i64>(time)?.checked_mul(1000).map_or_else(|| whole(f64::INFINITY), Ok)?;
        Ok(IntervalMonthDayNano::new(whole(months.trunc())?, whole(days.trunc())?, nanoseconds))
    };
    let spans: IntervalMonthDayNanoArray =
        try_binary(spans.as_primitive::<IntervalMonthDayNanoType>(), factors, scale_one)?;
    Ok(Arc::new(spans))
}

/// Plans `span * number`, `number * span`, `span / number` and `span / span`.
#[derive(Debug)]
pub(super) struct Arithmetic;

impl ExprPlanner for Arithmetic {
    fn plan_binary_op(&self, expr: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        let is_product = match expr.op {
            BinaryOperator::Multiply => true,
            BinaryOperator::Divide => false,
            _ => return Ok(PlannerResult::Original(expr)),
        };
        let (Ok(left), Ok(right)) = (expr.left.get_type(schema), expr.right.get_type(schema)) else {
            return Ok(PlannerResult::Original(expr));
        };
        Ok(PlannerResult::Planned(if is_span(&left) && right.is_numeric() {
            if is_product { multiply() } else { divide() }.call(vec![expr.left, expr.right])
        } else if is_product && left.is_numeric() && is_span(&right) {
            multiply().call(vec![expr.right, expr.left])
        } else if !is_product && is_span(&left) && is_span(&right) {
            as_number(expr.left) / as_number(expr.right)
        } else {
            return Ok(PlannerResult::Original(expr));
        }))
    }
}
