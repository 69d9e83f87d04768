//! A bucket charges a round trip for each file, and a table has one for each branch and year. So a
//! table's small files are also stored end to end in **bundles**, which a cold question reads instead.

use std::collections::BTreeSet;

use object_store::path::Path;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::BLOCK_BYTES;
use super::{DataFile, Writer, layout};
use crate::{Error, Result, tables};

const LARGEST_MEMBER_BYTES: u64 = 1 << 20;
/// A table is bundled again once that would save more requests than this.
const SPARE_REQUESTS: usize = 3;
/// No name of a file or partition has this character unescaped.
const SEPARATOR: &str = "/@";

/// Where a copy of a file is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct InBundle {
    pub path: String,
    pub offset: u64,
}

impl DataFile {
    /// The path by which [`Lake::reader`](super::Lake::reader) reads it in the fewest requests.
    pub fn reading_path(&self) -> Result<Path> {
        let Some(InBundle { path, offset }) = &self.bundle else { return self.location() };
        layout::store_path(&format!("{}{SEPARATOR}{offset}/{path}", self.path))
    }
}

/// The file that a reading path stands for, and its bundle and offset.
pub(super) fn split(location: &Path) -> (Path, Option<(Path, u64)>) {
    let parts = location.as_ref().split_once(SEPARATOR).and_then(|(own, rest)| {
        let (offset, bundle) = rest.split_once('/')?;
        Some((Path::parse(own).ok()?, Some((Path::parse(bundle).ok()?, offset.parse().ok()?))))
    });
    parts.unwrap_or_else(|| (location.clone(), None))
}

/// The positions of the small files, in runs that each fill a block of the cache.
fn runs(files: &[DataFile]) -> Vec<Vec<usize>> {
    let (mut runs, mut room) = (Vec::<Vec<usize>>::new(), 0);
    for (at, file) in files.iter().enumerate().filter(|(_, file)| file.bytes <= LARGEST_MEMBER_BYTES) {
        match runs.last_mut().filter(|_| file.bytes <= room) {
            Some(run) => run.push(at),
            None => {
                runs.push(vec![at]);
                room = BLOCK_BYTES;
            }
        }
        room -= file.bytes;
    }
    runs
}

impl Writer {
    pub(super) fn bundle_small_files(&mut self) -> Result<()> {
        for table in tables::all() {
            let (files, runs) = (self.state.files(table), runs(self.state.files(table)));
            let members = runs.iter().flatten().map(|&at| &files[at]);
            let objects: BTreeSet<_> =
                members.map(|file| file.bundle.as_ref().map_or(&file.path, |bundle| &bundle.path)).collect();
            if objects.len() <= runs.len() + SPARE_REQUESTS {
                continue;
            }
            for run in runs {
                let files = self.state.files(table);
                let bytes = match run.par_iter().map(|&at| self.bytes(&files[at])).collect::<Result<Vec<_>>>()
                {
                    // A damaged file must not stop the write that may be about to mend it.
                    Err(Error::LakeRead { .. }) => continue,
                    read => read?.concat(),
                };
                let (path, mut offset) = (layout::new_bundle_path(&self.repo), 0);
                self.put_bytes(&path, bytes)?;
                for at in run {
                    let file = &mut self.files_mut(table)[at];
                    file.bundle = Some(InBundle { path: path.clone(), offset });
                    offset += file.bytes;
                }
            }
        }
        Ok(())
    }

    /// Stops using a bundle. The files in it are still there, each on its own.
    pub fn drop_bundle(&mut self, path: &str) {
        for file in self.state.tables.values_mut().flatten() {
            file.bundle.take_if(|bundle| bundle.path == path);
        }
    }
}
