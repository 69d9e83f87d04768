//! What a reply means, and how long to wait after it.

use std::time::Duration;

use chrono::{DateTime, Utc};
use http::{HeaderMap, StatusCode};
use prlake_lake::forge::Tag;
use prlake_lake::tables::Timestamp;
use serde_json::Value;
use url::Url;

/// The kinds of GraphQL error that a smaller or later query may avoid.
const PASSING_ERRORS: [&str; 4] =
    ["RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED", "SERVICE_UNAVAILABLE", "INTERNAL"];

pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Null if it is not JSON.
    pub body: Value,
    /// The path and query that were asked for.
    pub route: String,
}

pub(super) enum Verdict {
    Usable,
    Moved(String),
    /// The allowance of the hour is spent, for this long.
    Spent(Duration),
    /// A secondary limit, with its pause if one was named.
    Throttled(Option<Duration>),
    /// Asking again may help.
    Failed(String),
    Refused(String),
}

impl Reply {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The server's clock, by which its rows and limits are timed.
    pub fn now(&self) -> Timestamp {
        let date = self.header("date").and_then(|date| DateTime::parse_from_rfc2822(date).ok());
        date.map_or_else(Utc::now, |date| date.to_utc())
    }

    pub fn is_unchanged(&self) -> bool {
        self.status == StatusCode::NOT_MODIFIED
    }

    pub fn tag(&self) -> Option<Tag> {
        Some(Tag { route: self.route.clone(), etag: self.header("etag")?.to_owned() })
    }

    /// The query of a link to another page. Its host and path are not taken, so no link can lead
    /// the token elsewhere.
    pub fn link(&self, relation: &str) -> Option<String> {
        let mut links = self.header("link")?.split('<').filter_map(|link| link.split_once('>'));
        let (url, _) = links.find(|(_, rest)| rest.contains(&format!("rel=\"{relation}\"")))?;
        Some(Url::parse(url).ok()?.query()?.to_owned())
    }

    fn until_reset(&self) -> Option<Duration> {
        let reset: i64 = self.header("x-ratelimit-reset")?.parse().ok()?;
        Some(Duration::from_secs(reset.saturating_sub(self.now().timestamp()).max(1).unsigned_abs()))
    }

    /// How long no request may follow, if this one took the last of the allowance.
    pub fn spent_for(&self) -> Option<Duration> {
        self.until_reset().filter(|_| self.header("x-ratelimit-remaining") == Some("0"))
    }

    pub fn errors(&self) -> impl Iterator<Item = &Value> {
        self.body["errors"].as_array().into_iter().flatten()
    }

    pub fn verdict(&self) -> Verdict {
        let said = self.body["message"].as_str().or(self.body["errors"][0]["message"].as_str());
        let said = said.or(self.status.canonical_reason()).unwrap_or_default();
        let cause = || format!("{said} (HTTP {})", self.status.as_u16());
        match self.status.as_u16() {
            200 if self.body.is_null() => Verdict::Failed("the reply is not JSON".into()),
            200 => self.errors().find_map(|error| self.of_graphql(error)).unwrap_or(Verdict::Usable),
            304 => Verdict::Usable,
            301 | 302 | 307 | 308 => Verdict::Moved(self.header("location").unwrap_or_default().to_owned()),
            403 => self.limit(said).unwrap_or_else(|| Verdict::Refused(cause())),
            429 => self.limit(said).unwrap_or(Verdict::Throttled(None)),
            408 | 500.. => Verdict::Failed(cause()),
            _ => Verdict::Refused(cause()),
        }
    }

    fn limit(&self, said: &str) -> Option<Verdict> {
        let said = said.to_lowercase();
        if let Some(seconds) = self.header("retry-after").and_then(|seconds| seconds.parse().ok()) {
            return Some(Verdict::Throttled(Some(Duration::from_secs(seconds))));
        }
        // A query can cost more points than remain, so a spent allowance need not be at zero.
        let reset = self.spent_for().or(self.until_reset().filter(|_| said.starts_with("api rate limit")));
        let is_limit = said.contains("rate limit") || said.contains("abuse detection");
        reset.map(Verdict::Spent).or(is_limit.then_some(Verdict::Throttled(None)))
    }

    /// `None` for an error that only leaves one value null.
    fn of_graphql(&self, error: &Value) -> Option<Verdict> {
        let text = |key: &str| error[key].as_str().unwrap_or_default();
        let (kind, said) = (text("type"), text("message"));
        if kind.starts_with("RATE_LIMIT") || said.contains("rate limit") {
            return Some(self.limit(said).unwrap_or(Verdict::Throttled(None)));
        }
        let is_about_files = error["path"][2] == "files" && kind != "RESOURCE_LIMITS_EXCEEDED";
        let is_withheld = matches!(kind, "NOT_FOUND" | "FORBIDDEN") || is_about_files;
        if is_withheld && self.body["data"]["repository"].is_object() {
            return None;
        }
        let is_passing = PASSING_ERRORS.contains(&kind)
            || ["went wrong", "timeout", "in time"].iter().any(|words| said.contains(words));
        Some(if is_passing { Verdict::Failed(said.to_owned()) } else { Verdict::Refused(said.to_owned()) })
    }
}
