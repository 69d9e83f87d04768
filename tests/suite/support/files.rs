use std::fs;
use std::path::{Path, PathBuf};

use prlake::arrow::json::writer::{JsonArray, WriterBuilder};
use prlake::datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use prlake::datafusion::parquet::file::reader::ChunkReader;
use prlake::{Engine, Row};

pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

pub fn copy_folder(from: &Path, to: &Path) {
    for file in files_below(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}

/// The rows of a Parquet file, read with no help from prlake.
pub fn parquet_rows(file: impl ChunkReader + 'static) -> Vec<Row> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    for batch in ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap() {
        writer.write(&batch.unwrap()).unwrap();
    }
    writer.finish().unwrap();
    serde_json::from_slice(&writer.into_inner()).unwrap()
}

/// The rows of a query as text, in one order.
pub async fn sorted_rows(engine: &Engine, query: &str) -> Vec<String> {
    let mut rows: Vec<String> =
        engine.sql(query).await.unwrap().rows().unwrap().iter().map(Row::to_string).collect();
    rows.sort();
    rows
}

/// Writes an edited snapshot and its copy, with no checksum.
pub fn write_as_earlier_release(path: &Path, mut snapshot: Row) {
    snapshot.as_object_mut().unwrap().remove("checksum");
    for extension in ["json", "copy"] {
        std::fs::write(path.with_extension(extension), snapshot.to_string()).unwrap();
    }
}
