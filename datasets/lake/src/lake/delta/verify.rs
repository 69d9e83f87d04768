//! Checks the logs and the copies against the snapshot.

use std::collections::BTreeSet;

use chrono::Utc;
use futures::{StreamExt, TryStreamExt, stream};

use super::actions::Action;
use super::log::Log;
use super::paths;
use crate::lake::store::{MISSING, REQUESTS_AT_ONCE};
use crate::lake::verify::check_file;
use crate::lake::{Damage, DataFile, Harm, Lake, Snapshot, Verified};
use crate::tables::{self, Table};
use crate::{Error, Result};

struct Comparison {
    logs: Vec<Log>,
    snapshot: Snapshot,
    damage: Vec<Damage>,
}

/// It names no repository, because no writer of one is needed to repair it.
fn damage_of(table: &Table, path: String, harm: Harm, detail: String) -> Damage {
    Damage { repo: None, table: Some(table.name.into()), path, harm, detail }
}

fn check_log(log: &Log, snapshot: &Snapshot) -> Result<Option<Damage>> {
    let found =
        |harm, detail: &str| Some(damage_of(log.table, paths::log_folder(log.table), harm, detail.into()));
    if let Some((path, cause)) = log.damage.clone() {
        let harm = if cause == MISSING { Harm::Missing } else { Harm::Corrupt };
        return Ok(Some(damage_of(log.table, path, harm, cause)));
    } else if log.newest().is_none() {
        return Ok(found(Harm::Stale, "the table has no Delta log"));
    }
    let actions = log.actions_towards(snapshot, Utc::now())?;
    let lacking = actions.iter().filter(|action| matches!(action, Action::Add(_))).count();
    let extra = actions.iter().filter(|action| matches!(action, Action::Remove(_))).count();
    Ok(if lacking + extra > 0 {
        found(Harm::Stale, &format!("it differs from the snapshot; files lacking: {lacking}, extra: {extra}"))
    } else if !actions.is_empty() {
        found(Harm::Stale, "its schema is not that of this release")
    } else if !log.is_checkpointed() {
        found(Harm::Stale, "its newest version has no checkpoint that `_last_checkpoint` names")
    } else {
        None
    })
}

impl Lake {
    /// Adds to `verified` what is wrong below `_delta/`, for one repository or for all.
    pub(in crate::lake) async fn verify_delta(
        &self,
        only: Option<&str>,
        verified: &mut Verified,
    ) -> Result<()> {
        if self.delta != Some(true) && !self.has_delta().await? {
            return Ok(());
        }
        let Some(mut found) = self.compare_logs(only).await? else { return Ok(()) };
        if !found.damage.is_empty() {
            // A writer has its claim until it has updated the logs. So a difference is damage if it outlasts
            // a moment with no writer, and nothing was committed meanwhile.
            let has_writer = self.has_any_writer(&found.logs).await?;
            let Some(again) = self.compare_logs(only).await? else { return Ok(()) };
            let may_lag = has_writer || again.snapshot.number != found.snapshot.number;
            found = again;
            let lagging = found.damage.extract_if(.., |damage| may_lag && damage.harm == Harm::Stale);
            verified.lagging.extend(lagging.filter_map(|damage| damage.table));
        }
        verified.damage.append(&mut found.damage);
        let copies = self.check_copies(&found, &verified.damage).await?;
        verified.damage.extend(copies);
        for log in &found.logs {
            verified.damage.extend(self.check_older_versions(log).await?);
        }
        Ok(())
    }

    /// Those before the newest checkpoint, which only a reader of an earlier version opens.
    async fn check_older_versions(&self, log: &Log) -> Result<Vec<Damage>> {
        let newest = log.checkpoints().last().map_or(0, |(version, _)| *version);
        let mut damage = Vec::new();
        for (_, file) in log.entries.iter().filter(|(version, _)| *version < newest) {
            match self.get_checked(&file.location).await {
                // A writer may have removed it meanwhile.
                Err(Error::LakeRead { file, cause }) if cause != MISSING => {
                    damage.push(damage_of(log.table, file, Harm::Corrupt, cause))
                }
                Ok(_) | Err(Error::LakeRead { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(damage)
    }

    /// `None` if a state cannot be read, which is reported as damage already.
    async fn compare_logs(&self, only: Option<&str>) -> Result<Option<Comparison>> {
        let mut logs = self.read_logs(&tables::all().collect::<Vec<_>>()).await?;
        let snapshot = match self.snapshot_of(|repo| only.is_none_or(|only| only == repo)).await {
            Err(Error::LakeRead { .. }) => return Ok(None),
            snapshot => snapshot?,
        };
        let mut damage = Vec::new();
        for log in &mut logs {
            log.state.files.retain(|_, add| only.is_none() || add.repo() == only);
            damage.extend(check_log(log, &snapshot)?);
        }
        Ok(Some(Comparison { logs, snapshot, damage }))
    }

    /// Any writer updates every log. One that forgets a repository has left its name only in the logs.
    async fn has_any_writer(&self, logs: &[Log]) -> Result<bool> {
        let mut repos: BTreeSet<String> = self.names().await?.into_iter().collect();
        for log in logs {
            repos.extend(log.state.files.values().filter_map(|add| add.repo().map(str::to_owned)));
        }
        for repo in repos {
            if self.is_being_written(&repo).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads the copies that the logs list, except those whose original is `known` to be damaged.
    async fn check_copies(&self, found: &Comparison, known: &[Damage]) -> Result<Vec<Damage>> {
        let known: BTreeSet<&str> = known.iter().map(|damage| damage.path.as_str()).collect();
        let mut checks = Vec::new();
        for log in &found.logs {
            for (_, file) in log.files_in(&found.snapshot) {
                if log.state.files.contains_key(&paths::uri(&file.path))
                    && !known.contains(file.path.as_str())
                {
                    checks.push(self.check_copy(log.table, file));
                }
            }
        }
        let found: Vec<Option<Damage>> =
            stream::iter(checks).buffered(REQUESTS_AT_ONCE).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    async fn check_copy(&self, table: &Table, file: &DataFile) -> Result<Option<Damage>> {
        let path = paths::copy_of(&file.path);
        let found = check_file(file, self.side_file(&path).await?);
        Ok(found.map(|(harm, detail)| damage_of(table, path, harm, detail)))
    }
}
