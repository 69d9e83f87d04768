//! Remembers stages from one question to the next. A stage is known by its query and by all that it
//! reads, so a new question reuses every stage that its arguments do not reach.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::Volatility;
use datafusion::prelude::SessionContext;
use tokio::sync::{OnceCell, OwnedSemaphorePermit};

use super::stage::Stage;
use super::{Digest, Held, Inputs, Stored};
use crate::Result;
use crate::cache::Shared;

/// Up to this many rows are known by their values, since other arguments often lead to the same.
const MOST_COMPARED_ROWS: usize = 16;

pub(crate) struct Memory {
    shared: Arc<Shared>,
    /// Stands for the tables of the lake, as this caller sees them.
    scope: Digest,
    /// Of each `$parameter` and each table that the op supplied.
    given: BTreeMap<String, Digest>,
    turn: OnceCell<Option<OwnedSemaphorePermit>>,
    /// Whether some stage could give other rows next time.
    varies: AtomicBool,
}

impl Memory {
    pub fn new(shared: Arc<Shared>, scope: Digest, inputs: &Inputs) -> Result<Self> {
        let mut given = BTreeMap::new();
        for (name, value) in &inputs.parameters {
            let typed = Digest::default().and(value.data_type().to_string());
            given.insert(format!("${name}"), typed.and_columns(&[value.to_array()?])?);
        }
        for (name, batch) in &inputs.tables {
            given.insert(name.clone(), Digest::default().and_batches([batch])?);
        }
        Ok(Self { shared, scope, given, turn: OnceCell::new(), varies: false.into() })
    }

    fn key_of_answer(&self, script: &str) -> Digest {
        self.given.values().fold(self.scope.and(script), Digest::and)
    }

    /// What [`Memory::keep_answer`] kept of a run with the same inputs.
    pub async fn recall_answer(&self, script: &str) -> Option<Vec<Held>> {
        let stages = self.shared.answers.get(&self.key_of_answer(script)).await?;
        Some(stages.into_iter().map(|(name, stored)| Held::of(name, stored)).collect())
    }

    pub async fn keep_answer(&self, script: &str, stages: Vec<&Held>) -> Result<()> {
        if !self.varies.load(Ordering::Relaxed) {
            let kept = stages.into_iter().map(|held| Ok((held.name.clone(), held.stored.compacted()?)));
            let kept = kept.collect::<Result<_>>()?;
            self.shared.answers.insert(self.key_of_answer(script), kept).await;
        }
        Ok(())
    }

    /// `None` if the stage calls a function that may answer otherwise next time.
    pub(super) fn key(&self, ctx: &SessionContext, stage: &Stage, done: &[Option<Held>]) -> Option<Digest> {
        let varies = |name: &String| {
            ctx.udf(name).is_ok_and(|function| function.signature().volatility != Volatility::Immutable)
        };
        let given = stage.names.iter().filter_map(|name| self.given.get(name));
        let read = stage.inputs.iter().flat_map(|&at| &done[at]).map(|held| &held.stored.digest);
        (!stage.names.iter().any(varies))
            .then(|| given.chain(read).fold(self.scope.and(stage.digest()), Digest::and))
    }

    /// At the first stage that is not held, this waits for the run's turn to compute.
    pub(super) async fn recall(&self, key: Option<Digest>) -> Option<Stored> {
        let key = key?;
        if !self.shared.stages.contains_key(&key) {
            self.turn.get_or_init(async || self.shared.turns.clone().acquire_owned().await.ok()).await;
        }
        self.shared.stages.get(&key).await
    }

    pub(super) async fn keep(&self, key: Option<Digest>, held: &mut Held) -> Result<()> {
        let (key, stored) = (key.filter(|_| !held.is_late), &mut held.stored);
        self.varies.fetch_or(key.is_none(), Ordering::Relaxed);
        stored.digest = match key {
            Some(key) if stored.rows() > MOST_COMPARED_ROWS => key,
            _ => Digest::default().and(stored.schema.to_string()).and_batches(stored.each())?,
        };
        if let Some(key) = key {
            self.shared.stages.insert(key, stored.clone()).await;
        }
        Ok(())
    }
}
