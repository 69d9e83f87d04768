//! Sends one request at a time, and waits, retries or gives up as GitHub asks.

use std::error::Error as _;
use std::time::{Duration, Instant};

use http::header::{ACCEPT, AUTHORIZATION, IF_NONE_MATCH, USER_AGENT};
use http::{Method, Request};
use octocrab::Octocrab;
use prlake_lake::forge::Tag;
use prlake_lake::{Error, Progress, Result};
use serde::Deserialize;
use serde_json::Value;
use tracing::debug;
use url::{Position, Url};

use super::api::Api;
use super::reply::{Reply, ReplyKind};
use super::token::bad_token;
use super::{Options, Token};

/// Later versions leave `merge_commit_sha` out.
const API_VERSION: &str = "2022-11-28";
/// Enough to halve a query down to one item.
const MOST_RETRIES: u32 = 5;
const MOST_REDIRECTS: u32 = 5;
/// What GitHub asks for when a secondary limit names no pause.
const THROTTLE_PAUSE: Duration = Duration::from_secs(60);
const SUCCESSES_BEFORE_GROWING: u32 = 20;
const LONGEST_CAUSE: usize = 200;

pub(super) struct Client<'a> {
    octocrab: Octocrab,
    api: Api,
    token: Option<Token>,
    options: &'a Options,
    progress: &'a dyn Progress,
    pub requests: u64,
    waited: Duration,
    /// For REST and for GraphQL: when the rate limit was reached, and how long it lasts.
    limit_reached: [Option<(Instant, Duration)>; 2],
    /// How often the size of queries has been halved, and how many have succeeded since.
    halvings: u32,
    successes: u32,
}

/// Builds the body of a query whose size was halved this many times.
type Query<'q> = &'q (dyn Fn(u32) -> Value + Sync);

impl<'a> Client<'a> {
    pub fn new(
        api: Api,
        token: Option<Token>,
        options: &'a Options,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        if token.as_ref().is_some_and(|token| token.header().is_none()) {
            return Err(bad_token(&api.host));
        }
        let octocrab =
            connect(&api).map_err(|cause| Error::ForgeUnreachable { host: api.host.clone(), cause })?;
        let (waited, limit_reached) = Default::default();
        Ok(Self {
            octocrab,
            api,
            token,
            options,
            progress,
            requests: 0,
            waited,
            limit_reached,
            halvings: 0,
            successes: 0,
        })
    }

    /// The request is conditional if `tag` is of the same route.
    pub async fn get(&mut self, path: &str, query: &str, tag: Option<&Tag>) -> Result<Reply> {
        self.send(self.api.rest(path, query), tag, None, MOST_RETRIES).await
    }

    /// The same with one retry, for a page that can be asked for in smaller parts.
    pub async fn get_briefly(&mut self, path: &str, query: &str, tag: Option<&Tag>) -> Result<Reply> {
        self.send(self.api.rest(path, query), tag, None, 1).await
    }

    /// Asks for full queries again, once the item that made them fail has been left out.
    pub fn grow_queries(&mut self) {
        self.halvings = 0;
    }

    /// Asks for `most` items, or fewer while GitHub cannot serve so many in time. Returns how many.
    pub async fn query(
        &mut self,
        most: usize,
        body: impl Fn(usize) -> Value + Sync,
    ) -> Result<(Reply, usize)> {
        if self.successes >= SUCCESSES_BEFORE_GROWING {
            (self.halvings, self.successes) = (self.halvings.saturating_sub(1), 0);
        }
        let size = |halvings: u32| (most >> halvings).max(1);
        let reply =
            self.send(self.api.graphql(), None, Some(&|halvings| body(size(halvings))), MOST_RETRIES).await?;
        self.successes += 1;
        Ok((reply, size(self.halvings)))
    }

    pub fn parse<'v, T: Deserialize<'v>>(&self, value: &'v Value) -> Result<T> {
        T::deserialize(value)
            .map_err(|cause| self.unavailable(&format!("its reply has an unknown form: {cause}")))
    }

    async fn send(
        &mut self,
        mut url: Url,
        tag: Option<&Tag>,
        query: Option<Query<'_>>,
        retries: u32,
    ) -> Result<Reply> {
        let limit_index = usize::from(query.is_some());
        let (mut failures, mut throttles, mut redirects) = (0, 0, 0);
        loop {
            if let Some((since, length)) = self.limit_reached[limit_index].take() {
                let rest = length.saturating_sub(since.elapsed());
                // Without a token the wait is most of an hour, for sixty requests.
                self.wait_for_limit(rest, self.token.is_some() || rest.is_zero()).await?;
            }
            self.requests += 1;
            let sent = self.send_once(&url, tag, query.map(|body| body(self.halvings))).await;
            let (method, path) = (if query.is_some() { "POST" } else { "GET" }, url.path());
            match &sent {
                Ok(reply) => debug!(method, path, status = reply.status.as_u16(), "GitHub request"),
                Err((cause, _)) => {
                    debug!(method, path, error = self.printable(cause), "GitHub request failed")
                }
            }
            let (kind, status) = match sent {
                Err((cause, true))
                    if failures >= retries
                        || ["certificate", "authorization"].iter().any(|word| cause.contains(word)) =>
                {
                    return Err(Error::ForgeUnreachable {
                        host: self.api.host.clone(),
                        cause: self.printable(&cause),
                    });
                }
                Err((cause, _)) => (ReplyKind::Failed(cause), 0),
                Ok(reply) => match reply.kind() {
                    ReplyKind::Usable => {
                        self.limit_reached[limit_index] =
                            reply.limit_reached_for().map(|length| (Instant::now(), length));
                        return Ok(reply);
                    }
                    kind => (kind, reply.status.as_u16()),
                },
            };
            match kind {
                ReplyKind::Moved(location) => {
                    redirects += 1;
                    let next = url.join(&location).ok().filter(|next| self.api.serves(next));
                    url = next.filter(|_| redirects <= MOST_REDIRECTS).ok_or_else(|| {
                        self.refused(status, "it redirects to another server, or in a circle")
                    })?;
                }
                ReplyKind::LimitReached(length) if throttles < MOST_RETRIES => {
                    throttles += 1;
                    self.limit_reached[limit_index] = Some((Instant::now(), length));
                }
                ReplyKind::LimitReached(length) => return Err(self.limited(length)),
                ReplyKind::Throttled(named) => {
                    let length = named.unwrap_or(THROTTLE_PAUSE * (1 << throttles));
                    self.wait_for_limit(length, throttles < MOST_RETRIES).await?;
                    throttles += 1;
                }
                ReplyKind::Failed(cause) if failures < retries => {
                    if query.is_some() {
                        (self.halvings, self.successes) = ((self.halvings + 1).min(MOST_RETRIES), 0);
                    }
                    self.pause(
                        &self.printable(&cause),
                        self.options.retry_pause.saturating_mul(1 << failures),
                    )
                    .await;
                    failures += 1;
                }
                ReplyKind::Failed(cause) => return Err(self.unavailable(&cause)),
                ReplyKind::Refused(cause) if status != 401 => return Err(self.refused(status, &cause)),
                ReplyKind::Refused(_) | ReplyKind::Usable => return Err(bad_token(&self.api.host)),
            }
        }
    }

    /// A failure has its cause, and whether it was one to connect.
    async fn send_once(
        &self,
        url: &Url,
        tag: Option<&Tag>,
        body: Option<Value>,
    ) -> Result<Reply, (String, bool)> {
        let route = url[Position::BeforePath..].to_owned();
        let mut request = Request::builder()
            .method(if body.is_some() { Method::POST } else { Method::GET })
            .uri(url.as_str())
            .header(ACCEPT, "application/vnd.github+json")
            .header(USER_AGENT, concat!("prlake/", env!("CARGO_PKG_VERSION")))
            .header("x-github-api-version", API_VERSION);
        if let Some(tag) = tag.filter(|tag| tag.route == route) {
            request = request.header(IF_NONE_MATCH, &tag.etag);
        }
        if let Some(header) = self.token.as_ref().and_then(Token::header) {
            request = request.header(AUTHORIZATION, header);
        }
        let exchange = async {
            let response = self.octocrab.send(self.octocrab.build_request(request, body.as_ref())?).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let body =
                serde_json::from_str(&self.octocrab.body_to_string(response).await?).unwrap_or_default();
            Ok::<_, octocrab::Error>(Reply { status, headers, body, route })
        };
        match tokio::time::timeout(self.options.timeout, exchange).await {
            Ok(done) => done.map_err(|error| {
                let sources = std::iter::successors(error.source(), |&source| source.source());
                let sources: Vec<String> =
                    sources.map(|source| self.printable(&source.to_string())).collect();
                debug!(?sources, "the causes of a failed request");
                (root_cause(&error), is_connect_error(&error))
            }),
            Err(_) => Err(("the request timed out".into(), false)),
        }
    }

    async fn wait_for_limit(&mut self, length: Duration, may_wait: bool) -> Result<()> {
        self.waited = self.waited.saturating_add(length);
        if !may_wait || self.waited > self.options.max_wait {
            return Err(self.limited(length));
        }
        self.pause("rate limit", length).await;
        Ok(())
    }

    async fn pause(&self, cause: &str, length: Duration) {
        debug!(cause, ?length, "waiting before the next request");
        self.progress.pausing(cause, length);
        tokio::time::sleep(length).await;
    }

    /// A server's message on one line, without the token, which a proxy's error may quote.
    fn printable(&self, cause: &str) -> String {
        let hidden = self.token.as_ref().map(|token| cause.replace(token.secret(), "<token>"));
        let shown = hidden.as_deref().unwrap_or(cause).chars().take(LONGEST_CAUSE);
        shown.map(|c| if c.is_control() { ' ' } else { c }).collect()
    }

    fn limited(&self, length: Duration) -> Error {
        Error::RateLimited { host: self.api.host.clone(), minutes: length.as_secs().div_ceil(60).max(1) }
    }

    fn refused(&self, status: u16, cause: &str) -> Error {
        Error::ForgeRefused { host: self.api.host.clone(), status, cause: self.printable(cause) }
    }

    pub fn unavailable(&self, cause: &str) -> Error {
        Error::ForgeUnavailable { host: self.api.host.clone(), cause: self.printable(cause) }
    }
}

/// reqwest honours `HTTPS_PROXY` and `NO_PROXY`. Redirects are followed here, so that none takes the token elsewhere.
fn connect(api: &Api) -> Result<Octocrab, String> {
    #[expect(deprecated, reason = "a second provider is a long C build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let options = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let options = if api.may_use_proxy() { options } else { options.no_proxy() };
    let http = options.build().map_err(|cause| root_cause(&cause))?;
    Octocrab::builder().build_with_reqwest(http).map_err(|cause| root_cause(&cause))
}

/// Whether no connection was made, so that a smaller request would not help.
fn is_connect_error(error: &octocrab::Error) -> bool {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.any(|cause| cause.downcast_ref().is_some_and(reqwest::Error::is_connect))
}

fn root_cause(error: &dyn std::error::Error) -> String {
    let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
    root.map_or_else(|| error.to_string(), ToString::to_string)
}
