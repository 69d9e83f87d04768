//! What a reply means, and how long to wait after it.

use std::time::Duration;

use chrono::{DateTime, Utc};
use http::{HeaderMap, StatusCode};
use prlake_lake::forge::Tag;
use prlake_lake::tables::Timestamp;
use serde_json::Value;
use url::Url;

/// The kinds of GraphQL error that a smaller or later query may avoid.
const TRANSIENT_ERRORS: [&str; 4] =
    ["RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED", "SERVICE_UNAVAILABLE", "INTERNAL"];

pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Null if it is not JSON.
    pub body: Value,
    /// The path and query that were asked for.
    pub route: String,
}

pub(super) enum ReplyKind {
    Usable,
    Moved(String),
    /// The hourly rate limit is used up, for this long.
    LimitReached(Duration),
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

    /// How long to wait before the next request, if this one used up the rate limit.
    pub fn limit_reached_for(&self) -> Option<Duration> {
        self.until_reset().filter(|_| self.header("x-ratelimit-remaining") == Some("0"))
    }

    pub fn errors(&self) -> impl Iterator<Item = &Value> {
        self.body["errors"].as_array().into_iter().flatten()
    }

    /// Whether GitHub failed to work out a part of this field of the repository. That a diff is not listed is no failure.
    pub fn has_failed(&self, alias: &str) -> bool {
        self.errors().filter(|error| error["path"][1] == alias).any(|error| {
            let is_about_files = error["path"][2] == "files" && error["type"] != "RESOURCE_LIMITS_EXCEEDED";
            !is_about_files && error["type"] != "NOT_FOUND" && error["type"] != "FORBIDDEN"
        })
    }

    pub fn kind(&self) -> ReplyKind {
        let message = self.body["message"].as_str().or(self.body["errors"][0]["message"].as_str());
        let message = message.or(self.status.canonical_reason()).unwrap_or_default();
        let cause = || format!("{message} (HTTP {})", self.status.as_u16());
        match self.status.as_u16() {
            200 if self.body.is_null() => ReplyKind::Failed("the reply is not JSON".into()),
            200 => self.errors().find_map(|error| self.of_graphql(error)).unwrap_or(ReplyKind::Usable),
            304 => ReplyKind::Usable,
            301 | 302 | 307 | 308 => ReplyKind::Moved(self.header("location").unwrap_or_default().to_owned()),
            403 => self.limit(message).unwrap_or_else(|| ReplyKind::Refused(cause())),
            429 => self.limit(message).unwrap_or(ReplyKind::Throttled(None)),
            408 | 500.. => ReplyKind::Failed(cause()),
            _ => ReplyKind::Refused(cause()),
        }
    }

    fn limit(&self, message: &str) -> Option<ReplyKind> {
        let message = message.to_lowercase();
        if let Some(seconds) = self.header("retry-after").and_then(|seconds| seconds.parse().ok()) {
            return Some(ReplyKind::Throttled(Some(Duration::from_secs(seconds))));
        }
        // A query can cost more points than remain, so the limit can be reached before the count is zero.
        let reset =
            self.limit_reached_for().or(self.until_reset().filter(|_| message.starts_with("api rate limit")));
        let is_limit = message.contains("rate limit") || message.contains("abuse detection");
        reset.map(ReplyKind::LimitReached).or(is_limit.then_some(ReplyKind::Throttled(None)))
    }

    /// `None` for an error that leaves the rest of the reply usable, or that the caller can explain better.
    fn of_graphql(&self, error: &Value) -> Option<ReplyKind> {
        let text = |key: &str| error[key].as_str().unwrap_or_default();
        let (kind, message) = (text("type"), text("message"));
        if kind.starts_with("RATE_LIMIT") || message.contains("rate limit") {
            return Some(self.limit(message).unwrap_or(ReplyKind::Throttled(None)));
        }
        let is_withheld = matches!(kind, "NOT_FOUND" | "FORBIDDEN");
        let is_about_one_pull = error["path"][1].as_str().is_some_and(|alias| alias.starts_with("pr"));
        if (is_withheld || is_about_one_pull) && self.body["data"]["repository"].is_object() {
            return None;
        }
        if kind == "FORBIDDEN" && error["path"][1].is_string() {
            return None;
        }
        let is_transient = TRANSIENT_ERRORS.contains(&kind)
            || ["went wrong", "timeout", "in time"].iter().any(|words| message.contains(words));
        Some(if is_transient {
            ReplyKind::Failed(message.to_owned())
        } else {
            ReplyKind::Refused(message.to_owned())
        })
    }
}
