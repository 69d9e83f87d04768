//! A date as an argument.

use std::str::FromStr;

use chrono::{DateTime, Utc};
use prlake_error::Error;
use schemars::JsonSchema;
use serde::Deserialize;

/// An instant. A day with no time means its start in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("format" = "date"))]
pub struct Date(pub DateTime<Utc>);

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        prlake_records::dates::parse(text).map(Self).map_err(Error::Argument)
    }
}

impl TryFrom<String> for Date {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
