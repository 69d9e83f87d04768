//! Refuses calls with huge results, such as `repeat('x', 1e12)`.
//!
//! A function allocates its result at once and outside the memory pool, and a failed allocation would end the
//! process.

use std::cell::Cell;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, FieldRef, Float64Type, IntervalMonthDayNanoType, TimeUnit};
use datafusion::common::{Result, resources_err};
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::{
    ColumnarValue, Documentation, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};
use datafusion::prelude::SessionContext;

use crate::limits::written_bytes;

/// One call's result may take this part of the server's memory.
pub(super) const SHARE: usize = 8;
const NANOSECONDS_PER_DAY: f64 = 86_400e9;

thread_local! {
    /// While this thread optimizes a plan: the size of the constants that these functions have made for it.
    static FOLDED_BYTES: Cell<Option<f64>> = const { Cell::new(None) };
}

/// Runs the optimizer, which calls each function whose arguments are constant. Those calls share one limit.
pub(super) fn while_planning<T>(optimize: impl FnOnce() -> T) -> T {
    struct Planning;
    impl Drop for Planning {
        fn drop(&mut self) {
            FOLDED_BYTES.set(None);
        }
    }
    FOLDED_BYTES.set(Some(0.0));
    let _planning = Planning;
    optimize()
}

pub(super) fn is_planning() -> bool {
    FOLDED_BYTES.get().is_some()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Growth {
    /// The first argument, as many times as the second says.
    Copies,
    /// As many items as the second argument says, which may be copies of the third.
    Length,
    Series,
    /// The third argument for each match of the second in the first.
    Matches,
    /// The same, where a match may start at any position.
    Pattern,
    /// The second and third arguments for each item of the first.
    Separators,
    /// The first argument between the others.
    Between,
}

const GROWING: [(&str, Growth); 13] = [
    ("repeat", Growth::Copies),
    ("array_repeat", Growth::Copies),
    ("lpad", Growth::Length),
    ("rpad", Growth::Length),
    ("array_resize", Growth::Length),
    ("range", Growth::Series),
    ("generate_series", Growth::Series),
    ("replace", Growth::Matches),
    ("regexp_replace", Growth::Pattern),
    ("array_to_string", Growth::Separators),
    ("array_replace_all", Growth::Separators),
    ("array_replace_n", Growth::Separators),
    ("concat_ws", Growth::Between),
];

pub(super) fn bound_functions(ctx: &SessionContext, memory_bytes: usize) {
    for (name, growth) in GROWING {
        if let Ok(inner) = ctx.udf(name) {
            ctx.register_udf(Bounded { inner, growth, max_bytes: memory_bytes / SHARE }.into());
        }
    }
}

/// The value in a row. Times are in nanoseconds.
fn number(value: &ArrayRef) -> Result<f64> {
    let plain = match value.data_type() {
        _ if value.logical_null_count() > 0 => return Ok(0.0),
        DataType::Interval(_) => {
            let Some(steps) = value.as_primitive_opt::<IntervalMonthDayNanoType>() else { return Ok(1.0) };
            let step = steps.value(0);
            let days = f64::from(step.months) * 28.0 + f64::from(step.days);
            return Ok(days * NANOSECONDS_PER_DAY + step.nanoseconds as f64);
        }
        DataType::Date32 => return Ok(number(&cast(value, &DataType::Int32)?)? * NANOSECONDS_PER_DAY),
        DataType::Date64 | DataType::Timestamp(..) => {
            cast(&cast(value, &DataType::Timestamp(TimeUnit::Nanosecond, None))?, &DataType::Int64)?
        }
        _ => value.clone(),
    };
    Ok(cast(&plain, &DataType::Float64)?.as_primitive::<Float64Type>().value(0))
}

impl Growth {
    /// About how large the result is for one row of arguments.
    fn bytes(self, row: &[ArrayRef]) -> Result<f64> {
        let size = |at: usize| row.get(at).map_or(0.0, |value| written_bytes(value) as f64);
        let at = |at: usize| row.get(at).map(number).transpose();
        Ok(match self {
            Self::Copies => size(0).max(1.0) * at(1)?.unwrap_or_default(),
            Self::Length if row[0].data_type().is_nested() => size(2).max(8.0) * at(1)?.unwrap_or_default(),
            Self::Length => at(1)?.unwrap_or_default(),
            Self::Series => {
                let (first, step) = (at(0)?.unwrap_or_default(), at(2)?.unwrap_or(1.0));
                let span = at(1)?.map_or(first, |last| last - first);
                if step == 0.0 { 0.0 } else { 8.0 * span / step }
            }
            Self::Matches => {
                let texts = row.iter().map(|value| cast(value, &DataType::Utf8View));
                let texts = texts.collect::<Result<Vec<_>, _>>()?;
                let text = |at: usize| texts.get(at).map_or("", |text| text.as_string_view().value(0));
                size(0) + text(0).matches(text(1)).count() as f64 * text(2).len() as f64
            }
            Self::Pattern if row.len() > 3 => size(0) * size(2).max(1.0),
            Self::Pattern => {
                let replacement = row.get(2).map(|value| cast(value, &DataType::Utf8View)).transpose()?;
                let groups =
                    replacement.map_or(0, |text| text.as_string_view().value(0).matches(['\\', '$']).count());
                size(0) * groups.max(1) as f64 + size(2)
            }
            Self::Between => size(0) * row.len() as f64,
            Self::Separators => {
                let items = row[0].as_list_opt::<i32>().map_or(size(0), |list| list.value_length(0).into());
                size(0) + items * (size(1) + size(2))
            }
        })
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Bounded {
    inner: Arc<ScalarUDF>,
    growth: Growth,
    max_bytes: usize,
}

impl ScalarUDFImpl for Bounded {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn aliases(&self) -> &[String] {
        self.inner.aliases()
    }

    fn signature(&self) -> &Signature {
        self.inner.signature()
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        self.inner.coerce_types(given)
    }

    fn return_type(&self, given: &[DataType]) -> Result<DataType> {
        self.inner.return_type(given)
    }

    fn return_field_from_args(&self, given: ReturnFieldArgs) -> Result<FieldRef> {
        self.inner.return_field_from_args(given)
    }

    fn documentation(&self) -> Option<&Documentation> {
        self.inner.documentation()
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let mut bytes = FOLDED_BYTES.get().unwrap_or(0.0);
        for row in 0..if call.args.is_empty() { 0 } else { call.number_rows } {
            let values = call.args.iter().map(|argument| match argument {
                ColumnarValue::Array(values) => Ok(values.slice(row, 1)),
                ColumnarValue::Scalar(value) => value.to_array(),
            });
            bytes += self.growth.bytes(&values.collect::<Result<Vec<_>>>()?)?.max(0.0);
            if bytes > self.max_bytes as f64 {
                return resources_err!("Not enough memory for the result of {}", self.name());
            }
        }
        FOLDED_BYTES.set(FOLDED_BYTES.get().map(|_| bytes));
        self.inner.invoke_with_args(call)
    }
}
