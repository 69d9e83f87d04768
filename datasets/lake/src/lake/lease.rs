//! One writer per repository in a bucket. The holder is whoever created the lease file with the highest
//! **generation**, and it rewrites that file as a heartbeat. No clocks are compared: a lease has expired
//! when another writer has seen no heartbeat for the whole lease time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tracing::{debug, warn};

use super::{Lake, layout};
use crate::{Error, Result};

const HEARTBEATS_PER_LEASE: u32 = 4;
const LONGEST_POLL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LeaseState {
    Held,
    Free,
    /// Released without cleaning up. A lease file that cannot be parsed counts as this too.
    #[default]
    Abandoned,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct LeaseRecord {
    state: LeaseState,
    holder: String,
    id: String,
    milliseconds: u64,
    beat: u64,
}

impl LeaseRecord {
    async fn put(&self, store: &dyn ObjectStore, path: &Path, mode: PutMode) -> object_store::Result<()> {
        store.put_opts(path, serde_json::to_vec(self).unwrap_or_default().into(), mode.into()).await.map(drop)
    }
}

/// A lease that this process holds. Dropping it without a release marks it abandoned.
#[derive(Debug)]
pub(super) struct Lease {
    pub generation: u64,
    pub was_interrupted: bool,
    heartbeat_task: Option<(oneshot::Sender<LeaseState>, JoinHandle<()>)>,
}

/// The files of a repository's leases, and the generation and record of the newest.
struct Leases {
    older: Vec<Path>,
    newest: Option<(u64, LeaseRecord)>,
}

impl Lake {
    async fn leases(&self, repo: &str) -> Result<Leases> {
        let listed = self.list(&layout::lease_folder(repo)).await?.into_iter().map(|file| file.location);
        let mut listed: Vec<_> = listed.filter_map(|path| Some((layout::number(&path)?, path))).collect();
        listed.sort();
        let Some((generation, path)) = listed.pop() else {
            return Ok(Leases { older: Vec::new(), newest: None });
        };
        // If the file is gone, a newer lease exists, and the attempt to create that generation will fail.
        let record = serde_json::from_slice(&self.side_file(path.as_ref()).await?.unwrap_or_default());
        let older = listed.into_iter().map(|(_, path)| path).collect();
        Ok(Leases { older, newest: Some((generation, record.unwrap_or_default())) })
    }

    pub(super) async fn is_leased(&self, repo: &str) -> Result<bool> {
        Ok(self.leases(repo).await?.newest.is_some_and(|(_, record)| record.state != LeaseState::Free))
    }

    /// Waits for the lease, after telling `on_wait` who has it. Its generation will be above `fence`.
    pub(super) async fn lease(
        &self,
        repo: &str,
        fence: u64,
        own_name: String,
        on_wait: &dyn Fn(&str),
    ) -> Result<Lease> {
        let (store, id) = (self.store()?, uuid::Uuid::new_v4().to_string());
        let milliseconds = self.lease_time.as_millis() as u64;
        let own = LeaseRecord { state: LeaseState::Held, holder: own_name, id, milliseconds, beat: 0 };
        let (mut watched, mut was_interrupted) = (None::<(LeaseRecord, Instant)>, false);
        loop {
            let Leases { older, newest } = self.leases(repo).await?;
            let (generation, record) =
                newest.unwrap_or((0, LeaseRecord { state: LeaseState::Free, ..LeaseRecord::default() }));
            if record.id == own.id {
                let path = layout::lease_path(repo, generation)?;
                self.refuse_unconditional_store(&own, &path).await?;
                let heartbeat_task = Some(keep_alive(store, path, own));
                if let Err(error) = self.delete(older).await {
                    warn!(repo, %error, "could not remove earlier leases");
                }
                debug!(repo, generation, "took the lease");
                return Ok(Lease { generation, was_interrupted, heartbeat_task });
            }
            if record.state == LeaseState::Held {
                if watched.is_none() {
                    debug!(repo, generation, holder = record.holder, "waiting for the lease");
                    on_wait(&record.holder);
                }
                let time = Duration::from_millis(record.milliseconds);
                let since =
                    watched.filter(|(seen, _)| *seen == record).map_or_else(Instant::now, |seen| seen.1);
                watched = Some((record.clone(), since));
                if since.elapsed() < time {
                    tokio::time::sleep(LONGEST_POLL.min(time / HEARTBEATS_PER_LEASE)).await;
                    continue;
                }
                debug!(repo, generation, holder = record.holder, "the lease has expired");
            }
            was_interrupted = record.state != LeaseState::Free || generation < fence;
            let next = layout::lease_path(repo, generation.max(fence) + 1)?;
            match own.put(&*store, &next, PutMode::Create).await {
                // The next listing shows who won, also if the put was repeated on its way.
                Ok(()) => {}
                Err(object_store::Error::AlreadyExists { .. }) => {
                    tokio::time::sleep(LONGEST_POLL.min(self.lease_time) / HEARTBEATS_PER_LEASE).await;
                }
                Err(cause) if is_unimplemented(&cause) => {
                    return Err(Error::NoConditionalPut(self.to_string()));
                }
                Err(cause) => return Err(self.unwritable()(cause)),
            }
        }
    }

    /// Some stores accept put-if-absent and ignore the condition. Detect that by creating a file that
    /// already exists.
    async fn refuse_unconditional_store(&self, own: &LeaseRecord, path: &Path) -> Result<()> {
        let store = self.store()?;
        match own.put(&*store, path, PutMode::Create).await {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(()),
            Err(cause) => Err(self.unwritable()(cause)),
            Ok(()) => {
                if let Err(error) = store.delete(path).await {
                    warn!(%path, %error, "could not remove the lease");
                }
                Err(Error::NoConditionalPut(self.to_string()))
            }
        }
    }
}

fn is_unimplemented(cause: &object_store::Error) -> bool {
    matches!(cause, object_store::Error::NotImplemented { .. } | object_store::Error::NotSupported { .. })
        || cause.to_string().contains("501 Not Implemented")
}

/// Starts the heartbeat. One task makes every write, so no heartbeat can overwrite the release. A writer
/// whose heartbeats fail is fenced when it commits.
fn keep_alive(
    store: Arc<dyn ObjectStore>,
    path: Path,
    mut own: LeaseRecord,
) -> (oneshot::Sender<LeaseState>, JoinHandle<()>) {
    let (release, mut released) = oneshot::channel();
    let pause = Duration::from_millis(own.milliseconds) / HEARTBEATS_PER_LEASE;
    let beat = async move {
        while own.state == LeaseState::Held {
            match tokio::time::timeout(pause, &mut released).await {
                Ok(state) => own.state = state.unwrap_or_default(),
                Err(_) => own.beat += 1,
            }
            match own.put(&*store, &path, PutMode::Overwrite).await {
                Ok(()) => debug!(%path, state = ?own.state, "updated the lease"),
                Err(error) => warn!(%path, %error, "could not update the lease"),
            }
        }
    };
    (release, tokio::spawn(beat))
}

impl Lease {
    pub async fn release(&mut self, is_clean: bool) {
        if let Some((release, heartbeat_task)) = self.heartbeat_task.take() {
            release.send(if is_clean { LeaseState::Free } else { LeaseState::Abandoned }).ok();
            heartbeat_task.await.ok();
        }
    }
}
