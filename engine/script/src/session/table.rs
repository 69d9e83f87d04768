//! A table of the lake, made from the snapshot's list of files with no listing of folders.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{DataFusionError, Result, ScalarValue, Statistics, project_schema};
use datafusion::datasource::listing::PartitionedFile;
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
use super::decoded_scan::DecodedScan;

/// Enough for a footer and its page index, so that one read gets both.
const FOOTER_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct LakeTable {
    name: &'static str,
    schema: TableSchema,
    url: ObjectStoreUrl,
    files: Arc<[LocatedFile]>,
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
        Self { name: table.name, schema, url, files: files.into(), decoded }
    }
}

fn partitioned_file(
    LocatedFile { file, partition }: &LocatedFile,
    unknown: &Arc<Statistics>,
) -> Result<PartitionedFile> {
    let meta = ObjectMeta {
        location: file.reading_path().map_err(|cause| DataFusionError::External(cause.into()))?,
        last_modified: chrono::DateTime::UNIX_EPOCH,
        size: file.bytes,
        e_tag: None,
        version: None,
    };
    let values = partition.iter().map(|(_, value)| value.clone()).collect();
    // A file with statistics gets those of its folders too, so a filter can skip it unopened.
    Ok(PartitionedFile::new_from_meta(meta).with_partition_values(values).with_statistics(unknown.clone()))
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
        if let Some(decoded) =
            self.decoded.clone().filter(|decoded| decoded.takes(self.name, &self.files, &schema))
        {
            let scan =
                DecodedScan::new(decoded, self.files.clone(), schema, threads, state.config().batch_size());
            return Ok(DataSourceExec::from_data_source(scan));
        }
        let rows = self.files.iter().map(|located| located.file.rows as usize).sum();
        let unknown = Arc::new(Statistics::new_unknown(self.schema.file_schema()));
        let files = self.files.iter().map(|file| partitioned_file(file, &unknown)).collect::<Result<_>>()?;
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
