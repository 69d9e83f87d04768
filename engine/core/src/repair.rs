//! Verifies and repairs a lake, and removes repositories from it.

use std::collections::BTreeSet;

use prlake_datasets::ingest::{Options as IngestOptions, Progress};
use prlake_datasets::lake::{Damage, Harm, Holds, RepoState, Verified, Writer};
use prlake_datasets::tables::{
    self, Build, ChangeVector, ConversationComment, ForgeItem, ItemFacts, PullEvent, Review, Row, StoredGap,
    SubmittedReview, Table, TrackerItem,
};
use prlake_error::{Error, Result};
use prlake_records::edit_rows;
use prlake_records::names::suggestion;
use prlake_records::trackers::{DAMAGED, is_readable};
use tokio::runtime::Handle;

use crate::{Engine, Repos};

/// How to repair a lake.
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
    async fn only_repo(&self, repos: &Repos) -> Result<Option<String>> {
        let Repos::Named(wanted) = repos else { return Ok(None) };
        match self.lake().names().await {
            Ok(names) if !names.contains(wanted) => Ok(Some(self.name_of(repos).await?)),
            _ => Ok(Some(wanted.clone())),
        }
    }

    /// Reads every file of the repository that is named, or of all, and compares it with the snapshot.
    pub async fn verify(&self, repos: Repos) -> Result<Verified> {
        // The result names the files of every branch, so a restricted caller may not see it.
        self.refuse_writing()?;
        let verified = self.lake().verify(self.only_repo(&repos).await?.as_deref()).await?;
        if verified.files == 0 && verified.damage.is_empty() && verified.unfinished.is_empty() {
            self.select(&*self.snapshot().await?, &Repos::All)?;
        }
        Ok(verified)
    }

    /// Rebuilds the damaged files that can be derived from the snapshot's copy, the clone, the trackers'
    /// files or other tables. Decisions, imports and stored reports are never dropped.
    pub async fn repair<P: Progress + Send + 'static>(
        &self,
        repos: Repos,
        options: RepairOptions,
        progress: impl Fn() -> P,
    ) -> Result<Repaired> {
        self.refuse_writing()?;
        let mut notes = self.lake().restore_snapshot().await?;
        let (only_repo, found) = (self.only_repo(&repos).await?, self.verify(repos.clone()).await?);
        let damaged_repos: BTreeSet<&String> = found
            .damage
            .iter()
            .flat_map(|damage| &damage.repo)
            .chain(&found.unfinished)
            .chain(&found.unread)
            .collect();
        for &repo in &damaged_repos {
            let repo_damage: Vec<Damage> =
                found.damage.iter().filter(|damage| damage.repo.as_ref() == Some(repo)).cloned().collect();
            let mut done = self.repair_files(repo, repo_damage, options.accept_loss, progress()).await?;
            let state = self.lake().repo(repo).await?.unwrap_or_default();
            if state.needs_ingest() {
                let mut same = IngestOptions::default();
                (same.name, same.keep_since) = (Some(repo.clone()), true);
                done.push(match self.ingest(&state.source.mirror, same, progress()).await {
                    Ok(_) => "read its clone again".into(),
                    Err(Error::Data(prlake_datasets::Error::NotARepository(_))) => {
                        "its clone is not here; give it with `prlake ingest <path|url> --name <this name>`"
                            .into()
                    }
                    Err(Error::Data(prlake_datasets::Error::LakeRead { file, .. })) => {
                        format!("its clone can be read again once {file} is restored or given up")
                    }
                    Err(error) => error.to_string(),
                });
            }
            let failures = self.refresh_trackers(repo).await.unwrap_or_else(|error| vec![error]);
            done.extend(failures.iter().map(Error::to_string));
            self.refresh_ledger(repo, progress()).await?;
            notes.extend(done.into_iter().map(|note| format!("{repo}: {note}.")));
        }
        let is_delta_changed = self.lake().repair_delta(&found.damage).await?;
        if is_delta_changed {
            let done = if self.lake().has_delta().await? { "Updated" } else { "Removed" };
            notes.push(format!("{done} the Delta logs."));
        }
        let left = if damaged_repos.is_empty() && !is_delta_changed {
            found.clone()
        } else {
            self.lake().verify(only_repo.as_deref()).await?
        };
        Ok(Repaired { notes, left })
    }

    async fn repair_files(
        &self,
        repo: &str,
        damage: Vec<Damage>,
        accept_loss: bool,
        progress: impl Progress + Send + 'static,
    ) -> Result<Vec<String>> {
        let (lake, repo, runtime) = (self.lake().clone(), repo.to_owned(), Handle::current());
        let repair = move || {
            let begin =
                || Writer::begin(&lake, &repo, runtime.clone(), &|holder| progress.waiting_for(holder));
            let mut done = BTreeSet::new();
            let set_aside = begin()?.sweep()?;
            done.extend((set_aside > 0).then(|| {
                format!("moved unlisted files to _lost/, as nothing can make them again: {set_aside}")
            }));
            let listed: Vec<_> =
                damage.iter().filter(|damage| !matches!(damage.harm, Harm::Stray | Harm::Foreign)).collect();
            if !listed.is_empty() {
                let mut writer = begin()?;
                for damage in &listed {
                    done.extend(repair_file(&mut writer, &repo, damage, accept_loss)?);
                }
                let lost_rows = |table: &Table| {
                    let is_gone = |path: &str| writer.state.files(table).iter().all(|file| file.path != path);
                    listed
                        .iter()
                        .any(|damage| damage.table.as_deref() == Some(table.name) && is_gone(&damage.path))
                };
                let lost_reviews =
                    [Review::TABLE, SubmittedReview::TABLE, ConversationComment::TABLE, PullEvent::TABLE]
                        .into_iter()
                        .any(lost_rows);
                let lost_reports = lost_rows(StoredGap::TABLE);
                if lost_reviews {
                    edit_rows(&mut writer, |items: &mut Vec<(ForgeItem, ItemFacts)>| {
                        items.iter_mut().for_each(|(item, facts)| {
                            (item.is_reviews_read, facts.is_timeline_read) = (false, false)
                        });
                        Ok(())
                    })?;
                }
                if lost_reports {
                    // A day with no rows would read as one with no gaps.
                    let days: BTreeSet<_> = writer.rows::<StoredGap>()?.iter().map(|row| row.day).collect();
                    writer.state.reports.retain(|day, _| days.contains(day));
                    writer.state.report_details.retain(|day, _| days.contains(day));
                }
                writer.commit()?;
            }
            Ok(done.into_iter().collect())
        };
        tokio::task::spawn_blocking(repair).await?
    }

    /// Removes a repository and all its files, with its decisions, imports and stored reports.
    pub async fn forget(&self, repo: &str, progress: impl Progress + Send + 'static) -> Result<()> {
        self.refuse_writing()?;
        let names = self.lake().names().await?;
        // If an earlier `forget` was interrupted after its commit, the name is gone but the files remain.
        if !names.iter().any(|name| name == repo) && !self.lake().is_being_written(repo).await? {
            let hint = if names.is_empty() {
                "it is empty".into()
            } else {
                suggestion(repo, names.iter().map(String::as_str))
            };
            return Err(Error::NotFound(format!(
                "the lake has no repository named exactly {repo:?}; {hint}"
            )));
        }
        let (lake, repo, runtime) = (self.lake().clone(), repo.to_owned(), Handle::current());
        Ok(tokio::task::spawn_blocking(move || {
            Writer::begin(&lake, &repo, runtime, &|holder| progress.waiting_for(holder))?.forget()
        })
        .await??)
    }
}

/// Drops a damaged file only if its rows can be read again; until then, answers say what is missing. A file
/// of git's tables stays listed, and so an error, until an ingest replaces it.
fn repair_file(
    writer: &mut Writer,
    repo: &str,
    damage: &Damage,
    accept_loss: bool,
) -> Result<Option<String>> {
    let Some(table) = tables::all().find(|table| damage.table.as_deref() == Some(table.name)) else {
        // The commit writes a note of replaced states again too.
        writer.drop_bundle(&damage.path);
        return Ok(damage.path.ends_with(".bundle").then(|| "replaced a bundle".into()));
    };
    let (state, name) = (&mut writer.state, table.name);
    let Some(file) = state.files(table).iter().find(|file| file.path == damage.path).cloned() else {
        return Ok(None);
    };
    let is_from_git = tables::FROM_GIT.iter().any(|other| other.name == name);
    if is_from_git {
        state.source.read_again();
    }
    let note = if file.rows == 0 {
        None
    } else if is_from_git {
        return Ok(None);
    } else if name == ChangeVector::TABLE.name {
        Some("dropped damaged vectors; `prlake embed` makes them again".into())
    } else if tables::is_derived(table) {
        None
    } else if let Some(note) = read_sources_again(state, repo, table) {
        Some(note)
    } else if accept_loss {
        Some(format!("gave up the rows of {}; what is left of it is in _lost/", damage.path))
    } else {
        return Ok(Some(format!(
            "nothing can make {name} again; restore its files from a backup, or give them up with --accept-loss"
        )));
    };
    state.tables.entry(name.into()).or_default().retain(|listed| *listed != file);
    if !tables::is_derived(table) {
        writer.set_aside(&file)?;
    }
    Ok(note)
}

/// Marks every source of a table to be read again. `None` if it has none, or one cannot be read.
fn read_sources_again(state: &mut RepoState, repo: &str, table: &Table) -> Option<String> {
    let kinds = [(TrackerItem::TABLE, Holds::Items), (Build::TABLE, Holds::Builds)];
    let holds = kinds.iter().find(|kind| kind.0.name == table.name).map(|kind| kind.1);
    let files =
        state.trackers.iter_mut().filter(|tracker| Some(tracker.holds) == holds && tracker.path.is_some());
    let files: Vec<_> = files.collect();
    let is_from_github = tables::FROM_GITHUB.iter().any(|other| other.name == table.name);
    let github = state.forge.as_mut().filter(|github| is_from_github && github.is_begun());
    if (files.is_empty() && github.is_none()) || !files.iter().all(|tracker| is_readable(tracker, repo)) {
        return None;
    }
    for tracker in files {
        (tracker.last_error, tracker.failures) = (Some(DAMAGED.into()), 0);
    }
    Some(github.map_or(format!("read the files of {} again", table.name), |github| {
        github.read_again(DAMAGED);
        format!("dropped the damaged part of {}; the next `prlake ingest` reads it from GitHub", table.name)
    }))
}
