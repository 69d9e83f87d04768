//! A table of the lake, made from the snapshot's list of files with no listing of folders.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{DataFusionError, Result, ScalarValue, Statistics, project_schema};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::physical_plan::parquet::CachedParquetFileReaderFactory;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use object_store::ObjectMeta;
use prlake_datasets::lake::RepoState;
use prlake_datasets::tables::{Column, Table};

use super::decoded::{DecodedFiles, LocatedFile};

/// Enough for a footer and its page index, so that one read gets both.
const FOOTER_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct LakeTable {
    schema: TableSchema,
    url: ObjectStoreUrl,
    files: Vec<LocatedFile>,
    decoded: Option<DecodedFiles>,
}

/// Text is read as string views, so that a join shares a file's text instead of copying it for each row. A
/// cluster does not use views, because each batch that it sent would carry the whole shared buffer.
fn field(column: &Column, has_views: bool) -> Field {
    match column.field() {
        field if has_views && *field.data_type() == DataType::Utf8 => {
            field.with_data_type(DataType::Utf8View)
        }
        field => field,
    }
}

impl LakeTable {
    pub fn new(
        table: &Table,
        url: ObjectStoreUrl,
        repos: &[(&str, &RepoState)],
        has_views: bool,
        decoded: Option<DecodedFiles>,
    ) -> Self {
        let field = |column| field(column, has_views);
        let text = if has_views { ScalarValue::Utf8View } else { ScalarValue::Utf8 };
        let stored = Schema::new(table.columns.iter().map(field).collect::<Vec<_>>());
        let partitions: Vec<_> = table.partition_columns().iter().map(field).collect();
        let mut files = Vec::new();
        for &(repo, state) in repos {
            for file in state.files(table).iter().filter(|file| file.rows > 0) {
                let values = [
                    text(Some(repo.to_owned())),
                    text(file.partition.branch.clone()),
                    ScalarValue::Int64(file.partition.year),
                ];
                let partition =
                    table.partition_columns().iter().map(|column| column.name).zip(values).collect();
                files.push(LocatedFile { file: file.clone(), partition });
            }
        }
        let schema = TableSchema::builder(Arc::new(stored)).with_table_partition_cols(partitions).build();
        Self { schema, url, files, decoded }
    }
}

fn partitioned_file(LocatedFile { file, partition }: &LocatedFile) -> Result<PartitionedFile> {
    let meta = ObjectMeta {
        location: file.reading_path().map_err(|cause| DataFusionError::External(cause.into()))?,
        last_modified: chrono::DateTime::UNIX_EPOCH,
        size: file.bytes,
        e_tag: None,
        version: None,
    };
    let values = partition.iter().map(|(_, value)| value.clone()).collect();
    Ok(PartitionedFile::new_from_meta(meta).with_partition_values(values))
}

/// Deals out batches of at most `batch_rows` to the threads. Fewer rows than that go to one.
fn deal(batches: Vec<RecordBatch>, threads: usize, batch_rows: usize) -> Vec<Vec<RecordBatch>> {
    let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
    let mut partitions = vec![(0, Vec::new()); threads.min(rows.div_ceil(batch_rows)).max(1)];
    for batch in batches {
        for start in (0..batch.num_rows()).step_by(batch_rows) {
            let part = batch.slice(start, batch_rows.min(batch.num_rows() - start));
            if let Some((rows, parts)) = partitions.iter_mut().min_by_key(|(rows, _)| *rows) {
                *rows += part.num_rows();
                parts.push(part);
            }
        }
    }
    partitions.into_iter().map(|(_, parts)| parts).collect()
}

#[async_trait]
impl TableProvider for LakeTable {
    fn schema(&self) -> SchemaRef {
        self.schema.table_schema().clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = project_schema(&self.schema(), projection)?;
        if self.files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(schema)));
        }
        let threads = state.config().target_partitions();
        if let Some(decoded) = self.decoded.as_ref().filter(|decoded| decoded.takes(&self.files, &schema)) {
            let partitions =
                deal(decoded.batches(&self.files, &schema).await?, threads, state.config().batch_size());
            return Ok(MemorySourceConfig::try_new_exec(&partitions, schema, None)?);
        }
        let rows = self.files.iter().map(|located| located.file.rows as usize).sum();
        let files = self.files.iter().map(partitioned_file).collect::<Result<_>>()?;
        let runtime = state.runtime_env();
        let footers = runtime.cache_manager.get_file_metadata_cache();
        let readers = CachedParquetFileReaderFactory::new(runtime.object_store(&self.url)?, footers);
        let source = ParquetSource::new(self.schema.clone())
            .with_metadata_size_hint(FOOTER_BYTES)
            .with_parquet_file_reader_factory(Arc::new(readers));
        // An exact count would answer `count(*)` without noticing that a file is gone.
        let statistics = Statistics::new_unknown(&self.schema()).with_num_rows(Precision::Inexact(rows));
        let scan = FileScanConfigBuilder::new(self.url.clone(), Arc::new(source))
            .with_file_groups(FileGroup::new(files).split_files(threads))
            .with_statistics(statistics)
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(scan.build()))
    }
}
