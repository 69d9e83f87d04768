//! Finds the text of a script.

use std::borrow::Cow;
use std::path::Path;

use prlake_error::{Error, Result};
use prlake_sql::Header;

/// The text of one file. One in `folder` replaces prlake's own.
pub fn file_text(path: &str, folder: Option<&Path>) -> Option<Cow<'static, str>> {
    let replacement = folder.and_then(|folder| std::fs::read_to_string(folder.join(path)).ok());
    replacement.map(Cow::Owned).or_else(|| prlake_sql::file(path).map(Cow::Borrowed))
}

/// The script at `path` with its includes filled in.
pub fn script_text(path: &str, folder: Option<&Path>) -> Result<String> {
    let read = |path: &str| file_text(path, folder).map(Cow::into_owned);
    let script = prlake_sql::expand(path, &read)
        .map_err(|missing| Error::Sql(format!("there is no SQL file {missing}")))?;
    // A file from before roles were declared would run with no refusal and no verdict, and so pass any gate.
    let is_undeclared = |text: &str| text.contains("CREATE TEMP TABLE") && Header::of(text).gives.is_empty();
    match script.sources.iter().find(|source| is_undeclared(&source.text)) {
        Some(source) => Err(Error::Sql(format!(
            "{} has no `-- gives:` line; declare what it gives and the roles of its stages, as sql/README.md shows",
            source.path
        ))),
        None => Ok(script.text),
    }
}
