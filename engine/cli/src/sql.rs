use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use prlake_error::{Error, Result};
use prlake_records::text::read_text;

use crate::common::Common;
use crate::{shell, statements, stderr};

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
            stderr::line(&format!("The lake {lake} is empty; fill it with `prlake ingest <path|url>`."));
        }
        match text {
            Some(text) => statements::execute(common, &session, &text).await,
            None => shell::run(common, &session).await,
        }
    }
}
