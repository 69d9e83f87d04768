//! Sends queries and scripts to a scheduler.

use std::sync::Arc;
use std::time::Duration;

use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use ballista_core::optimizer::ballista_default_optimizer_rules;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::DataFusionError;
use datafusion::execution::{FunctionRegistry, SendableRecordBatchStream, SessionState, SessionStateBuilder};
use datafusion::logical_expr::{LogicalPlan, col};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures::TryStreamExt;
use prlake_answer::column;
use prlake_datasets::lake::{Lake, RepoState};
use prlake_datasets::tables::Cell;
use prlake_error::{Error, Result};
use prlake_script::{Inputs, StageResult};
use tokio::sync::OnceCell;
use url::Url;

use crate::ancestry;
use crate::job::{self, Job};

const DEFAULT_PORT: u16 = 50050;
/// A plan holds its tables' lists of files, and the rows of the ops that it calls.
pub(crate) const LARGEST_MESSAGE_BYTES: u32 = 256 << 20;
/// Ballista's own default. `SET datafusion.execution.target_partitions` changes it.
const PARTITIONS: usize = 16;
/// The scheduler retries a lost task, but not one whose executor was lost just after it finished.
const TRIES: usize = 3;

/// A cluster, as its clients see it.
#[derive(Debug)]
pub struct Cluster {
    pub(crate) host: String,
    pub(crate) port: u16,
    session: String,
    is_ready: OnceCell<()>,
}

impl Cluster {
    /// The cluster whose scheduler is at this address. Nothing is sent yet.
    pub fn at(address: &str) -> Result<Self> {
        let whole = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        // Read with Ballista's own scheme, which has no default port to hide a given one.
        let url = Url::parse(&whole.replacen("http://", "df://", 1)).ok();
        let url = url.filter(|url| url.scheme() == "df" && url.username().is_empty() && url.path().len() < 2);
        let Some((host, port)) = url.and_then(|url| Some((url.host_str()?.to_owned(), url.port()))) else {
            return Err(Error::Argument("a scheduler's address is written as http://host:50050".into()));
        };
        let session = uuid::Uuid::new_v4().to_string();
        Ok(Self { host, port: port.unwrap_or(DEFAULT_PORT), session, is_ready: OnceCell::new() })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}:{}", self.host, self.port)
    }

    pub(crate) fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::Cluster { url: self.url(), cause: cause.to_string() }
    }

    /// Turns off the options whose plans cannot be sent to another process.
    pub fn configure(config: SessionConfig) -> SessionConfig {
        let config = config.upgrade_for_ballista().with_target_partitions(PARTITIONS);
        config.with_ballista_grpc_client_max_message_size(LARGEST_MESSAGE_BYTES as usize)
    }

    /// A job would wait for ever on a scheduler that has no executor.
    async fn check(&self) -> Result<()> {
        let client = prlake_http_client::client(
            reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(10)),
        )?;
        match client.get(format!("{}/readyz", self.url())).send().await.map(|reply| reply.status().as_u16()) {
            Ok(200) => Ok(()),
            Ok(503) => Err(self.failed("it has no executor; start one with `prlake cluster executor`")),
            _ => Err(self.failed("no scheduler answers there; start one with `prlake cluster scheduler`")),
        }
    }

    async fn submit(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        config: SessionConfig,
    ) -> Result<SendableRecordBatchStream> {
        self.is_ready.get_or_try_init(|| self.check()).await?;
        let (schema, url, codec) = (plan.schema(), self.url(), BallistaPhysicalExtensionCodec::default());
        let (settings, session) = (config.ballista_config(), self.session.clone());
        let rows =
            execute_physical_plan::<PhysicalPlanNode>(url.clone(), &settings, plan, &codec, session, config);
        let explain = move |cause: DataFusionError| {
            let cause = format!("{}; if an executor was lost, run the command again", cause.message());
            Error::Cluster { url: url.clone(), cause }
        };
        let rows = rows.await.map_err(&explain)?;
        let rows = rows.map_err(move |cause| DataFusionError::Execution(explain(cause).to_string()));
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, rows)))
    }

    /// Runs a query on the tables of `repos`.
    pub async fn query(
        &self,
        state: SessionState,
        plan: &LogicalPlan,
        lake: &Lake,
        repos: &[(&str, &RepoState)],
    ) -> Result<SendableRecordBatchStream> {
        let rules = ballista_default_optimizer_rules();
        let mut state = SessionStateBuilder::new_from_existing(state).with_optimizer_rules(rules).build();
        state.register_function_rewrite(Arc::new(ancestry::WithGraph::new(lake, repos)))?;
        let physical = state.create_physical_plan(plan).await?;
        if physical.exists(|node| Ok(node.name() == "RecursiveQueryExec"))? {
            return Err(Error::Sql("a recursive query cannot run on a cluster; drop --cluster".into()));
        }
        self.submit(physical, state.config().clone()).await
    }

    /// Runs a script on some executor, and returns the stages that have a role or timed out.
    pub async fn run(
        &self,
        lake: &Lake,
        repo: (&str, &RepoState),
        script: &str,
        inputs: &Inputs,
    ) -> Result<Vec<StageResult>> {
        let (job, mut tries) = (Job::encode(lake, repo, script, inputs)?, 1);
        let reply = loop {
            match self.send(&job).await {
                Err(error) if tries < TRIES && self.check().await.is_ok() => {
                    tracing::warn!(%error, "sending the job again");
                    tries += 1;
                }
                reply => break reply?,
            }
        };
        job::read_reply(&reply, |cause| self.failed(format!("on {}: {cause}", repo.0)))
    }

    async fn send(&self, job: &str) -> Result<String> {
        let config = Self::configure(SessionConfig::new()).with_target_partitions(1);
        let jobs = RecordBatch::try_from_iter([("job", column([job.to_owned()]))])?;
        let call = job::function(None).call(vec![col("job")]).alias("reply");
        let query = SessionContext::new_with_config(config.clone()).read_batch(jobs)?.select([call])?;
        let replies: Vec<_> =
            self.submit(query.create_physical_plan().await?, config).await?.try_collect().await?;
        let reply = replies
            .iter()
            .find(|batch| batch.num_rows() > 0)
            .and_then(|batch| String::read(batch.column(0), 0));
        reply.ok_or_else(|| job::malformed("it is empty"))
    }
}
