use prlake_error::Result;

use crate::common::Common;

/// List the tables, ops and functions, or the columns of one table
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake tables pr_history")]
pub struct Tables {
    /// A table or view
    #[arg(value_name = "TABLE")]
    pub name: Option<String>,
}

impl Tables {
    pub async fn run(self, common: &Common) -> Result<()> {
        let session = common.open(None)?.engine.session(common.repos()).await?;
        common.print(&match self.name {
            Some(name) => session.columns(&name).await?,
            None => session.catalog()?,
        })
    }
}
