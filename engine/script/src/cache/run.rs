//! One run's view of the server's caches.
//!
//! A stage's key covers its query and all that it reads, so a new question reuses every stage that does not
//! depend on its arguments, and a new snapshot every stage that does not read what changed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::Volatility;
use datafusion::prelude::SessionContext;
use futures::future::OptionFuture;
use prlake_datasets::tables::{Commit, Row};
use prlake_error::Result;
use tokio::sync::{OnceCell, OwnedSemaphorePermit};

use super::server::ServerCaches;
use super::versions::TableVersions;
use crate::digest::Digest;
use crate::inputs::Inputs;
use crate::role::Role;
use crate::script::Stage;
use crate::session::{MIRROR_FUNCTIONS, RefReads};
use crate::stage::{PlanSlot, StageResult, StageRows};

/// A stage of up to this many rows is identified by their values, since other arguments often give the same rows.
const MAX_COMPARED_ROWS: usize = 64;
/// A stage of up to this many rows is copied, so that it does not keep a whole file's text alive.
const MAX_COPIED_ROWS: usize = 4096;
/// They read `commits`, though no query names it.
const GRAPH_FUNCTIONS: [&str; 2] = ["is_ancestor", "merge_base"];

pub(crate) struct RunCache {
    caches: Arc<ServerCaches>,
    tables: TableVersions,
    has_mirror: bool,
    has_graph: bool,
    /// The digest of each `$parameter` and of each table that the op supplied.
    inputs: BTreeMap<String, Digest>,
    /// The names of the functions that the op supplied.
    functions: Vec<String>,
    ref_reads: RefReads,
    permit: OnceCell<Option<OwnedSemaphorePermit>>,
    /// Whether some stage could give other rows next time.
    varies: AtomicBool,
}

impl RunCache {
    pub fn new(
        caches: Arc<ServerCaches>,
        tables: TableVersions,
        inputs: &Inputs,
        ref_reads: RefReads,
    ) -> Result<Self> {
        let mut digests = BTreeMap::new();
        for (name, value) in &inputs.parameters {
            let typed = Digest::default().and(value.data_type().to_string());
            digests.insert(format!("${name}"), typed.and_columns(&[value.to_array()?])?);
        }
        for (name, batch) in &inputs.tables {
            digests.insert(name.clone(), Digest::default().and_batches([batch])?);
        }
        let functions = inputs.functions.iter().map(|function| function.name().to_owned()).collect();
        Ok(Self {
            caches,
            tables,
            has_mirror: inputs.mirror.is_some(),
            has_graph: inputs.needs_graph,
            inputs: digests,
            functions,
            ref_reads,
            permit: OnceCell::new(),
            varies: false.into(),
        })
    }

    fn answer_key(&self, script: &str) -> Digest {
        self.inputs
            .values()
            .fold(self.tables.of_all().and([u8::from(self.has_mirror)]).and(script), Digest::and)
    }

    /// The stages with a role, from an earlier run with the same inputs.
    pub async fn get_answer(&self, script: &str) -> Option<Vec<StageResult>> {
        let stages = self.caches.answers.get(&self.answer_key(script)).await?;
        Some(stages.into_iter().map(|(name, role, rows)| StageResult::of(name, role, rows)).collect())
    }

    pub async fn put_answer(&self, script: &str, stages: &[StageResult]) -> Result<()> {
        if !self.varies.load(Ordering::Relaxed) {
            let in_answer = stages.iter().filter(|stage| stage.role.is_some_and(|role| role != Role::Stored));
            let kept = in_answer.map(|stage| Ok((stage.name.clone(), stage.role, stage.rows.compacted()?)));
            let kept = kept.collect::<Result<_>>()?;
            self.caches.answers.insert(self.answer_key(script), kept).await;
        }
        Ok(())
    }

    /// `None` if the stage calls a function that may give another answer next time.
    pub fn key(&self, ctx: &SessionContext, stage: &Stage, done: &[Option<StageResult>]) -> Option<Digest> {
        let varies = |name: &String| {
            ctx.udf(name).is_ok_and(|function| function.signature().volatility != Volatility::Immutable)
        };
        let supplied =
            stage.variables.iter().chain(&stage.relations).filter_map(|name| self.inputs.get(name));
        let read = stage.inputs.iter().flat_map(|&at| &done[at]).map(|input| &input.rows.digest);
        let graph = (self.has_graph && GRAPH_FUNCTIONS.iter().any(|&name| stage.functions.contains(name)))
            .then_some(Commit::TABLE.name);
        let tables = self.tables.of(stage.relations.iter().map(String::as_str).chain(graph));
        let own = tables.and([u8::from(self.has_mirror)]).and(stage.digest());
        (!stage.functions.iter().any(varies)).then(|| supplied.chain(read).fold(own, Digest::and))
    }

    /// Where the stage's plan is kept. `None` if it calls a function that belongs to this run.
    pub fn plan_slot(
        &self,
        stage: &Stage,
        done: &[Option<StageResult>],
        empty_inputs: &[String],
    ) -> Option<PlanSlot> {
        let mut own = MIRROR_FUNCTIONS
            .into_iter()
            .chain(GRAPH_FUNCTIONS)
            .chain(self.functions.iter().map(String::as_str));
        if own.any(|name| stage.functions.contains(name)) {
            return None;
        }
        let supplied =
            stage.variables.iter().chain(&stage.relations).filter_map(|name| self.inputs.get(name));
        let columns =
            stage.inputs.iter().flat_map(|&at| &done[at]).map(|input| input.rows.schema.to_string());
        let key = supplied.fold(stage.digest().and([u8::from(self.has_mirror)]), Digest::and);
        let key = columns.fold(key, Digest::and).and(empty_inputs.join(" "));
        Some(PlanSlot { plans: self.caches.plans.clone(), key })
    }

    /// At the run's first miss, this waits until the server has room for another op.
    pub async fn get(&self, key: Option<Digest>) -> Option<StageRows> {
        let key = key?;
        if !self.caches.stages.contains_key(&key) {
            self.permit
                .get_or_init(async || self.caches.running_ops.clone().acquire_owned().await.ok())
                .await;
        }
        self.caches.stages.get(&key).await
    }

    /// Runs `work`, unless another caller is running the same stage; then it waits for those rows.
    pub async fn share(
        &self,
        key: Option<Digest>,
        stage: &Stage,
        work: impl Future<Output = Result<StageResult>>,
    ) -> Result<StageResult> {
        let _turn = OptionFuture::from(key.map(|key| self.caches.turn(key))).await;
        if let Some(key) = key
            && let Some(rows) = self.caches.stages.get(&key).await
        {
            return Ok(StageResult::of(stage.name.clone(), stage.role, rows));
        }
        let mut result = work.await?;
        self.put(key, stage, &mut result).await?;
        Ok(result)
    }

    async fn put(&self, key: Option<Digest>, stage: &Stage, result: &mut StageResult) -> Result<()> {
        let key = key.filter(|_| !result.timed_out && !self.ref_reads.by_any_of(&stage.functions));
        self.varies.fetch_or(key.is_none(), Ordering::Relaxed);
        let rows = &mut result.rows;
        if rows.count() <= MAX_COPIED_ROWS {
            *rows = rows.compacted()?;
        }
        rows.digest = match key {
            Some(key) if rows.count() > MAX_COMPARED_ROWS => key,
            _ => Digest::default().and(rows.schema.to_string()).and_batches(rows.batches())?,
        };
        if let Some(key) = key {
            self.caches.stages.insert(key, rows.clone()).await;
        }
        Ok(())
    }
}
