//! Reads the stages of a finished script by their roles.

use std::iter::{once, repeat_n};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::{Field, Schema};
use prlake_answer::{Part, Row, Skipped, column, rows, text};
use prlake_datasets::tables::Cell;
use prlake_error::{Error, Result};
use prlake_script::{Role, StageResult};
use serde::de::DeserializeOwned;

/// The stages of a script that has run.
pub struct Outputs(pub Vec<StageResult>);

impl Outputs {
    /// What the stages say about a repository, beside its rows. `skipped` was known before they ran.
    pub fn part(&self, repo: &str, skipped: &[Skipped]) -> Result<Part> {
        let timed_out = self.0.iter().filter(|stage| stage.timed_out);
        let mut part = Part::default();
        part.repo = repo.to_owned();
        part.verdict = self.first(Role::Verdict, "verdict")?;
        part.gate = self.first(Role::Gate, "gate")?;
        part.tokens = self.first(Role::Tokens, "tokens")?;
        part.epistemic = self.first(Role::Epistemic, "epistemic")?.unwrap_or_default();
        part.notes = self.rows(Role::Notes)?.iter().map(|row| text(row, "note").to_owned()).collect();
        part.summary = self.rows(Role::Summary)?;
        part.skipped = serde_json::from_value(self.rows(Role::Skipped)?.into()).map_err(Error::bug)?;
        part.skipped.extend(
            timed_out.map(|stage| Skipped::new(&stage.name, "timeout")).chain(skipped.iter().cloned()),
        );
        part.skipped.sort();
        part.skipped.dedup();
        Ok(part)
    }

    /// The rows of all stages with a role, in the order of the script.
    pub(crate) fn rows(&self, role: Role) -> Result<Vec<Row>> {
        rows(&self.with_role(role).flat_map(StageResult::batches).collect::<Vec<_>>())
    }

    /// The rows of the one stage with a role.
    pub fn batch(&self, role: Role) -> Result<RecordBatch> {
        let stage = self.with_role(role).next();
        let stage =
            stage.ok_or_else(|| Error::Sql(format!("the script has no stage with the role {role:?}")))?;
        whole(stage)
    }

    /// The rows of a stage that has a role, by its name.
    pub fn batch_of(&self, name: &str) -> Option<Result<RecordBatch>> {
        self.0.iter().find(|stage| stage.name == name && stage.role.is_some()).map(whole)
    }

    /// How many rows a stage gave.
    pub fn count_of(&self, name: &str) -> usize {
        self.0.iter().find(|stage| stage.name == name).map_or(0, |stage| stage.rows.count())
    }

    /// The rows of the one stage with a role, after a column `name` that has one value.
    pub fn batch_after<T: Cell + Clone>(&self, role: Role, name: &str, value: T) -> Result<RecordBatch> {
        let batch = self.batch(role)?;
        let fields =
            batch.schema_ref().fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        let fields: Vec<Field> = once(Field::new(name, T::data_type(), true)).chain(fields).collect();
        let columns: Vec<ArrayRef> =
            once(column(repeat_n(value, batch.num_rows()))).chain(batch.columns().iter().cloned()).collect();
        Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &StageResult> {
        self.0.iter().filter(move |stage| stage.role == Some(role))
    }

    /// A column of the first row with a role.
    fn first<T: DeserializeOwned>(&self, role: Role, column: &str) -> Result<Option<T>> {
        let value = self.rows(role)?.first().map(|row| row[column].clone());
        serde_json::from_value(value.unwrap_or_default()).map_err(Error::bug)
    }
}

fn whole(stage: &StageResult) -> Result<RecordBatch> {
    let rows = stage.rows.compacted()?;
    Ok(concat_batches(&rows.schema, rows.batches())?)
}
