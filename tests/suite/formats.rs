//! Every release opens the lakes in `tests/lakes/`, whole. They are never written again.

use std::fs::{self, File};
use std::path::Path;

use prlake::datasets::lake::FORMAT_VERSION;
use prlake::{Engine, Repos, Row};

use crate::support::*;

#[tokio::test]
async fn a_lake_of_each_format_opens_whole_and_can_be_written() {
    for format in 1..=FORMAT_VERSION {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("lakes/format-{format}"));
        let home = tempfile::tempdir().unwrap();
        let lake = home.path().join("lake");
        copy_folder(&stored, &lake);
        let engine = Engine::open(&lake).unwrap();
        assert_eq!(engine.snapshot().await.unwrap().format, format);
        assert!(engine.verify(Repos::All).await.unwrap().damage.is_empty());

        let tables =
            fs::read_dir(&stored).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        for table in tables.filter(|name| !name.starts_with('_')) {
            assert_table_is_as_stored(&engine, &stored, &table).await;
        }
        let report = ask(&engine, "backport_gaps", serde_json::json!({"stored": true})).await.unwrap();
        let report = lines(&report.rows().unwrap(), "pr_number branch verdict");
        let fresh = ask(&engine, "backport_gap", serde_json::json!({"pr": 13})).await.unwrap();
        assert!(report.contains("13 release/1.1 gap"), "{report}");
        assert!(lines(&fresh.rows().unwrap(), "branch reason").contains("release/1.1 backport_reverted"));

        // An ingest fills in the columns that are newer than the lake.
        let query = "SELECT * EXCLUDE (is_by_bot, co_authors, co_author_emails) FROM commits";
        let commits = sorted_rows(&engine, query).await;
        prlake::demo::build(&home.path().join("demo.git"), &lake).await.unwrap();
        let kept = sorted_rows(&engine, query).await;
        assert!(commits.iter().all(|commit| kept.contains(commit)));
        for table in ["decisions", "tracker_items", "builds", "backport_gaps"] {
            assert_table_is_as_stored(&engine, &stored, table).await;
        }
        assert!(engine.verify(Repos::All).await.unwrap().damage.is_empty());
    }
}

async fn assert_table_is_as_stored(engine: &Engine, stored: &Path, table: &str) {
    let files = files_below(&stored.join(table));
    let rows: Vec<Row> = files.iter().flat_map(|file| parquet_rows(File::open(file).unwrap())).collect();
    let names = rows.first().map(|row| row.as_object().unwrap().keys().map(|name| format!("\"{name}\"")));
    let columns = names.map_or("*".into(), |names| names.collect::<Vec<_>>().join(", "));
    let mut rows: Vec<String> = rows.iter().map(Row::to_string).collect();
    rows.sort();
    assert!(!files.is_empty(), "{table}");
    assert_eq!(sorted_rows(engine, &format!("SELECT {columns} FROM {table}")).await, rows, "{table}");
}
