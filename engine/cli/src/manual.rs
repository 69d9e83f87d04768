use std::io::{self, Write};
use std::path::PathBuf;

use prlake_error::{Error, Result};

/// Print the script with which a shell completes prlake's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake completions bash > ~/.prlake.bash && source ~/.prlake.bash")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

/// Print the manual page, or write one for every command to a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake man ~/.local/share/man/man1")]
pub struct Man {
    /// Where to write prlake.1, prlake-ingest.1 and the rest
    folder: Option<PathBuf>,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        // The generator panics at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "prlake", &mut script);
        io::stdout().write_all(&script).map_err(Error::io("write the script"))
    }
}

impl Man {
    pub fn run(self, command: clap::Command) -> Result<()> {
        let Some(folder) = self.folder else {
            return clap_mangen::Man::new(command)
                .render(&mut io::stdout())
                .map_err(Error::io("write the page"));
        };
        let written =
            std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder));
        written.map_err(Error::io(format!("write to {}", folder.display())))
    }
}
