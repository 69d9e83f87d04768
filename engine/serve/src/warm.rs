//! Asks the latest question of each op again when the lake has a new snapshot, so that the next caller finds the new
//! files read and the shared stages made.
//!
//! A caller never gets an older snapshot in the meantime: a gate that is asked just after an ingest must see it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_core::{Engine, Repos};
use prlake_ops::Entry;
use prlake_script::Grant;
use serde_json::{Map, Value};

use crate::Service;

const POLL_PAUSE: Duration = Duration::from_secs(1);
/// A server that has had no question for this long stops looking at the lake.
const IDLE_TIME: Duration = Duration::from_secs(600);
const MAX_QUESTIONS: u64 = 32;

struct Question {
    engine: Engine,
    arguments: Map<String, Value>,
    /// The snapshot that answered it.
    snapshot: u64,
}

/// An op, the repository if one was named, and the caller's grant.
type Topic = (&'static str, Option<String>, Option<Grant>);

/// The latest question on each topic.
pub(crate) struct RecentQuestions(Cache<Topic, Arc<Question>>);

impl RecentQuestions {
    pub fn new() -> Self {
        let cache = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(MAX_QUESTIONS);
        Self(cache.time_to_live(IDLE_TIME).build())
    }

    pub async fn record(
        &self,
        engine: &Engine,
        op: &Entry,
        arguments: Map<String, Value>,
        repos: &Repos,
        snapshot: u64,
    ) {
        let repo = match repos {
            Repos::Only => None,
            Repos::Named(name) => Some(name.clone()),
            _ => return,
        };
        let question = Question { engine: engine.clone(), arguments, snapshot };
        self.0.insert((op.name, repo, engine.runner().grant().cloned()), Arc::new(question)).await;
    }
}

/// Runs until the service ends.
pub(crate) async fn keep_warm(service: Weak<Service>) {
    let mut warmed = 0;
    loop {
        tokio::time::sleep(POLL_PAUSE).await;
        let Some(service) = service.upgrade() else { return };
        let questions: Vec<_> = service.recent.0.iter().collect();
        if questions.is_empty() {
            continue;
        }
        let Some(newest) = service.snapshot_number().await.ok().filter(|&newest| newest != warmed) else {
            continue;
        };
        for (key, question) in questions.into_iter().filter(|(_, question)| question.snapshot != newest) {
            let repos = key.1.clone().map_or(Repos::Only, Repos::Named);
            let warm = async {
                let op = prlake_ops::find(key.0)?.with_arguments(question.arguments.clone())?;
                question.engine.warm(op.as_ref(), repos).await
            };
            let is_warm = matches!(tokio::time::timeout(service.limits.time(), warm).await, Ok(Ok(())));
            tracing::debug!(op = key.0, snapshot = newest, is_warm, "asked a question again");
        }
        warmed = newest;
    }
}
