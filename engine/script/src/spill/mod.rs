//! Keeps queries within a memory limit.
//!
//! Sorts and aggregates spill by themselves. A hash join cannot, so a query that runs out of memory is
//! planned again with sort-merge joins.

mod pool;

use std::sync::Arc;

use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SessionState;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::memory_pool::{GreedyMemoryPool, MemoryLimit, MemoryPool};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::prelude::SessionConfig;
use tokio::sync::RwLock;

/// Smaller batches let a merge hold more sorted runs at once.
const RETRY_BATCH_ROWS: usize = 512;
/// What each sort sets aside for its merge is at most this part of the limit.
const MERGE_SHARE: usize = 256;

/// Marks a session whose queries may be run again. A retry has the engine's memory to itself.
#[derive(Debug, Default)]
pub(crate) struct Retries(RwLock<()>);

/// Queries spill up to `disk_bytes` to the temporary folder.
pub(crate) fn runtime(memory_bytes: usize, disk_bytes: u64) -> Result<Arc<RuntimeEnv>> {
    let (pool, mode): (Arc<dyn MemoryPool>, _) = match disk_bytes {
        0 => (Arc::new(GreedyMemoryPool::new(memory_bytes)), DiskManagerMode::Disabled),
        _ => (Arc::new(pool::Pool::new(memory_bytes)), DiskManagerMode::OsTmpDirectory),
    };
    let mut disk = DiskManagerBuilder::default().with_mode(mode);
    if disk_bytes > 0 {
        disk.set_max_temp_directory_size(disk_bytes);
    }
    RuntimeEnvBuilder::new().with_memory_pool(pool).with_disk_manager_builder(disk).build_arc()
}

pub(crate) fn limit(runtime: &RuntimeEnv) -> usize {
    match runtime.memory_pool.memory_limit() {
        MemoryLimit::Finite(bytes) => bytes,
        _ => usize::MAX,
    }
}

/// Lowers what a sort sets aside for its merge, so that a small limit leaves room for rows.
pub(crate) fn fit(config: &mut SessionConfig, runtime: &RuntimeEnv) {
    let reserve = &mut config.options_mut().execution.sort_spill_reservation_bytes;
    let most = if runtime.disk_manager.tmp_files_enabled() { limit(runtime) / MERGE_SHARE } else { 0 };
    *reserve = most.min(*reserve);
}

/// Runs `attempt`, and after it has run out of memory, again with a plan that needs less.
pub async fn retry_with_less_memory<T, F: Future<Output = Result<T>>>(
    mut state: SessionState,
    attempt: impl Fn(SessionState) -> F,
) -> Result<T> {
    let Some(tries) = state.config().get_extension::<Retries>() else { return attempt(state).await };
    let shared = tries.0.read().await;
    match attempt(state.clone()).await {
        Err(error) if matches!(error.find_root(), DataFusionError::ResourcesExhausted(_)) => drop(shared),
        outcome => return outcome,
    }
    tracing::info!("a query ran out of memory, and runs again with joins that sort");
    let _exclusive = tries.0.write().await;
    let config = state.config_mut();
    // DataFusion sorts for a join only if it has several partitions.
    *config = config.clone().with_target_partitions(2).with_batch_size(RETRY_BATCH_ROWS);
    let optimizer = &mut config.options_mut().optimizer;
    (optimizer.prefer_hash_join, optimizer.repartition_joins) = (false, true);
    optimizer.enable_round_robin_repartition = false;
    attempt(state).await
}
