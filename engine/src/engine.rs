//! The library's entry point.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use futures::{StreamExt, TryStreamExt, stream};
use prlake_datasets::git::Mirror;
use prlake_datasets::lake::{Lake, RepoState, Snapshot};
use serde_json::{Map, Value};
use tokio::runtime::Handle;

use crate::cache::Shared;
use crate::ops::{Entry, Op, Run, Target};
use crate::settings::{Settings, Sources};
use crate::{
    Answer, Error, Grant, IngestOptions, IngestSummary, Progress, Repos, Result, SqlSession, StagePlan, spill,
};

/// The most that queries put in the temporary folder, unless they are a server's.
const MOST_SPILL_BYTES: u64 = 100 << 30;
/// How many repositories an op has waiting or running on a cluster.
const JOBS_AT_ONCE: usize = 256;

/// How an op answers.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Explanation {
    /// Its script, with the shared steps filled in.
    pub sql: String,
    /// The plan of each stage.
    pub stages: Vec<StagePlan>,
}

/// A lake, and where its settings come from. Each question reads the newest snapshot.
#[derive(Debug, Clone)]
pub struct Engine {
    pub(crate) lake: Lake,
    pub(crate) sources: Sources,
    pub(crate) sql_folder: Option<PathBuf>,
    /// What questions may read, if not all.
    pub(crate) grant: Option<Grant>,
    /// Set for a server.
    pub(crate) shared: Option<Arc<Shared>>,
    /// The memory and the temporary files that its queries share.
    pub(crate) runtime: Arc<RuntimeEnv>,
    #[cfg(feature = "cluster")]
    pub(crate) cluster: Option<Arc<crate::cluster::Cluster>>,
}

impl Engine {
    /// Opens the lake in a folder, or at an `s3://`, `gs://` or `az://` URL. It need not exist yet.
    pub fn open(lake: impl AsRef<Path>) -> Result<Self> {
        Self::on(Lake::at(lake)?)
    }

    /// Opens a lake that has a store, cache or lease time of your own.
    pub fn on(lake: Lake) -> Result<Self> {
        Ok(Self {
            lake,
            runtime: spill::runtime(spill::default_memory_bytes(), MOST_SPILL_BYTES)?,
            #[cfg(feature = "cluster")]
            cluster: None,
            sources: Sources::default(),
            sql_folder: None,
            grant: None,
            shared: None,
        })
    }

    /// Lets queries share this much memory, and spill the rest to the temporary folder. The default
    /// is three quarters of the machine's.
    pub fn with_memory_limit(self, bytes: usize) -> Result<Self> {
        Ok(Self { runtime: spill::runtime(bytes, MOST_SPILL_BYTES)?, ..self })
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
        Self { grant: Some(grant), ..self }
    }

    /// Readies the engine and its clones for many callers. Their queries share `memory_bytes` and
    /// never touch the disk beyond the lake, and they write nothing. Up to a quarter as much again
    /// holds the stages of ops, for later questions with the same grant on the same snapshot.
    pub fn for_serving(self, memory_bytes: usize) -> Result<Self> {
        self.for_serving_with_disk(memory_bytes, 0)
    }

    pub(crate) fn for_serving_with_disk(self, memory_bytes: usize, disk_bytes: u64) -> Result<Self> {
        let runtime = spill::runtime(memory_bytes, disk_bytes)?;
        runtime.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
        Ok(Self { shared: Some(Arc::new(Shared::new(memory_bytes))), runtime, ..self })
    }

    /// The newest snapshot, less what is not granted.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let whole = match &self.shared {
            Some(shared) => shared.snapshot(&self.lake).await?,
            None => Arc::new(self.lake.snapshot().await?),
        };
        Ok(self.grant.as_ref().map_or(whole.clone(), |grant| Arc::new(grant.narrow(&whole))))
    }

    /// What the lake has of a repository now, which may be nothing.
    pub(crate) async fn state_of(&self, repo: &str) -> Result<RepoState> {
        Ok(self.lake.repo(repo).await?.unwrap_or_default())
    }

    /// A regular expression for the branches of `repo` that may be read, if not all.
    pub(crate) fn narrowing(&self, repo: &str) -> Option<String> {
        self.grant.as_ref()?.narrowing(repo)
    }

    /// The lake.
    pub fn lake(&self) -> &Lake {
        &self.lake
    }

    /// Brings the lake up to date with the git repository at `clone`.
    pub async fn ingest(
        &self,
        clone: &Path,
        options: IngestOptions,
        progress: impl Progress + Send + 'static,
    ) -> Result<IngestSummary> {
        self.refuse_writing()?;
        let (mirror, engine, runtime) = (Mirror::open(clone)?, self.clone(), Handle::current());
        tokio::task::spawn_blocking(move || {
            let read = |settings: Settings, mut options: IngestOptions| {
                options.trunk = options.trunk.or(settings.trunk);
                options.branches.extend(settings.branches);
                prlake_datasets::ingest::ingest(&mirror, &engine.lake, &options, &runtime, &progress)
            };
            let local = engine.sources.local(Some(mirror.git_dir()))?;
            let first = read(local.clone(), options.clone())?;
            // The settings that are committed to a bare clone are known only now.
            let state = runtime.block_on(engine.state_of(&first.repo))?;
            let own = engine.sources.settings_of(&first.repo, &state)?;
            if (&own.trunk, &own.branches) == (&local.trunk, &local.branches) {
                return Ok(first);
            }
            let mut options = options;
            (options.name, options.rebuild) = (Some(first.repo), false);
            let mut second = read(own, options)?;
            second.is_changed |= first.is_changed;
            second.diffs_read += first.diffs_read;
            second.unread_files += first.unread_files;
            Ok(second)
        })
        .await?
    }

    /// Runs an op.
    pub async fn run(&self, op: &dyn Op, repos: Repos) -> Result<Answer> {
        op.check()?;
        let snapshot = self.snapshot_for(&repos).await?;
        let runs = self.runs(op, &snapshot, &repos, false).await?;
        Answer::joined(runs.iter().map(|run| run.answer(snapshot.number)).collect::<Result<_>>()?)
    }

    /// Runs an op on each repository, and stores what it asks to.
    pub(crate) async fn runs(
        &self,
        op: &dyn Op,
        snapshot: &Snapshot,
        repos: &Repos,
        is_explained: bool,
    ) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for (repo, state) in self.select(snapshot, repos)? {
            runs.push(async move {
                Run::of(self, op, &Target { is_explained, ..self.target(repo, state, repos)? }).await
            });
        }
        let (mut ended, mut done) =
            (stream::iter(runs).buffered(if self.has_cluster() { JOBS_AT_ONCE } else { 1 }), Vec::new());
        while let Some(run) = ended.try_next().await? {
            run.store(self).await?;
            done.push(run);
        }
        Ok(done)
    }

    pub(crate) fn has_cluster(&self) -> bool {
        #[cfg(feature = "cluster")]
        return self.cluster().is_some();
        #[cfg(not(feature = "cluster"))]
        false
    }

    /// Runs an op from its arguments, as a surface receives them.
    pub async fn answer(&self, op: &Entry, arguments: Map<String, Value>, repos: Repos) -> Result<Answer> {
        self.run(op.with_arguments(arguments)?.as_ref(), repos).await
    }

    /// Runs an op on one repository to show its plans, with each operator's rows and time if
    /// `with_metrics`. It stores nothing, and works on an empty lake.
    pub async fn explain(&self, op: &dyn Op, repos: Repos, with_metrics: bool) -> Result<Explanation> {
        let (snapshot, empty) = (self.snapshot_for(&repos).await?, RepoState::default());
        let (repo, state) =
            if snapshot.repos.is_empty() { ("", &empty) } else { self.select(&snapshot, &repos)?[0] };
        let run =
            Run::unchecked(self, op, &Target { is_explained: true, ..self.target(repo, state, &repos)? })
                .await?;
        Ok(Explanation { stages: run.plans(with_metrics), sql: run.sql })
    }

    /// Starts a SQL session on the newest snapshot. Its tables hold the repository that is named,
    /// and else all of them.
    pub async fn session(&self, repos: Repos) -> Result<SqlSession> {
        SqlSession::start(self.clone(), repos).await
    }

    /// Runs SQL on all repositories, and returns the rows of its last statement.
    pub async fn sql(&self, sql: &str) -> Result<Answer> {
        self.query(Repos::Only, sql).await
    }

    pub(crate) async fn query(&self, repos: Repos, sql: &str) -> Result<Answer> {
        let session = self.session(repos).await?;
        let mut last = Err(Error::Argument("there is no statement to run".into()));
        for statement in SqlSession::parse(sql)? {
            last = Ok(session.execute(statement).await?.collect().await?);
        }
        last
    }

    pub(crate) fn target<'a>(
        &self,
        repo: &'a str,
        state: &'a RepoState,
        repos: &Repos,
    ) -> Result<Target<'a>> {
        let settings = self.sources.settings_of(repo, state)?.with_models_of(self.sources.own()?);
        let dismissals = self.sources.dismissals_of(repo, state)?;
        Ok(Target {
            repo,
            state,
            settings,
            dismissals,
            is_one_of_all: *repos == Repos::All,
            is_narrowed: self.narrowing(repo).is_some(),
            is_explained: false,
        })
    }
}
