//! Runs questions on a Ballista cluster.
//!
//! A query is planned here, and the scheduler cuts it into stages that executors share. An op is
//! dozens of small queries on one repository, so it travels whole, as one task for each repository.

mod ancestry;
mod job;
mod lakes;
mod node;

use std::sync::Arc;
use std::time::Duration;

use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use ballista_core::optimizer::ballista_default_optimizer_rules;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::DataFusionError;
use datafusion::execution::{FunctionRegistry, SendableRecordBatchStream, SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::SessionConfig;
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures::TryStreamExt;
use prlake_datasets::lake::{Lake, RepoState};
use tokio::sync::OnceCell;
use url::Url;

pub(crate) use lakes::Lakes;
pub(crate) use node::{Executor, Scheduler};

use crate::{Engine, Error, Result};

const DEFAULT_PORT: u16 = 50050;
/// A plan holds its tables' lists of files, and the rows of the ops that it calls.
const LARGEST_MESSAGE_BYTES: u32 = 256 << 20;
/// Ballista's own default. `SET datafusion.execution.target_partitions` changes it.
const PARTITIONS: usize = 16;

#[derive(Debug)]
pub(crate) struct Cluster {
    host: String,
    port: u16,
    session: String,
    is_ready: OnceCell<()>,
}

impl Engine {
    /// Runs ops and queries on the cluster whose scheduler is at `url`, such as `http://host:50050`.
    /// Its executors must reach the lake by the same path or URL. An engine with a grant runs them itself.
    pub fn with_cluster(self, url: &str) -> Result<Self> {
        Ok(Self { cluster: Some(Arc::new(Cluster::at(url)?)), ..self })
    }

    pub(crate) fn cluster(&self) -> Option<&Cluster> {
        self.cluster.as_deref().filter(|_| self.grant.is_none() && self.shared.is_none())
    }
}

impl Cluster {
    fn at(address: &str) -> Result<Self> {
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

    fn url(&self) -> String {
        format!("http://{}:{}", self.host, self.port)
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::Cluster { url: self.url(), cause: cause.to_string() }
    }

    /// Turns off what cannot cross from one process to another.
    pub fn configure(config: SessionConfig) -> SessionConfig {
        let config = config.upgrade_for_ballista().with_target_partitions(PARTITIONS);
        config.with_ballista_grpc_client_max_message_size(LARGEST_MESSAGE_BYTES as usize)
    }

    /// A job would wait for ever on a scheduler that has no executor.
    async fn check(&self) -> Result<()> {
        let client =
            crate::http::client(reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(10)))?;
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
}
