//! Lets `median` and its like take durations and times.
//!
//! DataFusion refuses those, or adds up their nanoseconds and silently overflows at 292 years. A statement is first
//! planned with a **stand-in** for each such aggregate, which only knows its type. `rewrite` then puts DataFusion's
//! own back, on microseconds.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::{DFSchema, Result, ScalarValue, plan_err};
use datafusion::functions::math::expr_fn::round;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawAggregateExpr, RawWindowExpr};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Expr, ExprSchemable, Signature, Volatility,
    WindowFunctionDefinition, cast, lit,
};

use super::intervals::{self, DURATION, is_span};

/// Their result lies among the values, so they take times as well as durations.
const AVERAGES: [&str; 6] = [
    "avg",
    "median",
    "approx_median",
    "percentile_cont",
    "approx_percentile_cont",
    "approx_percentile_cont_with_weight",
];
const OF_SPANS_ONLY: [&str; 3] = ["sum", "stddev", "stddev_pop"];

#[derive(Debug)]
pub(super) struct StandIns;

impl ExprPlanner for StandIns {
    fn plan_aggregate(&self, mut call: RawAggregateExpr) -> Result<PlannerResult<RawAggregateExpr>> {
        stand_in(&mut call.func);
        Ok(PlannerResult::Original(call))
    }

    fn plan_window(&self, mut call: RawWindowExpr) -> Result<PlannerResult<RawWindowExpr>> {
        if let WindowFunctionDefinition::AggregateUDF(function) = &mut call.func_def {
            stand_in(function);
        }
        Ok(PlannerResult::Original(call))
    }
}

fn stand_in(function: &mut Arc<AggregateUDF>) {
    if AVERAGES.contains(&function.name()) || OF_SPANS_ONLY.contains(&function.name()) {
        let signature = Signature::variadic_any(Volatility::Immutable);
        *function = Arc::new(StandIn { original: function.clone(), signature }.into());
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct StandIn {
    original: Arc<AggregateUDF>,
    signature: Signature,
}

impl StandIn {
    /// The type of the result, if values of this kind are aggregated as microseconds.
    fn time_type(&self, kind: &DataType) -> Option<DataType> {
        match kind {
            DataType::Timestamp(_, zone) if AVERAGES.contains(&self.name()) => {
                Some(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))
            }
            // DataFusion adds intervals unit by unit, which keeps their months.
            DataType::Interval(_) if self.name() == "sum" => None,
            _ => is_span(kind).then_some(DURATION),
        }
    }
}

impl AggregateUDFImpl for StandIn {
    fn name(&self) -> &str {
        self.original.name()
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn supports_within_group_clause(&self) -> bool {
        self.original.supports_within_group_clause()
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        if let Some(kind) = arguments.first().and_then(|kind| self.time_type(kind)) {
            return Ok(kind);
        }
        let nulls = arguments.iter().map(|kind| cast(lit(ScalarValue::Null), kind.clone()));
        self.original.call(nulls.collect()).get_type(&DFSchema::empty())
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        plan_err!("{} cannot be computed here; compute it in a subquery", self.name())
    }
}

/// If `function` is a stand-in, puts the original back and returns true. A time becomes a number.
pub(super) fn restore(
    function: &mut Arc<AggregateUDF>,
    arguments: &mut [Expr],
    schema: &DFSchema,
) -> Result<bool> {
    let Some(stand_in) = function.inner().downcast_ref::<StandIn>() else { return Ok(false) };
    if let Some(value) = arguments.first_mut() {
        match stand_in.time_type(&value.get_type(schema)?) {
            Some(DURATION) => *value = intervals::as_number(value.clone()),
            Some(instant) => {
                *value = cast(cast(cast(value.clone(), instant), DataType::Int64), DataType::Float64)
            }
            None => {}
        }
    }
    *function = stand_in.original.clone();
    Ok(true)
}

/// Turns the result of a restored aggregate back into the type that its stand-in promised.
pub(super) fn from_number(microseconds: Expr, kind: &DataType) -> Expr {
    cast(cast(round(vec![microseconds]), DataType::Int64), kind.clone())
}
