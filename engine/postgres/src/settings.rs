//! The settings that clients set and show. None reaches the engine.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use datafusion_postgres::pgwire::messages::startup::ParameterStatus;
use prlake_serve::{Code, Fault, Served};

use crate::wire::Reply;

pub(super) const SERVER_VERSION: &str = concat!("16.0 (prlake ", env!("CARGO_PKG_VERSION"), ")");

/// Each is sent when a connection starts. A client may set one, but it keeps its value.
const ANNOUNCED: [(&str, &str); 11] = [
    ("server_version", SERVER_VERSION),
    ("server_encoding", "UTF8"),
    ("client_encoding", "UTF8"),
    ("DateStyle", "ISO, MDY"),
    ("IntervalStyle", "postgres"),
    ("TimeZone", "UTC"),
    ("integer_datetimes", "on"),
    ("standard_conforming_strings", "on"),
    ("is_superuser", "off"),
    ("in_hot_standby", "off"),
    ("default_transaction_read_only", "on"),
];

/// These keep their values too.
const FIXED: [(&str, &str); 14] = [
    ("server_version_num", "160000"),
    ("search_path", "public"),
    ("transaction_isolation", "read committed"),
    ("default_transaction_isolation", "read committed"),
    ("transaction_read_only", "on"),
    ("max_identifier_length", "63"),
    ("max_index_keys", "32"),
    ("bytea_output", "hex"),
    ("lc_collate", "C"),
    ("lock_timeout", "0"),
    ("idle_in_transaction_session_timeout", "0"),
    ("row_security", "on"),
    ("jit", "off"),
    ("role", "none"),
];

/// These show what they were set to.
const SETTABLE: [(&str, &str); 4] = [
    ("application_name", ""),
    ("client_min_messages", "notice"),
    ("extra_float_digits", "1"),
    ("statement_timeout", "0"),
];

/// Each setting's proper name and its default.
pub(super) fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    ANNOUNCED.into_iter().chain(FIXED).chain(SETTABLE)
}

pub(super) fn find(name: &str) -> Option<(&'static str, &'static str)> {
    all().find(|(known, _)| known.eq_ignore_ascii_case(name))
}

fn unknown(name: &str) -> Fault {
    Code::Forbidden
        .because(format!("the server has no setting {name:?} for a client to show or set; leave it out"))
}

/// Reads `1500`, `1500ms`, `2s`, `1min` or `1h`.
fn duration(text: &str) -> Option<Duration> {
    let unit = text.trim().trim_start_matches(|digit: char| digit.is_ascii_digit());
    let count: u32 = text.trim().strip_suffix(unit)?.parse().ok()?;
    let units = [("", 1), ("ms", 1), ("s", 1000), ("min", 60_000), ("h", 3_600_000)];
    Some(Duration::from_millis(units.iter().find(|(name, _)| *name == unit.trim())?.1 * u64::from(count)))
}

#[derive(Default)]
pub(super) struct ClientSettings {
    session: HashMap<&'static str, String>,
    /// From `SET LOCAL`.
    transaction: HashMap<&'static str, String>,
}

impl ClientSettings {
    pub fn of_startup(parameters: &BTreeMap<String, String>) -> Self {
        let mut settings = Self::default();
        let options = parameters.get("options").into_iter().flat_map(|options| options.split_whitespace());
        let options = options.filter_map(|option| option.trim_start_matches("-c").split_once('='));
        for (name, value) in
            parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())).chain(options)
        {
            settings.set(name, Some(value), false).ok();
        }
        settings
    }

    pub fn announcements(&self) -> impl Iterator<Item = Reply> {
        let application = ("application_name", self.value("application_name").unwrap_or_default());
        let status = |(name, value): (&str, &str)| {
            Reply::ParameterStatus(ParameterStatus::new(name.into(), value.into()))
        };
        ANNOUNCED.into_iter().chain([application]).map(status)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.transaction.get(name).or(self.session.get(name)).map(String::as_str)
    }

    /// Its proper name and its value.
    pub fn show(&self, name: &str) -> Served<(&'static str, &str)> {
        let (name, default) = find(name).ok_or_else(|| unknown(name))?;
        Ok((name, self.value(name).unwrap_or(default)))
    }

    /// With no value, sets the default.
    pub fn set(&mut self, name: &str, value: Option<&str>, is_local: bool) -> Served<()> {
        let (name, default) = find(name).ok_or_else(|| unknown(name))?;
        let value = value.unwrap_or(default);
        let is_utf8 = ["utf8", "utf-8", "unicode"].contains(&value.to_lowercase().as_str());
        if name == "client_encoding" && !is_utf8 {
            return Err(Code::BadRequest.because("the server speaks only UTF8; set client_encoding to that"));
        } else if name == "statement_timeout" && duration(value).is_none() {
            return Err(Code::BadRequest.because("statement_timeout takes a time such as 1500 or '2s'"));
        } else if SETTABLE.iter().any(|(settable, _)| *settable == name) {
            if is_local { &mut self.transaction } else { &mut self.session }.insert(name, value.into());
        }
        Ok(())
    }

    pub fn end_transaction(&mut self) {
        self.transaction.clear();
    }

    pub fn statement_timeout(&self) -> Option<Duration> {
        duration(self.value("statement_timeout")?).filter(|time| !time.is_zero())
    }

    pub fn wants_notices(&self) -> bool {
        let level = self.value("client_min_messages").unwrap_or_default().to_lowercase();
        !["warning", "error"].contains(&level.as_str())
    }
}
