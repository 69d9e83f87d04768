//! The scheduler and the executor: Ballista's own, with prlake's functions and lakes.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use ballista_core::registry::BallistaFunctionRegistry;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::{create_scheduler, start_grpc_service_with_listener};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use prlake_error::{Error, Result};

use crate::client::{Cluster, LARGEST_MESSAGE_BYTES};
use crate::lakes::Lakes;
use crate::{ancestry, job};

const HEARTBEAT_SECONDS: u64 = 1;
/// How long a job's files and record stay after its end, for the client to fetch its rows.
const KEPT_SECONDS: u64 = 600;

fn runtime(lakes: &Arc<Lakes>) -> datafusion::common::Result<Arc<RuntimeEnv>> {
    RuntimeEnvBuilder::new().with_object_store_registry(lakes.clone()).build_arc()
}

fn session(config: SessionConfig, lakes: &Arc<Lakes>) -> datafusion::common::Result<SessionState> {
    let state = SessionStateBuilder::new().with_default_features().with_config(config);
    let ctx = SessionContext::new_with_state(state.with_runtime_env(runtime(lakes)?).build());
    prlake_udfs::register(&ctx);
    prlake_script::session::dialect::functions().into_iter().for_each(|function| ctx.register_udf(function));
    for function in
        ancestry::functions(Some(lakes.clone())).into_iter().chain([job::function(Some(lakes.clone()))])
    {
        ctx.register_udf(function);
    }
    Ok(ctx.state())
}

fn bind(address: SocketAddr) -> Result<(TcpListener, u16)> {
    let bound = TcpListener::bind(address).and_then(|listener| Ok((listener.local_addr()?.port(), listener)));
    bound.map(|(port, listener)| (listener, port)).map_err(Error::io(format!("listen on {address}")))
}

fn host(ip: IpAddr) -> String {
    if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() }
}

/// The name by which the other processes reach this one.
fn public_host(listen: SocketAddr, advertise: Option<String>) -> Result<String> {
    if advertise.is_none() && listen.ip().is_unspecified() {
        return Err(Error::Argument(format!(
            "others cannot connect to {}; give this machine's name with --advertise",
            listen.ip()
        )));
    } else if !listen.ip().is_loopback() {
        tracing::warn!(
            "A cluster has no login and no encryption. Whoever reaches it can read every lake and clone that it can.",
        );
    }
    Ok(advertise.unwrap_or(host(listen.ip())))
}

/// The process that takes jobs from clients, and shares their tasks among the executors.
pub struct Scheduler {
    /// The address for clients and executors.
    pub listen: SocketAddr,
    /// The name by which executors reach this machine, if not that of `listen`.
    pub advertise: Option<String>,
    /// How long an executor may be silent before its tasks go to others.
    pub silence_seconds: u64,
}

impl Scheduler {
    /// Runs until the process is stopped.
    pub async fn run(self, lakes: Arc<Lakes>) -> Result<()> {
        let external_host = public_host(self.listen, self.advertise)?;
        let (listener, bind_port) = bind(self.listen)?;
        let url = format!("http://{external_host}:{bind_port}");
        let config = SchedulerConfig {
            external_host,
            bind_host: host(self.listen.ip()),
            bind_port,
            task_distribution: TaskDistributionPolicy::RoundRobin,
            executor_timeout_seconds: self.silence_seconds,
            no_executors_grace_period_seconds: self.silence_seconds,
            expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
            finished_job_data_clean_up_interval_seconds: KEPT_SECONDS,
            finished_job_state_clean_up_interval_seconds: KEPT_SECONDS,
            grpc_server_max_decoding_message_size: LARGEST_MESSAGE_BYTES,
            grpc_server_max_encoding_message_size: LARGEST_MESSAGE_BYTES,
            grpc_client_max_message_size: LARGEST_MESSAGE_BYTES,
            override_session_builder: Some(Arc::new(move |config| session(config, &lakes))),
            ..SchedulerConfig::default()
        };
        let serve = async {
            let cluster = BallistaCluster::new_from_config(&config).await?;
            let scheduler =
                create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, Arc::new(config)).await?;
            listener.set_nonblocking(true)?;
            tracing::info!("The scheduler is at {url}");
            start_grpc_service_with_listener(tokio::net::TcpListener::from_std(listener)?, scheduler).await
        };
        serve.await.map_err(|cause| Error::Cluster { url: url.clone(), cause: cause.to_string() })
    }
}

/// A process that runs tasks.
pub struct Executor {
    /// The URL of its scheduler.
    pub scheduler: String,
    /// The address for rows. Tasks come to the next port.
    pub listen: SocketAddr,
    /// The name by which others reach this machine, if not that of `listen`.
    pub advertise: Option<String>,
    /// How many tasks it runs at once, if not one for each core.
    pub tasks: Option<u16>,
    /// Where rows wait between tasks, if not in the temporary folder.
    pub work_folder: Option<PathBuf>,
}

impl Executor {
    /// Runs until the process is stopped.
    pub async fn run(self, lakes: Arc<Lakes>, memory_bytes: usize) -> Result<()> {
        let (cluster, external_host) =
            (Cluster::at(&self.scheduler)?, public_host(self.listen, self.advertise)?);
        let next = if self.listen.port() == 0 { 0 } else { self.listen.port().saturating_add(1) };
        let [port, grpc_port] =
            [bind(self.listen)?, bind(SocketAddr::new(self.listen.ip(), next))?].map(|bound| bound.1);
        let parent = self.work_folder.unwrap_or_else(std::env::temp_dir);
        let folder = std::fs::create_dir_all(&parent)
            .and_then(|()| tempfile::TempDir::with_prefix_in("prlake-", &parent));
        let folder = folder.map_err(Error::io(format!("make a folder in {}", parent.display())))?;
        tracing::info!("The executor at {external_host}:{port} joins {}", cluster.url());
        let functions = BallistaFunctionRegistry::from(&session(SessionConfig::new(), &lakes)?);
        let runtime = runtime(&lakes)?;
        let mut config = ExecutorProcessConfig {
            bind_host: host(self.listen.ip()),
            external_host: Some(external_host),
            port,
            grpc_port,
            scheduler_host: cluster.host.clone(),
            scheduler_port: cluster.port,
            work_dir: Some(folder.path().to_string_lossy().into_owned()),
            executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
            grpc_max_decoding_message_size: LARGEST_MESSAGE_BYTES,
            grpc_max_encoding_message_size: LARGEST_MESSAGE_BYTES,
            memory_pool_size: Some(memory_bytes as u64),
            override_function_registry: Some(Arc::new(functions)),
            override_runtime_producer: Some(Arc::new(move |_| Ok(runtime.clone()))),
            override_config_producer: Some(Arc::new(|| Cluster::configure(SessionConfig::new()))),
            ..ExecutorProcessConfig::default()
        };
        config.vcores = self.tasks.map_or(config.vcores, usize::from);
        let outcome = start_executor_process(Arc::new(config)).await;
        outcome.map_err(|cause| {
            cluster.failed(format!("{cause}; check that its scheduler runs, and can reach this machine"))
        })
    }
}
