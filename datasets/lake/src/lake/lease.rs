//! One writer per repository in a bucket. The holder is whoever created the file with the highest
//! **generation**, and it rewrites that file to show that it is alive. No clocks are compared: a
//! lease has lapsed when another writer has watched it stand still for its whole time.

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

const BEATS_PER_LEASE: u32 = 4;
const LONGEST_POLL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Held,
    Free,
    /// Given up with files left to clean. One that cannot be parsed counts as this too.
    #[default]
    Abandoned,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    state: State,
    holder: String,
    id: String,
    milliseconds: u64,
    beat: u64,
}

impl Record {
    async fn put(&self, store: &dyn ObjectStore, path: &Path, mode: PutMode) -> object_store::Result<()> {
        store.put_opts(path, serde_json::to_vec(self).unwrap_or_default().into(), mode.into()).await.map(drop)
    }
}

/// Dropping it abandons it.
#[derive(Debug)]
pub(super) struct Lease {
    pub generation: u64,
    pub follows_cut: bool,
    keeper: Option<(oneshot::Sender<State>, JoinHandle<()>)>,
}

/// The files of a repository's leases, and the generation and record of the newest.
struct Leases {
    older: Vec<Path>,
    newest: Option<(u64, Record)>,
}

impl Lake {
    async fn leases(&self, repo: &str) -> Result<Leases> {
        let listed = self.list(&layout::lease_folder(repo)).await?.into_iter().map(|file| file.location);
        let mut listed: Vec<_> = listed.filter_map(|path| Some((layout::number(&path)?, path))).collect();
        listed.sort();
        let Some((generation, path)) = listed.pop() else {
            return Ok(Leases { older: Vec::new(), newest: None });
        };
        // One that is gone has a successor, whose generation is then found to be taken.
        let record = serde_json::from_slice(&self.side_file(path.as_ref()).await?.unwrap_or_default());
        let older = listed.into_iter().map(|(_, path)| path).collect();
        Ok(Leases { older, newest: Some((generation, record.unwrap_or_default())) })
    }

    pub(super) async fn is_leased(&self, repo: &str) -> Result<bool> {
        Ok(self.leases(repo).await?.newest.is_some_and(|(_, record)| record.state != State::Free))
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
        let own = Record { state: State::Held, holder: own_name, id, milliseconds, beat: 0 };
        let (mut watched, mut follows_cut) = (None::<(Record, Instant)>, false);
        loop {
            let Leases { older, newest } = self.leases(repo).await?;
            let (generation, record) =
                newest.unwrap_or((0, Record { state: State::Free, ..Record::default() }));
            if record.id == own.id {
                let path = layout::lease_path(repo, generation)?;
                self.refuse_unconditional_store(&own, &path).await?;
                let keeper = Some(keep_alive(store, path, own));
                if let Err(error) = self.delete(older).await {
                    warn!(repo, %error, "could not remove earlier leases");
                }
                debug!(repo, generation, "took the lease");
                return Ok(Lease { generation, follows_cut, keeper });
            }
            if record.state == State::Held {
                if watched.is_none() {
                    debug!(repo, generation, holder = record.holder, "waiting for the lease");
                    on_wait(&record.holder);
                }
                let time = Duration::from_millis(record.milliseconds);
                let since =
                    watched.filter(|(seen, _)| *seen == record).map_or_else(Instant::now, |seen| seen.1);
                watched = Some((record.clone(), since));
                if since.elapsed() < time {
                    tokio::time::sleep(LONGEST_POLL.min(time / BEATS_PER_LEASE)).await;
                    continue;
                }
                debug!(repo, generation, holder = record.holder, "the lease has expired");
            }
            follows_cut = record.state != State::Free || generation < fence;
            let next = layout::lease_path(repo, generation.max(fence) + 1)?;
            match own.put(&*store, &next, PutMode::Create).await {
                // The next listing shows who won, also if the put was repeated on its way.
                Ok(()) => {}
                Err(object_store::Error::AlreadyExists { .. }) => {
                    tokio::time::sleep(LONGEST_POLL.min(self.lease_time) / BEATS_PER_LEASE).await;
                }
                Err(cause) if is_unimplemented(&cause) => {
                    return Err(Error::NoConditionalPut(self.to_string()));
                }
                Err(cause) => return Err(self.unwritable()(cause)),
            }
        }
    }

    /// Some stores take the condition and ignore it, so a file that exists is created again.
    async fn refuse_unconditional_store(&self, own: &Record, path: &Path) -> Result<()> {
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

/// One task makes every write, so no beat overtakes the release. A writer that cannot beat is fenced
/// at its commit.
fn keep_alive(
    store: Arc<dyn ObjectStore>,
    path: Path,
    mut own: Record,
) -> (oneshot::Sender<State>, JoinHandle<()>) {
    let (release, mut released) = oneshot::channel();
    let pause = Duration::from_millis(own.milliseconds) / BEATS_PER_LEASE;
    let beat = async move {
        while own.state == State::Held {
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
        if let Some((release, keeper)) = self.keeper.take() {
            release.send(if is_clean { State::Free } else { State::Abandoned }).ok();
            keeper.await.ok();
        }
    }
}
