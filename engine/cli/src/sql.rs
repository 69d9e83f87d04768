use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use prlake_answer::{Format, RecordWriter};
use prlake_core::SqlSession;
use prlake_error::{Error, Result};
use prlake_records::text::read_text;

use crate::common::{Common, tell_remarks};
use crate::shell;

/// Query the lake in SQL
///
/// The tables hold every repository, unless --repo names one. Each op is a table function with
/// named arguments. With no query and no input, this opens a shell.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  prlake sql \"SELECT branch, count(*) FROM backport_gaps(scope => 'fixes') WHERE verdict = 'gap' GROUP BY 1\""
)]
pub struct Sql {
    /// The statements to run, or - to read them from stdin
    query: Option<String>,
    /// Read the statements from this file
    #[arg(long, short, conflicts_with = "query")]
    file: Option<PathBuf>,
}

impl Sql {
    pub async fn run(self, common: &Common) -> Result<()> {
        let text = match (self.query, self.file) {
            (Some(query), _) if query != "-" => Some(query),
            (_, Some(file)) if file != Path::new("-") => Some(
                File::open(&file)
                    .and_then(read_text)
                    .map_err(Error::io(format!("read {}", file.display())))?,
            ),
            (None, None) if io::stdin().is_terminal() => None,
            _ => Some(read_text(io::stdin()).map_err(Error::io("read the SQL"))?),
        };
        let engine = common.open(None)?.engine;
        let session = engine.session(common.repos()).await?;
        if session.is_empty() {
            let lake = engine.lake();
            super::tell(&format!("The lake {lake} is empty; fill it with `prlake ingest <path|url>`."));
        }
        match text {
            Some(text) => execute(common, &session, &text).await,
            None => shell::run(common, &session).await,
        }
    }
}

pub async fn execute(common: &Common, session: &SqlSession, text: &str) -> Result<()> {
    common.refuse_binary_on_terminal()?;
    let statements = SqlSession::parse(text)?;
    if statements.is_empty() {
        return Err(Error::Argument(
            "there is no statement to run; `prlake tables` shows what can be queried".into(),
        ));
    }
    let mut results = 0;
    for statement in statements {
        let mut rows = session.execute(statement).await?;
        if common.format != Format::Json {
            tell_remarks(rows.parts());
        }
        if rows.schema().fields().is_empty() {
            continue;
        }
        results += 1;
        if results > 1 && common.format == Format::Parquet {
            return Err(Error::Argument(
                "a Parquet file holds one result; run the queries one by one".into(),
            ));
        } else if common.format.is_records() {
            // An error in the first rows should leave no header behind.
            let mut batch = rows.next().await?;
            let mut writer = RecordWriter::new(common.format, rows.schema(), io::stdout())?;
            while let Some(full) = batch {
                writer.write(&full)?;
                batch = rows.next().await?;
            }
            writer.finish()?;
        } else {
            let answer = rows.collect().await?;
            if results > 1 && common.is_for_people() {
                io::Write::write_all(&mut io::stdout(), b"\n").map_err(Error::io("write the answer"))?;
            }
            common.print(&answer)?;
        }
    }
    Ok(())
}
