//! Scans the decoded columns of a table, and skips the files that a filter on `branch` or `year` rules out.
//!
//! No file is read before the first row is asked for. By then a join has told the scan which keys it has.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::config::ConfigOptions;
use datafusion::common::pruning::PrunableStatistics;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::{TreeNodeIterator, TreeNodeRecursion};
use datafusion::common::{Result, Statistics};
use datafusion::datasource::source::DataSource;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::projection::ProjectionExprs;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr, conjunction};
use datafusion::physical_optimizer::pruning::PruningPredicateBuilder;
use datafusion::physical_plan::coop::cooperative;
use datafusion::physical_plan::execution_plan::SchedulingType;
use datafusion::physical_plan::filter_pushdown::{FilterPushdownPropagation, PushedDown};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayFormatType, Partitioning};
use futures::{TryStreamExt, stream};

use super::decoded::{DecodedFiles, LocatedFile};

/// Some neighbouring rows of a file.
#[derive(Debug, Clone, Copy)]
struct Slice {
    file: usize,
    start: usize,
    rows: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct DecodedScan {
    decoded: DecodedFiles,
    files: Arc<[LocatedFile]>,
    schema: SchemaRef,
    /// What each thread reads, in the order of the files.
    partitions: Arc<[Vec<Slice>]>,
    /// They only choose files. The rows are filtered above the scan.
    filters: Vec<Arc<dyn PhysicalExpr>>,
}

impl DecodedScan {
    /// Deals out slices of at most `batch_rows` to the threads. Fewer rows than that go to one.
    pub(super) fn new(
        decoded: DecodedFiles,
        files: Arc<[LocatedFile]>,
        schema: SchemaRef,
        threads: usize,
        batch_rows: usize,
    ) -> Self {
        let sizes = || files.iter().map(|located| located.file.rows as usize);
        let mut dealt =
            vec![(0, Vec::new()); threads.min(sizes().sum::<usize>().div_ceil(batch_rows)).max(1)];
        for (file, size) in sizes().enumerate() {
            for start in (0..size).step_by(batch_rows) {
                let rows = batch_rows.min(size - start);
                if let Some((total, slices)) = dealt.iter_mut().min_by_key(|(total, _)| *total) {
                    *total += rows;
                    slices.push(Slice { file, start, rows });
                }
            }
        }
        let partitions = dealt.into_iter().map(|(_, slices)| slices).collect();
        Self { decoded, files, schema, partitions, filters: Vec::new() }
    }

    /// For each file, whether it may have a row that passes the filters.
    fn may_match(&self) -> Result<Vec<bool>> {
        let builder = PruningPredicateBuilder::new().with_file_schema(self.schema.clone());
        let filter = (!self.filters.is_empty()).then(|| conjunction(self.filters.iter().cloned()));
        let Some(predicate) = filter.and_then(|filter| builder.build(filter)) else {
            return Ok(vec![true; self.files.len()]);
        };
        let bounds = |located: &LocatedFile| {
            let mut statistics = Statistics::new_unknown(&self.schema);
            for (name, value) in &located.partition {
                if let Ok(at) = self.schema.index_of(name) {
                    let (column, value) =
                        (&mut statistics.column_statistics[at], Precision::Exact(value.clone()));
                    (column.min_value, column.max_value) = (value.clone(), value);
                }
            }
            Arc::new(statistics)
        };
        predicate
            .prune(&PrunableStatistics::new(self.files.iter().map(bounds).collect(), self.schema.clone()))
    }

    async fn read(self, partition: usize) -> Result<Vec<RecordBatch>> {
        let may_match = self.may_match()?;
        let slices: Vec<Slice> =
            self.partitions[partition].iter().copied().filter(|slice| may_match[slice.file]).collect();
        let by_file: Vec<&[Slice]> = slices.chunk_by(|a, b| a.file == b.file).collect();
        let files: Vec<&LocatedFile> = by_file.iter().map(|slices| &self.files[slices[0].file]).collect();
        let mut parts = Vec::new();
        for (batch, slices) in self.decoded.batches(&files, &self.schema).await?.iter().zip(by_file) {
            parts.extend(slices.iter().map(|slice| batch.slice(slice.start, slice.rows)));
        }
        Ok(parts)
    }

    /// A scan is of one repository, so only the other folders tell its files apart.
    fn can_prune_by(&self, filter: &Arc<dyn PhysicalExpr>) -> bool {
        let folders = self.files.iter().take(1).flat_map(|located| located.partition.iter().skip(1));
        let columns = collect_columns(filter);
        folders.into_iter().any(|(name, _)| columns.iter().any(|column| column.name() == *name))
    }
}

impl DataSource for DecodedScan {
    fn open(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let batches = stream::once(self.clone().read(partition));
        let batches = batches.map_ok(|batches| stream::iter(batches.into_iter().map(Ok))).try_flatten();
        Ok(Box::pin(cooperative(RecordBatchStreamAdapter::new(self.schema.clone(), Box::pin(batches)))))
    }

    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "decoded_files={}", self.files.len())
    }

    fn output_partitioning(&self) -> Partitioning {
        Partitioning::UnknownPartitioning(self.partitions.len())
    }

    fn eq_properties(&self) -> EquivalenceProperties {
        EquivalenceProperties::new(self.schema.clone())
    }

    fn scheduling_type(&self) -> SchedulingType {
        SchedulingType::Cooperative
    }

    fn partition_statistics(&self, partition: Option<usize>) -> Result<Arc<Statistics>> {
        let partitions = partition.map_or(&self.partitions[..], |at| &self.partitions[at..=at]);
        let rows = partitions.iter().flatten().map(|slice| slice.rows).sum();
        Ok(Arc::new(Statistics::new_unknown(&self.schema).with_num_rows(Precision::Exact(rows))))
    }

    fn with_fetch(&self, _: Option<usize>) -> Option<Arc<dyn DataSource>> {
        None
    }

    fn fetch(&self) -> Option<usize> {
        None
    }

    fn try_swapping_with_projection(&self, _: &ProjectionExprs) -> Result<Option<Arc<dyn DataSource>>> {
        Ok(None)
    }

    fn try_pushdown_filters(
        &self,
        filters: Vec<Arc<dyn PhysicalExpr>>,
        _: &ConfigOptions,
    ) -> Result<FilterPushdownPropagation<Arc<dyn DataSource>>> {
        let unapplied =
            FilterPushdownPropagation::with_parent_pushdown_result(vec![PushedDown::No; filters.len()]);
        let mut useful: Vec<_> = filters.into_iter().filter(|filter| self.can_prune_by(filter)).collect();
        if useful.is_empty() {
            return Ok(unapplied);
        }
        useful.extend(self.filters.iter().cloned());
        Ok(unapplied.with_updated_node(Arc::new(Self { filters: useful, ..self.clone() })))
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.filters.iter().apply_until_stop(visit)
    }
}
