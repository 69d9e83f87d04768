//! `to_char` with Postgres's patterns. DataFusion's own, which has those of strftime, would print them as they are.

use std::sync::Arc;

use chrono::{DateTime, Datelike, NaiveDate, Offset, Timelike};
use datafusion::arrow::array::timezone::Tz;
use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{
    DataType, DurationMicrosecondType, IntervalMonthDayNanoType, Time64MicrosecondType, TimeUnit,
    TimestampMicrosecondType,
};
use datafusion::common::{Result, ScalarValue, exec_datafusion_err, exec_err, plan_err};
use datafusion::functions::datetime;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, TypeSignature};

use super::function::{Function, argument};
use super::intervals::{DURATION, INTERVAL, MICROSECONDS_PER_DAY};
use super::pattern::{Field, Piece, is_strftime, pieces};

const ROMAN_MONTHS: [&str; 12] = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];
/// Postgres pads the name of a month or a day to that of the longest.
const NAME_WIDTH: usize = 9;
/// The Julian day before the first of year 1.
const JULIAN_DAYS_BEFORE_ERA: i64 = 1_721_425;

pub(super) fn function() -> ScalarUDF {
    let mut function = Function::new("to_char", 2, return_type, format_rows);
    // `SHOW FUNCTIONS` lists a function only for the types that its signature names.
    let named = datetime::to_char().signature().type_signature.clone();
    function.signature.type_signature = TypeSignature::OneOf(vec![TypeSignature::Any(2), named]);
    function.documentation = datetime::to_char().documentation().cloned().map(|mut manual| {
        manual.description =
            "Writes a time or a duration by a pattern of Postgres ('YYYY-MM') or of strftime ('%Y-%m')."
                .into();
        manual
    });
    function.build().with_aliases(["date_format"])
}

fn return_type(arguments: &[DataType]) -> Result<DataType> {
    arguments.first().map(common_type).transpose()?;
    Ok(DataType::Utf8)
}

/// The one type as which all values of a kind are read.
fn common_type(kind: &DataType) -> Result<DataType> {
    Ok(match kind {
        DataType::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        DataType::Date32 | DataType::Date64 => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        DataType::Time32(_) | DataType::Time64(_) => DataType::Time64(TimeUnit::Microsecond),
        DataType::Duration(_) => DURATION,
        DataType::Interval(_) => INTERVAL,
        DataType::Dictionary(_, values) => common_type(values)?,
        _ if kind.is_string() || kind.is_null() => DataType::Timestamp(TimeUnit::Microsecond, None),
        _ => {
            return plan_err!(
                "to_char takes a time or a duration, not {kind}; for a number, use round(x, 2), CAST(x AS TEXT) and lpad"
            );
        }
    })
}

fn format_rows(call: &ScalarFunctionArgs) -> Result<ArrayRef> {
    let (kind, patterns) = (call.args[0].data_type(), argument(call, 1, &DataType::Utf8)?);
    let common = argument(call, 0, &common_type(&kind)?)?;
    // strftime gets the value as it is, since it can print nanoseconds.
    let given = if kind.is_temporal() { call.args[0].to_array(call.number_rows)? } else { common.clone() };
    let patterns: Vec<_> = patterns.as_string::<i32>().iter().collect();
    let mut texts = Vec::with_capacity(patterns.len());
    for same in patterns.chunk_by(|one, next| one == next) {
        let rows = texts.len()..texts.len() + same.len();
        match same[0] {
            None => texts.resize(rows.end, None),
            Some(pattern) if is_datafusion_pattern(pattern, &kind) => {
                let values = ColumnarValue::Array(given.slice(rows.start, rows.len()));
                let args = vec![values, ColumnarValue::Scalar(ScalarValue::from(pattern))];
                let call = ScalarFunctionArgs { args, number_rows: rows.len(), ..call.clone() };
                let written = datetime::to_char().invoke_with_args(call)?.into_array(rows.len())?;
                let written = cast(&written, &DataType::Utf8)?;
                texts.extend(written.as_string::<i32>().iter().map(|text| text.map(str::to_owned)));
            }
            Some(pattern) => {
                let pieces = pieces(pattern);
                for row in rows {
                    let parts = common.is_valid(row).then(|| Parts::of(&common, row)).transpose()?;
                    texts.push(parts.map(|parts| parts.format(&pieces)).transpose()?);
                }
            }
        }
    }
    Ok(Arc::new(StringArray::from(texts)))
}

/// DataFusion has two named formats for a duration.
fn is_datafusion_pattern(pattern: &str, kind: &DataType) -> bool {
    let is_named = ["iso8601", "pretty"].iter().any(|name| name.eq_ignore_ascii_case(pattern));
    is_strftime(pattern) || (is_named && matches!(kind, DataType::Duration(_)))
}

/// An instant or a span of time, in the units that a pattern names.
#[derive(Default)]
struct Parts {
    /// `None` for a span or a time of day.
    date: Option<NaiveDate>,
    /// Seconds east of UTC, if it has a zone.
    offset: Option<i64>,
    years: i64,
    months: i64,
    days: i64,
    microseconds: i64,
}

impl Parts {
    /// `values` has a [`common_type`].
    fn of(values: &ArrayRef, row: usize) -> Result<Self> {
        Ok(match values.data_type() {
            DataType::Timestamp(_, zone) => {
                let instant = values.as_primitive::<TimestampMicrosecondType>().value(row);
                let instant = DateTime::from_timestamp_micros(instant)
                    .ok_or_else(|| exec_datafusion_err!("to_char got a time that is out of range"))?;
                let local = instant.with_timezone(&zone.as_deref().unwrap_or("UTC").parse::<Tz>()?);
                Self {
                    date: Some(local.date_naive()),
                    offset: zone.as_ref().map(|_| local.offset().fix().local_minus_utc().into()),
                    years: local.year_ce().1.into(),
                    months: local.month().into(),
                    days: local.day().into(),
                    microseconds: i64::from(local.num_seconds_from_midnight()) * 1_000_000
                        + i64::from(local.timestamp_subsec_micros()),
                }
            }
            DataType::Time64(_) => Self {
                microseconds: values.as_primitive::<Time64MicrosecondType>().value(row),
                ..Self::default()
            },
            DataType::Duration(_) => {
                let length = values.as_primitive::<DurationMicrosecondType>().value(row);
                let (days, microseconds) = (length / MICROSECONDS_PER_DAY, length % MICROSECONDS_PER_DAY);
                Self { days, microseconds, ..Self::default() }
            }
            _ => {
                let span = values.as_primitive::<IntervalMonthDayNanoType>().value(row);
                let (months, days) = (i64::from(span.months), span.days.into());
                let microseconds = span.nanoseconds / 1000;
                Self { years: months / 12, months: months % 12, days, microseconds, ..Self::default() }
            }
        })
    }

    fn format(&self, pieces: &[Piece]) -> Result<String> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(letter) => text.push(*letter),
                Piece::Field(field) => match self.digits(field).or_else(|| self.word(field)) {
                    Some(written) => text += &written,
                    None => {
                        return exec_err!(
                            "a duration has no {}; use DD, HH24, MI and SS, and put other letters in double quotes",
                            field.name
                        );
                    }
                },
            }
        }
        Ok(text)
    }

    /// The value of a field that is a number, and its width.
    fn number(&self, name: &str) -> Option<(i64, usize)> {
        let (seconds, fraction) = (self.microseconds / 1_000_000, self.microseconds % 1_000_000);
        let hours = seconds / 3600;
        let signed = |value: i64, width: usize| (value, width + usize::from(value < 0));
        let last_digits = |year: i64| signed(year % 10_i64.pow(name.len() as u32), name.len());
        let of_date =
            |part: fn(NaiveDate) -> u32, width| self.date.map(|date| (i64::from(part(date)), width));
        let iso_year = || self.date.map(|date| i64::from(date.iso_week().year()));
        Some(match name {
            "HH24" => signed(hours, 2),
            "HH" | "HH12" => signed(if hours % 12 == 0 { 12 } else { hours % 12 }, 2),
            "MI" => signed(seconds / 60 % 60, 2),
            "SS" => signed(seconds % 60, 2),
            "SSSS" | "SSSSS" => (seconds, 1),
            "FF1" => (fraction / 100_000, 1),
            "FF2" => (fraction / 10_000, 2),
            "FF3" | "MS" => (fraction / 1000, 3),
            "FF4" => (fraction / 100, 4),
            "FF5" => (fraction / 10, 5),
            "FF6" | "US" => (fraction, 6),
            "YYYY" | "Y,YYY" => signed(self.years, 4),
            "YYY" | "YY" | "Y" => last_digits(self.years),
            "MM" => signed(self.months, 2),
            "DD" => (self.days, 2),
            "DDD" if self.date.is_none() => ((self.years * 12 + self.months) * 30 + self.days, 3),
            "DDD" => of_date(|date| date.ordinal(), 3)?,
            "D" => of_date(|date| date.weekday().number_from_sunday(), 1)?,
            "W" => of_date(|date| date.day0() / 7 + 1, 1)?,
            "WW" => of_date(|date| date.ordinal0() / 7 + 1, 2)?,
            "Q" => of_date(|date| date.month0() / 3 + 1, 1)?,
            "CC" => of_date(|date| date.year_ce().1.div_ceil(100), 2)?,
            "J" => (i64::from(self.date?.num_days_from_ce()) + JULIAN_DAYS_BEFORE_ERA, 1),
            "IYYY" => signed(iso_year()?, 4),
            "IYY" | "IY" | "I" => last_digits(iso_year()?),
            "IW" => of_date(|date| date.iso_week().week(), 2)?,
            "ID" => of_date(|date| date.weekday().number_from_monday(), 1)?,
            "IDDD" => of_date(|date| date.iso_week().week0() * 7 + date.weekday().number_from_monday(), 3)?,
            _ => return None,
        })
    }

    fn digits(&self, field: &Field) -> Option<String> {
        let (value, width) = self.number(field.name)?;
        // A fraction without its zeros would be another number.
        let is_fraction = field.name.starts_with("FF") || ["MS", "US"].contains(&field.name);
        let digits = match field.name {
            "Y,YYY" => format!("{},{:03}", value / 1000, value % 1000),
            _ if field.is_unpadded && !is_fraction => value.to_string(),
            _ => format!("{value:0width$}"),
        };
        let suffix = match (value.abs() % 100, value.abs() % 10) {
            (10..=19, _) => "th",
            (_, 1) => "st",
            (_, 2) => "nd",
            (_, 3) => "rd",
            _ => "th",
        };
        Some(digits + &field.ordinal.map(|case| case.apply(suffix)).unwrap_or_default())
    }

    fn word(&self, field: &Field) -> Option<String> {
        let padded = |word: &str, width: usize| {
            if field.is_unpadded || field.is_translated { word.to_owned() } else { format!("{word:width$}") }
        };
        let named = |pattern| self.date.map(|date| date.format(pattern).to_string());
        let is_afternoon = self.microseconds % MICROSECONDS_PER_DAY >= MICROSECONDS_PER_DAY / 2;
        let is_common_era = self.date.map(|date| date.year_ce().0);
        let offset = self.date.map(|_| self.offset.unwrap_or_default());
        let zone_hours = |offset: i64, width: usize| {
            format!("{}{:0width$}", if offset < 0 { '-' } else { '+' }, offset.abs() / 3600)
        };
        let zone = |offset: i64, width| match offset.abs() / 60 % 60 {
            0 => zone_hours(offset, width),
            minutes => format!("{}:{minutes:02}", zone_hours(offset, width)),
        };
        let word = match field.name {
            "MONTH" => padded(&named("%B")?, NAME_WIDTH),
            "MON" => named("%b")?,
            "DAY" => padded(&named("%A")?, NAME_WIDTH),
            "DY" => named("%a")?,
            "RM" => padded(ROMAN_MONTHS.get(self.date?.month0() as usize)?, 4),
            "AM" | "PM" => if is_afternoon { "PM" } else { "AM" }.into(),
            "A.M." | "P.M." => if is_afternoon { "P.M." } else { "A.M." }.into(),
            "AD" | "BC" => if is_common_era? { "AD" } else { "BC" }.into(),
            "A.D." | "B.C." => if is_common_era? { "A.D." } else { "B.C." }.into(),
            "TZ" => match offset? {
                0 => self.offset.map_or("", |_| "UTC").into(),
                offset => zone(offset, 2),
            },
            "TZH" => zone_hours(offset?, 2),
            "TZM" => format!("{:02}", offset?.abs() / 60 % 60),
            "OF" => zone(offset?, if field.is_unpadded { 1 } else { 2 }),
            "FX" => String::new(),
            _ => return None,
        };
        Some(field.case.apply(&word))
    }
}
