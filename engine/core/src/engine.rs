//! The library's entry point.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use prlake_datasets::lake::{Lake, RepoState, Snapshot};
use prlake_error::Result;
use prlake_script::{Grant, Runner};
use prlake_settings::{Sources, default_memory_bytes};

#[cfg(feature = "cluster")]
use prlake_cluster::Cluster;

/// A lake, and where its settings come from. Each question reads the newest snapshot.
#[derive(Debug, Clone)]
pub struct Engine {
    pub(crate) runner: Runner,
    pub(crate) sources: Sources,
    pub(crate) sql_folder: Option<PathBuf>,
    #[cfg(feature = "cluster")]
    cluster: Option<Arc<Cluster>>,
}

impl Engine {
    /// Opens the lake in a folder, or at an `s3://`, `gs://` or `az://` URL. It need not exist yet.
    pub fn open(lake: impl AsRef<Path>) -> Result<Self> {
        Self::on(Lake::at(lake)?)
    }

    /// Opens a lake that has a store, cache or lease time of your own.
    pub fn on(lake: Lake) -> Result<Self> {
        Ok(Self {
            runner: Runner::new(lake, default_memory_bytes())?,
            #[cfg(feature = "cluster")]
            cluster: None,
            sources: Sources::default(),
            sql_folder: None,
        })
    }

    /// Lets queries share this much memory, and spill the rest to the temporary folder. The default
    /// is three quarters of the machine's.
    pub fn with_memory_limit(self, bytes: usize) -> Result<Self> {
        Ok(Self { runner: self.runner.with_memory_limit(bytes)?, ..self })
    }

    /// Takes settings from `sources` too, not only from the files committed to each repository.
    pub fn with_sources(self, sources: Sources) -> Self {
        Self { sources, ..self }
    }

    /// Reads the ops' SQL files from `folder`, so that they can be changed with no rebuild.
    pub fn with_sql_folder(self, folder: Option<PathBuf>) -> Self {
        Self { sql_folder: folder, ..self }
    }

    /// Lets questions read only the branches that match one of these globs, in any repository.
    pub fn with_branches(self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        // The empty glob matches no branch, and keeps every repository known.
        let rules =
            globs.into_iter().map(|glob| ("*", glob.as_ref().to_owned())).chain([("*", String::new())]);
        self.with_grant(Grant::new(rules).unwrap_or_else(|_| Grant::nothing()))
    }

    /// Lets questions read only what is granted, and write nothing.
    pub fn with_grant(self, grant: Grant) -> Self {
        Self { runner: self.runner.with_grant(grant), ..self }
    }

    /// Readies the engine and its clones for many callers. Their queries share `memory_bytes` and
    /// never touch the disk beyond the lake, and they write nothing. Up to half as much again
    /// caches small tables and the stages of ops, for later questions with the same grant.
    pub fn for_serving(self, memory_bytes: usize) -> Result<Self> {
        self.for_serving_with_disk(memory_bytes, 0)
    }

    /// The same, with room to spill in the temporary folder.
    #[doc(hidden)]
    pub fn for_serving_with_disk(self, memory_bytes: usize, disk_bytes: u64) -> Result<Self> {
        Ok(Self { runner: self.runner.for_serving(memory_bytes, disk_bytes)?, ..self })
    }

    /// The newest snapshot, without what is not granted.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.runner.snapshot().await
    }

    /// What the lake has of a repository now, which may be nothing.
    #[doc(hidden)]
    pub async fn state_of(&self, repo: &str) -> Result<RepoState> {
        Ok(self.lake().repo(repo).await?.unwrap_or_default())
    }

    /// The lake.
    pub fn lake(&self) -> &Lake {
        self.runner.lake()
    }

    /// What runs its scripts and opens its sessions.
    #[doc(hidden)]
    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    /// Runs ops and queries on the cluster whose scheduler is at `url`, such as `http://host:50050`.
    /// Its executors must reach the lake by the same path or URL. An engine with a grant runs them itself.
    #[cfg(feature = "cluster")]
    pub fn with_cluster(self, url: &str) -> Result<Self> {
        Ok(Self { cluster: Some(Arc::new(Cluster::at(url)?)), ..self })
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn cluster(&self) -> Option<&Cluster> {
        self.cluster.as_deref().filter(|_| self.runner.is_unrestricted())
    }

    /// Whether its questions run on a cluster.
    #[doc(hidden)]
    pub fn has_cluster(&self) -> bool {
        #[cfg(feature = "cluster")]
        return self.cluster().is_some();
        #[cfg(not(feature = "cluster"))]
        false
    }
}
