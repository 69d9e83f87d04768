//! Reads the values of parameters.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, IntervalUnit, TimeUnit};
use datafusion::common::{ParamValues, ScalarValue};
use datafusion_postgres::arrow_pg::datatypes::df::deserialize_parameters;
use datafusion_postgres::arrow_pg::datatypes::into_pg_type;
use datafusion_postgres::pgwire::api::Type;
use datafusion_postgres::pgwire::api::portal::Portal;
use datafusion_postgres::pgwire::api::results::FieldFormat;
use datafusion_postgres::pgwire::api::stmt::StoredStatement;
use datafusion_postgres::pgwire::messages::extendedquery::Bind;
use prlake_serve::{Code, Served};
use tokio_util::bytes::Bytes;

/// The type to ask a client for.
pub(super) fn wire_type(kind: &DataType) -> Option<Type> {
    match kind {
        DataType::Null => None,
        DataType::UInt64 => Some(Type::INT8),
        _ => into_pg_type(kind).ok(),
    }
}

/// Text, for a type that the engine does not have.
pub(super) fn arrow_type(kind: &Type) -> DataType {
    match *kind {
        Type::BOOL => DataType::Boolean,
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => DataType::Int64,
        Type::FLOAT4 | Type::FLOAT8 | Type::NUMERIC => DataType::Float64,
        Type::DATE => DataType::Date32,
        Type::TIME => DataType::Time64(TimeUnit::Microsecond),
        Type::TIMESTAMP => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::TIMESTAMPTZ => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::INTERVAL => DataType::Interval(IntervalUnit::MonthDayNano),
        Type::BYTEA => DataType::Binary,
        Type::BOOL_ARRAY => DataType::new_list(DataType::Boolean, true),
        Type::INT2_ARRAY | Type::INT4_ARRAY | Type::INT8_ARRAY => DataType::new_list(DataType::Int64, true),
        Type::FLOAT4_ARRAY | Type::FLOAT8_ARRAY => DataType::new_list(DataType::Float64, true),
        Type::TEXT_ARRAY | Type::VARCHAR_ARRAY => DataType::new_list(DataType::Utf8, true),
        _ => DataType::Utf8,
    }
}

pub(super) fn parameter(
    at: usize,
    value: Option<Bytes>,
    kind: &Type,
    format: FieldFormat,
) -> Served<ScalarValue> {
    let wanted = arrow_type(kind);
    let Some(bytes) = value else { return Ok(ScalarValue::try_from(wanted)?) };
    let is_text = format == FieldFormat::Text;
    let text = || str::from_utf8(&bytes).ok().map(ScalarValue::from);
    let value = match wanted {
        DataType::Utf8 if is_text || [Type::TEXT, Type::VARCHAR, Type::BPCHAR, Type::NAME].contains(kind) => {
            text()
        }
        // An op takes one value for a list, and a client that declares no types sends it bare.
        DataType::List(_) if is_text && !bytes.starts_with(b"{") => text(),
        DataType::List(_) | DataType::Binary => decode_with_pgwire(bytes.clone(), kind, format),
        _ if is_text => text().and_then(|text| text.cast_to(&wanted).ok()),
        _ => decode_with_pgwire(bytes.clone(), kind, format).and_then(|value| value.cast_to(&wanted).ok()),
    };
    value.ok_or_else(|| {
        let message =
            format!("the parameter ${} is not a valid {kind}; send one, or send it as text", at + 1);
        Code::BadRequest.because(message).with_sqlstate("22P02")
    })
}

fn decode_with_pgwire(bytes: Bytes, kind: &Type, format: FieldFormat) -> Option<ScalarValue> {
    let statement = StoredStatement::new(String::new(), (), vec![Some(kind.clone())]);
    let bind = Bind::new(None, None, vec![format.value()], vec![Some(bytes)], Vec::new());
    match deserialize_parameters(&Portal::try_new(&bind, Arc::new(statement)).ok()?, &[]).ok()? {
        ParamValues::List(mut values) => Some(values.pop()?.value),
        ParamValues::Map(_) => None,
    }
}
