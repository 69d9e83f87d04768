//! Dates as people type them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};
use prlake_lake::tables::Timestamp;

const DAY_FORMATS: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d/%B/%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d. %B %Y",
];
/// Dates with a two-digit year, as Jira and spreadsheets write them. The month is a name, so the order is
/// clear.
const SHORT_YEAR_FORMATS: [&str; 2] = ["%d/%b/%y", "%d-%b-%y"];
const TIME_FORMATS: [&str; 5] = ["%H:%M:%S%.f", "%H:%M", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"];
/// Jira writes a month in its user's language, and chrono reads only English. These start the names in German, French, Spanish,
/// Portuguese, Italian, Dutch, Polish, Russian and the Nordic languages, where English's do not.
const MONTHS: [(&str, &str); 12] = [
    ("Jan", "jän ene gen sty янв"),
    ("Feb", "fév fev lut фев"),
    ("Mar", "mär mrz mrt maa мар"),
    ("Apr", "avr abr kwi апр"),
    ("May", "mai mag mei maj май мая"),
    ("Jun", "juin giu cze июн"),
    ("Jul", "juil lug lip июл"),
    ("Aug", "aoû aou ago sie авг"),
    ("Sep", "set wrz сен"),
    ("Oct", "okt out ott paź окт"),
    ("Nov", "lis ноя"),
    ("Dec", "dez déc dic des gru дек"),
];
const YEARS: std::ops::RangeInclusive<i32> = 1900..=2200;

/// Which comes first in a date such as `01/02/2025`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Jira's `31/Okt/25` or `31/janv./25`, with the month in English.
fn in_english(text: &str) -> Option<String> {
    let [day, month, rest] = text.splitn(3, '/').collect::<Vec<_>>()[..] else { return None };
    let month = month.to_lowercase();
    let is_named = |(english, others): &&(&str, &str)| {
        others.split(' ').chain([&*english.to_lowercase()]).any(|start| month.starts_with(start))
    };
    Some(format!("{day}/{}/{rest}", MONTHS.iter().find(is_named)?.0))
}

/// Parses a date, and reads an ambiguous one such as `01/02/2025` in the given order.
pub(crate) fn parse_in_order(text: &str, order: DateOrder) -> Option<Timestamp> {
    let text = text.trim().replace('\u{202f}', " ");
    let text = in_english(&text).unwrap_or(text);
    let zoned = ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f %#z"];
    let zoned = zoned.into_iter().find_map(|format| DateTime::parse_from_str(&text, format).ok());
    let numeric: &[&str] = match order {
        DateOrder::DayFirst => &["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y"],
        DateOrder::MonthFirst => &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"],
    };
    let local = |format: &&str| {
        let (day, rest) = NaiveDate::parse_and_remainder(&text, format).ok()?;
        let clock = rest.trim_start_matches(['T', ',', ' ']).trim_end_matches(" UTC");
        let time = TIME_FORMATS
            .into_iter()
            .find_map(|format| NaiveTime::parse_from_str(clock, format).ok().filter(|_| clock != rest));
        Some(day.and_time(time.or(rest.is_empty().then_some(NaiveTime::MIN))?))
            .filter(|_| YEARS.contains(&day.year()))
    };
    let time = zoned.or(DateTime::parse_from_rfc2822(&text).ok()).map(|time| time.naive_utc());
    let time = time.or_else(|| DAY_FORMATS.iter().chain(&SHORT_YEAR_FORMATS).chain(numeric).find_map(local));
    time.filter(|time| YEARS.contains(&time.year())).map(|time| time.and_utc())
}

/// Reads a date, perhaps with a time. A day alone means its start in UTC. The error is for the user.
pub fn parse(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    match [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| parse_in_order(text, order)) {
        [Some(one), Some(other)] if one != other => {
            let [one, other] = [one, other].map(|time| time.date_naive());
            Err(format!("the date {text:?} could be {one} or {other}; write one of those"))
        }
        [one, other] => {
            one.or(other).ok_or_else(|| format!("{text:?} is not a date; write it like 2025-01-31"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        parse(text).map_or_else(|message| message, |time| time.to_string())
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
            "31/Jan/25 12:00 AM",
            "1/31/25 0:00",
            "2025-01-31T00:00:00.000Z",
            "2025-01-31T01:00:00.000+0100",
            "Fri, 31 Jan 2025 00:00:00 +0000",
            "2025-01-31T02:00:00+02:00",
            "2025-01-31 00:00",
            "2025-01-31 01:00:00 +0100",
        ];
        for text in spellings {
            assert_eq!(read(text), "2025-01-31 00:00:00 UTC", "{text}");
        }
    }

    #[test]
    fn jira_s_months_are_read_in_other_languages() {
        for (text, day) in [
            ("31/Okt/25 15:45", "2025-10-31"),
            ("1/juil./25", "2025-07-01"),
            ("2/Mär/25", "2025-03-02"),
            ("3/janv./25", "2025-01-03"),
        ] {
            assert!(read(text).starts_with(day), "{text}");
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
