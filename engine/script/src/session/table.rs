//! A table of the lake, made from the snapshot's list of files with no listing of folders.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{Result, ScalarValue, Statistics, project_schema};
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

/// Enough for a footer and its page index, so that one read gets both.
const FOOTER_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct LakeTable {
    schema: TableSchema,
    url: ObjectStoreUrl,
    files: Vec<PartitionedFile>,
    rows: usize,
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
    ) -> prlake_error::Result<Self> {
        let field = |column| field(column, has_views);
        let text = if has_views { ScalarValue::Utf8View } else { ScalarValue::Utf8 };
        let stored = Schema::new(table.columns.iter().map(field).collect::<Vec<_>>());
        let partitions: Vec<_> = table.partition_columns().iter().map(field).collect();
        let (mut files, mut rows) = (Vec::new(), 0);
        for &(repo, state) in repos {
            for file in state.files(table).iter().filter(|file| file.rows > 0) {
                let values = [
                    text(Some(repo.to_owned())),
                    text(file.partition.branch.clone()),
                    ScalarValue::Int64(file.partition.year),
                ];
                let meta = ObjectMeta {
                    location: file.reading_path()?,
                    last_modified: chrono::DateTime::UNIX_EPOCH,
                    size: file.bytes,
                    e_tag: None,
                    version: None,
                };
                files.push(
                    PartitionedFile::new_from_meta(meta)
                        .with_partition_values(values[..partitions.len()].to_vec()),
                );
                rows += file.rows as usize;
            }
        }
        let schema = TableSchema::builder(Arc::new(stored)).with_table_partition_cols(partitions).build();
        Ok(Self { schema, url, files, rows })
    }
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
        if self.files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(project_schema(&self.schema(), projection)?)));
        }
        let runtime = state.runtime_env();
        let footers = runtime.cache_manager.get_file_metadata_cache();
        let readers = CachedParquetFileReaderFactory::new(runtime.object_store(&self.url)?, footers);
        let source = ParquetSource::new(self.schema.clone())
            .with_metadata_size_hint(FOOTER_BYTES)
            .with_parquet_file_reader_factory(Arc::new(readers));
        // An exact count would answer `count(*)` without noticing that a file is gone.
        let statistics = Statistics::new_unknown(&self.schema()).with_num_rows(Precision::Inexact(self.rows));
        let scan = FileScanConfigBuilder::new(self.url.clone(), Arc::new(source))
            .with_file_groups(
                FileGroup::new(self.files.clone()).split_files(state.config().target_partitions()),
            )
            .with_statistics(statistics)
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(scan.build()))
    }
}
