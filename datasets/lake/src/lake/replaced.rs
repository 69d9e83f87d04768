//! Notices that the newest snapshots were lost together with their copies. An older one then passes for the newest, and a
//! write on top of it would drop what they held. So each commit notes, apart from the snapshots, which state it replaced.

use super::{Lake, RepoState, layout};
use crate::Result;

/// The loss of more commits of a repository than this is still noticed by `verify`, from the files that they left.
const MOST_NOTED: usize = 64;
pub(super) const LOST_SNAPSHOT: &str = "a later snapshot was written, and is lost together with its copy";

/// The `writer` of each state of a repository that a commit has replaced, oldest first. `None` if no commit has noted any.
pub(super) struct Replaced(Option<Vec<String>>);

impl Replaced {
    pub async fn read(lake: &Lake, repo: &str) -> Result<Self> {
        let file = lake.side_file(&layout::replaced_path(repo)).await?;
        Ok(Self(file.and_then(|json| serde_json::from_slice(&json).ok())))
    }

    /// A repository with no state may have been forgotten, so that is no sign of a loss.
    fn has(&self, writer: &str) -> bool {
        !writer.is_empty() && self.0.iter().flatten().any(|replaced| replaced == writer)
    }

    /// Whether a commit has replaced this state. Earlier releases noted nothing, but they retired the files that they replaced.
    pub async fn is_outdated(&self, lake: &Lake, state: &RepoState) -> Result<bool> {
        if self.0.is_some() || state.writer.is_empty() {
            return Ok(self.has(&state.writer));
        }
        let retired = lake.retired_paths().await?;
        Ok(state.paths().into_iter().any(|path| retired.contains(path)))
    }

    pub async fn add(&self, lake: &Lake, repo: &str, writer: &str) -> Result<()> {
        let earlier = self.0.as_deref().unwrap_or_default();
        let kept = earlier[earlier.len().saturating_sub(MOST_NOTED - 1)..].iter().map(String::as_str);
        let json =
            serde_json::to_vec(&kept.chain([writer]).collect::<Vec<_>>()).map_err(lake.unwritable())?;
        lake.set_side_file(&layout::replaced_path(repo), Some(json)).await
    }
}

impl Lake {
    /// Whether a commit has replaced that state, and yet the newest snapshot has it.
    pub(super) async fn is_replaced(&self, repo: &str, writer: &str) -> Result<bool> {
        if !Replaced::read(self, repo).await?.has(writer) {
            return Ok(false);
        }
        Ok(self.index().await.is_ok_and(|newest| newest.writer_of(repo) == writer))
    }
}
