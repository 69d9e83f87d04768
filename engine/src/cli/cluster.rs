use crate::Result;
use crate::cluster::{Executor, Lakes, Scheduler};

use super::common::Common;

/// Run a part of a Ballista cluster, for --cluster
#[derive(clap::Subcommand)]
pub enum Cluster {
    /// Take jobs from clients, and share their tasks among the executors
    #[command(after_help = "Example:\n  prlake cluster scheduler --listen 10.0.0.1:50050")]
    Scheduler(Scheduler),
    /// Run tasks. It reads the lake that each job names, with its own credentials
    #[command(
        after_help = "Example:\n  prlake cluster executor --scheduler http://10.0.0.1:50050 --listen 10.0.0.2:50051"
    )]
    Executor(Executor),
}

impl Cluster {
    pub async fn run(self, common: &Common) -> Result<()> {
        let settings = common.settings(&common.sources(None))?;
        let memory_bytes = settings.memory_bytes();
        let lakes = Lakes::new(move |lake| super::common::open_lake(lake, &settings));
        match self {
            Self::Scheduler(scheduler) => scheduler.run(lakes).await,
            Self::Executor(executor) => executor.run(lakes, memory_bytes).await,
        }
    }
}
