//! Runs an op on one repository, and reads the stages that have a meaning by their name:
//!
//! | Stage | Columns | Meaning |
//! |---|---|---|
//! | `refuse_*` | `message` | any row ends the op with that error |
//! | `notes*` | `note` | sentences for the reader |
//! | `skipped` | `leg`, `cause` | what could not be checked |
//! | `epistemic*`, `verdict`, `gate`, `tokens` | the same | as in the answer |
//! | `summary`, `related_prs` | any | as in the answer |
//! | `report` | those of `backport_gaps` | what `store` writes |

use std::iter::{once, repeat_n};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::{Field, Schema};
use prlake_datasets::lake::{Partition, Writer};
use prlake_datasets::tables::{Cell, Day, Row as _, StoredGap};

use super::sources::without_unreadable;
use super::{Op, Plan, Target, column, run_stages};
use crate::answer::{rows, text};
use crate::script::{self, Held, REPORT, RESULT};
use crate::{Answer, Engine, Error, Part, Result, Row, Skipped, StagePlan};

pub(crate) struct Run {
    pub sql: String,
    repo: String,
    plan: Plan,
    stages: Vec<Held>,
}

impl Run {
    pub async fn of(engine: &Engine, op: &dyn Op, target: &Target<'_>) -> Result<Self> {
        let outcome = Self::checked(engine, op, target).await;
        if !matches!(outcome, Err(Error::Data(prlake_datasets::Error::LakeRead { .. }))) {
            return outcome;
        }
        let (state, left_out) = without_unreadable(&engine.lake, target).await;
        if left_out.is_empty() {
            return outcome;
        }
        let mut run = Self::checked(engine, op, &Target { state: &state, ..target.clone() }).await?;
        // Those records may be what makes a fix wanted.
        if run.would_store() || run.part()?.ends_in("pass") {
            return outcome;
        }
        run.plan.skipped.extend(left_out);
        Ok(run)
    }

    async fn checked(engine: &Engine, op: &dyn Op, target: &Target<'_>) -> Result<Self> {
        Self::start(engine, op, target, true).await.map_err(|error| match error {
            Error::NotFound(refusal) if target.is_one_of_all => {
                Error::NotFound(format!("{}: {refusal}", target.repo))
            }
            other => other,
        })
    }

    /// Goes on past a refusal.
    pub async fn unchecked(engine: &Engine, op: &dyn Op, target: &Target<'_>) -> Result<Self> {
        Self::start(engine, op, target, false).await
    }

    async fn start(engine: &Engine, op: &dyn Op, target: &Target<'_>, is_checked: bool) -> Result<Self> {
        let mut plan = op.plan(target)?;
        if plan.store_day.is_some() {
            engine.refuse_writing()?;
        }
        plan.inputs.is_explained = target.is_explained;
        let (sql, repo) =
            (script::text(plan.script, engine.sql_folder.as_deref())?, (target.repo, target.state));
        let stages = async {
            // An op's own functions hold a model or a token, which do not travel.
            #[cfg(feature = "cluster")]
            if let Some(cluster) =
                engine.cluster().filter(|_| is_checked && !target.is_explained && plan.functions.is_empty())
            {
                return cluster.run_stages(&engine.lake, repo, &sql, &plan).await;
            }
            run_stages(engine, repo, &sql, &plan, is_checked).await
        };
        let stages = stages.await?;
        let late = stages.iter().filter(|stage| stage.is_late);
        plan.skipped.extend(late.map(|stage| Skipped { leg: stage.name.clone(), cause: "timeout".into() }));
        Ok(Self { sql, repo: target.repo.to_owned(), plan, stages })
    }

    pub fn plans(&self, with_metrics: bool) -> Vec<StagePlan> {
        self.stages.iter().map(|stage| stage.explain(with_metrics)).collect()
    }

    pub fn would_store(&self) -> bool {
        self.plan.store_day.is_some()
    }

    /// Replaces the day's rows of `backport_gaps` with the report, if the op asks for that.
    pub async fn store(&self, engine: &Engine) -> Result<()> {
        let Some(day) = self.plan.store_day else { return Ok(()) };
        let report = self.stage_with(REPORT, "day", day)?;
        let summary = self.rows("summary")?;
        let covered = summary.iter().filter(|row| row["is_reported"] == true);
        let branches = covered.map(|row| text(row, "branch").to_owned()).collect();
        let write = move |writer: &mut Writer| {
            let is_other_day = |days: &RecordBatch, row| Day::read(days.column(0), row) != Some(day);
            writer.retain(StoredGap::TABLE, |_| true, &["day"], is_other_day)?;
            writer.append(StoredGap::TABLE, &Partition::default(), &[report])?;
            writer.compact(StoredGap::TABLE)?;
            writer.state.reports.insert(day, branches);
            Ok(())
        };
        engine.write(self.repo.clone(), write).await
    }

    /// All that outlives the run, whose stages may be large.
    pub fn answer(&self, snapshot: u64) -> Result<Answer> {
        let items = self.stage_with(RESULT, "repo", self.repo.clone())?;
        Ok(Answer { items, parts: vec![self.part()?], snapshot, layout: Some(self.plan.layout) })
    }

    fn part(&self) -> Result<Part> {
        let unreadable = |cause: serde_json::Error| Error::Sql(cause.to_string());
        let first = |name: &str| Ok::<_, Error>(self.rows(name)?.first().map(|row| row[name].clone()));
        let mut skipped: Vec<_> = serde_json::from_value(self.rows("skipped")?.into()).map_err(unreadable)?;
        skipped.extend(self.plan.skipped.iter().cloned());
        skipped.sort();
        skipped.dedup();
        let related_prs = self.stages.iter().find(|stage| stage.name == "related_prs");
        Ok(Part {
            repo: self.repo.clone(),
            verdict: first("verdict")?.and_then(|verdict| Some(verdict.as_str()?.to_owned())),
            epistemic: first("epistemic")?
                .map(serde_json::from_value)
                .transpose()
                .map_err(unreadable)?
                .unwrap_or_default(),
            notes: self.rows("notes")?.iter().map(|row| text(row, "note").to_owned()).collect(),
            skipped,
            summary: self.rows("summary")?,
            tokens: first("tokens")?.and_then(|tokens| tokens.as_u64()),
            gate: first("gate")?.and_then(|gate| Some(gate.as_str()?.to_owned())),
            related_prs: related_prs.map(|stage| rows(&stage.batches())).transpose()?,
        })
    }

    /// The rows of the stages `name` and `name_*`.
    fn rows(&self, name: &str) -> Result<Vec<Row>> {
        let named = self.stages.iter().filter(|stage| stage.name.split('_').next() == Some(name));
        rows(&named.flat_map(Held::batches).collect::<Vec<_>>())
    }

    /// A stage's rows, after a column that has one value.
    fn stage_with<T: Cell + Clone>(&self, stage: &str, name: &str, value: T) -> Result<RecordBatch> {
        let held = self.stages.iter().find(|held| held.name == stage);
        let held = held.ok_or_else(|| Error::Sql(format!("{} has no stage {stage}", self.plan.script)))?;
        let batch = concat_batches(&held.stored.schema, &held.batches())?;
        let fields =
            held.stored.schema.fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        let fields: Vec<Field> = once(Field::new(name, T::data_type(), true)).chain(fields).collect();
        let columns: Vec<ArrayRef> =
            once(column(repeat_n(value, batch.num_rows()))).chain(batch.columns().iter().cloned()).collect();
        Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)
    }
}
