//! The caches that all of a server's questions share. An entry stays valid as long as the files that it was made from.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use datafusion::logical_expr::LogicalPlan;
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_datasets::lake::{Lake, Snapshot};
use prlake_error::Result;
use prlake_udfs::SharedGraph;
use tokio::sync::{Mutex as TurnLock, OwnedMutexGuard, Semaphore};

use crate::digest::Digest;
use crate::role::Role;
use crate::session::DecodedFiles;
use crate::stage::StageRows;

/// Cached stages may take a fifth as much memory as queries, and cached answers a twentieth.
const STAGE_SHARE: usize = 5;
const ANSWER_SHARE: usize = 20;
const OPS_PER_CORE: usize = 2;
const MAX_GRAPHS: usize = 8;
const MAX_PLANS: usize = 512;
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
    /// Optimised plans, with no tables.
    pub plans: Cache<Digest, Arc<LogicalPlan>>,
    pub decoded: DecodedFiles,
    /// A lock for each entry that is being made.
    turns: Mutex<HashMap<Digest, Weak<TurnLock<()>>>>,
    snapshot: TurnLock<(String, Arc<Snapshot>)>,
}

/// A new snapshot makes the most used entries useless, so evict the least recent, not the least frequent.
fn cache<V: Clone + Send + Sync + 'static>(capacity: usize, weight: fn(&V) -> usize) -> Cache<Digest, V> {
    let builder = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(capacity as u64);
    builder.weigher(move |_, value| u32::try_from(weight(value)).unwrap_or(u32::MAX)).build()
}

impl ServerCaches {
    pub fn new(lake: Lake, memory_bytes: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let running_ops = Arc::new(Semaphore::new(OPS_PER_CORE * cores));
        Self {
            stages: cache(memory_bytes / STAGE_SHARE, |stage: &StageRows| stage.bytes() + ENTRY_BYTES),
            answers: cache(memory_bytes / ANSWER_SHARE, |stages: &AnswerStages| {
                stages.iter().map(|(_, _, stage)| stage.bytes() + ENTRY_BYTES).sum()
            }),
            graphs: cache(MAX_GRAPHS, |_| 1),
            running_ops,
            plans: cache(MAX_PLANS, |_| 1),
            decoded: DecodedFiles::new(lake, memory_bytes),
            turns: Mutex::default(),
            snapshot: TurnLock::default(),
        }
    }

    /// Waits until no other caller is making the entry `key`. If that one was cancelled, the entry is still to be made.
    pub async fn turn(&self, key: Digest) -> OwnedMutexGuard<()> {
        let lock = {
            let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
            turns.retain(|_, lock| lock.strong_count() > 0);
            let lock = turns.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            turns.insert(key, Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }

    /// The newest snapshot, which is parsed only once. Only the states that have changed are read.
    pub async fn snapshot(&self, lake: &Lake) -> Result<Arc<Snapshot>> {
        let (version, known) = self.snapshot.lock().await.clone();
        let Some(newer) = lake.version_unless(&version).await? else { return Ok(known) };
        let mut known = self.snapshot.lock().await;
        if known.0 != newer {
            let (version, snapshot) = lake.snapshot_after(&known.1).await?;
            *known = (version, Arc::new(snapshot));
        }
        Ok(known.1.clone())
    }
}
