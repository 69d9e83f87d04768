//! Writes rows of any type. What Postgres has no type for is sent as JSON or as text.

use std::collections::VecDeque;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, IntervalMonthDayNanoArray, RecordBatch, RecordBatchOptions, StringArray,
};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{
    DataType, DurationMicrosecondType, Field, Float32Type, Float64Type, IntervalMonthDayNano, Schema,
    TimeUnit,
};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion_postgres::arrow_pg::datatypes::field_into_pg_type;
use datafusion_postgres::arrow_pg::encoder::encode_value;
use datafusion_postgres::pgwire::api::Type;
use datafusion_postgres::pgwire::api::results::{DataRowEncoder, FieldFormat, FieldInfo};
use datafusion_postgres::pgwire::error::PgWireError;
use datafusion_postgres::pgwire::messages::data::{DataRow, NoData, RowDescription};
use prlake_serve::{Code, Served};

use crate::wire::Reply;

/// The format of a column or parameter. An empty list means text, and a single format applies to all.
pub(super) fn format_at(formats: &[i16], at: usize) -> FieldFormat {
    FieldFormat::from(formats.get(at).or(formats.first()).copied().unwrap_or_default())
}

pub(super) fn description(fields: &[FieldInfo]) -> Reply {
    match fields {
        [] => Reply::NoData(NoData::new()),
        _ => Reply::RowDescription(RowDescription::new(fields.iter().map(Into::into).collect())),
    }
}

/// The nearest type that Postgres has, if there is one.
fn native(kind: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match kind {
        Null | Utf8 | LargeUtf8 | Utf8View => Utf8,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Binary,
        Int8 | UInt8 => Int16,
        UInt16 | UInt32 | UInt64 => Int64,
        Float16 => Float32,
        Date64 => Date32,
        Time32(_) | Time64(_) => Time64(TimeUnit::Microsecond),
        Timestamp(_, zone) => Timestamp(TimeUnit::Microsecond, zone.clone()),
        Decimal32(digits, scale) | Decimal64(digits, scale) | Decimal128(digits, scale) if *scale >= 0 => {
            Decimal128(*digits, *scale)
        }
        Dictionary(_, values) => native(values)?,
        List(item) | LargeList(item) | FixedSizeList(item, _) if !item.data_type().is_nested() => {
            DataType::new_list(native(item.data_type())?, true)
        }
        Duration(_) => Duration(TimeUnit::Microsecond),
        Boolean | Int16 | Int32 | Int64 | Float32 | Float64 | Date32 | Interval(_) => kind.clone(),
        _ => return None,
    })
}

/// The type that a client sees.
pub(super) fn wire_type(field: &Field) -> Type {
    let sent = native(field.data_type()).map(|kind| Arc::new(field.clone().with_data_type(kind)));
    let otherwise = if field.data_type().is_nested() { Type::JSON } else { Type::TEXT };
    sent.and_then(|field| field_into_pg_type(&field).ok()).unwrap_or(otherwise)
}

/// Durations as days and a time, as Postgres gives the difference of two times.
fn in_days(column: &ArrayRef) -> Option<ArrayRef> {
    const DAY: i64 = 86_400_000_000;
    let spans: IntervalMonthDayNanoArray = column
        .as_primitive_opt::<DurationMicrosecondType>()?
        .unary(|length| IntervalMonthDayNano::new(0, (length / DAY) as i32, length % DAY * 1000));
    Some(Arc::new(spans))
}

/// How Postgres spells a value that is infinite. The library's `inf` is no number to JDBC.
fn infinity(column: &ArrayRef, row: usize) -> Option<&'static str> {
    let single = || Some(column.as_primitive_opt::<Float32Type>()?.value(row).into());
    let number: f64 =
        column.as_primitive_opt::<Float64Type>().map(|numbers| numbers.value(row)).or_else(single)?;
    number.is_infinite().then_some(if number > 0.0 { "Infinity" } else { "-Infinity" })
}

fn sendable(column: &ArrayRef) -> Served<ArrayRef> {
    if let Some(kind) = native(column.data_type()) {
        let column =
            cast_with_options(column, &kind, &CastOptions { safe: false, ..CastOptions::default() })?;
        return Ok(in_days(&column).unwrap_or(column));
    }
    let texts: StringArray = if column.data_type().is_nested() {
        let rows = prlake_answer::rows(&[RecordBatch::try_from_iter([("value", column.clone())])?])?;
        rows.iter()
            .map(|row| Some(&row["value"]).filter(|value| !value.is_null()).map(ToString::to_string))
            .collect()
    } else {
        let formatter = ArrayFormatter::try_new(column, &FormatOptions::default())?;
        (0..column.len()).map(|row| column.is_valid(row).then(|| formatter.value(row).to_string())).collect()
    };
    Ok(Arc::new(texts))
}

pub(super) fn batch(columns: Vec<(Field, ArrayRef)>, rows: usize) -> Served<RecordBatch> {
    let (fields, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), columns, &options)?)
}

pub(super) fn rows(batch: &RecordBatch, formats: &[i16]) -> Served<(Vec<FieldInfo>, VecDeque<DataRow>)> {
    let (mut infos, mut sent, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (field, column)) in batch.schema_ref().fields().iter().zip(batch.columns()).enumerate() {
        let (column, kind, format) = (sendable(column)?, wire_type(field), format_at(formats, at));
        // A name with a NUL would end early, and JSON is written as its text in either format.
        infos.push(FieldInfo::new(field.name().replace('\0', ""), None, None, kind.clone(), format));
        let kind = if kind == Type::JSON { Type::TEXT } else { kind };
        sent.push(FieldInfo::new(String::new(), None, None, kind, format));
        columns.push((field.as_ref().clone().with_data_type(column.data_type().clone()), column));
    }
    let sent = Arc::new(sent);
    let mut encoder = DataRowEncoder::new(sent.clone());
    let row = |row| {
        for ((field, column), info) in columns.iter().zip(sent.iter()) {
            let written = match infinity(column, row).filter(|_| info.format() == FieldFormat::Text) {
                _ if column.is_null(row) => encoder.encode_field(&None::<i8>),
                Some(word) => encoder.encode_field(&word),
                None => encode_value(&mut encoder, column, row, field, info),
            };
            written.map_err(|cause: PgWireError| {
                let name = field.name();
                Code::BadRequest
                    .because(format!("the column {name} cannot be sent: {cause}; cast it to text"))
            })?;
        }
        Ok(encoder.take_row())
    };
    Ok((infos, (0..batch.num_rows()).map(row).collect::<Served<_>>()?))
}
