//! Runs SQL statements and prints their rows, for `prlake sql` and its shell.

use std::io;

use prlake_answer::{Format, RecordWriter};
use prlake_core::SqlSession;
use prlake_error::{Error, Result};

use crate::common::Common;
use crate::stderr;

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
            stderr::remarks(rows.parts());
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
