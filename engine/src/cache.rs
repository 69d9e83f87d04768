//! What the questions to a server share: all that a snapshot makes constant.

use std::sync::{Arc, Mutex, PoisonError};

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_datasets::lake::{Lake, Snapshot};
use prlake_udfs::SharedGraph;
use tokio::sync::Semaphore;

use crate::Result;
use crate::script::{Digest, Stored};

/// The held stages and answers may take these parts of the memory that queries may.
const STAGE_SHARE: usize = 5;
const ANSWER_SHARE: usize = 20;
const TURNS_PER_CORE: usize = 2;
const MOST_GRAPHS: usize = 8;
/// What an entry costs beside its rows.
const ENTRY_BYTES: usize = 1024;

#[derive(Debug)]
pub(crate) struct Shared {
    pub stages: Cache<Digest, Stored>,
    /// The stages that whole answers are read from. They outlast the large ones that led to them.
    pub answers: Cache<Digest, Vec<(String, Stored)>>,
    /// By the scope of a run.
    pub graphs: Cache<Digest, SharedGraph>,
    /// For the ops that have a stage to compute. In turns they share more stages and less memory
    /// than all at once, and a costly one is not slowed by every cheap one that comes after it.
    pub turns: Arc<Semaphore>,
    snapshot: Mutex<(String, Arc<Snapshot>)>,
}

/// A new snapshot makes the most used entries useless, so the least recent goes, not the least frequent.
fn cache<V: Clone + Send + Sync + 'static>(capacity: usize, weight: fn(&V) -> usize) -> Cache<Digest, V> {
    let builder = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(capacity as u64);
    builder.weigher(move |_, value| u32::try_from(weight(value)).unwrap_or(u32::MAX)).build()
}

impl Shared {
    pub fn new(memory_bytes: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let turns = Arc::new(Semaphore::new(TURNS_PER_CORE * cores));
        Self {
            stages: cache(memory_bytes / STAGE_SHARE, |stage: &Stored| stage.bytes() + ENTRY_BYTES),
            answers: cache(memory_bytes / ANSWER_SHARE, |stages: &Vec<(String, Stored)>| {
                stages.iter().map(|(_, stage)| stage.bytes() + ENTRY_BYTES).sum()
            }),
            graphs: cache(MOST_GRAPHS, |_| 1),
            turns,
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
