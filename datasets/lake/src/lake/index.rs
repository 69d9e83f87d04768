//! Finds and reads the newest snapshot file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::store::{MISSING, REQUESTS_AT_ONCE};
use super::{FORMAT_VERSION, Lake, RepoState, Snapshot, layout, reading_path};
use crate::error::unreadable;
use crate::{Error, Result, tables};

/// A snapshot as it is stored. In a large lake it only points to each repository's state.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Index<E = RepoEntry> {
    pub format: u32,
    pub number: u64,
    pub repos: BTreeMap<String, E>,
    /// For a repository whose lease was taken over, the first generation that may still commit.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fences: BTreeMap<String, u64>,
    /// Changes whenever the file does. It is empty for a lake that was never written.
    #[serde(skip)]
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum RepoEntry {
    Inline(#[serde(serialize_with = "serialize_shared")] Arc<RepoState>),
    InFile(StatePointer),
}

/// The file that has a repository's state, and the fields that are needed to find and fence the repository
/// without reading it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StatePointer {
    pub state: String,
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub checksum: String,
    pub writer: String,
    pub mirror: PathBuf,
}

fn serialize_shared<S: serde::Serializer>(state: &Arc<RepoState>, serializer: S) -> Result<S::Ok, S::Error> {
    RepoState::serialize(state, serializer)
}

impl Default for RepoEntry {
    fn default() -> Self {
        Self::Inline(Arc::default())
    }
}

impl RepoEntry {
    fn mirror(&self) -> &Path {
        match self {
            Self::Inline(state) => &state.source.mirror,
            Self::InFile(pointer) => &pointer.mirror,
        }
    }
}

impl Index {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        fn with<E: DeserializeOwned>(bytes: &[u8], entry: fn(E) -> RepoEntry) -> serde_json::Result<Index> {
            let Index { format, number, repos, fences, version } = serde_json::from_slice::<Index<E>>(bytes)?;
            let repos = repos.into_iter().map(|(name, stored)| (name, entry(stored))).collect();
            Ok(Index { format, number, repos, fences, version })
        }
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let parsed = match serde_json::from_slice::<Versioned>(bytes).map_err(unreadable(path))?.format {
            ..=1 => with(bytes, |state: RepoState| RepoEntry::Inline(Arc::new(state))),
            FORMAT_VERSION => with(bytes, RepoEntry::InFile),
            found => return Err(Error::NewerFormat { found, supported: FORMAT_VERSION }),
        };
        // Refuse numbers that could overflow when they are incremented.
        let is_possible = |index: &Self| index.fences.values().chain([&index.number]).all(|&n| n < 1 << 62);
        Some(parsed.map_err(unreadable(path))?)
            .filter(is_possible)
            .ok_or_else(|| unreadable(path)("it has an impossible number"))
    }

    /// The id of the writer that last committed a repository. It is empty if none has.
    pub fn writer_of(&self, repo: &str) -> &str {
        match self.repos.get(repo) {
            Some(RepoEntry::Inline(state)) => &state.writer,
            Some(RepoEntry::InFile(pointer)) => &pointer.writer,
            None => "",
        }
    }

    pub fn fence_of(&self, repo: &str) -> u64 {
        self.fences.get(repo).copied().unwrap_or_default()
    }
}

/// What a snapshot's own file says. In a large lake that is not the repositories' states.
#[doc(hidden)]
#[derive(Debug)]
pub struct UnreadSnapshot(Arc<Index>);

impl UnreadSnapshot {
    /// Changes whenever the file does. An empty lake's is empty.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// The snapshot's number.
    pub fn number(&self) -> u64 {
        self.0.number
    }

    /// The names of the repositories.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.repos.keys().map(String::as_str)
    }
}

impl Snapshot {
    /// Reads a snapshot's file. The repositories whose state is in a file of its own are left out.
    #[doc(hidden)]
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        let Index { format, number, repos, .. } = Index::parse(path, bytes)?;
        let whole = repos.into_iter().filter_map(|(name, entry)| match entry {
            RepoEntry::Inline(state) => Some((name, Arc::unwrap_or_clone(state))),
            RepoEntry::InFile(_) => None,
        });
        Ok(Self { format, number, repos: whole.collect() })
    }
}

impl Lake {
    /// The newest snapshot. A lake that was never written has an empty one, numbered 0.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_of(|_| true).await
    }

    /// The newest snapshot with only some repositories. In a large lake, each costs a read.
    pub async fn snapshot_of(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Snapshot> {
        self.load(&*self.index().await?, is_wanted).await
    }

    /// The newest snapshot and its version, unless that is `known`. An empty lake's version is empty.
    pub async fn snapshot_unless(&self, known: &str) -> Result<Option<(String, Snapshot)>> {
        let index = self.index().await?;
        if index.version == known {
            return Ok(None);
        }
        Ok(Some((index.version.clone(), self.load(&index, |_| true).await?)))
    }

    /// The newest snapshot, before any state is read.
    #[doc(hidden)]
    pub async fn newest(&self) -> Result<UnreadSnapshot> {
        self.index().await.map(UnreadSnapshot)
    }

    /// Some repositories of a snapshot. A state that `known` has too is not read again.
    #[doc(hidden)]
    pub async fn load_unless_known(
        &self,
        UnreadSnapshot(index): &UnreadSnapshot,
        is_wanted: impl Fn(&str) -> bool,
        known: &Snapshot,
    ) -> Result<Snapshot> {
        let is_known = |name: &str| {
            let writer = known.repos.get(name).map(|state| state.writer.as_str());
            writer.is_some_and(|writer| !writer.is_empty() && writer == index.writer_of(name))
        };
        let mut snapshot = self.load(index, |name| is_wanted(name) && !is_known(name)).await?;
        let kept = known.repos.iter().filter(|(name, _)| is_wanted(name) && is_known(name));
        snapshot.repos.extend(kept.map(|(name, state)| (name.clone(), state.clone())));
        Ok(snapshot)
    }

    /// What the newest snapshot holds of one repository.
    pub async fn repo(&self, name: &str) -> Result<Option<RepoState>> {
        self.state_in(&*self.index().await?, name).await
    }

    /// The name of the repository that was read from this git directory.
    pub async fn name_of_mirror(&self, git_dir: &Path) -> Result<Option<String>> {
        let index = self.index().await?;
        Ok(index.repos.iter().find(|(_, entry)| entry.mirror() == git_dir).map(|(name, _)| name.clone()))
    }

    /// The names of the repositories.
    pub async fn names(&self) -> Result<Vec<String>> {
        Ok(self.index().await?.repos.keys().cloned().collect())
    }

    async fn load(&self, index: &Index, is_wanted: impl Fn(&str) -> bool) -> Result<Snapshot> {
        let names: Vec<String> = index.repos.keys().filter(|name| is_wanted(name)).cloned().collect();
        let states = stream::iter(names).map(|name| async move {
            let state = self.state_in(index, &name).await?;
            Ok::<_, Error>((name, state.unwrap_or_default()))
        });
        let repos = states.buffered(REQUESTS_AT_ONCE).try_collect().await?;
        Ok(Snapshot { format: index.format, number: index.number, repos })
    }

    pub(super) async fn state_in(&self, index: &Index, repo: &str) -> Result<Option<RepoState>> {
        match index.repos.get(repo) {
            None => Ok(None),
            Some(RepoEntry::Inline(state)) => Ok(Some(RepoState::clone(state))),
            Some(RepoEntry::InFile(StatePointer { state, bytes, checksum, .. })) => {
                let json = self
                    .reader()?
                    .get_range(&reading_path::of(state, *bytes, checksum, None)?, 0..*bytes)
                    .await;
                serde_json::from_slice(&json.map_err(self.read_error(state))?)
                    .map(Some)
                    .map_err(unreadable(state))
            }
        }
    }

    pub(super) async fn index(&self) -> Result<Arc<Index>> {
        let last = || self.last_index.lock().unwrap_or_else(PoisonError::into_inner);
        // A writer may replace the snapshot between the listing and the read, so a file counts as missing
        // only after two misses in a row.
        let mut missed = None;
        loop {
            let listed = self.list(layout::SNAPSHOTS).await?;
            // A snapshot's copy counts too, so that a lost snapshot is reported and does not fall back to
            // an older one.
            let Some(number) = listed.iter().filter_map(|file| layout::number(&file.location)).max() else {
                if missed.replace(None) == Some(None) {
                    return Err(unreadable(layout::SNAPSHOTS)(MISSING));
                } else if self.has_data().await? {
                    continue;
                }
                return Ok(Arc::default());
            };
            let path = layout::snapshot_path(number);
            // A lake that was deleted and created again reuses numbers, so the version includes the file's
            // metadata.
            let file = listed.iter().find(|file| file.location == path);
            let version =
                format!("{number} {:?}", file.map(|file| (file.last_modified, file.size, &file.e_tag)));
            let known = last().clone();
            if known.version == version && file.is_some() {
                return Ok(known);
            }
            let read = match self.read_snapshot(&path).await {
                Err(Error::LakeRead { .. }) if missed.replace(Some(number)) != Some(Some(number)) => continue,
                read => read?,
            };
            let index = Arc::new(Index { version, number, ..read });
            *last() = index.clone();
            return Ok(index);
        }
    }

    /// Whether the lake has table files, which without a snapshot means damage: the first snapshot is
    /// written before the first file. Early releases wrote it last, so the derived files of an interrupted
    /// first ingest do not count.
    async fn has_data(&self) -> Result<bool> {
        let top = self.store()?.list_with_delimiter(None).await.map_err(self.unreachable())?;
        let folders = top.common_prefixes.into_iter().map(String::from);
        let folders = folders.filter(|folder| tables::all().any(|table| table.name == folder));
        let files = self.list_all(folders.collect()).await?.into_iter().map(|file| file.location);
        let mut paths = files.filter(layout::is_own_file).filter_map(|path| layout::parse(&path));
        Ok(paths
            .any(|parsed| !(tables::is_derived(parsed.table) && self.has_unfinished_writer(&parsed.repo))))
    }
}
