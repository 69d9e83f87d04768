//! Copies the small files of each table into bundles.

use std::collections::BTreeSet;

use rayon::prelude::*;
use tracing::warn;

use super::Writer;
use crate::lake::cache::BLOCK_BYTES;
use crate::lake::snapshot::InBundle;
use crate::lake::{DataFile, layout};
use crate::{Error, Result, tables};

const LARGEST_MEMBER_BYTES: u64 = 1 << 20;
/// A table is bundled again once that would save more requests than this.
const SPARE_REQUESTS: usize = 3;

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
                    Err(Error::LakeRead { file, cause }) => {
                        warn!(file, cause, "skipping the bundle of a damaged file");
                        continue;
                    }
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
