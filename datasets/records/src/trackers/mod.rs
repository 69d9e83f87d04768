//! Links trackers to a repository, and keeps their records in the lake.

mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arrow::array::RecordBatch;
use chrono::{TimeDelta, Utc};
use prlake_lake::lake::{Holds, Tracker, Writer};
use prlake_lake::tables::{Build, Cell, Row, TrackerItem};

use crate::names::suggestion;
use crate::{Error, Result, edit_rows};
use file::Records;

/// The name of the tracker that is the repository's own issues on GitHub.
pub const GITHUB: &str = "github";
/// The last error of a source whose rows a repair has dropped.
pub const DAMAGED: &str = "its records in the lake were damaged; run `prlake ingest`";
/// After this many failures in a row, a tracker is not read again for [`BACKOFF`].
const MAX_FAILURES: u32 = 3;
const BACKOFF: TimeDelta = TimeDelta::minutes(15);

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

/// The file's size and modification time, by which a change is detected.
fn version(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    Some(format!("{} {:?}", file.len(), file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?))
}

/// The records of a tracker's file, and the file's version when they were read.
#[derive(Debug, Default)]
pub struct Contents {
    version: Option<String>,
    records: Records,
}

/// Reads a tracker's file, unless it has not changed. It has its own thread, since a network share may hang.
pub async fn read(tracker: &Tracker, repo: &str, limit: Duration) -> Result<Option<Contents>> {
    let Some(path) = tracker.path.clone() else { return Ok(None) };
    let (linked, repo, shown) = (tracker.clone(), repo.to_owned(), path.display().to_string());
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        let version = version(&path);
        let is_same = version.is_some() && version == linked.version && linked.last_error.is_none();
        sender
            .send(
                (!is_same)
                    .then(|| Ok(Contents { version, records: file::read(&path, &linked, &repo)? }))
                    .transpose(),
            )
            .ok();
    });
    tokio::time::timeout(limit, receiver).await.ok().and_then(Result::ok).unwrap_or_else(|| {
        let cause = format!(
            "it was not read within {} s; check the file, or raise the setting tracker_seconds",
            limit.as_secs()
        );
        Err(Error::File { origin: shown, cause })
    })
}

/// Whether a tracker's file could give its records again. This blocks.
pub fn is_readable(tracker: &Tracker, repo: &str) -> bool {
    tracker.path.as_ref().is_none_or(|path| file::read(path, tracker, repo).is_ok())
}

/// Replaces a tracker's records in the lake, and recomputes the precedence of every tracker's items.
fn replace(writer: &mut Writer, name: &str, records: Records) -> Result<()> {
    // Every row comes from a linked file, so a damaged copy is dropped if they can all be read again.
    if let Err(damage @ prlake_lake::Error::LakeRead { .. }) = writer.rows::<TrackerItem>() {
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
    // GitHub's CI runs are written by the sync, and stay when its issues are unlinked.
    if name != GITHUB {
        let is_other = |sources: &RecordBatch, row| {
            String::read(sources.column(0), row).is_none_or(|source| source != name)
        };
        writer.retain(Build::TABLE, |_| true, &["source"], is_other)?;
        if !records.builds.is_empty() {
            writer.append(Build::TABLE, &Default::default(), &[Row::batch(&records.builds)?])?;
        }
    }
    Ok(())
}

fn mark_read(tracker: &mut Tracker, version: Option<String>, records: &Records) {
    (tracker.version, tracker.records) = (version, (records.items.len() + records.builds.len()) as u64);
    (tracker.read_at, tracker.last_error, tracker.failures) = (Some(Utc::now()), None, 0);
}

/// The tracker that `link` describes, before its file is read.
pub fn describe(link: &Link) -> Result<Tracker> {
    let stem = link.path.as_deref().and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
    let mut tracker = Tracker::default();
    tracker.name = link.name.clone().or(stem).unwrap_or(GITHUB.into()).trim().to_owned();
    if (tracker.name == GITHUB) != link.path.is_none() || tracker.name.is_empty() {
        return Err(Error::Argument(format!(
            "the name {GITHUB} is that of GitHub's issues, and any other needs a file; choose one with --name"
        )));
    }
    tracker.path = link
        .path
        .as_ref()
        .map(std::path::absolute)
        .transpose()
        .map_err(Error::io("find the tracker's file"))?;
    (tracker.holds, tracker.columns) = (link.holds, link.columns.clone());
    Ok(tracker)
}

/// Adds a tracker and its records, in place of any of the same name.
pub fn link(
    writer: &mut Writer,
    mut tracker: Tracker,
    contents: Contents,
    is_primary: bool,
) -> Result<Linked> {
    let Contents { version, mut records } = contents;
    mark_read(&mut tracker, version, &records);
    let notes = std::mem::take(&mut records.notes);
    let linked = &mut writer.state.trackers;
    let known = linked.iter().position(|other| other.name == tracker.name);
    linked.retain(|other| other.name != tracker.name);
    linked.insert(if is_primary { 0 } else { known.unwrap_or(linked.len()) }, tracker.clone());
    replace(writer, &tracker.name, records)?;
    Ok(Linked { tracker, notes })
}

/// Removes a tracker and its records.
pub fn unlink(writer: &mut Writer, name: &str) -> Result<()> {
    let linked = &mut writer.state.trackers;
    if linked.iter().all(|tracker| tracker.name != name) {
        let names = linked.iter().map(|tracker| tracker.name.as_str());
        let hint = if linked.is_empty() { "none is linked".into() } else { suggestion(name, names) };
        return Err(Error::NotFound(format!("there is no tracker {name:?}; {hint}")));
    }
    linked.retain(|tracker| tracker.name != name);
    replace(writer, name, Records::default())
}

/// Whether a tracker has failed so often, and so lately, that it should not be read yet.
pub fn is_backing_off(tracker: &Tracker) -> bool {
    tracker.failures >= MAX_FAILURES && tracker.failed_at.is_some_and(|failed| Utc::now() - failed < BACKOFF)
}

/// Stores the outcome of a [`read`]. A failure keeps the last records, and is returned.
pub fn refresh(writer: &mut Writer, tracker: &Tracker, outcome: Result<Contents>) -> Result<Option<Error>> {
    // It may have been linked to another file meanwhile.
    let is_same = |stored: &&mut Tracker| {
        (&stored.name, &stored.path, &stored.columns) == (&tracker.name, &tracker.path, &tracker.columns)
    };
    let Some(stored) = writer.state.trackers.iter_mut().find(is_same) else { return Ok(None) };
    match outcome {
        Ok(Contents { version, records }) => {
            tracing::info!(
                tracker = tracker.name,
                items = records.items.len(),
                builds = records.builds.len(),
                "read a tracker"
            );
            mark_read(stored, version, &records);
            replace(writer, &tracker.name, records).map(|()| None)
        }
        Err(error) => {
            (stored.last_error, stored.failed_at) = (Some(error.to_string()), Some(Utc::now()));
            stored.failures += 1;
            Ok(Some(error))
        }
    }
}
