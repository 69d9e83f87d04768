//! Finds and reads the newest snapshot file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::store::{MISSING, REQUESTS_AT_ONCE};
use super::{FORMAT_VERSION, Lake, RepoState, Snapshot, layout};
use crate::error::unreadable;
use crate::{Error, Result, tables};

/// A snapshot as it is stored. In a large lake it only points to each repository's state.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Index<E = Entry> {
    pub format: u32,
    pub number: u64,
    pub repos: BTreeMap<String, E>,
    /// For a repository whose lease was taken over, the first generation that may still commit.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fences: BTreeMap<String, u64>,
    /// Differs whenever the file does. It is empty for a lake that was never written.
    #[serde(skip)]
    pub version: String,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(super) enum Entry {
    Whole(#[serde(serialize_with = "pointee")] Arc<RepoState>),
    Filed(Pointer),
}

/// Where a repository's state is, and what is needed of it to find and fence the repository.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pointer {
    pub state: String,
    pub bytes: u64,
    pub writer: String,
    pub mirror: PathBuf,
}

fn pointee<S: serde::Serializer>(state: &Arc<RepoState>, serializer: S) -> Result<S::Ok, S::Error> {
    RepoState::serialize(state, serializer)
}

impl Default for Entry {
    fn default() -> Self {
        Self::Whole(Arc::default())
    }
}

impl Entry {
    fn mirror(&self) -> &Path {
        match self {
            Self::Whole(state) => &state.source.mirror,
            Self::Filed(pointer) => &pointer.mirror,
        }
    }
}

impl Index {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        fn with<E: DeserializeOwned>(bytes: &[u8], entry: fn(E) -> Entry) -> serde_json::Result<Index> {
            let Index { format, number, repos, fences, version } = serde_json::from_slice::<Index<E>>(bytes)?;
            let repos = repos.into_iter().map(|(name, held)| (name, entry(held))).collect();
            Ok(Index { format, number, repos, fences, version })
        }
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let parsed = match serde_json::from_slice::<Versioned>(bytes).map_err(unreadable(path))?.format {
            ..=1 => with(bytes, |state: RepoState| Entry::Whole(Arc::new(state))),
            FORMAT_VERSION => with(bytes, Entry::Filed),
            found => return Err(Error::NewerFormat { found, supported: FORMAT_VERSION }),
        };
        // Numbers stay far from where they would overflow.
        let is_possible = |index: &Self| index.fences.values().chain([&index.number]).all(|&n| n < 1 << 62);
        Some(parsed.map_err(unreadable(path))?)
            .filter(is_possible)
            .ok_or_else(|| unreadable(path)("it has an impossible number"))
    }

    /// The id of the writer that last committed a repository. It is empty if none has.
    pub fn writer_of(&self, repo: &str) -> &str {
        match self.repos.get(repo) {
            Some(Entry::Whole(state)) => &state.writer,
            Some(Entry::Filed(pointer)) => &pointer.writer,
            None => "",
        }
    }

    pub fn fence_of(&self, repo: &str) -> u64 {
        self.fences.get(repo).copied().unwrap_or_default()
    }
}

impl Snapshot {
    /// Reads a snapshot's file. The repositories whose state is in a file of its own are left out.
    #[doc(hidden)]
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        let Index { format, number, repos, .. } = Index::parse(path, bytes)?;
        let whole = repos.into_iter().filter_map(|(name, entry)| match entry {
            Entry::Whole(state) => Some((name, Arc::unwrap_or_clone(state))),
            Entry::Filed(_) => None,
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
            Some(Entry::Whole(state)) => Ok(Some(RepoState::clone(state))),
            Some(Entry::Filed(Pointer { state, bytes, .. })) => {
                let json = self.reader()?.get_range(&layout::store_path(state)?, 0..*bytes).await;
                serde_json::from_slice(&json.map_err(self.failed_on(state))?)
                    .map(Some)
                    .map_err(unreadable(state))
            }
        }
    }

    pub(super) async fn index(&self) -> Result<Arc<Index>> {
        let last = || self.last_index.lock().unwrap_or_else(PoisonError::into_inner);
        // A writer may overtake a reader between its two requests, so a file is missing only twice in a row.
        let mut missed = None;
        loop {
            let listed = self.list(layout::SNAPSHOTS).await?;
            // A copy counts, so that a lost snapshot is not taken for one that never was.
            let Some(number) = listed.iter().filter_map(|file| layout::number(&file.location)).max() else {
                if missed.replace(None) == Some(None) {
                    return Err(unreadable(layout::SNAPSHOTS)(MISSING));
                } else if self.has_data().await? {
                    continue;
                }
                return Ok(Arc::default());
            };
            let path = layout::snapshot_path(number);
            // A lake that was made anew uses the same numbers again.
            let file = listed.iter().find(|file| file.location == path);
            let version =
                format!("{number} {:?}", file.map(|file| (file.last_modified, file.size, &file.e_tag)));
            let known = last().clone();
            if known.version == version && file.is_some() {
                return Ok(known);
            }
            let bytes = match self.get(&path).await {
                Err(Error::LakeRead { .. }) if missed.replace(Some(number)) != Some(Some(number)) => continue,
                read => read?,
            };
            let index = Arc::new(Index { version, number, ..Index::parse(path.as_ref(), &bytes)? });
            *last() = index.clone();
            return Ok(index);
        }
    }

    /// A lake's first snapshot is written before its first file, so files with none are damage. Early
    /// releases wrote it after them, and so left such files if their first ingest was cut.
    async fn has_data(&self) -> Result<bool> {
        let top = self.store()?.list_with_delimiter(None).await.map_err(self.unreachable())?;
        let folders = top.common_prefixes.into_iter().map(String::from);
        let folders = folders.filter(|folder| tables::all().any(|table| table.name == folder));
        let files = self.list_all(folders.collect()).await?.into_iter().map(|file| file.location);
        let mut places = files.filter(layout::is_own_file).filter_map(|path| layout::parse(&path));
        Ok(places.any(|place| !(tables::is_derived(place.table) && self.has_unfinished_writer(&place.repo))))
    }
}
