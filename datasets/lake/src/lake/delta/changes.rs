//! Works out what a table's log and copies lack, and what they no longer need.

use std::collections::BTreeSet;

use object_store::path::Path;

use super::actions::{Action, Add, Metadata, PROTOCOL, Remove};
use super::log::Log;
use super::paths;
use crate::Result;
use crate::lake::publish::GRACE_PERIOD;
use crate::lake::{DataFile, Snapshot, layout};
use crate::tables::Timestamp;

/// Readers list the log, so a burst of commits must not make it long.
const MOST_VERSIONS: u64 = 20;

impl Log {
    /// The table's files in a snapshot, each with its repository.
    pub fn files_in<'a>(&self, snapshot: &'a Snapshot) -> Vec<(&'a str, &'a DataFile)> {
        let of_repos = snapshot.repos.iter().map(|(repo, state)| (repo.as_str(), state.files(self.table)));
        of_repos.flat_map(|(repo, files)| files.iter().map(move |file| (repo, file))).collect()
    }

    /// The actions that make the newest version agree with a snapshot.
    pub fn actions_towards(&self, snapshot: &Snapshot, now: Timestamp) -> Result<Vec<Action>> {
        let (state, mut actions) = (&self.state, Vec::new());
        if state.protocol.is_none() {
            actions.push(Action::Protocol(PROTOCOL));
        }
        let metadata = Metadata::of(self.table, state.metadata.as_ref(), now)?;
        if state.metadata.as_ref() != Some(&metadata) {
            actions.push(Action::MetaData(metadata));
        }
        let mut unwanted: BTreeSet<&String> = state.files.keys().collect();
        for (repo, file) in self.files_in(snapshot) {
            let add = Add::of(self.table, repo, file, now);
            unwanted.remove(&add.path);
            if !state.files.get(&add.path).is_some_and(|logged| logged.agrees_with(&add)) {
                actions.push(Action::Add(add));
            }
        }
        actions.extend(unwanted.into_iter().map(|path| Action::Remove(Remove::of(path, now))));
        Ok(actions)
    }

    /// The files of a snapshot whose copy is missing or has another size.
    pub fn files_to_copy<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a DataFile> {
        let files = self.files_in(snapshot).into_iter().map(|(_, file)| file);
        files.filter(|file| self.copies.get(&file.path) != Some(&file.bytes)).collect()
    }

    /// The copies that no reader needs, once the log agrees with `snapshot`. Those of a forgotten
    /// repository get no grace period.
    pub fn expired_copies(&self, snapshot: &Snapshot, now: Timestamp) -> Result<Vec<Path>> {
        let mut expired = Vec::new();
        for original in self.copies.keys() {
            let uri = paths::uri(original);
            if self.state.files.contains_key(&uri) {
                continue;
            }
            let place = layout::parse(&layout::store_path(original)?);
            let is_needed = place.and_then(|place| snapshot.repos.get(&place.repo)).is_some_and(|state| {
                // A retired file may have no tombstone: another writer may be about to log it, from an
                // older snapshot, or the log was damaged.
                self.state.tombstones.get(&uri).is_some_and(|remove| remove.is_recent(now))
                    || state.retired.get(original).is_some_and(|&time| now - time < GRACE_PERIOD)
            });
            if !is_needed {
                expired.push(layout::store_path(&paths::copy_of(original))?);
            }
        }
        Ok(expired)
    }

    /// The files of the versions that no reader needs, once `newest` has its checkpoint. The oldest version
    /// that stays has one too.
    pub fn expired_entries(&self, newest: u64, now: Timestamp) -> Vec<Path> {
        let old = self.checkpoints().filter(|(version, file)| {
            version + MOST_VERSIONS <= newest + 1 || now - file.last_modified > GRACE_PERIOD
        });
        let oldest_kept = match self.damage {
            Some(_) => newest,
            None => old.last().map_or(0, |(version, _)| *version),
        };
        let expired = self.entries.iter().filter(|(version, _)| *version < oldest_kept);
        expired.map(|(_, file)| file.location.clone()).collect()
    }
}
