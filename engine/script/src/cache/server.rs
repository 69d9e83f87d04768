//! The caches that all of a server's questions share. An entry stays valid as long as the files that it was made from.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_datasets::lake::{Lake, Snapshot};
use prlake_error::Result;
use prlake_udfs::SharedGraph;
use tokio::sync::{Mutex as TurnLock, OwnedMutexGuard, Semaphore};

use crate::digest::Digest;
use crate::role::Role;
use crate::stage::{KeptPlan, StageRows};

/// Cached stages may take a fifth as much memory as queries, and cached answers a twentieth.
const STAGE_SHARE: usize = 5;
const ANSWER_SHARE: usize = 20;
const OPS_PER_CORE: usize = 2;
const MAX_GRAPHS: usize = 8;
const MAX_PLANS: usize = 512;
const MAX_SNAPSHOTS: usize = 128;
/// What an entry costs beside its rows.
const ENTRY_BYTES: usize = 1024;

/// The name, role and rows of each stage that an answer is read from.
type AnswerStages = Vec<(String, Option<Role>, StageRows)>;
type VersionedSnapshot = (String, Arc<Snapshot>);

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
    pub plans: Cache<Digest, Arc<KeptPlan>>,
    /// A lock for each entry that is being made.
    turns: Mutex<HashMap<Digest, Weak<TurnLock<()>>>>,
    /// By the names of the repositories that were asked for.
    snapshots: Cache<Digest, Arc<TurnLock<VersionedSnapshot>>>,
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
            plans: cache(MAX_PLANS, |_| 1),
            turns: Mutex::default(),
            snapshots: cache(MAX_SNAPSHOTS, |_| 1),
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

    /// Some repositories of the newest snapshot. Their states are parsed once, and again only when they change.
    pub async fn snapshot_of(&self, lake: &Lake, is_wanted: impl Fn(&str) -> bool) -> Result<Arc<Snapshot>> {
        let newest = lake.newest().await?;
        let key = newest.names().filter(|name| is_wanted(name)).fold(Digest::default(), Digest::and);
        let known = self.snapshots.entry(key).or_default().await.into_value();
        let mut known = known.lock().await;
        if known.0 != newest.version() {
            let snapshot = lake.load_unless_known(&newest, is_wanted, &known.1).await?;
            *known = (newest.version().to_owned(), Arc::new(snapshot));
        }
        Ok(known.1.clone())
    }
}
