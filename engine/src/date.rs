//! Dates as people type them.

use std::str::FromStr;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Error;

const DAYS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];
const TIMES: [&str; 4] = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M"];
const YEARS: std::ops::RangeInclusive<i32> = 1900..=2200;

/// An instant. A day with no time means its start in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("format" = "date"))]
pub struct Date(pub DateTime<Utc>);

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let day = |format: &str| {
            NaiveDate::parse_from_str(text, format).ok().filter(|day| YEARS.contains(&day.year()))
        };
        let unsure = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"];
        let mut readings: Vec<NaiveDate> = unsure.into_iter().filter_map(day).collect();
        readings.dedup();
        if let [one, other] = readings[..] {
            return Err(Error::Argument(format!(
                "the date {text:?} could be {one} or {other}; write one of those"
            )));
        }
        let zoned =
            DateTime::parse_from_rfc3339(text).or(DateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S %z"));
        let time = zoned
            .ok()
            .map(|time| time.naive_utc())
            .or_else(|| TIMES.iter().find_map(|format| NaiveDateTime::parse_from_str(text, format).ok()))
            .or_else(|| Some(DAYS.into_iter().find_map(day).or(readings.pop())?.and_time(NaiveTime::MIN)));
        time.filter(|time| YEARS.contains(&time.year()))
            .map(|time| Self(time.and_utc()))
            .ok_or_else(|| Error::Argument(format!("{text:?} is not a date; write it like 2025-01-31")))
    }
}

impl TryFrom<String> for Date {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        text.parse::<Date>().map_or_else(|error| error.to_string(), |date| date.0.to_string())
    }

    #[test]
    fn every_clear_spelling_is_the_same_day() {
        let spellings = [
            "2025-01-31",
            " 2025/1/31 ",
            "20250131",
            "31 Jan 2025",
            "january 31, 2025",
            "31.01.2025",
            "1/31/2025",
            "2025-01-31T02:00:00+02:00",
            "2025-01-31 00:00",
            "2025-01-31 01:00:00 +0100",
        ];
        for text in spellings {
            assert_eq!(read(text), "2025-01-31 00:00:00 UTC", "{text}");
        }
    }

    #[test]
    fn an_unclear_one_is_refused() {
        assert_eq!(
            read("01/02/2025"),
            "the date \"01/02/2025\" could be 2025-02-01 or 2025-01-02; write one of those"
        );
        for text in ["", "yesterday", "2025-02-30", "25-01-31", "99999-01-01"] {
            assert!(read(text).contains("is not a date"), "{text}");
        }
    }
}
