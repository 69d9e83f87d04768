//! Runs scripts and opens sessions on one lake, for one caller.

use std::sync::Arc;

use datafusion::arrow::util::display::array_value_to_string;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::future::OptionFuture;
use prlake_datasets::lake::{Lake, RepoState, Snapshot};
use prlake_datasets::tables::{Commit, Row};
use prlake_error::{Error, Result};
use prlake_udfs::SharedGraph;

use crate::cache::{RunCache, ServerCaches, TableVersions};
use crate::digest::Digest;
use crate::grant::Grant;
use crate::inputs::Inputs;
use crate::role::Role;
use crate::schedule;
use crate::session::{self, DecodedFiles, RefReads};
use crate::spill::{self, Retries};
use crate::stage::StageResult;

/// The most that queries put in the temporary folder, unless they are a server's.
const MAX_SPILL_BYTES: u64 = 100 << 30;

/// What a row of a stage with the role `refusal` does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusals {
    /// It ends the run with an error.
    Raise,
    /// Nothing, as when only the plans or the columns are wanted.
    Ignore,
}

#[derive(Debug, Clone)]
enum Mode {
    /// For a single user. A query that runs out of memory is retried, while the others wait.
    Embedded(Arc<Retries>),
    /// For a server, whose callers share these caches.
    Serving(Arc<ServerCaches>),
}

/// A lake, what may be read of it, and the memory that queries on it share. Clones share the memory.
#[derive(Debug, Clone)]
pub struct Runner {
    lake: Lake,
    runtime: Arc<RuntimeEnv>,
    grant: Option<Grant>,
    mode: Mode,
    /// Set if its scripts share the columns that they decode.
    decoded: Option<DecodedFiles>,
}

impl Runner {
    /// A runner that may read everything.
    pub fn new(lake: Lake, memory_bytes: usize) -> Result<Self> {
        Ok(Self {
            lake,
            runtime: spill::runtime(memory_bytes, MAX_SPILL_BYTES)?,
            grant: None,
            mode: Mode::Embedded(Arc::default()),
            decoded: None,
        })
    }

    /// The same with another limit of memory.
    pub fn with_memory_limit(self, bytes: usize) -> Result<Self> {
        Ok(Self { runtime: spill::runtime(bytes, MAX_SPILL_BYTES)?, ..self })
    }

    /// The same for a caller who may read only what is granted.
    pub fn with_grant(self, grant: Grant) -> Self {
        Self { grant: Some(grant), ..self }
    }

    /// The same for a server. It caches stages, and its queries reach no file outside the lake.
    pub fn for_serving(self, memory_bytes: usize, spill_bytes: u64) -> Result<Self> {
        let runtime = spill::runtime(memory_bytes, spill_bytes)?;
        runtime.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
        let mode = Mode::Serving(Arc::new(ServerCaches::new(memory_bytes)));
        Ok(Self { runtime, mode, ..self }.keeping_columns())
    }

    /// The same, but a script keeps the columns that it decodes for the next.
    pub fn keeping_columns(self) -> Self {
        Self { decoded: Some(self.new_decoded_files()), ..self }
    }

    fn new_decoded_files(&self) -> DecodedFiles {
        DecodedFiles::new(self.lake.clone(), spill::limit(&self.runtime))
    }

    /// The lake.
    pub fn lake(&self) -> &Lake {
        &self.lake
    }

    /// What may be read, if not everything.
    pub fn grant(&self) -> Option<&Grant> {
        self.grant.as_ref()
    }

    /// Whether it belongs to a server.
    pub fn is_serving(&self) -> bool {
        matches!(self.mode, Mode::Serving(_))
    }

    /// Whether it has no grant and does not belong to a server.
    pub fn is_unrestricted(&self) -> bool {
        !self.is_serving() && self.grant.is_none()
    }

    /// Whether some branches of `repo` may not be read.
    pub fn hides_branches_of(&self, repo: &str) -> bool {
        self.branch_pattern(repo).is_some()
    }

    /// The memory that running queries hold.
    pub fn memory_in_use(&self) -> usize {
        self.runtime.memory_pool.reserved()
    }

    fn grants(&self, repo: &str) -> bool {
        self.grant.as_ref().is_none_or(|grant| grant.has_repo(repo))
    }

    fn branch_pattern(&self, repo: &str) -> Option<String> {
        self.grant.as_ref()?.branch_pattern(repo)
    }

    fn caches(&self) -> Option<&Arc<ServerCaches>> {
        match &self.mode {
            Mode::Embedded(_) => None,
            Mode::Serving(caches) => Some(caches),
        }
    }

    /// The newest snapshot, without what is not granted.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.snapshot_of(|_| true).await
    }

    /// The same with only some repositories. The state of no other is read.
    pub async fn snapshot_of(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Arc<Snapshot>> {
        let is_read = |name: &str| is_wanted(name) && self.grants(name);
        let whole = match self.caches() {
            Some(caches) => caches.snapshot_of(&self.lake, is_read).await?,
            None => Arc::new(self.lake.snapshot_of(is_read).await?),
        };
        Ok(self.grant.as_ref().map_or(whole.clone(), |grant| Arc::new(grant.narrow(&whole))))
    }

    /// The number of the newest snapshot, and the names of its granted repositories.
    pub async fn number_and_names(&self) -> Result<(u64, Vec<String>)> {
        let newest = self.lake.newest().await?;
        Ok((newest.number(), newest.names().filter(|name| self.grants(name)).map(str::to_owned).collect()))
    }

    /// A session with the granted rows of these repositories, and the functions that need no input.
    pub fn session(&self, config: SessionConfig, repos: &[(&str, &RepoState)]) -> Result<SessionContext> {
        self.session_with(config, repos, None)
    }

    fn session_with(
        &self,
        mut config: SessionConfig,
        repos: &[(&str, &RepoState)],
        decoded: Option<&DecodedFiles>,
    ) -> Result<SessionContext> {
        if let Mode::Embedded(retries) = &self.mode {
            config.set_extension(retries.clone());
        }
        session::context(config, &self.lake, self.runtime.clone(), self.grant(), repos, decoded)
    }

    /// Gives a session of these repositories `is_ancestor` and `merge_base`. A server loads each graph once.
    pub async fn register_ancestry(&self, ctx: &SessionContext, repos: &[(&str, &RepoState)]) -> Result<()> {
        let scope = repos
            .iter()
            .fold(Digest::default(), |scope, &repo| scope.and(self.versions(repo).of([Commit::TABLE.name])));
        let _turn = OptionFuture::from(self.caches().map(|caches| caches.turn(scope))).await;
        let cached = if let Some(caches) = self.caches() { caches.graphs.get(&scope).await } else { None };
        let graph = match cached {
            Some(graph) => graph,
            None => SharedGraph::new(session::load_graph(ctx).await?.into()),
        };
        if let Some(caches) = self.caches() {
            caches.graphs.entry(scope).or_insert(graph.clone()).await;
        }
        prlake_udfs::register_ancestry(ctx, &graph);
        Ok(())
    }

    /// Runs a script on one repository, and returns at least the stages that have a role.
    pub async fn run(
        &self,
        repo: (&str, &RepoState),
        script: &str,
        inputs: &Inputs,
        refusals: Refusals,
    ) -> Result<Vec<StageResult>> {
        let inspect = |stage: &StageResult| match refusals {
            Refusals::Raise if stage.role == Some(Role::Refusal) => raise(stage),
            _ => Ok(()),
        };
        let ref_reads = RefReads::default();
        let cache = self
            .caches()
            .map(|caches| {
                RunCache::new(caches.clone(), self.versions(repo), inputs, ref_reads.clone()).map(Arc::new)
            })
            .transpose()?;
        if let Some(cache) = &cache
            && let Some(stages) = cache.get_answer(script).await
        {
            tracing::debug!("took the answer from the cache");
            return stages.iter().try_for_each(inspect).map(|()| stages);
        }
        let decoded = self.decoded.clone().unwrap_or_else(|| self.new_decoded_files());
        // A plan that is to be shown scans the files themselves, so that it names them.
        let decoded = Some(&decoded).filter(|_| !inputs.is_explained);
        let ctx = self.session_with(session::op_config(), &[repo], decoded)?;
        let mirror_functions =
            session::recording_mirror_functions(inputs.mirror.clone(), &ref_reads).map(Into::into);
        for function in mirror_functions.into_iter().chain(inputs.functions.iter().cloned()) {
            ctx.register_udf(function);
        }
        if inputs.needs_graph {
            self.register_ancestry(&ctx, &[repo]).await?;
        }
        let stages = schedule::run(&ctx, script, inputs, cache.as_ref(), inspect).await?;
        if let Some(cache) = &cache {
            cache.put_answer(script, &stages).await?;
        }
        Ok(stages)
    }

    fn versions(&self, (repo, state): (&str, &RepoState)) -> TableVersions {
        TableVersions::new(repo, state, self.branch_pattern(repo))
    }
}

/// The first row of a refusal, as an error.
fn raise(stage: &StageResult) -> Result<()> {
    let Some(batch) = stage.rows.batches().find(|batch| batch.num_rows() > 0) else { return Ok(()) };
    // A text column may have any of Arrow's string types.
    let text = |name| {
        let text = batch.column_by_name(name).map(|column| array_value_to_string(column, 0));
        text.and_then(Result::ok).unwrap_or_default()
    };
    Err(match text("code").as_str() {
        "not_found" => Error::NotFound(text("message")),
        "bad_request" => Error::Argument(text("message")),
        code => Error::bug(format!("the refusal {} has the code {code:?}", stage.name)),
    })
}
