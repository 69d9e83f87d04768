//! What the questions to a server share: one pool of memory, and all that a snapshot makes constant.

use std::sync::{Arc, Mutex, PoisonError};

use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::memory_pool::GreedyMemoryPool;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_datasets::lake::{Lake, Snapshot};
use prlake_udfs::SharedGraph;
use tokio::sync::Semaphore;

use crate::Result;
use crate::script::{Digest, Stored};

/// The held stages may take this part of the memory that queries may.
const STAGE_SHARE: usize = 4;
const TURNS_PER_CORE: usize = 2;
const MOST_GRAPHS: u64 = 8;
/// What an entry costs beside its rows.
const ENTRY_BYTES: usize = 1024;

#[derive(Debug)]
pub(crate) struct Shared {
    pub runtime: Arc<RuntimeEnv>,
    pub stages: Cache<Digest, Stored>,
    /// By the scope of a run.
    pub graphs: Cache<Digest, SharedGraph>,
    /// For the ops that have a stage to compute. In turns they share more stages and less memory
    /// than all at once, and a costly one is not slowed by every cheap one that comes after it.
    pub turns: Arc<Semaphore>,
    snapshot: Mutex<(String, Arc<Snapshot>)>,
}

impl Shared {
    pub fn new(memory_bytes: usize) -> Result<Self> {
        let runtime = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(GreedyMemoryPool::new(memory_bytes)))
            .with_disk_manager_builder(DiskManagerBuilder::default().with_mode(DiskManagerMode::Disabled))
            .build_arc()?;
        runtime.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
        // A new snapshot makes the most used entries useless, so frequency would mislead.
        let stages = Cache::builder()
            .eviction_policy(EvictionPolicy::lru())
            .max_capacity((memory_bytes / STAGE_SHARE) as u64)
            .weigher(|_, stage: &Stored| u32::try_from(stage.bytes() + ENTRY_BYTES).unwrap_or(u32::MAX));
        let graphs = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(MOST_GRAPHS);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let turns = Arc::new(Semaphore::new(TURNS_PER_CORE * cores));
        Ok(Self {
            runtime,
            stages: stages.build(),
            graphs: graphs.build(),
            turns,
            snapshot: Mutex::default(),
        })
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
