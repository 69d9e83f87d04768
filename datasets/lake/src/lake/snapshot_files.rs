//! Checks the file of a snapshot against its checksum and its copy, and mends the one from the other.

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::PutMode;
use object_store::path::Path;

use super::checksum::{DIFFERS, is_json_intact};
use super::index::Index;
use super::store::{MISSING, REQUESTS_AT_ONCE};
use super::{Damage, Harm, Lake, layout};
use crate::error::unreadable;
use crate::{Error, Result};

/// The copy of a snapshot, or the snapshot of a copy.
fn twin_of(path: &Path) -> Path {
    let number = layout::number(path).unwrap_or_default();
    if path.extension() == Some("json") { layout::copy_path(number) } else { layout::snapshot_path(number) }
}

/// Checks a file that has no checksum that holds. Earlier releases wrote none, and theirs must agree with their twins.
fn compared(path: &Path, bytes: &[u8], twin: Option<&Bytes>) -> Result<Index> {
    let damaged = |cause| Err(unreadable(path)(cause));
    let has_intact_twin = twin.is_some_and(|twin| is_json_intact(twin) == Some(true));
    match (Index::parse(path.as_ref(), bytes), is_json_intact(bytes)) {
        // A later format may have another kind of checksum.
        (Err(Error::NewerFormat { .. }), None) if twin.is_some_and(|twin| Index::parse("", twin).is_ok()) => {
            damaged(DIFFERS)
        }
        (Err(error @ Error::NewerFormat { .. }), _) if !has_intact_twin => Err(error),
        (_, Some(false)) => damaged(DIFFERS),
        _ if has_intact_twin => damaged(DIFFERS),
        (Ok(index), _) => match twin.and_then(|twin| Index::parse("", twin).ok()) {
            Some(other) if other != index => damaged("the snapshot and its copy differ"),
            _ => Ok(index),
        },
        (error, _) => error,
    }
}

impl Lake {
    /// Reads a snapshot or a copy.
    pub(super) async fn read_snapshot(&self, path: &Path) -> Result<Index> {
        let bytes = self.get(path).await?;
        if is_json_intact(&bytes) == Some(true) {
            return Index::parse(path.as_ref(), &bytes);
        }
        compared(path, &bytes, self.side_file(twin_of(path).as_ref()).await?.as_ref())
    }

    /// The damaged snapshots and copies, older ones too: a repair may need them.
    pub(super) async fn damaged_snapshots(&self) -> Result<Vec<Damage>> {
        let listed = self.list(layout::SNAPSHOTS).await?.into_iter().map(|file| file.location);
        let mut paths: Vec<Path> = listed.filter(|path| layout::number(path).is_some()).collect();
        paths.sort();
        let checks = stream::iter(paths).map(|path| async move {
            match self.read_snapshot(&path).await {
                // A writer may have removed it meanwhile.
                Err(Error::LakeRead { file, cause }) if cause != MISSING => Ok(Some(Damage {
                    repo: None,
                    table: None,
                    path: file,
                    harm: Harm::Corrupt,
                    detail: cause,
                })),
                Ok(_) | Err(Error::LakeRead { .. }) => Ok(None),
                Err(error) => Err(error),
            }
        });
        let found: Vec<Option<Damage>> = checks.buffered(REQUESTS_AT_ONCE).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Writes over each of those with its twin, or else with the newest snapshot. To remove it would free its number for a
    /// writer that is late. Returns how many there were.
    pub(super) async fn mend_snapshots(&self) -> Result<usize> {
        let damaged = self.damaged_snapshots().await?;
        for Damage { path, .. } in &damaged {
            let path = layout::store_path(path)?;
            let source = match self.read_snapshot(&twin_of(&path)).await {
                Ok(_) => twin_of(&path),
                Err(_) => layout::snapshot_path(self.index().await?.number),
            };
            self.put_atomically(&path, self.get(&source).await?, PutMode::Overwrite).await?;
        }
        Ok(damaged.len())
    }
}
