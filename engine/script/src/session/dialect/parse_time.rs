//! Reads a time by a Postgres pattern, for `to_timestamp` and `to_date`. Superset writes every time range so.

use std::sync::Arc;

use chrono::format::{ParseErrorKind, Parsed, StrftimeItems, parse};
use chrono::{NaiveDate, NaiveDateTime, Weekday};
use datafusion::arrow::array::{ArrayRef, AsArray, TimestampMicrosecondArray};
use datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::logical_expr::{ScalarFunctionArgs, ScalarUDF};

use super::function::{Function, argument};
use super::pattern::{Piece, pieces};

/// Its arguments are the text, a constant pattern, and whether to apply an offset that the text has.
pub(super) fn function() -> ScalarUDF {
    let instant = |_: &[DataType]| Ok(DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())));
    Function::new("parse_time", 3, instant, parse_rows).build()
}

fn parse_rows(call: &ScalarFunctionArgs) -> Result<ArrayRef> {
    let (texts, patterns) = (argument(call, 0, &DataType::Utf8)?, argument(call, 1, &DataType::Utf8)?);
    let applies_offset = argument(call, 2, &DataType::Boolean)?.as_boolean().true_count() > 0;
    let pattern = patterns.as_string::<i32>().iter().next().flatten().unwrap_or_default();
    let strftime = as_strftime(pattern)?;
    let read = |text: &str| {
        let (local, offset) = parse_one(text.trim(), &strftime).ok_or_else(|| {
            exec_datafusion_err!("the text {text:?} is not a time of the form {pattern:?}; check the pattern")
        })?;
        Ok(local.and_utc().timestamp_micros()
            - if applies_offset { i64::from(offset) * 1_000_000 } else { 0 })
    };
    let instants = texts.as_string::<i32>().iter().map(|text| text.map(read).transpose());
    Ok(Arc::new(instants.collect::<Result<TimestampMicrosecondArray>>()?.with_timezone("UTC")))
}

fn as_strftime(pattern: &str) -> Result<String> {
    let mut strftime = String::new();
    for piece in pieces(pattern) {
        let field = match piece {
            Piece::Text(letter) => {
                strftime.push(letter);
                continue;
            }
            Piece::Field(field) => field,
        };
        let is_fraction = field.name.starts_with("FF") || ["MS", "US"].contains(&field.name);
        let directive = match field.name {
            _ if field.ordinal.is_some() => {
                return exec_err!("a pattern that reads a time cannot have TH; leave it out");
            }
            // strftime reads the point with the fraction, and the minutes of a zone with its hours.
            _ if is_fraction && strftime.ends_with('.') => {
                strftime.pop();
                "%.f"
            }
            "TZM" if strftime.ends_with("%#z") || strftime.ends_with("%#z:") => {
                strftime.truncate(strftime.trim_end_matches(':').len());
                ""
            }
            "TZH" | "OF" => "%#z",
            "YYYY" => "%Y",
            "YY" => "%y",
            "MM" => "%m",
            "MONTH" => "%B ",
            "MON" => "%b",
            "DD" => "%d",
            "DDD" => "%j",
            "DAY" => "%A ",
            "DY" => "%a",
            "IYYY" => "%G",
            "IW" => "%V",
            "ID" => "%u",
            "HH24" => "%H",
            "HH" | "HH12" => "%I",
            "MI" => "%M",
            "SS" => "%S",
            "AM" | "PM" => "%p",
            "FX" => "",
            name => {
                return exec_err!(
                    "a pattern that reads a time cannot have {name} there; use one such as '%Y-%m-%d'"
                );
            }
        };
        strftime += directive;
    }
    Ok(strftime)
}

/// The time as it is written, and its offset in seconds. What the text leaves out is the first of its unit.
fn parse_one(text: &str, strftime: &str) -> Option<(NaiveDateTime, i32)> {
    let mut parsed = Parsed::new();
    let failure = parse(&mut parsed, text, StrftimeItems::new(strftime)).err().map(|error| error.kind());
    // As in Postgres, the text may end before the pattern does.
    if failure.is_some_and(|kind| kind != ParseErrorKind::TooShort) || parsed == Parsed::new() {
        return None;
    }
    let short_year = parsed.year_mod_100().map(|year| year + if year < 70 { 2000 } else { 1900 });
    let year = parsed.year().or(short_year).unwrap_or(1);
    let date = match (parsed.isoweek(), parsed.ordinal()) {
        (Some(week), _) => {
            NaiveDate::from_isoywd_opt(parsed.isoyear()?, week, parsed.weekday().unwrap_or(Weekday::Mon))
        }
        _ if parsed.isoyear().is_some() => None,
        (_, Some(day)) => NaiveDate::from_yo_opt(year, day),
        _ => NaiveDate::from_ymd_opt(year, parsed.month().unwrap_or(1), parsed.day().unwrap_or(1)),
    };
    let hour = parsed.hour_div_12().unwrap_or(0) * 12 + parsed.hour_mod_12().unwrap_or(0);
    let [minute, second, nanosecond] =
        [parsed.minute(), parsed.second(), parsed.nanosecond()].map(Option::unwrap_or_default);
    Some((date?.and_hms_nano_opt(hour, minute, second, nanosecond)?, parsed.offset().unwrap_or(0)))
}
