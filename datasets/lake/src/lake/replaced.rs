//! Notices that the newest snapshots were lost together with their copies. An older one then passes for the newest, and a
//! write on top of it would drop what they held. So each commit notes, apart from the snapshots, which state it replaced.

use serde::{Deserialize, Serialize};

use super::checksum::{DIFFERS, appended_to_json, is_json_intact};
use super::{Damage, Harm, Lake, RepoState, layout};
use crate::Result;

/// The loss of more commits of a repository than this is still noticed by `verify`, from the files that they left.
const MOST_NOTED: usize = 64;
pub(super) const LOST_SNAPSHOT: &str = "a later snapshot was written, and is lost together with its copy";

/// The note of one repository. It is empty if no commit has written one, or if it is damaged.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Replaced {
    /// The `writer` of each state that a commit has replaced, oldest first.
    writers: Vec<String>,
    #[serde(skip)]
    is_damaged: bool,
}

impl Replaced {
    pub async fn read(lake: &Lake, repo: &str) -> Result<Self> {
        let Some(json) = lake.side_file(&layout::replaced_path(repo)).await? else {
            return Ok(Self::default());
        };
        let note = serde_json::from_slice(&json).ok().filter(|_| is_json_intact(&json) == Some(true));
        Ok(note.unwrap_or(Self { is_damaged: true, ..Self::default() }))
    }

    /// Whether a commit has replaced the state of this writer. A repository with no state was lost if its files are still there.
    async fn has(&self, lake: &Lake, repo: &str, writer: &str) -> Result<bool> {
        if !writer.is_empty() || self.writers.is_empty() {
            return Ok(self.writers.iter().any(|replaced| replaced == writer));
        }
        Ok(!lake.files_by_repo(Some(repo)).await?.is_empty())
    }

    /// The same for a whole state. Earlier releases noted nothing, but they retired the files that they replaced.
    pub async fn is_outdated(&self, lake: &Lake, repo: &str, state: &RepoState) -> Result<bool> {
        if !self.writers.is_empty() || state.writer.is_empty() {
            return self.has(lake, repo, &state.writer).await;
        }
        let retired = lake.retired_paths().await?;
        Ok(state.paths().into_iter().any(|path| retired.contains(path)))
    }

    pub async fn add(&self, lake: &Lake, repo: &str, writer: &str) -> Result<()> {
        let mut writers = self.writers[self.writers.len().saturating_sub(MOST_NOTED - 1)..].to_vec();
        writers.push(writer.to_owned());
        let json = serde_json::to_vec(&Self { writers, is_damaged: false }).map_err(lake.unwritable())?;
        lake.set_side_file(&layout::replaced_path(repo), Some(appended_to_json(&json).into())).await
    }
}

impl Lake {
    /// Whether a commit has replaced that state, and yet the newest snapshot has it.
    pub(super) async fn is_replaced(&self, repo: &str, writer: &str) -> Result<bool> {
        self.is_replaced_by(Replaced::read(self, repo).await?, repo, writer).await
    }

    async fn is_replaced_by(&self, note: Replaced, repo: &str, writer: &str) -> Result<bool> {
        if !note.has(self, repo, writer).await? {
            return Ok(false);
        }
        Ok(self.index().await.is_ok_and(|newest| newest.writer_of(repo) == writer))
    }

    /// A lost snapshot, or damage to the note that would show one.
    pub(super) async fn verify_replaced(&self, repo: &str, writer: &str) -> Result<Option<Damage>> {
        let damage = |path, harm, detail: &str| {
            Some(Damage { repo: Some(repo.into()), table: None, path, harm, detail: detail.into() })
        };
        let note = Replaced::read(self, repo).await?;
        Ok(if note.is_damaged {
            damage(layout::replaced_path(repo), Harm::Corrupt, DIFFERS)
        } else if self.is_replaced_by(note, repo, writer).await? {
            damage(layout::SNAPSHOTS.into(), Harm::Missing, LOST_SNAPSHOT)
        } else {
            None
        })
    }
}
