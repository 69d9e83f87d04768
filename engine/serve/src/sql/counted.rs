//! Counts the texts and lists that a query's expressions make, which the memory pool does not see by itself.
//!
//! Each argument of a function passes through `counted` first, so the memory is reserved before the function runs. No function
//! makes much more than it is given, apart from those in `bounded`.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result, internal_err, resources_err};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryPool, MemoryReservation};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, Filter, LogicalPlan, Operator, ReturnFieldArgs, ScalarFunctionArgs,
    ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

use super::bounded::{SHARE, is_planning};
use crate::limits::written_bytes;

pub(super) const REFUSAL: &str = "Not enough memory for expressions";
/// The optimizer copies a constant to each place that uses it, so a larger one is kept from it.
const LARGEST_FOLDED_BYTES: usize = 4 << 10;
/// A function holds its result beside its arguments.
const COPIES: usize = 2;
/// The regex crate refuses to compile more.
const LARGEST_REGEX_BYTES: usize = 10 << 20;
/// With many like this in a batch, smaller batches would only turn a refusal into minutes of compiling.
const HEAVY_REGEX_BYTES: usize = 1 << 20;
const MOST_HEAVY_REGEXES: usize = 64;

/// What the expressions of one run of a query have reserved.
#[derive(Debug)]
pub(super) struct Budget {
    /// The most that one place may have.
    most_bytes: usize,
    batch_rows: usize,
    /// The most that each place has had, and their sum.
    held: Mutex<(HashMap<u64, usize>, MemoryReservation)>,
}

impl Budget {
    pub fn new(pool: &Arc<dyn MemoryPool>, memory_bytes: usize, batch_rows: usize) -> Arc<Self> {
        let held = Mutex::new((HashMap::new(), MemoryConsumer::new("expressions").register(pool)));
        Arc::new(Self { most_bytes: memory_bytes / SHARE, batch_rows, held })
    }

    fn reserve(&self, place: u64, bytes: usize) -> Result<()> {
        let (places, reservation) = &mut *self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let most = places.entry(place).or_default();
        if bytes > self.most_bytes
            || (bytes > *most && reservation.try_grow((bytes - *most) * COPIES).is_err())
        {
            return resources_err!("{REFUSAL}");
        }
        *most = bytes.max(*most);
        Ok(())
    }
}

/// How much memory a value stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Measure {
    Size,
    /// A join may fill a batch with copies of the largest one.
    Joined,
    /// Each different regular expression of a batch is compiled and kept.
    Compiled,
    /// The arguments are a row's lists and then its other columns, which are copied for each item of the lists.
    Unnested {
        lists: usize,
    },
}

fn compiled_bytes(pattern: &str) -> usize {
    let classes = pattern.matches(['\\', '.', '[']).count();
    let repeats = pattern
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split('}').next()?.trim_end_matches(',').rsplit(',').next()?.parse().ok());
    repeats.fold(pattern.len() * 64 + classes * (16 << 10), usize::saturating_mul).min(LARGEST_REGEX_BYTES)
}

#[derive(Debug)]
struct Counted {
    /// Equal expressions have equal places, since a plan may rely on their being equal.
    place: u64,
    measure: Measure,
    budget: Arc<Budget>,
    signature: Signature,
}

impl Counted {
    fn bytes(&self, call: &ScalarFunctionArgs) -> Result<usize> {
        let row_of = |value: &ColumnarValue, row| match value {
            ColumnarValue::Array(values) => Ok(values.slice(row, 1)),
            ColumnarValue::Scalar(value) => value.to_array(),
        };
        Ok(match (self.measure, &call.args[0]) {
            (Measure::Unnested { lists }, _) => {
                (0..call.number_rows).try_fold(0_usize, |sum, row| -> Result<usize> {
                    let row = call.args.iter().map(|value| row_of(value, row)).collect::<Result<Vec<_>>>()?;
                    // A view is copied without its text.
                    let copied = |value: &ArrayRef| {
                        if value.data_type() == &DataType::Utf8View { 16 } else { written_bytes(value) }
                    };
                    let length = |list: &ArrayRef| {
                        list.as_list_opt::<i32>().map_or(1, |list| list.value_length(0) as usize)
                    };
                    let copies = row[..lists].iter().map(length).max().unwrap_or(1);
                    Ok(sum.saturating_add(copies.saturating_mul(row[lists..].iter().map(copied).sum())))
                })?
            }
            (Measure::Compiled, ColumnarValue::Array(patterns)) => {
                let patterns = cast(patterns, &DataType::Utf8View)?;
                let distinct: HashSet<&str> = patterns.as_string_view().iter().flatten().collect();
                let sizes: Vec<usize> = distinct.into_iter().map(compiled_bytes).collect();
                if sizes.iter().filter(|&&bytes| bytes > HEAVY_REGEX_BYTES).count() > MOST_HEAVY_REGEXES {
                    return resources_err!("Not enough memory for patterns");
                }
                sizes.into_iter().sum()
            }
            (Measure::Joined, value) if value.data_type() != DataType::Utf8View => {
                let rows = if matches!(value, ColumnarValue::Array(_)) { call.number_rows } else { 1 };
                let sizes = (0..rows)
                    .map(|row| Ok(written_bytes(&row_of(value, row)?)))
                    .collect::<Result<Vec<_>>>()?;
                sizes.into_iter().max().unwrap_or(0) * self.budget.batch_rows
            }
            (_, ColumnarValue::Array(values)) => written_bytes(values),
            (_, ColumnarValue::Scalar(value)) => written_bytes(&value.to_array()?) * call.number_rows.max(1),
        })
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        (self.place, self.measure) == (other.place, other.measure)
    }
}

impl Eq for Counted {}

impl Hash for Counted {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.place.hash(state);
    }
}

impl ScalarUDFImpl for Counted {
    fn name(&self) -> &str {
        "counted"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("the field of the first argument is returned")
    }

    fn return_field_from_args(&self, given: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(given.arg_fields[0].clone())
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        if !is_planning() {
            self.budget.reserve(self.place, self.bytes(&call)?)?;
        } else if written_bytes(&call.args[0].to_array(1)?) > LARGEST_FOLDED_BYTES {
            return resources_err!("{REFUSAL}");
        }
        Ok(call.args.swap_remove(0))
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

struct Rewriter<'a> {
    budget: &'a Arc<Budget>,
    schema: DFSchema,
}

impl Rewriter<'_> {
    fn call(&self, place: u64, measure: Measure, arguments: Vec<Expr>) -> Expr {
        let signature = Signature::variadic_any(Volatility::Immutable);
        ScalarUDF::from(Counted { place, measure, budget: self.budget.clone(), signature }).call(arguments)
    }

    /// A small constant stays as it is, since some functions take nothing else.
    fn may_be_large(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Literal(value, _) => value.size() > LARGEST_FOLDED_BYTES,
            _ => expr
                .get_type(&self.schema)
                .is_ok_and(|kind| !(kind.is_primitive() || kind.is_null() || kind == DataType::Boolean)),
        }
    }

    fn with_counted_arguments(&self, expr: Expr) -> Result<Transformed<Expr>> {
        use Operator::{RegexIMatch, RegexMatch, RegexNotIMatch, RegexNotMatch, StringConcat};
        let takes_regex = match &expr {
            Expr::ScalarFunction(call) if call.name() != "get_field" => call.name().starts_with("regexp_"),
            Expr::BinaryExpr(both)
                if [RegexMatch, RegexIMatch, RegexNotMatch, RegexNotIMatch].contains(&both.op) =>
            {
                true
            }
            Expr::BinaryExpr(both) if both.op == StringConcat => false,
            Expr::AggregateFunction(call)
                if ["array_agg", "string_agg"].contains(&call.func.name())
                    && !call.params.distinct
                    && call.params.order_by.is_empty() =>
            {
                false
            }
            _ => return Ok(Transformed::no(expr)),
        };
        let (parent, mut at) = (hash_of(&expr), 0);
        expr.map_children(|argument| {
            at += 1;
            let measure = if takes_regex && at == 2 { Measure::Compiled } else { Measure::Size };
            Ok(match self.may_be_large(&argument) {
                true => Transformed::yes(self.call(hash_of((parent, at)), measure, vec![argument])),
                false => Transformed::no(argument),
            })
        })
    }

    /// `is_made` says that a column comes straight from an aggregate.
    fn with_counted_result(&self, expr: Expr, measure: Measure, is_made: bool) -> Expr {
        let inner = expr.clone().unalias();
        let is_new = is_made || !matches!(inner, Expr::Column(_));
        if is_new && self.may_be_large(&inner) {
            self.call(hash_of(&inner), measure, vec![inner])
        } else {
            expr
        }
    }
}

fn is_grouping(expr: &Expr) -> bool {
    matches!(expr.clone().unalias(), Expr::AggregateFunction(call) if call.func.name() == "grouping")
}

/// The plan, with its expressions counted against `budget`.
pub(super) fn with_counted_expressions(
    plan: LogicalPlan,
    budget: &Arc<Budget>,
    is_joined: bool,
) -> Result<LogicalPlan> {
    let is_below_join = is_joined || matches!(plan, LogicalPlan::Join(_));
    let below = |inner| with_counted_expressions(inner, budget, is_below_join).map(Transformed::yes);
    let plan = plan.map_subqueries(below)?.data.map_children(below)?.data;
    // `grouping` must name its groups exactly as they are written.
    if matches!(&plan, LogicalPlan::Aggregate(node) if node.aggr_expr.iter().any(is_grouping)) {
        return Ok(plan);
    }
    let (rewriter, names) =
        (Rewriter { budget, schema: merge_schema(&plan.inputs()) }, NamePreserver::new(&plan));
    let is_projection = matches!(plan, LogicalPlan::Projection(_));
    let is_made = is_joined && matches!(plan.inputs()[..], [LogicalPlan::Aggregate(_)]);
    let measure = if is_joined { Measure::Joined } else { Measure::Size };
    let rewrite = |expr: Expr| {
        let name = names.save(&expr);
        let mut expr = expr.transform_up(|expr| rewriter.with_counted_arguments(expr))?.data;
        if is_projection {
            expr = rewriter.with_counted_result(expr, measure, is_made);
        }
        Ok(Transformed::yes(name.restore(expr)))
    };
    let counted = plan.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(rewrite),
        _ => rewrite(expr),
    });
    Ok(counted?.data)
}

/// Counts what each `unnest` of an optimized plan will make, just before it does.
pub(super) fn with_counted_unnests(plan: LogicalPlan, budget: &Arc<Budget>) -> Result<LogicalPlan> {
    let checked = plan.transform_up_with_subqueries(|node| {
        let LogicalPlan::Unnest(mut unnest) = node else { return Ok(Transformed::no(node)) };
        let is_list = |at: &usize| unnest.list_type_columns.iter().any(|list| list.0 == *at);
        let (lists, others): (Vec<usize>, Vec<usize>) =
            (0..unnest.input.schema().fields().len()).partition(is_list);
        if !lists.is_empty() && !others.is_empty() {
            let columns = unnest.input.schema().columns();
            let arguments: Vec<Expr> =
                lists.iter().chain(&others).map(|&at| Expr::Column(columns[at].clone())).collect();
            let rewriter = Rewriter { budget, schema: DFSchema::empty() };
            let call =
                rewriter.call(hash_of(&arguments), Measure::Unnested { lists: lists.len() }, arguments);
            // Always true, so that no row is lost.
            let condition = call.is_not_null().is_not_null();
            unnest.input = Arc::new(LogicalPlan::Filter(Filter::try_new(condition, unnest.input)?));
        }
        Ok(Transformed::yes(LogicalPlan::Unnest(unnest)))
    });
    Ok(checked?.data)
}
