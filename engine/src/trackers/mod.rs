//! Links trackers to a repository, and keeps their records in the lake.

mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use datafusion::arrow::array::RecordBatch;
use prlake_datasets::lake::Writer;
pub use prlake_datasets::lake::{Holds, Tracker};
use prlake_datasets::tables::{Build, Cell, Row, TrackerItem};

use crate::error::suggestion;
use crate::records::edit_rows;
use crate::{Engine, Error, Repos, Result};
use file::Records;

/// The name of the tracker that is the repository's own issues on GitHub.
pub const GITHUB: &str = "github";
pub(crate) const DAMAGED: &str = "its records in the lake were damaged; run `prlake ingest`";
/// After this many failures in a row, a tracker is left alone for [`REST`].
const MOST_FAILURES: u32 = 3;
const REST: TimeDelta = TimeDelta::minutes(15);

/// A tracker to link.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Link {
    /// Its CSV, JSON Lines or Parquet file. `None` is GitHub's issues.
    pub path: Option<PathBuf>,
    /// Its name. The default is that of the file.
    pub name: Option<String>,
    /// What its records are.
    pub holds: Holds,
    /// The heading of each field that has an unusual one.
    pub columns: BTreeMap<String, String>,
    /// Whether it goes before those that are linked already.
    pub is_primary: bool,
}

/// What a link did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Linked {
    /// The tracker, as the lake now has it.
    pub tracker: Tracker,
    /// Sentences for the reader.
    pub notes: Vec<String>,
}

/// Differs whenever the file does.
fn version(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    Some(format!("{} {:?}", file.len(), file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?))
}

/// Reads a tracker's file, unless it is still as it was. A share that hangs is left to its thread.
async fn read(tracker: &Tracker, repo: &str, limit: Duration) -> Result<Option<(Option<String>, Records)>> {
    let Some(path) = tracker.path.clone() else { return Ok(None) };
    let (own, repo, shown) = (tracker.clone(), repo.to_owned(), path.display().to_string());
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        let version = version(&path);
        let is_same = version.is_some() && version == own.version && own.last_error.is_none();
        sender.send((!is_same).then(|| Ok((version, file::read(&path, &own, &repo)?))).transpose()).ok();
    });
    tokio::time::timeout(limit, receiver).await.ok().and_then(Result::ok).unwrap_or_else(|| {
        let cause = format!(
            "it was not read within {} s; check the file, or raise the setting tracker_seconds",
            limit.as_secs()
        );
        Err(Error::Settings { origin: shown, cause })
    })
}

/// Whether a tracker's file could give its records again. This blocks.
pub(crate) fn is_readable(tracker: &Tracker, repo: &str) -> bool {
    tracker.path.as_ref().is_none_or(|path| file::read(path, tracker, repo).is_ok())
}

/// Makes `records` all that the lake has of a tracker, and numbers every tracker's items in order.
fn replace(writer: &mut Writer, name: &str, records: Records) -> Result<()> {
    // Every row comes from a linked file, so a damaged copy is dropped if they can all be read again.
    if let Err(damage @ prlake_datasets::Error::LakeRead { .. }) = writer.rows::<TrackerItem>() {
        let is_other =
            |other: &Tracker| other.name != name && other.path.is_some() && other.holds == Holds::Items;
        if !writer.state.trackers.iter().all(|other| !is_other(other) || is_readable(other, writer.repo())) {
            return Err(damage.into());
        }
        for file in writer.state.tables.remove(TrackerItem::TABLE.name).unwrap_or_default() {
            writer.set_aside(&file)?;
        }
        for other in writer.state.trackers.iter_mut().filter(|other| is_other(other)) {
            other.last_error = Some(DAMAGED.into());
        }
    }
    let order: Vec<String> = writer.state.trackers.iter().map(|tracker| tracker.name.clone()).collect();
    edit_rows(writer, |items: &mut Vec<TrackerItem>| {
        items.retain(|item| item.tracker != name);
        items.extend(records.items);
        for item in items.iter_mut() {
            item.precedence = order.iter().position(|name| *name == item.tracker).unwrap_or(0) as i64 + 1;
        }
        items.sort_by_key(|item| item.precedence);
        Ok(())
    })?;
    // GitHub's runs are the sync's, and stay when its issues are unlinked.
    if name != GITHUB {
        let is_other = |sources: &RecordBatch, row| {
            String::read(sources.column(0), row).is_none_or(|source| source != name)
        };
        writer.retain(Build::TABLE, |_| true, &["source"], is_other)?;
        if !records.builds.is_empty() {
            writer.append(Build::TABLE, &Default::default(), &[Build::batch(&records.builds)?])?;
        }
    }
    Ok(())
}

fn mark_read(tracker: &mut Tracker, version: Option<String>, records: &Records) {
    (tracker.version, tracker.records) = (version, (records.items.len() + records.builds.len()) as u64);
    (tracker.read_at, tracker.last_error, tracker.failures) = (Some(Utc::now()), None, 0);
}

impl Engine {
    async fn time_limit(&self, repo: &str) -> Result<Duration> {
        let state = self.state_of(repo).await?;
        Ok(Duration::from_secs(self.sources.settings_of(repo, &state)?.tracker_seconds.into()))
    }

    /// Links a tracker and reads it, in place of one of the same name. After an error nothing has changed.
    pub async fn link_tracker(&self, repos: Repos, link: Link) -> Result<Linked> {
        let repo = self.name_for_records(&repos).await?;
        let stem =
            link.path.as_deref().and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
        let mut tracker = Tracker::default();
        tracker.name = link.name.or(stem).unwrap_or(GITHUB.into()).trim().to_owned();
        if (tracker.name == GITHUB) != link.path.is_none() || tracker.name.is_empty() {
            return Err(Error::Argument(format!(
                "the name {GITHUB} is that of GitHub's issues, and any other needs a file; choose one with --name"
            )));
        }
        tracker.path =
            link.path.map(std::path::absolute).transpose().map_err(Error::io("find the tracker's file"))?;
        (tracker.holds, tracker.columns) = (link.holds, link.columns);
        let (version, mut records) =
            read(&tracker, &repo, self.time_limit(&repo).await?).await?.unwrap_or_default();
        mark_read(&mut tracker, version, &records);
        let notes = std::mem::take(&mut records.notes);
        self.write(repo, move |writer| {
            let linked = &mut writer.state.trackers;
            let known = linked.iter().position(|other| other.name == tracker.name);
            linked.retain(|other| other.name != tracker.name);
            linked.insert(if link.is_primary { 0 } else { known.unwrap_or(linked.len()) }, tracker.clone());
            replace(writer, &tracker.name, records)?;
            Ok(Linked { tracker, notes })
        })
        .await
    }

    /// Takes a tracker and its records out of the lake. Its file stays.
    pub async fn unlink_tracker(&self, repos: Repos, name: &str) -> Result<()> {
        let (repo, name) =
            (self.select(&*self.snapshot_for(&repos).await?, &repos)?[0].0.to_owned(), name.to_owned());
        self.write(repo, move |writer| {
            let linked = &mut writer.state.trackers;
            if linked.iter().all(|tracker| tracker.name != name) {
                let names = linked.iter().map(|tracker| tracker.name.as_str());
                let hint = if linked.is_empty() { "none is linked".into() } else { suggestion(&name, names) };
                return Err(Error::NotFound(format!("there is no tracker {name:?}; {hint}")));
            }
            linked.retain(|tracker| tracker.name != name);
            replace(writer, &name, Records::default())
        })
        .await
    }

    /// Reads the linked files that have changed. One that fails keeps its last records, and answers
    /// say `tracker_unavailable`. Returns the errors.
    pub async fn refresh_trackers(&self, repo: &str) -> Result<Vec<Error>> {
        let linked = self.state_of(repo).await?.trackers;
        let is_resting = |tracker: &Tracker| {
            tracker.failures >= MOST_FAILURES
                && tracker.failed_at.is_some_and(|failed| Utc::now() - failed < REST)
        };
        let mut errors = Vec::new();
        for tracker in linked.into_iter().filter(|tracker| !is_resting(tracker)) {
            let Some(outcome) = read(&tracker, repo, self.time_limit(repo).await?).await.transpose() else {
                continue;
            };
            let write = move |writer: &mut Writer| {
                // It may have been linked anew meanwhile.
                let is_same = |held: &&mut Tracker| {
                    (&held.name, &held.path, &held.columns)
                        == (&tracker.name, &tracker.path, &tracker.columns)
                };
                let Some(held) = writer.state.trackers.iter_mut().find(is_same) else { return Ok(None) };
                match outcome {
                    Ok((version, records)) => {
                        mark_read(held, version, &records);
                        replace(writer, &tracker.name, records).map(|()| None)
                    }
                    Err(error) => {
                        (held.last_error, held.failed_at) = (Some(error.to_string()), Some(Utc::now()));
                        held.failures += 1;
                        Ok(Some(error))
                    }
                }
            };
            errors.extend(self.write(repo.to_owned(), write).await?);
        }
        Ok(errors)
    }
}
