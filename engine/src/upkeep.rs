//! Checks a lake, mends it, and takes repositories out of it.

use std::collections::BTreeSet;

use prlake_datasets::lake::{Damage, Harm, Holds, RepoState, Verified, Writer};
use prlake_datasets::tables::{self, Build, ChangeVector, ForgeItem, Review, Row, Table, TrackerItem};
use tokio::runtime::Handle;

use crate::error::suggestion;
use crate::records::edit_rows;
use crate::{Engine, Error, IngestOptions, Progress, Repos, Result};

const DAMAGED: &str = "its records in the lake were damaged; run `prlake ingest`";

/// How to mend a lake.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RepairOptions {
    /// Also give up the damaged files that nothing can make again, so that the rest of their tables can be read.
    pub accept_loss: bool,
}

/// What a repair did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Repaired {
    /// Sentences for the reader.
    pub notes: Vec<String>,
    /// The lake as it is now.
    pub left: Verified,
}

impl Engine {
    /// The repository to check, or `None` for all.
    async fn only(&self, repos: &Repos) -> Result<Option<String>> {
        let Repos::Named(wanted) = repos else { return Ok(None) };
        match self.lake.names().await {
            Ok(names) if !names.contains(wanted) => {
                Ok(Some(self.select(&*self.snapshot_for(repos).await?, repos)?[0].0.into()))
            }
            _ => Ok(Some(wanted.clone())),
        }
    }

    /// Reads every file of the repository that is named, or of all, and compares it with the snapshot.
    pub async fn verify(&self, repos: Repos) -> Result<Verified> {
        // It names the files of every branch.
        self.refuse_writing()?;
        let verified = self.lake.verify(self.only(&repos).await?.as_deref()).await?;
        if verified.files == 0 && verified.damage.is_empty() && verified.unfinished.is_empty() {
            self.select(&*self.snapshot().await?, &Repos::All)?;
        }
        Ok(verified)
    }

    /// Makes again what is damaged and can be derived: from the snapshot's copy, the clone, the
    /// trackers' files or other tables. Decisions, imports and stored reports are never dropped.
    pub async fn repair<P: Progress + Send + 'static>(
        &self,
        repos: Repos,
        options: RepairOptions,
        progress: impl Fn() -> P,
    ) -> Result<Repaired> {
        self.refuse_writing()?;
        let mut notes = self.lake.restore_snapshot().await?;
        let (only, found) = (self.only(&repos).await?, self.verify(repos.clone()).await?);
        let snapshot = self.lake.snapshot_of(|name| only.as_deref().is_none_or(|only| only == name)).await?;
        let unread = snapshot.repos.iter().filter(|(_, state)| needs_ingest(state)).map(|(repo, _)| repo);
        let harmed: BTreeSet<&String> = found
            .damage
            .iter()
            .flat_map(|damage| &damage.repo)
            .chain(&found.unfinished)
            .chain(unread)
            .collect();
        for repo in harmed {
            let own: Vec<Damage> =
                found.damage.iter().filter(|damage| damage.repo.as_ref() == Some(repo)).cloned().collect();
            let mut done = self.mend_files(repo, own, options.accept_loss).await?;
            let state = self.lake.repo(repo).await?.unwrap_or_default();
            if needs_ingest(&state) {
                let mut same = IngestOptions::default();
                (same.name, same.keep_since) = (Some(repo.clone()), true);
                done.push(match self.ingest(&state.source.mirror, same, progress()).await {
                    Ok(_) => "read its clone again".into(),
                    Err(Error::Data(prlake_datasets::Error::NotARepository(_))) => {
                        "its clone is not here; give it with `prlake ingest <path|url> --name <this name>`"
                            .into()
                    }
                    Err(error) => error.to_string(),
                });
            }
            done.extend(self.refresh_trackers(repo).await?.iter().map(Error::to_string));
            notes.extend(done.into_iter().map(|note| format!("{repo}: {note}.")));
        }
        let left = if notes.is_empty() { found } else { self.lake.verify(only.as_deref()).await? };
        Ok(Repaired { notes, left })
    }

    async fn mend_files(&self, repo: &str, damage: Vec<Damage>, accept_loss: bool) -> Result<Vec<String>> {
        let (lake, repo, runtime) = (self.lake.clone(), repo.to_owned(), Handle::current());
        let mend = move || {
            let begin = || Writer::begin(&lake, &repo, runtime.clone(), &|_| ());
            let mut done = BTreeSet::new();
            let (strays, listed): (Vec<_>, Vec<_>) =
                damage.iter().partition(|damage| matches!(damage.harm, Harm::Stray | Harm::Foreign));
            if listed.is_empty() || !strays.is_empty() {
                begin()?.sweep()?;
                done.insert(
                    "cleared its folders of unlisted files; any rows that people made are in _lost/".into(),
                );
            }
            if !listed.is_empty() {
                let mut writer = begin()?;
                done.extend(listed.iter().filter_map(|damage| mend_file(&mut writer, damage, accept_loss)));
                if listed.iter().any(|damage| damage.table.as_deref() == Some(Review::TABLE.name)) {
                    edit_rows(&mut writer, |items: &mut Vec<ForgeItem>| {
                        items.iter_mut().for_each(|item| item.is_reviews_read = false);
                        Ok(())
                    })?;
                }
                writer.commit()?;
            }
            Ok(done.into_iter().collect())
        };
        tokio::task::spawn_blocking(mend).await?
    }

    /// Removes a repository and all its files, with its decisions, imports and stored reports.
    pub async fn forget(&self, repo: &str) -> Result<()> {
        self.refuse_writing()?;
        let names = self.lake.names().await?;
        // One that was cut after its commit has left its files.
        if !names.iter().any(|name| name == repo) && !self.lake.is_being_written(repo).await? {
            let hint = if names.is_empty() {
                "it is empty".into()
            } else {
                suggestion(repo, names.iter().map(String::as_str))
            };
            return Err(Error::NotFound(format!(
                "the lake has no repository named exactly {repo:?}; {hint}"
            )));
        }
        let (lake, repo, runtime) = (self.lake.clone(), repo.to_owned(), Handle::current());
        Ok(tokio::task::spawn_blocking(move || Writer::begin(&lake, &repo, runtime, &|_| ())?.forget())
            .await??)
    }
}

fn needs_ingest(state: &RepoState) -> bool {
    state.source.fingerprint.is_empty() && tables::FROM_GIT.iter().any(|table| !state.files(table).is_empty())
}

/// A file is dropped only if its rows come back, and answers say what is lacking until they do. One
/// of git's stays, as an error, until the ingest that replaces it.
fn mend_file(writer: &mut Writer, damage: &Damage, accept_loss: bool) -> Option<String> {
    let Some(table) = tables::all().find(|table| damage.table.as_deref() == Some(table.name)) else {
        writer.drop_bundle(&damage.path);
        return Some("replaced a bundle".into());
    };
    let (state, name) = (&mut writer.state, table.name);
    let is = |other: &Table| other.name == name;
    let file = state.files(table).iter().find(|file| file.path == damage.path)?;
    let (is_empty, is_of_git) = (file.rows == 0, tables::FROM_GIT.iter().any(|other| is(other)));
    if is_of_git {
        state.source.read_again();
    }
    let note = if is_empty {
        None
    } else if is_of_git {
        return None;
    } else if is(ChangeVector::TABLE) {
        Some("dropped damaged vectors; `prlake embed` makes them again".into())
    } else if tables::is_derived(table) {
        Some(format!("made {name} again"))
    } else if let Some(note) = read_sources_again(state, table) {
        Some(note)
    } else if accept_loss {
        Some(format!("gave up the rows of {}", damage.path))
    } else {
        return Some(format!(
            "nothing can make {name} again; restore its files from a backup, or give them up with --accept-loss"
        ));
    };
    state.tables.get_mut(name)?.retain(|file| file.path != damage.path);
    note
}

/// Marks every source of a table to be read again. `None` if it has none, or one is gone.
fn read_sources_again(state: &mut RepoState, table: &Table) -> Option<String> {
    let kinds = [(TrackerItem::TABLE, Holds::Items), (Build::TABLE, Holds::Builds)];
    let holds = kinds.iter().find(|kind| kind.0.name == table.name).map(|kind| kind.1);
    let files =
        state.trackers.iter_mut().filter(|tracker| Some(tracker.holds) == holds && tracker.path.is_some());
    let files: Vec<_> = files.collect();
    let is_of_forge =
        [ForgeItem::TABLE, Review::TABLE, Build::TABLE].iter().any(|other| other.name == table.name);
    let forge = state.forge.as_mut().filter(|forge| is_of_forge && forge.is_begun());
    if (files.is_empty() && forge.is_none())
        || !files.iter().flat_map(|tracker| &tracker.path).all(|path| path.exists())
    {
        return None;
    }
    for tracker in files {
        (tracker.last_error, tracker.failures) = (Some(DAMAGED.into()), 0);
    }
    Some(forge.map_or(format!("read the files of {} again", table.name), |forge| {
        forge.read_again(DAMAGED);
        format!("dropped the damaged part of {}; the next `prlake ingest` reads it from GitHub", table.name)
    }))
}
