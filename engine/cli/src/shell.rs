//! The interactive shell of `prlake sql`.

use std::collections::BTreeSet;
use std::io;

use prlake_core::SqlSession;
use prlake_datasets::tables;
use prlake_error::{Error, Result};
use prlake_ops as ops;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper, Highlighter, Hinter};

use crate::common::Common;
use crate::tables::Tables;
use crate::{statements, stderr};

const HELP: &str = "End a statement with `;`. Tab completes. \\d lists the tables, \\d NAME the columns of one, and \\q quits.";
const KEYWORDS: &str = "SELECT DISTINCT FROM WHERE GROUP ORDER HAVING LIMIT JOIN LEFT UNION WITH EXPLAIN DESCRIBE FILTER INTERVAL";

#[derive(Helper, Highlighter, Hinter)]
struct Words(BTreeSet<String>);

impl Words {
    fn of(session: &SqlSession) -> Self {
        let state = session.context().state();
        let functions = state.scalar_functions().keys().chain(state.aggregate_functions().keys()).cloned();
        let ops = ops::all()
            .iter()
            .flat_map(|op| op.shape.fields.iter().map(|field| field.name.as_str()).chain([op.name]));
        let tables = tables::all().flat_map(|table| {
            table
                .columns
                .iter()
                .chain(table.partition_columns())
                .map(|column| column.name)
                .chain([table.name])
        });
        let names =
            KEYWORDS.split(' ').chain(ops).chain(tables).chain(prlake_sql::views().map(|view| view.name));
        Self(names.map(str::to_owned).chain(functions).collect())
    }
}

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..cursor].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len();
        let typed = line[start..cursor].to_lowercase();
        let matches =
            self.0.iter().filter(|word| !typed.is_empty() && word.to_lowercase().starts_with(&typed));
        Ok((start, matches.cloned().collect()))
    }
}

impl Validator for Words {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let text = context.input().trim();
        let last_line = text.lines().last().unwrap_or_default();
        let is_whole =
            last_line.rsplit_once(';').is_some_and(|(_, rest)| rest.trim_start().starts_with("--"))
                || text.ends_with(';')
                || text.starts_with('\\')
                || ["", "quit", "exit", "help"].contains(&text);
        Ok(if is_whole { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

pub async fn run(common: &Common, session: &SqlSession) -> Result<()> {
    let broken = |cause: ReadlineError| Error::io("read from the terminal")(io::Error::other(cause));
    let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
    let mut editor = Editor::<Words, FileHistory>::with_config(config).map_err(broken)?;
    editor.set_helper(Some(Words::of(session)));
    // The shell works without its history, so a failure to keep that is no error.
    let folder = dirs::data_dir().unwrap_or_else(std::env::temp_dir).join("prlake");
    let history = folder.join("sql_history");
    std::fs::create_dir_all(folder).ok();
    editor.load_history(&history).ok();
    stderr::line(HELP);
    loop {
        let line = match tokio::task::block_in_place(|| editor.readline("prlake> ")) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(broken(cause)),
        };
        editor.append_history(&history).ok();
        let words: Vec<&str> = line.trim().trim_end_matches(';').split_whitespace().collect();
        let outcome = match words[..] {
            [] => Ok(()),
            ["\\q" | "quit" | "exit"] => return Ok(()),
            ["\\d" | "\\dt", ..] => Tables { name: words.get(1).map(|&name| name.into()) }.run(common).await,
            [word, ..] if word == "help" || word.starts_with('\\') => {
                stderr::line(HELP);
                Ok(())
            }
            _ => tokio::select! {
                outcome = statements::execute(common, session, &line) => outcome,
                _ = tokio::signal::ctrl_c() => Err(Error::Sql("the query was cancelled".into())),
            },
        };
        outcome.unwrap_or_else(|error| stderr::error(&error));
    }
}
