//! Each file in a bucket costs a round trip, and a table has a file for each branch and year. So a table's small files
//! are also copied, end to end, into **bundles**, which a query with a cold cache reads instead.

use std::collections::BTreeSet;

use rayon::prelude::*;
use tracing::warn;

use super::Writer;
use crate::lake::cache::BLOCK_BYTES;
use crate::lake::snapshot::BundleSlot;
use crate::lake::{DataFile, layout};
use crate::{Error, Result, tables};

const LARGEST_MEMBER_BYTES: u64 = 1 << 20;
/// A table is bundled again once that would save more requests than this.
const SPARE_REQUESTS: usize = 3;

/// The indexes of the small files, in groups that each fit one block of the cache.
fn groups(files: &[DataFile]) -> Vec<Vec<usize>> {
    let (mut groups, mut room) = (Vec::<Vec<usize>>::new(), 0);
    for (at, file) in files.iter().enumerate().filter(|(_, file)| file.bytes <= LARGEST_MEMBER_BYTES) {
        match groups.last_mut().filter(|_| file.bytes <= room) {
            Some(group) => group.push(at),
            None => {
                groups.push(vec![at]);
                room = BLOCK_BYTES;
            }
        }
        room -= file.bytes;
    }
    groups
}

impl Writer {
    pub(super) fn bundle_small_files(&mut self) -> Result<()> {
        for table in tables::all() {
            let (files, groups) = (self.state.files(table), groups(self.state.files(table)));
            let members = groups.iter().flatten().map(|&at| &files[at]);
            let objects: BTreeSet<_> =
                members.map(|file| file.bundle.as_ref().map_or(&file.path, |bundle| &bundle.path)).collect();
            if objects.len() <= groups.len() + SPARE_REQUESTS {
                continue;
            }
            for group in groups {
                let files = self.state.files(table);
                let bytes =
                    match group.par_iter().map(|&at| self.bytes(&files[at])).collect::<Result<Vec<_>>>() {
                        // A damaged file must not fail this write, which may be the one that repairs it.
                        Err(Error::LakeRead { file, cause }) => {
                            warn!(file, cause, "skipping the bundle of a damaged file");
                            continue;
                        }
                        read => read?.concat(),
                    };
                let (path, mut offset) = (layout::new_bundle_path(&self.repo), 0);
                self.put_bytes(&path, bytes)?;
                for at in group {
                    let file = &mut self.files_mut(table)[at];
                    file.bundle = Some(BundleSlot { path: path.clone(), offset });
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
