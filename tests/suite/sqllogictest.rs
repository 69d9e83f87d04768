//! Runs the files in `tests/sql/`. `docs/development.md` says how to write one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use prlake::arrow::array::RecordBatch;
use prlake::arrow::util::display::{ArrayFormatter, FormatOptions};
use prlake::datafusion::catalog::SchemaProvider;
use prlake::datafusion::prelude::{SessionConfig, SessionContext};
use prlake::udfs::SharedGraph;
use prlake::{Error, Result};
use prlake_script::{Role, run_in_session, session};
use sqllogictest::{AsyncDB, DBOutput, DefaultColumnType, Runner};

use crate::support::files_below;

/// The tables of one file.
struct Database(SessionContext);

/// Every function, with no clone and no model.
fn session_with_functions(config: SessionConfig) -> SessionContext {
    let ctx = SessionContext::new_with_config(config);
    prlake::udfs::register(&ctx);
    prlake::udfs::register_ancestry(&ctx, &SharedGraph::default());
    for function in session::mirror_functions(None).into_iter().chain([prlake_models::embed_function("").0]) {
        ctx.register_udf(function.into());
    }
    ctx
}

impl Database {
    fn tables(&self) -> Result<Arc<dyn SchemaProvider>> {
        Ok(self.0.state().schema_for_ref("")?)
    }

    async fn statement(&self, sql: &str) -> Result<Vec<RecordBatch>> {
        if ["is_ancestor(", "merge_base("].iter().any(|call| sql.contains(call)) {
            let graph = SharedGraph::new(session::load_graph(&self.0).await?.into());
            prlake::udfs::register_ancestry(&self.0, &graph);
        }
        Ok(self.0.sql(sql).await?.collect().await?)
    }

    /// In a session of its own, so that its stages are gone before the next record.
    async fn script(&self, sql: &str) -> Result<Vec<RecordBatch>> {
        let (ctx, tables) = (session_with_functions(session::op_config()), self.tables()?);
        for name in tables.table_names() {
            ctx.register_table(&name, tables.table(&name).await?.unwrap())?;
        }
        let read = |path: &str| Some(if path.is_empty() { sql } else { prlake_sql::file(path)? }.to_owned());
        let script = prlake_sql::script("", &read).map_err(|path| Error::Sql(format!("no file {path}")))?;
        let stages = run_in_session(&ctx, &script).await?;
        Ok(stages
            .iter()
            .filter(|stage| stage.role == Some(Role::Rows))
            .flat_map(|stage| stage.batches())
            .collect())
    }
}

fn cells(batch: &RecordBatch) -> Vec<Vec<String>> {
    let options = FormatOptions::default().with_null("NULL");
    let columns = batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options).unwrap());
    let columns: Vec<_> = columns.collect();
    let shown = |text: String| if text.is_empty() { "(empty)".into() } else { text.replace('\n', "\\n") };
    let row = |at| columns.iter().map(|column| shown(column.value(at).to_string())).collect();
    (0..batch.num_rows()).map(row).collect()
}

#[async_trait]
impl AsyncDB for Database {
    type Error = Error;
    type ColumnType = DefaultColumnType;

    async fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>> {
        let is_script = sql.contains("-- include:") || sql.contains("CREATE TEMP TABLE");
        let batches = if is_script { self.script(sql).await? } else { self.statement(sql).await? };
        Ok(DBOutput::Rows { types: Vec::new(), rows: batches.iter().flat_map(cells).collect() })
    }

    async fn shutdown(&mut self) {}
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let files = files_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("sql").join(folder));
    assert!(!files.is_empty(), "{folder}");
    files
}

async fn run_folder(folder: &str) {
    let mut failures = Vec::new();
    for file in files_in(folder) {
        let mut runner = Runner::new(async || {
            let ctx = session_with_functions(session::config());
            if folder == "dialect" {
                session::dialect::register(&ctx)?;
            }
            Ok(Database(ctx))
        });
        for record in sqllogictest::parse_file(&file).unwrap() {
            failures.extend(runner.run_async(record).await.err().map(|error| error.to_string()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[tokio::test]
async fn backports() {
    run_folder("backports").await;
}

#[tokio::test]
async fn dialect() {
    run_folder("dialect").await;
}

#[tokio::test]
async fn functions() {
    run_folder("functions").await;
}

#[tokio::test]
async fn scripts() {
    run_folder("scripts").await;
}

#[test]
fn every_folder_is_run() {
    for folder in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/sql")).unwrap() {
        let call = format!("run_folder({:?})", folder.unwrap().file_name());
        assert!(include_str!("sqllogictest.rs").contains(&call), "add a test that calls {call}");
    }
}

#[test]
fn every_function_is_tested() {
    let read = |file| std::fs::read_to_string(file).unwrap();
    let tests: String = files_in("functions").into_iter().map(read).collect();
    let for_ops = session::mirror_functions(None).map(|function| function.manual());
    for manual in prlake::functions().into_iter().chain(for_ops) {
        let call = manual.syntax.split_inclusive('(').next().unwrap();
        let is_called =
            |line: &str| !line.starts_with('#') && line.split(' ').any(|word| word.starts_with(call));
        assert!(tests.lines().any(is_called), "no file in tests/sql/functions/ calls {call}...)");
    }
}
