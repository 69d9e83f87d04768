//! What a session can query, with descriptions.

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::TableReference;
use prlake_answer::{Answer, column, type_name};
use prlake_datasets::tables::{self, Table};
use prlake_error::{Error, Result};
use prlake_ops as ops;
use prlake_records::names::suggestion;
use prlake_script::session::functions;

use super::SqlSession;

fn first_sentence(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    line.split_once(". ").map_or(line.to_owned(), |(first, _)| format!("{first}."))
}

impl SqlSession {
    /// One row for each table, view, op and function.
    pub fn catalog(&self) -> Result<Answer> {
        let readable = Self::readable(&self.engine, &self.snapshot, &self.repos)?;
        // A file may also hold rows of branches that are not granted.
        let count = |table: &Table| {
            let files = readable.iter().flat_map(|repo| repo.1.files(table));
            (!self.hides_branches()).then(|| files.map(|file| file.rows as i64).sum())
        };
        let mut entries: Vec<(String, &str, Option<i64>, &str)> = Vec::new();
        entries.extend(tables::all().map(|table| (table.name.into(), "table", count(table), table.about)));
        entries.extend(prlake_sql::views().map(|view| (view.name.into(), "view", None, view.about)));
        entries.extend(
            ops::all().iter().map(|op| (format!("{}(...)", op.name), "op", None, op.shape.about.as_str())),
        );
        entries
            .extend(functions().iter().map(|manual| (manual.syntax.into(), "function", None, manual.about)));
        self.answer([
            ("name", column(entries.iter().map(|entry| entry.0.clone()))),
            ("kind", column(entries.iter().map(|entry| entry.1.to_owned()))),
            ("rows", column(entries.iter().map(|entry| entry.2))),
            ("description", column(entries.iter().map(|entry| first_sentence(entry.3)))),
        ])
    }

    /// One row for each column of a table or view.
    pub async fn columns(&self, table: &str) -> Result<Answer> {
        let name = table.to_lowercase();
        let provider = self.ctx.table_provider(TableReference::bare(name.as_str())).await.map_err(|_| {
            let known =
                tables::all().map(|table| table.name).chain(prlake_sql::views().map(|view| view.name));
            Error::NotFound(format!("there is no table {table:?}; {}", suggestion(&name, known)))
        })?;
        let declared = tables::all().filter(|table| table.name == name);
        let declared: Vec<_> =
            declared.flat_map(|table| table.columns.iter().chain(table.partition_columns())).collect();
        let about = |name: &str| {
            declared.iter().find(|column| column.name == name).map(|column| column.about.to_owned())
        };
        let schema = provider.schema();
        self.answer([
            ("column", column(schema.fields().iter().map(|field| field.name().clone()))),
            ("type", column(schema.fields().iter().map(|field| type_name(field.data_type())))),
            ("description", column(schema.fields().iter().map(|field| about(field.name())))),
        ])
    }

    fn answer<const N: usize>(&self, columns: [(&str, ArrayRef); N]) -> Result<Answer> {
        let items = RecordBatch::try_from_iter(columns)?;
        Ok(Answer::of_rows(items, Vec::new(), self.snapshot.number))
    }
}
