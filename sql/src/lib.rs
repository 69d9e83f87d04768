//! The SQL plans behind prlake's ops and views. `sql/README.md` describes how they are written.
//!
//! A **script** is any number of stages and then one query. A **stage** is a
//! `CREATE TEMP TABLE name AS ...` statement: it runs once, and other statements read its rows.
//! A line `-- include: <file>` stands for that file, so that ops share their steps.

#[cfg(reads_folder)]
mod folder;
mod header;
mod include;

pub use header::Header;
pub use include::{Expanded, Source, expand};

/// Every SQL file, by its path in this crate, as it was when the crate was compiled.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Every SQL file. A debug build reads them once from this crate's folder, if that is still there.
pub fn files() -> &'static [(&'static str, &'static str)] {
    #[cfg(reads_folder)]
    {
        static CURRENT: std::sync::LazyLock<Vec<(&str, &str)>> = std::sync::LazyLock::new(|| {
            let files = folder::read(env!("CARGO_MANIFEST_DIR").as_ref()).unwrap_or_default();
            files.into_iter().map(|(path, text)| (&*path.leak(), &*text.leak())).collect()
        });
        if !CURRENT.is_empty() {
            return &CURRENT;
        }
    }
    FILES
}

/// The text of a file.
pub fn file(path: &str) -> Option<&'static str> {
    files().iter().find(|file| file.0 == path).map(|file| file.1)
}

/// The script at `path` with its includes filled in. `read` gives the text of a file; the error
/// is the path of one that it could not give.
pub fn script(path: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<String, String> {
    expand(path, read).map(|script| script.text)
}

/// A query that is offered as a table.
#[derive(Debug, Clone, Copy)]
pub struct View {
    /// Its name in SQL.
    pub name: &'static str,
    /// What a row is: the comment that opens its file.
    pub about: &'static str,
    /// Its query.
    pub sql: &'static str,
}

/// Every view.
pub fn views() -> impl Iterator<Item = View> {
    files().iter().filter_map(|&(path, sql)| {
        let name = path.strip_prefix("views/")?.strip_suffix(".sql")?;
        Some(View { name, about: sql.lines().next()?.trim_start_matches("-- "), sql })
    })
}
