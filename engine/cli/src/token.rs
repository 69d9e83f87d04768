use std::io::{self, Write};
use std::path::PathBuf;

use datafusion::arrow::array::RecordBatch;
use prlake_answer::{Answer, column};
use prlake_error::{Error, Result};
use prlake_serve::TokenFile;

use crate::common::Common;

/// Add, list and remove the tokens that `prlake serve` admits
#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Print a new token. The file keeps only its hash, so it cannot be shown again
    #[command(after_help = "Example:\n  prlake token add ci --grant 'acme/*:release/*' --tokens tokens.toml")]
    Add {
        /// What to call it
        name: String,
        /// What it may read, where `*` stands for any text. '*:*' is everything
        #[arg(long, required = true, value_name = "REPO:BRANCH")]
        grant: Vec<String>,
        #[command(flatten)]
        file: TokensFlag,
    },
    /// List the tokens' names and grants
    #[command(after_help = "Example:\n  prlake token list --tokens tokens.toml")]
    List(TokensFlag),
    /// Remove a token. A running server refuses it from its next question on
    #[command(after_help = "Example:\n  prlake token remove ci --tokens tokens.toml")]
    Remove {
        /// Its name
        name: String,
        #[command(flatten)]
        file: TokensFlag,
    },
}

#[derive(clap::Args)]
pub struct TokensFlag {
    /// The tokens file
    #[arg(long, value_name = "FILE")]
    tokens: PathBuf,
}

impl TokenCommand {
    pub fn run(self, common: &Common) -> Result<()> {
        match self {
            Self::Add { name, grant, file } => {
                let secret = TokenFile::at(file.tokens).add(name, grant)?;
                writeln!(io::stdout(), "{secret}").map_err(Error::io("write the token"))
            }
            Self::Remove { name, file } => TokenFile::at(file.tokens).remove(&name),
            Self::List(file) => {
                let tokens = TokenFile::at(file.tokens).read()?;
                let items = RecordBatch::try_from_iter([
                    ("name", column(tokens.iter().map(|(token, _)| token.name.clone()))),
                    ("grants", column(tokens.iter().map(|(token, _)| token.grants.clone()))),
                ])?;
                common.print(&Answer::of_rows(items, Vec::new(), 0))
            }
        }
    }
}
