//! Shows each table as a Delta Lake table, in `_delta/<table>/`.
//!
//! - A **log** is a table's `_delta_log`. It is derived from the snapshot, and no query of prlake reads it.
//! - A **copy** is a table's file under its second name, `_delta/<path>`. On a disk it is a hard link.
//!
//! A log lists the copies, because a replaced file has to leave its folder at once for readers that glob,
//! and has to keep its path for a Delta reader of the version before. The folder of its own also keeps
//! the checkpoints, which are Parquet files, out of the globs.
//!
//! A lake remembers that it has logs by having them, so that every writer keeps them up to date.

mod actions;
mod changes;
mod checkpoint;
mod embedded_checksum;
mod log;
mod paths;
mod schema;
mod update;
mod verify;

use std::future::ready;

use futures::TryStreamExt;
use object_store::path::Path;
use tracing::{error, info};

use super::{Damage, Lake, layout};
use crate::Result;

impl Lake {
    /// With `Some(true)`, writers give each table a Delta Lake log, and with `Some(false)` they remove the
    /// logs. With `None`, the default, they keep up to date those that the lake has.
    pub fn with_delta(self, delta: Option<bool>) -> Self {
        Self { delta, ..self }
    }

    /// Makes, updates or removes the Delta logs, as a writer does after its commit. Returns whether it
    /// changed anything. It takes no lock.
    pub async fn update_delta(&self) -> Result<bool> {
        match self.delta {
            Some(false) => self.remove_logs().await,
            None if !self.has_delta().await? => Ok(false),
            // A writer's commit stands, so its caller gets no error, and warnings are not shown by default.
            _ => self.update_logs().await.inspect_err(|error| {
                error!("The Delta logs are out of date until the next write or `prlake repair`: {error}");
            }),
        }
    }

    /// The same, but it first removes the copies that [`Lake::verify`] found damaged, and each damaged older version with those before it.
    #[doc(hidden)]
    pub async fn repair_delta(&self, damage: &[Damage]) -> Result<bool> {
        let mut removed = Vec::new();
        for damage in damage {
            let path = layout::store_path(&damage.path)?;
            if paths::original_of(&path).is_some() {
                removed.push(path);
            } else if let Some((version, folder)) = paths::version_of(&path).zip(path.parent()) {
                let files: Vec<_> =
                    self.list(folder.as_ref()).await?.into_iter().map(|file| file.location).collect();
                let is_later_checkpoint = |file: &Path| {
                    file.extension() == Some("parquet") && paths::version_of(file) > Some(version)
                };
                if files.iter().any(is_later_checkpoint) {
                    removed.extend(
                        files
                            .into_iter()
                            .filter(|file| paths::version_of(file).is_some_and(|own| own <= version)),
                    );
                }
            }
        }
        let has_removed = !removed.is_empty();
        self.delete(removed).await?;
        Ok(self.update_delta().await? || has_removed)
    }

    /// Whether the lake has Delta logs, or any part of one.
    pub async fn has_delta(&self) -> Result<bool> {
        let files = self.store()?.list(Some(&paths::DELTA.into()));
        let mut own = files.try_filter(|file| ready(paths::is_own(&file.location)));
        Ok(own.try_next().await.map_err(self.unreachable())?.is_some())
    }

    async fn remove_logs(&self) -> Result<bool> {
        let listed = self.list(paths::DELTA).await?.into_iter().map(|file| file.location);
        let mut own: Vec<_> = listed.filter(paths::is_own).collect();
        if own.is_empty() {
            return Ok(false);
        }
        // A log loses its oldest versions first, so that no reader takes one of them for the newest.
        own.sort();
        self.delete(own).await?;
        info!("removed the Delta logs");
        Ok(true)
    }
}
