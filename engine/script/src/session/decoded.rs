//! Keeps the decoded columns of small tables for the stages of ops.
//!
//! An op scans the same few tables many times, and opening each of their files costs more than reading it. Files never
//! change, so a server keeps these columns across snapshots.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, new_null_array};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::runtime::JoinSet;
use datafusion::common::{DataFusionError, Result, ScalarValue};
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use prlake_datasets::lake::{DataFile, Lake};
use prlake_datasets::tables::{CommitId, Row};
use tokio::sync::Mutex;

/// A larger table is scanned as Parquet, whose pages a filter can skip.
const MAX_TABLE_BYTES: u64 = 16 << 20;
/// So is one with these columns, of which a question reads only a little, and one that is an index.
const LONG_COLUMNS: [&str; 2] = ["hunk", "text"];
/// About how much larger a file's columns are in memory.
const EXPANSION: u64 = 6;
/// The columns may take this part of the memory that queries may use.
const MEMORY_SHARE: u64 = 5;
/// One table may take this part of that.
const TABLE_SHARE: u64 = 4;

/// A file, with the values of its partition columns.
#[derive(Debug, Clone)]
pub(super) struct LocatedFile {
    pub file: DataFile,
    pub partition: Vec<(&'static str, ScalarValue)>,
}

#[derive(Debug)]
struct FileColumns {
    weight: u32,
    by_name: Mutex<HashMap<String, ArrayRef>>,
}

/// The columns that have been read, by file. Clones share them.
#[derive(Debug, Clone)]
pub(crate) struct DecodedFiles {
    lake: Lake,
    files: Cache<String, Arc<FileColumns>>,
    max_table_bytes: u64,
}

impl DecodedFiles {
    pub fn new(lake: Lake, memory_bytes: usize) -> Self {
        let capacity = memory_bytes as u64 / MEMORY_SHARE / EXPANSION;
        let files = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(capacity);
        let files = files.weigher(|_, file: &Arc<FileColumns>| file.weight).build();
        Self { lake, files, max_table_bytes: MAX_TABLE_BYTES.min(capacity / TABLE_SHARE) }
    }

    /// Whether these columns of a table with these files are kept.
    pub(super) fn takes(&self, table: &str, files: &[LocatedFile], schema: &SchemaRef) -> bool {
        table != CommitId::TABLE.name
            && files.iter().map(|located| located.file.bytes).sum::<u64>() <= self.max_table_bytes
            && schema.fields().iter().all(|field| !LONG_COLUMNS.contains(&field.name().as_str()))
    }

    /// One batch for each file. What is not kept yet is read on all cores.
    pub(super) async fn batches(
        &self,
        files: &[&LocatedFile],
        schema: &SchemaRef,
    ) -> Result<Vec<RecordBatch>> {
        let (mut kept, mut reading) = (Vec::new(), JoinSet::new());
        for &located in files {
            let weight = u32::try_from(located.file.bytes).unwrap_or(u32::MAX);
            let new = async { Arc::new(FileColumns { weight, by_name: Mutex::default() }) };
            let columns = self.files.get_with_by_ref(&located.file.path, new).await;
            if !columns.by_name.try_lock().is_ok_and(|known| lacking(&known, schema).is_empty()) {
                reading.spawn(read_lacking(
                    self.lake.clone(),
                    located.clone(),
                    columns.clone(),
                    schema.clone(),
                ));
            }
            kept.push(columns);
        }
        while let Some(read) = reading.join_next().await {
            read.map_err(|cause| DataFusionError::External(cause.into()))??;
        }
        let mut batches = Vec::new();
        for (located, columns) in files.iter().zip(kept) {
            let known = columns.by_name.lock().await;
            let columns =
                schema.fields().iter().filter_map(|field| known.get(field.name()).cloned()).collect();
            let options = RecordBatchOptions::new().with_row_count(Some(located.file.rows as usize));
            batches.push(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?);
        }
        Ok(batches)
    }
}

fn lacking<'a>(known: &HashMap<String, ArrayRef>, schema: &'a SchemaRef) -> Vec<&'a str> {
    let names = schema.fields().iter().map(|field| field.name().as_str());
    names.filter(|name| !known.contains_key(*name)).collect()
}

async fn read_lacking(
    lake: Lake,
    located: LocatedFile,
    columns: Arc<FileColumns>,
    schema: SchemaRef,
) -> Result<()> {
    let (mut known, rows) = (columns.by_name.lock().await, located.file.rows as usize);
    for (name, value) in located.partition.iter().filter(|(name, _)| schema.index_of(name).is_ok()) {
        if !known.contains_key(*name) {
            known.insert((*name).to_owned(), value.to_array_of_size(rows)?);
        }
    }
    let names = lacking(&known, &schema);
    if names.is_empty() {
        return Ok(());
    }
    let read =
        lake.read(&located.file, &names).await.map_err(|cause| DataFusionError::External(cause.into()))?;
    for name in names {
        let wanted = schema.field_with_name(name)?.data_type();
        // An older file lacks the newer columns.
        let column = read
            .column_by_name(name)
            .map_or_else(|| Ok(new_null_array(wanted, rows)), |column| cast(column, wanted));
        known.insert(name.to_owned(), column?);
    }
    Ok(())
}
