use std::net::SocketAddr;
use std::path::PathBuf;

use clap::value_parser;
use prlake_error::Result;

use crate::common::Common;

/// Run a part of a Ballista cluster, for --cluster
#[derive(clap::Subcommand)]
pub enum ClusterCommand {
    /// Take jobs from clients, and share their tasks among the executors
    #[command(after_help = "Example:\n  prlake cluster scheduler --listen 10.0.0.1:50050")]
    Scheduler(SchedulerFlags),
    /// Run tasks. It reads the lake that each job names, with its own credentials
    #[command(
        after_help = "Example:\n  prlake cluster executor --scheduler http://10.0.0.1:50050 --listen 10.0.0.2:50051"
    )]
    Executor(ExecutorFlags),
}

#[derive(clap::Args)]
pub struct SchedulerFlags {
    /// The address for clients and executors
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50050")]
    listen: SocketAddr,
    /// The name by which executors reach this machine, if not that of --listen
    #[arg(long, value_name = "HOST")]
    advertise: Option<String>,
    /// How long an executor may be silent before its tasks go to others
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u64).range(3..=86_400))]
    silence_seconds: u64,
}

#[derive(clap::Args)]
pub struct ExecutorFlags {
    /// The scheduler to work for
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:50050")]
    scheduler: String,
    /// The address for rows. Tasks come to the next port. Port 0 takes any two that are free
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// The name by which the scheduler, other executors and clients reach this machine, if not that of --listen
    #[arg(long, value_name = "HOST")]
    advertise: Option<String>,
    /// How many tasks to run at once. The default is one for each core
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    tasks: Option<u16>,
    /// Where rows wait between stages. The default is in the temporary folder
    #[arg(long, value_name = "FOLDER")]
    work_folder: Option<PathBuf>,
}

impl ClusterCommand {
    #[cfg(feature = "cluster")]
    pub async fn run(self, common: &Common) -> Result<()> {
        let settings = common.settings(&common.sources(None))?;
        let memory_bytes = settings.memory_bytes();
        let lakes = prlake_cluster::Lakes::new(move |lake| {
            Ok(crate::common::open_lake(lake, &settings)?.runner().clone())
        });
        match self {
            Self::Scheduler(SchedulerFlags { listen, advertise, silence_seconds }) => {
                prlake_cluster::Scheduler { listen, advertise, silence_seconds }.run(lakes).await
            }
            Self::Executor(ExecutorFlags { scheduler, listen, advertise, tasks, work_folder }) => {
                prlake_cluster::Executor { scheduler, listen, advertise, tasks, work_folder }
                    .run(lakes, memory_bytes)
                    .await
            }
        }
    }

    #[cfg(not(feature = "cluster"))]
    pub async fn run(self, _: &Common) -> Result<()> {
        Err(crate::common::missing_feature("cluster"))
    }
}
