//! The caches that all of a server's questions share. An entry stays valid as long as its snapshot.

use std::sync::{Arc, Mutex, PoisonError};

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_datasets::lake::{Lake, Snapshot};
use prlake_error::Result;
use prlake_udfs::SharedGraph;
use tokio::sync::Semaphore;

use crate::digest::Digest;
use crate::role::Role;
use crate::stage::StageRows;

/// Cached stages may take a fifth as much memory as queries, and cached answers a twentieth.
const STAGE_SHARE: usize = 5;
const ANSWER_SHARE: usize = 20;
const OPS_PER_CORE: usize = 2;
const MAX_GRAPHS: usize = 8;
/// What an entry costs beside its rows.
const ENTRY_BYTES: usize = 1024;

/// The name, role and rows of each stage that an answer is read from.
type AnswerStages = Vec<(String, Option<Role>, StageRows)>;

#[derive(Debug)]
pub(crate) struct ServerCaches {
    pub stages: Cache<Digest, StageRows>,
    /// Kept apart from `stages`, where the large stages that led to an answer would evict it.
    pub answers: Cache<Digest, AnswerStages>,
    /// By the digest of the tables that a caller sees.
    pub graphs: Cache<Digest, SharedGraph>,
    /// Limits concurrent ops, so that they reuse cached stages and use less memory, and so that a costly
    /// op is not slowed by every cheap one that comes after it.
    pub running_ops: Arc<Semaphore>,
    snapshot: Mutex<(String, Arc<Snapshot>)>,
}

/// A new snapshot makes the most used entries useless, so evict the least recent, not the least frequent.
fn cache<V: Clone + Send + Sync + 'static>(capacity: usize, weight: fn(&V) -> usize) -> Cache<Digest, V> {
    let builder = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(capacity as u64);
    builder.weigher(move |_, value| u32::try_from(weight(value)).unwrap_or(u32::MAX)).build()
}

impl ServerCaches {
    pub fn new(memory_bytes: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let running_ops = Arc::new(Semaphore::new(OPS_PER_CORE * cores));
        Self {
            stages: cache(memory_bytes / STAGE_SHARE, |stage: &StageRows| stage.bytes() + ENTRY_BYTES),
            answers: cache(memory_bytes / ANSWER_SHARE, |stages: &AnswerStages| {
                stages.iter().map(|(_, _, stage)| stage.bytes() + ENTRY_BYTES).sum()
            }),
            graphs: cache(MAX_GRAPHS, |_| 1),
            running_ops,
            snapshot: Mutex::default(),
        }
    }

    /// The newest snapshot, which is parsed only once.
    pub async fn snapshot(&self, lake: &Lake) -> Result<Arc<Snapshot>> {
        let known = || self.snapshot.lock().unwrap_or_else(PoisonError::into_inner);
        let (version, snapshot) = known().clone();
        let Some((version, newer)) = lake.snapshot_unless(&version).await? else { return Ok(snapshot) };
        let newer = Arc::new(newer);
        *known() = (version, newer.clone());
        Ok(newer)
    }
}
