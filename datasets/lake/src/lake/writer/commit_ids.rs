//! Keeps the table `commit_ids` in step with `commits`. The `digest` of each of its files names the files that it indexes.

use std::collections::HashMap;

use rayon::prelude::*;
use tracing::warn;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Writer;
use crate::lake::{DataFile, Partition, RepoState, parquet_file};
use crate::tables::{Commit, CommitId, Row, cell};
use crate::{Error, Result};

/// A larger index has a file for each first digit, so that a new commit rewrites a sixteenth of it.
const MOST_ROWS_IN_ONE_FILE: usize = 100_000;

impl RepoState {
    /// Whether `commit_ids` has every row of `commits`, and no other. An earlier release does not keep it so.
    pub fn has_commit_ids(&self) -> bool {
        let rows = |files: &[DataFile]| files.iter().map(|file| file.rows).sum::<u64>();
        let (index, digest) = (self.files(CommitId::TABLE), self.digest_of_commits());
        rows(index) == rows(self.files(Commit::TABLE)) && index.iter().all(|file| file.digest == digest)
    }

    fn digest_of_commits(&self) -> Option<String> {
        let paths = self.files(Commit::TABLE).iter().map(|file| file.path.as_bytes());
        Some(format!("{:016x}", paths.fold(0, |hash, path| xxh3_64_with_seed(path, hash))))
    }
}

impl Writer {
    pub(super) fn index_commits(&mut self) -> Result<()> {
        if self.state.has_commit_ids() {
            return Ok(());
        }
        let earlier = self.state.tables.remove(CommitId::TABLE.name).unwrap_or_default();
        let rows = match self.sorted_commit_ids() {
            // A damaged file must not fail this write, which may be repairing another file.
            Err(Error::LakeRead { file, cause }) => {
                warn!(file, cause, "leaving the commits with no index, since a file is damaged");
                return Ok(());
            }
            rows => rows?,
        };
        let is_small = rows.len() <= MOST_ROWS_IN_ONE_FILE;
        let parts = rows.par_chunk_by(|a, b| is_small || a.sha.get(..1) == b.sha.get(..1));
        let files = parts.map(|rows| {
            let bytes = parquet_file::encode(CommitId::TABLE, &[CommitId::batch(rows)?])?;
            let file = match earlier.iter().find(|file| file.has_checksum_of(&bytes)) {
                Some(same) => same.clone(),
                None => self.put_encoded(CommitId::TABLE, &Partition::default(), bytes, rows.len() as u64)?,
            };
            Ok(DataFile { digest: self.state.digest_of_commits(), ..file })
        });
        *self.files_mut(CommitId::TABLE) = files.collect::<Result<_>>()?;
        Ok(())
    }

    fn sorted_commit_ids(&self) -> Result<Vec<CommitId>> {
        let read = |file: &DataFile| {
            let batch = self.read(file, &["sha", "merge_sha"])?;
            let id = |row| CommitId {
                sha: cell(&batch, "sha", row),
                merge_sha: cell(&batch, "merge_sha", row),
                branch: file.partition.branch.clone().unwrap_or_default(),
                change_year: file.partition.year.unwrap_or_default(),
            };
            Ok((0..batch.num_rows()).map(id).collect())
        };
        let by_file: Vec<Vec<_>> =
            self.state.files(Commit::TABLE).par_iter().map(read).collect::<Result<_>>()?;
        let mut rows: Vec<CommitId> = by_file.into_iter().flatten().collect();
        // So far each row has its own year. A change has that of its last commit.
        let changes = rows.iter().filter(|row| row.sha == row.merge_sha);
        let years: HashMap<String, i64> = changes.map(|row| (row.sha.clone(), row.change_year)).collect();
        for row in &mut rows {
            row.change_year = years.get(&row.merge_sha).copied().unwrap_or(row.change_year);
        }
        rows.par_sort_unstable_by(|a, b| a.sha.cmp(&b.sha));
        Ok(rows)
    }
}
