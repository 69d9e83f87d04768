//! An op on one repository as a Ballista job: one row that holds the script, and a function that runs it.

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
use datafusion::logical_expr::{ScalarUDF, col};
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::TryStreamExt;
use prlake_datasets::lake::{Lake, RepoState};
use prlake_datasets::tables::Cell;
use prlake_udfs::{Function, Manual};
use serde::{Deserialize, Serialize};

use super::{Cluster, Lakes};
use crate::ops::{Plan, column, run_stages};
use crate::script::{self, Held, Stored};
use crate::{Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The scheduler runs a lost task again, but not one whose executor was lost just after it.
const TRIES: usize = 3;

/// A named table, as base64 of Arrow's stream format.
#[derive(Serialize, Deserialize)]
struct Rows(String, String);

#[derive(Serialize, Deserialize)]
struct Job {
    version: String,
    lake: PathBuf,
    repo: String,
    state: RepoState,
    sql: String,
    parameters: Vec<Rows>,
    tables: Vec<Rows>,
    time_limits: Vec<(String, Duration)>,
    needs_graph: bool,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    /// Each with whether it was late.
    Stages(Vec<(Rows, bool)>),
    Refused(String),
    Damaged {
        file: String,
        cause: String,
    },
    Failed(String),
}

fn garbled(cause: impl std::fmt::Display) -> Error {
    Error::Sql(format!(
        "a message of the cluster is garbled ({cause}); run one version of prlake on all of it"
    ))
}

impl Rows {
    fn new(name: &str, stored: &Stored) -> Result<Self> {
        let mut writer = StreamWriter::try_new(Vec::new(), &stored.schema)?;
        stored.compacted()?.each().try_for_each(|batch| writer.write(batch))?;
        Ok(Self(name.to_owned(), BASE64_STANDARD.encode(writer.into_inner()?)))
    }

    fn of_batch(name: &str, batch: RecordBatch) -> Result<Self> {
        Self::new(name, &Stored::of(batch.schema(), vec![batch]))
    }

    fn open(self) -> Result<(String, RecordBatch)> {
        let bytes = BASE64_STANDARD.decode(self.1).map_err(garbled)?;
        let reader = StreamReader::try_new(&bytes[..], None)?;
        let schema = reader.schema();
        Ok((self.0, concat_batches(&schema, &reader.collect::<Result<Vec<_>, _>>()?)?))
    }
}

impl Cluster {
    /// Runs a script on some executor, and returns the stages that the engine reads.
    pub async fn run_stages(
        &self,
        lake: &Lake,
        (repo, state): (&str, &RepoState),
        sql: &str,
        plan: &Plan,
    ) -> Result<Vec<Held>> {
        let parameters = plan.inputs.parameters.iter().map(|(name, value)| {
            Rows::of_batch(name, RecordBatch::try_from_iter([("value", value.to_array()?)])?)
        });
        let job = Job {
            version: VERSION.into(),
            lake: lake.root().to_owned(),
            repo: repo.to_owned(),
            state: state.clone(),
            sql: sql.to_owned(),
            parameters: parameters.collect::<Result<_>>()?,
            tables: plan
                .inputs
                .tables
                .iter()
                .map(|(name, batch)| Rows::of_batch(name, batch.clone()))
                .collect::<Result<_>>()?,
            time_limits: plan.inputs.time_limits.clone(),
            needs_graph: plan.needs_graph,
        };
        let (job, mut tries) = (serde_json::to_string(&job).map_err(garbled)?, 1);
        let reply = loop {
            match self.send(&job).await {
                Err(_) if tries < TRIES && self.check().await.is_ok() => tries += 1,
                reply => break reply?,
            }
        };
        match serde_json::from_str(&reply).map_err(garbled)? {
            Reply::Stages(stages) => stages
                .into_iter()
                .map(|(rows, is_late)| {
                    let (name, batch) = rows.open()?;
                    let mut held = Held::of(name, Stored::of(batch.schema(), vec![batch]));
                    held.is_late = is_late;
                    Ok(held)
                })
                .collect(),
            Reply::Refused(message) => Err(Error::NotFound(message)),
            Reply::Damaged { file, cause } => Err(prlake_datasets::Error::LakeRead { file, cause }.into()),
            Reply::Failed(cause) => Err(self.failed(format!("on {repo}: {cause}"))),
        }
    }

    async fn send(&self, job: &str) -> Result<String> {
        let config = Self::configure(SessionConfig::new()).with_target_partitions(1);
        let jobs = RecordBatch::try_from_iter([("job", column([job.to_owned()]))])?;
        let call = function(None).call(vec![col("job")]).alias("reply");
        let query = SessionContext::new_with_config(config.clone()).read_batch(jobs)?.select([call])?;
        let replies: Vec<_> =
            self.submit(query.create_physical_plan().await?, config).await?.try_collect().await?;
        let reply = replies
            .iter()
            .find(|batch| batch.num_rows() > 0)
            .and_then(|batch| String::read(batch.column(0), 0));
        reply.ok_or_else(|| garbled("it is empty"))
    }
}

/// With no `lakes`, it can only be planned.
pub(super) fn function(lakes: Option<Arc<Lakes>>) -> ScalarUDF {
    let manual =
        Manual { syntax: "run_op(job)", about: "Runs an op's script on one repository.", example: "" };
    let run = Function::try_per_row(manual, [Utf8View], move |call| {
        let (Some(lakes), Some(job)) = (&lakes, call.text(0)) else { return Ok(None) };
        let reply = match run(lakes, job) {
            Ok(stages) => Reply::Stages(stages),
            Err(Error::NotFound(message)) => Reply::Refused(message),
            Err(Error::Data(prlake_datasets::Error::LakeRead { file, cause })) => {
                Reply::Damaged { file, cause }
            }
            Err(other) => Reply::Failed(other.to_string()),
        };
        serde_json::to_string(&reply).map(Some).map_err(|cause| exec_datafusion_err!("{cause}"))
    });
    run.into()
}

fn run(lakes: &Lakes, job: &str) -> Result<Vec<(Rows, bool)>> {
    let Job { version, lake, repo, state, sql, parameters, tables, time_limits, needs_graph } =
        serde_json::from_str(job).map_err(garbled)?;
    if version != VERSION {
        return Err(garbled(format!("it is of {version}, and the executor of {VERSION}")));
    }
    let (engine, began) = (lakes.engine(&lake)?, Instant::now());
    if !engine.lake.root().to_string_lossy().contains("://") && !lake.exists() {
        let cause =
            "an executor has no such folder; keep the lake in a bucket, or mount it at one path everywhere";
        return Err(Error::Argument(format!("{}: {cause}", lake.display())));
    }
    let mut plan = Plan::new("", crate::output::layouts::markdown);
    (plan.needs_graph, plan.inputs.time_limits) = (needs_graph, time_limits);
    plan.inputs.tables = tables.into_iter().map(Rows::open).collect::<Result<_>>()?;
    for parameter in parameters {
        plan = match parameter.open()? {
            // What counts is whether the executor has the clone.
            (name, _) if name == Plan::HAS_MIRROR => plan.with_mirror_of(Some(&state))?,
            (name, batch) => {
                plan.inputs.parameters.push((name, ScalarValue::try_from_array(batch.column(0), 0)?));
                plan
            }
        };
    }
    lakes.wait_for(async move {
        let stages = run_stages(&engine, (&repo, &state), &sql, &plan, true).await?;
        crate::cli::tell(&format!("Ran an op on {repo} in {:.1} s.", began.elapsed().as_secs_f64()));
        let read = stages.iter().filter(|stage| stage.is_late || script::is_read(&stage.name));
        read.map(|stage| Ok((Rows::new(&stage.name, &stage.stored)?, stage.is_late))).collect()
    })
}
