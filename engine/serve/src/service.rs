//! What all surfaces share: the engine, the tokens, and the threads that questions run on.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_core::{Engine, Repos};
use prlake_error::{Error, Result};
use tokio::runtime::{Builder, Handle};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::abandoned::ABANDONED;
use crate::metrics::Metrics;
use crate::sql::{Session, SessionKey};
use crate::warm::{RecentQuestions, keep_warm};
use crate::{Code, Fault, Limits, Served, TokenFile};

/// Long enough for a question that was just cancelled to release its permit.
const PERMIT_WAIT: Duration = Duration::from_millis(100);
/// The stack of each thread. Planning recurses over a query's expressions.
pub const STACK_BYTES: usize = 64 << 20;
const MAX_SESSIONS: u64 = 32;
/// A query may keep a thread on each core until its deadline, and others must still get their turn.
const THREADS_PER_CORE: usize = 8;

/// The engine, the tokens, and the threads that questions run on.
pub struct Service {
    pub(crate) engine: Engine,
    /// What a question that names no repository is about.
    pub repos: Repos,
    tokens: Option<TokenFile>,
    /// How much one question may take.
    pub limits: Limits,
    pub(super) sessions: Cache<SessionKey, Arc<Session>>,
    pub(crate) recent: RecentQuestions,
    metrics: Metrics,
    permits: Arc<Semaphore>,
    /// Queries have their own threads, so that deadlines and `/healthz` never wait for one.
    workers: Handle,
}

impl Service {
    /// Starts the threads. With no `tokens`, everyone may read everything.
    pub fn start(
        engine: Engine,
        repos: Repos,
        tokens: Option<TokenFile>,
        limits: Limits,
    ) -> Result<Arc<Self>> {
        let service = Self::on(Self::start_threads()?, engine, repos, tokens, limits)?;
        service.workers.spawn(keep_warm(Arc::downgrade(&service)));
        Ok(service)
    }

    /// Starts threads for questions. DataFusion panics if its runtime ends under a query, so they last as long as the
    /// process.
    pub fn start_threads() -> Result<Handle> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from) * THREADS_PER_CORE;
        let mut builder = Builder::new_multi_thread();
        let runtime = builder.enable_all().worker_threads(threads).thread_stack_size(STACK_BYTES).build();
        Ok(Box::leak(Box::new(runtime.map_err(Error::io("start threads"))?)).handle().clone())
    }

    /// A service on those threads that does nothing between questions.
    pub fn on(
        workers: Handle,
        engine: Engine,
        repos: Repos,
        tokens: Option<TokenFile>,
        limits: Limits,
    ) -> Result<Arc<Self>> {
        let sessions = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(MAX_SESSIONS);
        Ok(Arc::new(Self {
            engine: engine.for_serving_with_disk(limits.memory_bytes(), limits.spill_bytes())?,
            repos,
            tokens,
            limits,
            sessions: sessions.build(),
            recent: RecentQuestions::new(),
            metrics: Metrics::new(),
            permits: Arc::new(Semaphore::new(limits.max_concurrent.into())),
            workers,
        }))
    }

    /// Whether callers need a token.
    pub fn has_tokens(&self) -> bool {
        self.tokens.is_some()
    }

    /// The engine of whoever holds this token, and the token's name.
    pub(crate) fn engine_for(&self, secret: Option<&str>) -> Served<(Engine, Option<String>)> {
        let Some(tokens) = &self.tokens else { return Ok((self.engine.clone(), None)) };
        let Some((name, grant)) = secret.and_then(|secret| tokens.find(secret)) else {
            self.metrics.refused_tokens.inc();
            let cause = if secret.is_some() { "the token is not valid" } else { "a token is needed" };
            return Err(Code::Unauthorized.because(format!("{cause}; get one made with `prlake token add`")));
        };
        Ok((self.engine.clone().with_grant(grant), Some(name)))
    }

    /// Does `work` within the limits on time and concurrency. Dropping the future cancels it.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        (surface, op): (&'static str, &'static str),
        work: impl Future<Output = Served<T>> + Send + 'static,
    ) -> Served<T> {
        let request = self.metrics.begin(surface, op);
        let outcome = self.run_uncounted(work).await;
        request.end(Fault::word_for(&outcome));
        outcome
    }

    /// Does `work` within the same limits, and leaves it out of the metrics.
    pub async fn run_uncounted<T: Send + 'static>(
        &self,
        work: impl Future<Output = Served<T>> + Send + 'static,
    ) -> Served<T> {
        let Ok(Ok(permit)) = timeout(PERMIT_WAIT, self.permits.clone().acquire_owned()).await else {
            let most = self.limits.max_concurrent;
            return Err(
                Code::Busy.because(format!("{most} questions are running (--max-concurrent); ask again"))
            );
        };
        let abandoned = CancellationToken::new();
        let _waiting = abandoned.clone().drop_guard();
        // The permit is held until the work has really stopped.
        let task = AbortOnDropHandle::new(
            self.workers.spawn(
                async move {
                    let _permit = permit;
                    ABANDONED.scope(abandoned, work).await
                }
                .in_current_span(),
            ),
        );
        let Ok(ended) = timeout(self.limits.time(), task).await else {
            let seconds = self.limits.time().as_secs();
            return Err(Code::Timeout.because(format!(
                "the question was cancelled after {seconds} s (--max-seconds); narrow it"
            )));
        };
        ended.map_err(|panic| Fault::internal(&panic))?
    }

    /// The number of the newest snapshot, if the lake can be read.
    pub(super) async fn snapshot_number(&self) -> Served<u64> {
        Ok(self.engine.runner().number_and_names().await?.0)
    }

    pub(super) async fn metrics(&self) -> String {
        let running = usize::from(self.limits.max_concurrent) - self.permits.available_permits();
        let memory = self.engine.runner().memory_in_use();
        self.metrics.running.set(running as i64);
        self.metrics.memory_bytes.set(memory as i64);
        if let Ok(number) = self.snapshot_number().await {
            self.metrics.snapshot.set(number as i64);
        }
        self.metrics.text()
    }
}
