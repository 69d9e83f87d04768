//! Prometheus metrics. Label values are constants, and never come from a caller or the lake.

use std::time::Instant;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, &'static str)>;

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    pub refused_tokens: Counter,
    pub running: Gauge,
    pub memory_bytes: Gauge,
    pub snapshot: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 2.0, 16));
        let (requests, seconds) = (Family::default(), Family::new_with_constructor(buckets));
        let refused_tokens = Counter::default();
        let [running, memory_bytes, snapshot]: [Gauge; 3] = Default::default();
        let mut registry = Registry::with_prefix("prlake");
        registry.register("requests", "Questions, by how they ended", requests.clone());
        registry.register("request_seconds", "How long questions took", seconds.clone());
        registry.register("refused_tokens", "Requests with no valid token", refused_tokens.clone());
        registry.register("running_requests", "Questions that are running", running.clone());
        registry.register("query_memory_bytes", "Memory that running queries hold", memory_bytes.clone());
        registry.register("snapshot", "The number of the lake's newest snapshot", snapshot.clone());
        Self { registry, requests, seconds, refused_tokens, running, memory_bytes, snapshot }
    }

    pub fn begin(&self, surface: &'static str, op: &'static str) -> RequestTimer<'_> {
        let labels = vec![("surface", surface), ("op", op)];
        RequestTimer { metrics: self, labels, began: Instant::now(), outcome: "cancelled" }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).ok();
        text
    }
}

/// Records a request when it is dropped, so that a cancelled one is counted too.
pub(super) struct RequestTimer<'a> {
    metrics: &'a Metrics,
    labels: Labels,
    began: Instant,
    outcome: &'static str,
}

impl RequestTimer<'_> {
    pub fn end(mut self, outcome: &'static str) {
        self.outcome = outcome;
    }
}

impl Drop for RequestTimer<'_> {
    fn drop(&mut self) {
        self.metrics.seconds.get_or_create(&self.labels).observe(self.began.elapsed().as_secs_f64());
        self.labels.push(("outcome", self.outcome));
        self.metrics.requests.get_or_create(&self.labels).inc();
    }
}
