//! Each worker's record of its last pass over each repository.
//!
//! It is stored outside the snapshots, because a repository that cannot be cloned is in none of them.

use std::collections::BTreeMap;
use std::str::FromStr;

use prlake_datasets::lake::Lake;
use prlake_datasets::tables::Timestamp;
use prlake_error::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const UNSHARDED_FILE: &str = "_worker.json";
const SHARDS_FOLDER: &str = "_workers";

/// The last pass over one entry of the setting `repos`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Pass {
    /// The repository's name in the lake, once it is known.
    pub repo: Option<String>,
    /// When a pass last succeeded.
    pub succeeded_at: Option<Timestamp>,
    /// Why the last pass failed.
    pub last_error: Option<String>,
}

/// One worker's part of the repositories. Each has its own file, so that none overwrites another's.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    number: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("write it as 3/8, counting from 1")
    }
}

impl Shard {
    /// Whether a source belongs to this shard. A hash decides, so that adding to the list does not move a
    /// repository away from the machine that has its clone.
    pub fn has(self, source: &str) -> bool {
        let hash = Sha256::digest(source).iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte));
        hash % self.count + 1 == self.number
    }

    fn file(self) -> String {
        if self.count == 1 {
            UNSHARDED_FILE.into()
        } else {
            format!("{SHARDS_FOLDER}/{}-of-{}.json", self.number, self.count)
        }
    }

    fn is_sibling(self, file: &str) -> bool {
        file == self.file() || file.ends_with(&format!("-of-{}.json", self.count))
    }
}

async fn pass_files(lake: &Lake) -> Result<Vec<(String, BTreeMap<String, Pass>)>> {
    let unsharded = lake.side_file(UNSHARDED_FILE).await?.map(|bytes| (UNSHARDED_FILE.to_owned(), bytes));
    let files = unsharded.into_iter().chain(lake.side_files(SHARDS_FOLDER).await?);
    Ok(files.map(|(path, bytes)| (path, serde_json::from_slice(&bytes).unwrap_or_default())).collect())
}

/// The last pass over each source.
pub(crate) async fn read(lake: &Lake) -> Result<BTreeMap<String, Pass>> {
    Ok(pass_files(lake).await?.into_iter().flat_map(|(_, passes)| passes).collect())
}

/// Removes the records that were written with a different number of shards.
pub async fn forget_other_shards(lake: &Lake, shard: Shard) -> Result<()> {
    for (path, _) in pass_files(lake).await? {
        if !shard.is_sibling(&path) {
            lake.set_side_file(&path, None).await?;
        }
    }
    Ok(())
}

/// Records a pass over `source`, and forgets those that are not among `sources` any more.
pub async fn record(
    lake: &Lake,
    shard: Shard,
    sources: &[String],
    source: &str,
    mut pass: Pass,
) -> Result<()> {
    let stored = lake.side_file(&shard.file()).await?.unwrap_or_default();
    let mut passes: BTreeMap<String, Pass> = serde_json::from_slice(&stored).unwrap_or_default();
    let last = passes.remove(source).unwrap_or_default();
    (pass.repo, pass.succeeded_at) = (pass.repo.or(last.repo), pass.succeeded_at.or(last.succeeded_at));
    passes.retain(|known, _| sources.contains(known));
    passes.insert(source.into(), pass);
    Ok(lake.set_side_file(&shard.file(), Some(serde_json::to_vec(&passes).unwrap_or_default())).await?)
}
