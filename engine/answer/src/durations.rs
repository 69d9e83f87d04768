//! Prints a duration for a person, as Postgres does: `45 days 06:12:45.76`.

use std::fmt::Write;

use arrow::array::{Array, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Int64Type, TimeUnit};
use arrow::error::ArrowError;
use arrow::util::display::{
    ArrayFormatter, ArrayFormatterFactory, DisplayIndex, FormatOptions, FormatResult,
};

const SECONDS_PER_DAY: u64 = 86_400;

/// Formats a column, and the durations in it at any depth.
pub(crate) fn formatter(column: &dyn Array) -> Result<ArrayFormatter<'_>, ArrowError> {
    let options = FormatOptions::default().with_display_error(true).with_formatter_factory(Some(&Readable));
    let own = Readable.create_array_formatter(column, &options, None)?;
    own.map_or_else(|| ArrayFormatter::try_new(column, &options), Ok)
}

#[derive(Debug)]
struct Readable;

impl ArrayFormatterFactory for Readable {
    fn create_array_formatter<'a>(
        &self,
        array: &'a dyn Array,
        _: &FormatOptions<'a>,
        _: Option<&'a Field>,
    ) -> Result<Option<ArrayFormatter<'a>>, ArrowError> {
        let digits = match array.data_type() {
            DataType::Duration(TimeUnit::Second) => 0,
            DataType::Duration(TimeUnit::Millisecond) => 3,
            DataType::Duration(TimeUnit::Microsecond) => 6,
            DataType::Duration(TimeUnit::Nanosecond) => 9,
            _ => return Ok(None),
        };
        let ticks = cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().clone();
        Ok(Some(ArrayFormatter::new(Box::new(Durations { ticks, digits }), true)))
    }
}

struct Durations {
    ticks: Int64Array,
    /// How many of a value's digits are the fraction of a second.
    digits: u32,
}

impl DisplayIndex for Durations {
    fn write(&self, row: usize, out: &mut dyn Write) -> FormatResult {
        if self.ticks.is_null(row) {
            return Ok(());
        }
        let (ticks, per_second) = (self.ticks.value(row), 10_u64.pow(self.digits));
        let sign = if ticks < 0 { "-" } else { "" };
        let (seconds, fraction) = (ticks.unsigned_abs() / per_second, ticks.unsigned_abs() % per_second);
        let (days, time) = (seconds / SECONDS_PER_DAY, seconds % SECONDS_PER_DAY);
        let mut parts = Vec::new();
        if days > 0 {
            parts.push(format!("{sign}{days} {}", if days == 1 && ticks > 0 { "day" } else { "days" }));
        }
        if days == 0 || time > 0 || fraction > 0 {
            let fraction = format!(".{fraction:0width$}", width = self.digits as usize);
            let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
            parts.push(format!("{sign}{:02}:{:02}:{:02}{fraction}", time / 3600, time / 60 % 60, time % 60));
        }
        Ok(out.write_str(&parts.join(" "))?)
    }
}
