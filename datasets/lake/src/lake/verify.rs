//! Checks a lake's files against its snapshot.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use serde::Serialize;
use tracing::info;

use super::index::Index;
use super::store::{MISSING, REQUESTS_AT_ONCE, none_if_missing};
use super::{DataFile, Lake, RepoState, layout, parquet_file};
use crate::{Error, Result, tables};

/// What is wrong with a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Harm {
    /// It is not there.
    Missing,
    /// It is shorter or longer than the snapshot says.
    WrongSize,
    /// Its bytes are not those that were written.
    Corrupt,
    /// prlake wrote it, but the snapshot does not list it. Readers that go by folders get its rows.
    Stray,
    /// The same, for a Parquet file that something else put in a table's folder.
    Foreign,
    /// It is a Delta log that does not agree with the snapshot.
    Stale,
}

/// One damaged file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Damage {
    /// Its repository, unless it is the snapshot or is in `_delta/`.
    pub repo: Option<String>,
    /// Its table, unless it is the snapshot, a state or a bundle.
    pub table: Option<String>,
    /// Its path below the lake.
    pub path: String,
    /// What is wrong.
    pub harm: Harm,
    /// What is wrong, as a sentence.
    pub detail: String,
}

/// What a check found.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Verified {
    /// The number of the snapshot, if it could be read. If not, no other file was checked.
    pub snapshot: Option<u64>,
    /// How many Parquet files were read.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// The damaged files.
    pub damage: Vec<Damage>,
    /// The repositories with unlisted files and a writer that is running or was interrupted.
    pub unfinished: Vec<String>,
    /// The repositories whose tables of git are in doubt until an ingest has read the clone again.
    pub unread: Vec<String>,
    /// The tables whose Delta log is behind the snapshot, while a writer is running or was interrupted.
    pub lagging: Vec<String>,
}

impl Verified {
    /// Whether nothing is damaged or in doubt.
    pub fn is_sound(&self) -> bool {
        self.damage.is_empty() && self.unread.is_empty()
    }
}

type Finding = Option<(Harm, String)>;

fn damage_from_error(repo: Option<&str>, error: Error) -> Result<Damage> {
    let Error::LakeRead { file, cause } = error else { return Err(error) };
    let harm = if cause == MISSING { Harm::Missing } else { Harm::Corrupt };
    Ok(Damage { repo: repo.map(str::to_owned), table: None, path: file, harm, detail: cause })
}

pub(super) fn check_file(file: &DataFile, bytes: Option<Bytes>) -> Finding {
    let Some(bytes) = bytes else { return Some((Harm::Missing, MISSING.into())) };
    if bytes.len() as u64 != file.bytes {
        return Some((Harm::WrongSize, format!("it has {} bytes, not {}", bytes.len(), file.bytes)));
    } else if file.checksum.is_some() {
        return (!file.has_checksum_of(&bytes)).then(|| (Harm::Corrupt, "its checksum differs".into()));
    }
    match parquet_file::decode(bytes, &[]).map(|batch| batch.num_rows() as u64) {
        Ok(rows) if rows == file.rows => None,
        Ok(rows) => Some((Harm::Corrupt, format!("it has {rows} rows, not {}", file.rows))),
        Err(cause) => Some((Harm::Corrupt, cause.to_string())),
    }
}

impl Lake {
    /// Reads every file of one repository or of all, bypassing any cache. It takes no lock.
    pub async fn verify(&self, only: Option<&str>) -> Result<Verified> {
        let retired = self.retired_paths().await?;
        let index = match self.index().await {
            Ok(index) => index,
            Err(error) => {
                info!(%error, "the snapshot cannot be read, so no file is verified");
                return Ok(Verified { damage: vec![damage_from_error(None, error)?], ..Verified::default() });
            }
        };
        let uncached = Self { cache: None, ..self.clone() };
        let mut verified = Verified { snapshot: Some(index.number), ..Verified::default() };
        verified.damage = self.damaged_snapshots().await?;
        let mut unlisted = self.files_by_repo(only).await?;
        for repo in index.repos.keys().filter(|repo| only.is_none_or(|only| only == *repo)) {
            let listed = unlisted.entry(repo.clone()).or_default();
            verified.damage.extend(self.verify_replaced(repo, index.writer_of(repo)).await?);
            match uncached.state_in(&index, repo).await {
                Ok(state) => {
                    let state = state.unwrap_or_default();
                    info!(
                        repo,
                        files = state.tables.values().map(Vec::len).sum::<usize>(),
                        "verifying a repository"
                    );
                    self.verify_files(repo, &state, &mut verified).await?;
                    let live = state.paths();
                    listed.retain(|path| !live.contains(path.as_str()));
                    verified.damage.extend(live.iter().filter(|&&path| retired.contains(path)).map(
                        |&path| Damage {
                            repo: Some(repo.clone()),
                            table: path.split('/').next().map(str::to_owned),
                            path: path.to_owned(),
                            harm: Harm::Missing,
                            detail: "a commit replaced it, and that commit's snapshot is lost".into(),
                        },
                    ));
                    verified.unread.extend(state.needs_ingest().then(|| repo.clone()));
                }
                Err(error) => {
                    verified.damage.push(damage_from_error(Some(repo), error)?);
                    listed.clear();
                }
            }
        }
        for (repo, paths) in unlisted.into_iter().filter(|(_, paths)| !paths.is_empty()) {
            self.verify_unlisted(repo, paths, &mut verified).await?;
        }
        self.verify_delta(only, &mut verified).await?;
        info!(
            snapshot = index.number,
            files = verified.files,
            bytes = verified.bytes,
            damaged = verified.damage.len(),
            "verified the lake"
        );
        Ok(verified)
    }

    /// The original paths of the files in `_retired`. If a snapshot that is read afterwards lists one of
    /// them, a later snapshot was lost.
    pub(super) async fn retired_paths(&self) -> Result<BTreeSet<String>> {
        let files = self.list(layout::RETIRED).await?;
        Ok(files
            .iter()
            .filter_map(|file| layout::before_retirement(&file.location))
            .map(str::to_owned)
            .collect())
    }

    /// The Parquet files in the tables' folders.
    pub(super) async fn files_by_repo(
        &self,
        only: Option<&str>,
    ) -> Result<BTreeMap<String, BTreeSet<String>>> {
        let folder = |table: &str| only.map_or(table.to_owned(), |repo| layout::repo_folder(table, repo));
        let mut files = BTreeMap::<_, BTreeSet<_>>::new();
        for file in self.list_all(tables::all().map(|table| folder(table.name)).collect()).await? {
            if let Some(place) = layout::parse(&file.location) {
                files.entry(place.repo).or_default().insert(String::from(file.location));
            }
        }
        Ok(files)
    }

    /// Reads a file, also if an ingest has retired it meanwhile. `None` if it is missing.
    async fn fetch(&self, path: &str) -> Result<Option<Bytes>> {
        let (reader, location) = (self.reader()?, layout::store_path(path)?);
        none_if_missing(async { reader.get(&location).await?.bytes().await }.await)
            .map_err(self.unreachable())
    }

    async fn verify_files(&self, repo: &str, state: &RepoState, verified: &mut Verified) -> Result<()> {
        // An object is a table's file, or a bundle with its members.
        let mut objects = BTreeMap::<String, (Option<String>, Vec<DataFile>)>::new();
        for (table, file) in
            state.tables.iter().flat_map(|(table, files)| files.iter().map(move |file| (table, file)))
        {
            (verified.files, verified.bytes) = (verified.files + 1, verified.bytes + file.bytes);
            objects.insert(file.path.clone(), (Some(table.clone()), vec![file.clone()]));
            if let Some(bundle) = &file.bundle {
                objects.entry(bundle.path.clone()).or_default().1.push(file.clone());
            }
        }
        let checks = stream::iter(objects).map(|(path, (table, files))| async move {
            let bytes = self.fetch(&path).await?;
            let found = files.iter().find_map(|file| {
                let offset = file.bundle.as_ref().filter(|_| table.is_none()).map(|bundle| bundle.offset);
                let part = |bytes: Bytes| {
                    let at = |place: u64| bytes.len().min(place as usize);
                    offset.map_or(bytes.clone(), |start| {
                        bytes.slice(at(start)..at(start.saturating_add(file.bytes)))
                    })
                };
                check_file(file, bytes.clone().map(part))
            });
            if let Some(cache) = &self.cache {
                cache.check(&path, bytes.as_deref().unwrap_or_default());
            }
            let repo = Some(repo.to_owned());
            Ok::<_, Error>(found.map(|(harm, detail)| Damage { repo, table, path, harm, detail }))
        });
        let found: Vec<_> = checks.buffered(REQUESTS_AT_ONCE).try_collect().await?;
        verified.damage.extend(found.into_iter().flatten());
        Ok(())
    }

    /// Reports the files that no snapshot lists. It checks them again, since a writer may have committed or
    /// removed them after the first listing.
    async fn verify_unlisted(
        &self,
        repo: String,
        paths: BTreeSet<String>,
        verified: &mut Verified,
    ) -> Result<()> {
        let still_there = self.files_by_repo(Some(&repo)).await?.remove(&repo).unwrap_or_default();
        if self.is_being_written(&repo).await? {
            verified.unfinished.push(repo);
            return Ok(());
        }
        let newest: &Index = &*self.index().await?;
        let state = self.state_in(newest, &repo).await?.unwrap_or_default();
        let live = state.paths();
        for path in paths.intersection(&still_there).filter(|path| !live.contains(path.as_str())) {
            let location = layout::store_path(path)?;
            if none_if_missing(self.store()?.head(&location).await).map_err(self.unreachable())?.is_some() {
                verified.damage.push(Damage {
                    repo: Some(repo.clone()),
                    table: layout::parse(&location).map(|place| place.table.name.to_owned()),
                    path: path.clone(),
                    harm: if layout::is_own_file(&location) { Harm::Stray } else { Harm::Foreign },
                    detail: "the snapshot does not list it".into(),
                });
            }
        }
        Ok(())
    }
}
