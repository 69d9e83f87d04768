//! The functions that Postgres clients call and datafusion-postgres lacks.

use datafusion::arrow::array::AsArray;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use datafusion::prelude::SessionContext;
use datafusion_postgres::pgwire::api::Type;

use crate::settings::{self, SERVER_VERSION};

/// The lake has no indexes, sequences, rules or stored functions for these to describe, and does not reveal sizes.
pub(super) const ALWAYS_NULL: [&str; 12] = [
    "getdatabaseencoding",
    "shobj_description",
    "pg_char_to_encoding",
    "pg_get_function_sqlbody",
    "pg_get_functiondef",
    "pg_get_indexdef",
    "pg_get_ruledef",
    "pg_get_triggerdef",
    "pg_get_serial_sequence",
    "pg_tablespace_location",
    "pg_advisory_unlock_all",
    "pg_size_pretty",
];
/// Every caller may see every table's columns, and nothing is hidden by a search path.
const ALWAYS_TRUE: [&str; 13] = [
    "has_column_privilege",
    "pg_collation_is_visible",
    "pg_conversion_is_visible",
    "pg_function_is_visible",
    "pg_opclass_is_visible",
    "pg_operator_is_visible",
    "pg_opfamily_is_visible",
    "pg_statistics_obj_is_visible",
    "pg_ts_config_is_visible",
    "pg_ts_dict_is_visible",
    "pg_ts_parser_is_visible",
    "pg_ts_template_is_visible",
    "pg_type_is_visible",
];
/// Postgres's built-in types have lower OIDs than this.
const FIRST_OTHER_OID: u32 = 10_000;

type Implementation = fn(&[Option<&str>]) -> ScalarValue;

/// A function that takes any arguments and reads them as text. Its return type is that of its result for no
/// arguments.
struct LenientUdf<F> {
    name: &'static str,
    implementation: F,
    signature: Signature,
}

impl<F> std::fmt::Debug for LenientUdf<F> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name)
    }
}

impl<F> PartialEq for LenientUdf<F> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<F> Eq for LenientUdf<F> {}

impl<F> std::hash::Hash for LenientUdf<F> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl<F: Fn(&[Option<&str>]) -> ScalarValue + Send + Sync + 'static> ScalarUDFImpl for LenientUdf<F> {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok((self.implementation)(&[]).data_type())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        if call.number_rows == 0 || call.args.is_empty() {
            return Ok(ColumnarValue::Scalar((self.implementation)(&[])));
        }
        let texts =
            call.args.iter().map(|value| Ok(cast(&value.to_array(call.number_rows)?, &DataType::Utf8)?));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let mut columns: Vec<_> = texts.iter().map(|texts| texts.as_string::<i32>().iter()).collect();
        let answers = (0..call.number_rows).map(|_| {
            (self.implementation)(
                &columns.iter_mut().map(|column| column.next().flatten()).collect::<Vec<_>>(),
            )
        });
        ScalarValue::iter_to_array(answers).map(ColumnarValue::Array)
    }
}

fn first<'a>(arguments: &[Option<&'a str>]) -> Option<&'a str> {
    arguments.first().copied().flatten()
}

fn current_setting(arguments: &[Option<&str>]) -> ScalarValue {
    first(arguments).and_then(settings::find).map(|(_, default)| default).into()
}

fn to_regtype(arguments: &[Option<&str>]) -> ScalarValue {
    let is_named = |kind: &Type| Some(kind.name()) == first(arguments);
    (0..FIRST_OTHER_OID).filter_map(Type::from_oid).find(is_named).map(|kind| kind.oid() as i32).into()
}

/// Fills in `%s`, `%I` and `%L`. Any other gives null.
fn format(arguments: &[Option<&str>]) -> ScalarValue {
    let filled = || {
        let (mut values, mut letters, mut text) =
            (arguments.iter().skip(1), first(arguments)?.chars(), String::new());
        while let Some(letter) = letters.next() {
            match if letter == '%' { letters.next()? } else { '%' } {
                '%' => text.push(letter),
                's' => text += values.next()?.unwrap_or_default(),
                'I' => text += &format!("\"{}\"", (*values.next()?)?.replace('"', "\"\"")),
                'L' => {
                    text += &values
                        .next()?
                        .map_or("NULL".into(), |value| format!("'{}'", value.replace('\'', "''")))
                }
                _ => return None,
            }
        }
        Some(text)
    };
    ScalarValue::Utf8(filled())
}

pub(super) fn register(ctx: &SessionContext) {
    let implemented: [(_, Implementation); 5] = [
        ("current_setting", current_setting),
        ("format", format),
        ("pg_is_in_recovery", |_| false.into()),
        ("to_regtype", to_regtype),
        ("version", |_| format!("PostgreSQL {SERVER_VERSION}").into()),
    ];
    let nulls = ALWAYS_NULL.map(|name| (name, (|_| ScalarValue::Utf8(None)) as Implementation));
    let trues = ALWAYS_TRUE.map(|name| (name, (|_| true.into()) as Implementation));
    for (name, implementation) in implemented.into_iter().chain(nulls).chain(trues) {
        register_lenient(ctx, name, implementation);
    }
}

pub(super) fn register_lenient(
    ctx: &SessionContext,
    name: &'static str,
    implementation: impl Fn(&[Option<&str>]) -> ScalarValue + Send + Sync + 'static,
) {
    let signature =
        Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], Volatility::Stable);
    ctx.register_udf(LenientUdf { name, implementation, signature }.into());
}
