//! Keeps the security advisories that people import.

mod osv;

use std::path::{Path, PathBuf};

use prlake_lake::lake::Writer;
use prlake_lake::tables::Advisory;

use crate::text::read_text_within;
use crate::{Error, Result, edit_rows};

const LARGEST_FILE_MIB: u64 = 64;

/// The records of some OSV files.
#[derive(Debug, Default)]
pub struct Records {
    /// Those that hold.
    pub advisories: Vec<Advisory>,
    /// The ids of those that were withdrawn.
    pub withdrawn: Vec<String>,
}

/// What an import did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Imported {
    /// The ids of the advisories that are new or changed.
    pub ids: Vec<String>,
    /// How many the lake already had.
    pub unchanged: usize,
    /// Sentences for the reader.
    pub notes: Vec<String>,
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(Error::io(format!("read {}", folder.display())))?;
    files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")));
    files.sort();
    if files.is_empty() {
        let cause = "it has no .json file; give a folder of OSV records, or one file".into();
        return Err(Error::File { origin: folder.display().to_string(), cause });
    }
    Ok(files)
}

/// Reads OSV files, and the `.json` files of folders.
pub fn read(paths: &[PathBuf]) -> Result<Records> {
    let mut records = Records::default();
    for path in paths {
        for file in if path.is_dir() { files_in(path)? } else { vec![path.clone()] } {
            let text = std::fs::File::open(&file).and_then(|file| read_text_within(file, LARGEST_FILE_MIB));
            let text = text.map_err(Error::io(format!("read {}", file.display())))?;
            osv::read(&text, &mut records)
                .map_err(|cause| Error::File { origin: file.display().to_string(), cause })?;
        }
    }
    Ok(records)
}

/// Adds advisories, each in place of any with its id, and removes those that were withdrawn.
pub fn record(writer: &mut Writer, Records { advisories, withdrawn }: Records) -> Result<Imported> {
    edit_rows(writer, |stored: &mut Vec<Advisory>| {
        let mut imported = Imported::default();
        for advisory in advisories {
            if stored.contains(&advisory) {
                imported.unchanged += 1;
                continue;
            }
            stored.retain(|other| !other.id.eq_ignore_ascii_case(&advisory.id));
            imported.ids.push(advisory.id.clone());
            stored.push(advisory);
        }
        stored.retain(|advisory| !withdrawn.iter().any(|id| id.eq_ignore_ascii_case(&advisory.id)));
        stored.sort_by(|a, b| a.id.cmp(&b.id));
        imported
            .notes
            .extend((!withdrawn.is_empty()).then(|| format!("Left out as withdrawn: {}.", some(&withdrawn))));
        Ok(imported)
    })
}

/// Takes an advisory out of the lake.
pub fn remove(writer: &mut Writer, id: &str) -> Result<()> {
    edit_rows(writer, |stored: &mut Vec<Advisory>| {
        let removed = stored.extract_if(.., |advisory| advisory.id.eq_ignore_ascii_case(id)).count();
        let unknown = || {
            Error::NotFound(format!("no advisory {id:?} was imported; `prlake advisory list` has the ids"))
        };
        (removed > 0).then_some(()).ok_or_else(unknown)
    })
}

/// The first few ids, and a count of the rest.
pub fn some(ids: &[String]) -> String {
    match ids.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => ids.join(", "),
    }
}
