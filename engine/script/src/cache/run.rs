//! One run's view of the server's caches.
//!
//! A stage's key covers its query and all that it reads, so a new question reuses every stage that does not
//! depend on its arguments.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::Volatility;
use datafusion::prelude::SessionContext;
use prlake_error::Result;
use tokio::sync::{OnceCell, OwnedSemaphorePermit};

use super::server::ServerCaches;
use crate::digest::Digest;
use crate::inputs::Inputs;
use crate::role::Role;
use crate::script::Stage;
use crate::session::RefReads;
use crate::stage::{StageResult, StageRows};

/// A stage of up to this many rows is identified by their values, since other arguments often give the same rows.
const MAX_COMPARED_ROWS: usize = 16;

pub(crate) struct RunCache {
    caches: Arc<ServerCaches>,
    /// Identifies the lake's tables as this caller sees them, and whether the clone is available.
    scope: Digest,
    /// The digest of each `$parameter` and of each table that the op supplied.
    inputs: BTreeMap<String, Digest>,
    ref_reads: RefReads,
    permit: OnceCell<Option<OwnedSemaphorePermit>>,
    /// Whether some stage could give other rows next time.
    varies: AtomicBool,
}

impl RunCache {
    pub fn new(
        caches: Arc<ServerCaches>,
        scope: Digest,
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
        let scope = scope.and([u8::from(inputs.mirror.is_some())]);
        Ok(Self { caches, scope, inputs: digests, ref_reads, permit: OnceCell::new(), varies: false.into() })
    }

    fn answer_key(&self, script: &str) -> Digest {
        self.inputs.values().fold(self.scope.and(script), Digest::and)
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
        (!stage.functions.iter().any(varies))
            .then(|| supplied.chain(read).fold(self.scope.and(stage.digest()), Digest::and))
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

    pub async fn put(&self, key: Option<Digest>, stage: &Stage, result: &mut StageResult) -> Result<()> {
        let key = key.filter(|_| !result.timed_out && !self.ref_reads.by_any_of(&stage.functions));
        self.varies.fetch_or(key.is_none(), Ordering::Relaxed);
        let rows = &mut result.rows;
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
