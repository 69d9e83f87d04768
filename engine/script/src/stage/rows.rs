//! The rows of a stage: in memory while there is room, and else in a temporary file.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayData, ArrayRef, AsArray, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::Result;
use datafusion::common::runtime::JoinSet;
use datafusion::datasource::MemTable;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, SpillFile, TaskContext};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, SpillMetrics};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion::physical_plan::{ExecutionPlan, SpillManager, execute_stream_partitioned};
use futures::{StreamExt, TryStreamExt, stream};

use crate::digest::Digest;
use crate::spill;

/// A stage goes to the disk once this part of the memory is in use. Running queries need the rest.
const IN_MEMORY_SHARE: usize = 4;

/// Each outer join doubles the list of buffers in a column of string views. Over a chain of stages that list would
/// reach millions, so a column with more than this many is copied.
const MOST_VIEW_BUFFERS: usize = 128;

/// The rows of a statement.
#[derive(Debug, Clone)]
pub struct StageRows {
    /// The columns.
    pub schema: SchemaRef,
    partitions: Vec<Chunk>,
    rows: usize,
    /// Identifies these rows in the cache keys of later stages. Only a server sets it.
    pub(crate) digest: Digest,
}

/// The rows of one partition: some in memory, and perhaps more in a file.
#[derive(Clone)]
struct Chunk {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    rest: Option<Arc<dyn SpillFile>>,
    rows: usize,
    _memory: Option<Arc<MemoryReservation>>,
}

impl StageRows {
    /// Rows that are in memory.
    pub fn of(schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        let rows = batches.iter().map(RecordBatch::num_rows).sum();
        let partition = Chunk { schema: schema.clone(), batches, rest: None, rows, _memory: None };
        Self { schema, partitions: vec![partition], rows, digest: Digest::default() }
    }

    /// Runs a plan to its end. Unless it `may_spill`, all rows stay in memory and are not counted.
    pub(super) async fn collect(
        plan: Arc<dyn ExecutionPlan>,
        task: Arc<TaskContext>,
        may_spill: bool,
    ) -> Result<Self> {
        let (mut collected, mut running) = (Self::of(plan.schema(), Vec::new()), JoinSet::new());
        for (at, rows) in execute_stream_partitioned(plan, task.clone())?.into_iter().enumerate() {
            let partition =
                Chunk::collect(collected.schema.clone(), rows, may_spill.then(|| task.runtime_env()));
            running.spawn(async move { (at, partition.await) });
        }
        let mut filled = Vec::new();
        while let Some(ended) = running.join_next().await {
            let (at, partition) =
                ended.map_err(|cause| datafusion::error::DataFusionError::External(cause.into()))?;
            filled.extend(Some((at, partition?)).filter(|(_, partition)| partition.rows > 0));
        }
        if !filled.is_empty() {
            filled.sort_by_key(|(at, _)| *at);
            collected.partitions = filled.into_iter().map(|(_, partition)| partition).collect();
            collected.rows = collected.partitions.iter().map(|partition| partition.rows).sum();
        }
        Ok(collected)
    }

    pub(super) fn table(&self) -> Result<Arc<dyn TableProvider>> {
        let (schema, partitions) = (self.schema.clone(), self.partitions.iter().cloned());
        if self.partitions.iter().all(|partition| partition.rest.is_none()) {
            return Ok(Arc::new(MemTable::try_new(
                schema,
                partitions.map(|partition| partition.batches).collect(),
            )?));
        }
        let streams = partitions.map(|partition| -> Arc<dyn PartitionStream> { Arc::new(partition) });
        Ok(Arc::new(StreamingTable::try_new(schema, streams.collect())?))
    }

    /// The batches of a stage that was not allowed to spill.
    pub fn batches(&self) -> impl Iterator<Item = &RecordBatch> {
        self.partitions.iter().flat_map(|partition| &partition.batches)
    }

    /// A copy whose string views no longer keep the source's whole buffers alive.
    pub fn compacted(&self) -> Result<Self> {
        let batches = self.batches().map(|batch| compact_views(batch, 0));
        Ok(Self { digest: self.digest, ..Self::of(self.schema.clone(), batches.collect::<Result<_>>()?) })
    }

    /// Frees the rows. Their count stays.
    pub(super) fn clear(&mut self) {
        self.partitions.clear();
    }

    /// How many rows there are.
    pub fn count(&self) -> usize {
        self.rows
    }

    /// The memory that they take.
    pub(crate) fn bytes(&self) -> usize {
        self.batches().map(RecordBatch::get_array_memory_size).sum()
    }
}

/// Copies the text of each column of string views that has more than `most_buffers`.
fn compact_views(batch: &RecordBatch, most_buffers: usize) -> Result<RecordBatch> {
    let compact = |column: &ArrayRef| -> ArrayRef {
        match column.as_string_view_opt() {
            Some(texts) if texts.data_buffers().len() > most_buffers => Arc::new(texts.gc()),
            _ => column.clone(),
        }
    };
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(
        batch.schema(),
        batch.columns().iter().map(compact).collect(),
        &options,
    )?)
}

/// Batches share their buffers of text, so each buffer is counted once.
fn unseen_bytes(data: &ArrayData, seen: &mut HashSet<usize>) -> usize {
    let unseen = data.buffers().iter().filter(|buffer| seen.insert(buffer.data_ptr().addr().get()));
    let bytes: usize = unseen.map(|buffer| buffer.capacity()).sum();
    bytes + data.child_data().iter().map(|child| unseen_bytes(child, seen)).sum::<usize>()
}

fn spill_manager(runtime: Arc<RuntimeEnv>, schema: &SchemaRef) -> SpillManager {
    SpillManager::new(runtime, SpillMetrics::new(&ExecutionPlanMetricsSet::new(), 0), schema.clone())
}

impl Chunk {
    async fn collect(
        schema: SchemaRef,
        mut stream: SendableRecordBatchStream,
        runtime: Option<Arc<RuntimeEnv>>,
    ) -> Result<Self> {
        let memory =
            runtime.as_ref().map(|runtime| MemoryConsumer::new("stage").register(&runtime.memory_pool));
        let (mut batches, mut rows, mut seen, mut file) = (Vec::new(), 0, HashSet::new(), None);
        while let Some(batch) = stream.try_next().await? {
            let batch = compact_views(&batch, MOST_VIEW_BUFFERS)?;
            rows += batch.num_rows();
            if let (Some(runtime), Some(memory), None) = (&runtime, &memory, &file) {
                let bytes =
                    batch.columns().iter().map(|column| unseen_bytes(&column.to_data(), &mut seen)).sum();
                let has_room =
                    runtime.memory_pool.reserved() + bytes <= spill::limit(runtime) / IN_MEMORY_SHARE;
                if !has_room || memory.try_grow(bytes).is_err() {
                    file = Some(
                        spill_manager(runtime.clone(), &schema).create_in_progress_file("holding a stage")?,
                    );
                }
            }
            match &mut file {
                Some(file) => drop(file.append_batch(&batch)?),
                None => batches.push(batch),
            }
        }
        let rest = file.map(|mut file| file.finish()).transpose()?.flatten();
        Ok(Self { schema, batches, rest, rows, _memory: memory.map(Arc::new) })
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows", self.rows)
    }
}

impl PartitionStream for Chunk {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, task: Arc<TaskContext>) -> SendableRecordBatchStream {
        let rest = self
            .rest
            .clone()
            .map(|file| spill_manager(task.runtime_env(), &self.schema).read_spill_as_stream(file, None));
        let rows = stream::iter(self.batches.clone()).map(Ok).chain(stream::iter(rest).try_flatten());
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), rows))
    }
}
