//! A script on one repository as a Ballista job: one row that holds the script, and a function that runs it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::DataType::Utf8View;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::common::{ScalarValue, exec_datafusion_err};
use datafusion::logical_expr::ScalarUDF;
use prlake_datasets::lake::{Lake, RepoState};
use prlake_error::{Error, Result};
use prlake_script::{Inputs, Refusals, Role, StageResult, StageRows};
use prlake_udfs::{Function, Manual};
use serde::{Deserialize, Serialize};

use crate::lakes::Lakes;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A named table, as base64 of Arrow's stream format.
#[derive(Serialize, Deserialize)]
struct EncodedTable(String, String);

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    version: String,
    lake: PathBuf,
    repo: String,
    state: RepoState,
    sql: String,
    parameters: Vec<EncodedTable>,
    tables: Vec<EncodedTable>,
    time_limits: Vec<(String, Duration)>,
    needs_graph: bool,
}

#[derive(Serialize, Deserialize)]
struct SentStage {
    rows: EncodedTable,
    role: Option<Role>,
    timed_out: bool,
}

#[derive(Serialize, Deserialize)]
enum JobReply {
    Stages(Vec<SentStage>),
    NotFound(String),
    BadRequest(String),
    Damaged { file: String, cause: String },
    Failed(String),
}

pub(crate) fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::Sql(format!(
        "a message of the cluster is garbled ({cause}); run one version of prlake on all of it"
    ))
}

impl EncodedTable {
    fn new(name: &str, rows: &StageRows) -> Result<Self> {
        let mut writer = StreamWriter::try_new(Vec::new(), &rows.schema)?;
        rows.compacted()?.batches().try_for_each(|batch| writer.write(batch))?;
        Ok(Self(name.to_owned(), BASE64_STANDARD.encode(writer.into_inner()?)))
    }

    fn of_batch(name: &str, batch: RecordBatch) -> Result<Self> {
        Self::new(name, &StageRows::of(batch.schema(), vec![batch]))
    }

    fn decode(self) -> Result<(String, RecordBatch)> {
        let bytes = BASE64_STANDARD.decode(self.1).map_err(malformed)?;
        let reader = StreamReader::try_new(&bytes[..], None)?;
        let schema = reader.schema();
        Ok((self.0, concat_batches(&schema, &reader.collect::<Result<Vec<_>, _>>()?)?))
    }
}

impl Job {
    pub fn encode(
        lake: &Lake,
        (repo, state): (&str, &RepoState),
        sql: &str,
        inputs: &Inputs,
    ) -> Result<String> {
        let parameters = inputs.parameters.iter().map(|(name, value)| {
            EncodedTable::of_batch(name, RecordBatch::try_from_iter([("value", value.to_array()?)])?)
        });
        let tables = inputs.tables.iter().map(|(name, batch)| EncodedTable::of_batch(name, batch.clone()));
        let job = Self {
            version: VERSION.into(),
            lake: lake.root().to_owned(),
            repo: repo.to_owned(),
            state: state.clone(),
            sql: sql.to_owned(),
            parameters: parameters.collect::<Result<_>>()?,
            tables: tables.collect::<Result<_>>()?,
            time_limits: inputs.time_limits.clone(),
            needs_graph: inputs.needs_graph,
        };
        serde_json::to_string(&job).map_err(malformed)
    }
}

/// Decodes an executor's reply into stages, or into the error that it reports. `failed` wraps an error of no
/// known kind.
pub(crate) fn read_reply(reply: &str, failed: impl Fn(String) -> Error) -> Result<Vec<StageResult>> {
    match serde_json::from_str(reply).map_err(malformed)? {
        JobReply::Stages(stages) => stages.into_iter().map(SentStage::decode).collect(),
        JobReply::NotFound(message) => Err(Error::NotFound(message)),
        JobReply::BadRequest(message) => Err(Error::Argument(message)),
        JobReply::Damaged { file, cause } => Err(prlake_datasets::Error::LakeRead { file, cause }.into()),
        JobReply::Failed(cause) => Err(failed(cause)),
    }
}

impl SentStage {
    fn new(stage: &StageResult) -> Result<Self> {
        Ok(Self {
            rows: EncodedTable::new(&stage.name, &stage.rows)?,
            role: stage.role,
            timed_out: stage.timed_out,
        })
    }

    fn decode(self) -> Result<StageResult> {
        let (name, batch) = self.rows.decode()?;
        let mut stage = StageResult::of(name, self.role, StageRows::of(batch.schema(), vec![batch]));
        stage.timed_out = self.timed_out;
        Ok(stage)
    }
}

/// The function that runs a job. Without `lakes`, it can be planned but not called.
pub(super) fn function(lakes: Option<Arc<Lakes>>) -> ScalarUDF {
    let manual =
        Manual { syntax: "run_op(job)", about: "Runs an op's script on one repository.", example: "" };
    let run = Function::try_per_row(manual, [Utf8View], move |call| {
        let (Some(lakes), Some(job)) = (&lakes, call.text(0)) else { return Ok(None) };
        let reply = match run(lakes, job) {
            Ok(stages) => JobReply::Stages(stages),
            Err(Error::NotFound(message)) => JobReply::NotFound(message),
            Err(Error::Argument(message)) => JobReply::BadRequest(message),
            Err(Error::Data(prlake_datasets::Error::LakeRead { file, cause })) => {
                JobReply::Damaged { file, cause }
            }
            Err(other) => JobReply::Failed(other.to_string()),
        };
        serde_json::to_string(&reply).map(Some).map_err(|cause| exec_datafusion_err!("{cause}"))
    });
    run.into()
}

fn run(lakes: &Lakes, job: &str) -> Result<Vec<SentStage>> {
    let Job { version, lake, repo, state, sql, parameters, tables, time_limits, needs_graph } =
        serde_json::from_str(job).map_err(malformed)?;
    if version != VERSION {
        return Err(malformed(format!("it is of {version}, and the executor of {VERSION}")));
    }
    let (runner, began) = (lakes.runner(&lake)?, Instant::now());
    if !runner.lake().root().to_string_lossy().contains("://") && !lake.exists() {
        let cause =
            "an executor has no such folder; keep the lake in a bucket, or mount it at one path everywhere";
        return Err(Error::Settings { origin: lake.display().to_string(), cause: cause.into() });
    }
    let mut inputs = Inputs { needs_graph, time_limits, ..Inputs::default() };
    inputs.open_mirror(&state);
    inputs.tables = tables.into_iter().map(EncodedTable::decode).collect::<Result<_>>()?;
    for parameter in parameters {
        let (name, batch) = parameter.decode()?;
        inputs.parameters.push((name, ScalarValue::try_from_array(batch.column(0), 0)?));
    }
    lakes.wait_for(async move {
        let stages = runner.run((&repo, &state), &sql, &inputs, Refusals::Raise).await?;
        tracing::info!("Ran an op on {repo} in {:.1} s.", began.elapsed().as_secs_f64());
        stages.iter().filter(|stage| stage.timed_out || stage.role.is_some()).map(SentStage::new).collect()
    })
}
