//! A GitHub on loopback, with the paging, caps, ETags and rate limits that its documentation gives.

mod graphql;
mod query;
mod rest;
mod timeline;
mod world;

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::json;
pub use timeline::Event;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};
pub use world::*;

/// The only token that it accepts.
pub const TOKEN: &str = "made-up-secret";
/// The repository that it starts with.
pub const NAME: &str = "acme/tool";

/// Runs before each request. It may change the world, or answer in the server's place.
type Hook = Box<dyn FnMut(&mut World, &Seen) -> Option<ResponseTemplate> + Send>;

/// A request.
#[derive(Debug, Clone)]
pub struct Seen {
    /// Counts from 0, since the log was last taken.
    pub index: usize,
    /// The path and query.
    pub route: String,
    /// The text of a GraphQL query.
    pub query: String,
    pub authorization: Option<String>,
    pub is_not_modified: bool,
    /// What it took from GraphQL's allowance.
    pub points: u64,
}

#[derive(Default)]
pub struct State {
    pub world: World,
    /// How many more requests the hour allows. `None` is a server with no limit.
    pub allowance: Option<u64>,
    hook: Option<Hook>,
    log: Vec<Seen>,
}

pub struct Github {
    server: MockServer,
    state: Arc<Mutex<State>>,
}

pub fn refusal(status: u16, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({ "message": message }))
}

/// GraphQL's way to fail: the status is still 200.
pub fn graphql_error(kind: &str, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({ "errors": [{ "type": kind, "message": message }] }))
}

pub fn with_allowance(reply: ResponseTemplate, remaining: u64, seconds_to_reset: i64) -> ResponseTemplate {
    let reset = now().timestamp() + seconds_to_reset;
    reply.insert_header("x-ratelimit-remaining", remaining).insert_header("x-ratelimit-reset", reset)
}

impl Github {
    pub async fn start(items: impl IntoIterator<Item = Item>) -> Self {
        let server = MockServer::builder().disable_request_recording().start().await;
        let mut world = World { id: 1296, name: NAME.into(), ..World::default() };
        world.add(items);
        let state = Arc::new(Mutex::new(State { world, ..State::default() }));
        let (shared, origin) = (Arc::clone(&state), server.uri());
        let respond = move |request: &Request| shared.lock().unwrap().respond(&origin, request);
        Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server).await;
        Self { server, state }
    }

    /// The API's address, laid out as github.com's. With `/api/v3` added it is an Enterprise server's.
    pub fn url(&self) -> String {
        self.server.uri()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn before_each(
        &self,
        hook: impl FnMut(&mut World, &Seen) -> Option<ResponseTemplate> + Send + 'static,
    ) {
        self.state().hook = Some(Box::new(hook));
    }

    pub fn behave(&self) {
        self.state().hook = None;
    }

    pub fn take_log(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state().log)
    }
}

impl State {
    fn respond(&mut self, origin: &str, request: &Request) -> ResponseTemplate {
        let header = |name: &str| Some(request.headers.get(name)?.to_str().ok()?.to_owned());
        let body: serde_json::Value = request.body_json().unwrap_or_default();
        let path = request.url.path();
        let mut seen = Seen {
            index: self.log.len(),
            route: request.url.query().map_or(path.to_owned(), |query| format!("{path}?{query}")),
            query: body["query"].as_str().unwrap_or_default().to_owned(),
            authorization: header("authorization"),
            is_not_modified: false,
            points: 0,
        };
        let is_graphql = ["/graphql", "/api/graphql"].contains(&path);
        let is_welcome =
            seen.authorization.as_ref().map_or(!is_graphql, |given| *given == format!("Bearer {TOKEN}"));
        let reply = if let Some(reply) = self.hook.as_mut().and_then(|hook| hook(&mut self.world, &seen)) {
            reply
        } else if header("user-agent").is_none() {
            refusal(403, "Request forbidden by administrative rules.")
        } else if !is_welcome {
            refusal(401, "Bad credentials")
        } else if self.allowance == Some(0) {
            let said = "API rate limit exceeded";
            with_allowance(
                if is_graphql { graphql_error("RATE_LIMITED", said) } else { refusal(403, said) },
                0,
                3000,
            )
        } else {
            let reply = if is_graphql {
                graphql::respond(&self.world, &body, &mut seen)
            } else {
                rest::respond(&self.world, origin, request, &mut seen)
            };
            let is_free = seen.is_not_modified && seen.authorization.is_some();
            self.allowance = self.allowance.map(|left| left - u64::from(!is_free));
            self.allowance.into_iter().fold(reply, |reply, left| with_allowance(reply, left, 3000))
        };
        self.log.push(seen);
        reply
    }
}
