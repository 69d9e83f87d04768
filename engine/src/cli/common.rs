//! The flags that every command takes, and what follows from them: the lake, the repository and
//! the output.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::datasets::git::{self, Mirror};
use crate::output::{Document, Format, Terminal};
use crate::settings::Sources;
use crate::{Answer, Engine, Error, IngestOptions, IngestSummary, Part, Repos, Result};

use super::progress::Bar;

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The lake's folder. The default is PRLAKE_LAKE, else in your data folder
    #[arg(long, global = true, value_name = "FOLDER")]
    pub lake: Option<PathBuf>,
    /// The repository's name, if the lake has several
    #[arg(long, global = true, value_name = "NAME")]
    pub repo: Option<String>,
    /// Answer for every repository in the lake
    #[arg(long, global = true, conflicts_with = "repo")]
    pub all_repos: bool,
    /// How to write the answer
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// Read settings from this file instead of prlake.toml
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

/// A lake, with the settings of the folder that the command is about.
pub struct Place {
    pub engine: Engine,
    pub sources: Sources,
}

pub fn cache_folder() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(env::temp_dir).join("prlake")
}

/// The clone at a path, or the cached clone of a URL after a fetch.
pub fn find_clone(source: &Path) -> Result<Mirror> {
    Ok(match source.to_str().filter(|text| git::is_url(text)) {
        Some(url) => {
            Mirror::open(&git::fetch(url, &cache_folder().join("mirrors"), io::stderr().is_terminal())?)?
        }
        None => Mirror::open(source)?,
    })
}

/// Reads a flag's `NAME=VALUE`.
pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it with a `=`")
}

impl Common {
    pub fn open(&self, clone: Option<&Mirror>) -> Result<Place> {
        let here = env::current_dir().unwrap_or_default();
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let sources = Sources::default()
            .in_folder(clone.and_then(Mirror::work_tree).unwrap_or(&here))
            .with_settings_file(self.config.clone())
            .with_variables(variables);
        let lake = self.lake.clone().or(sources.local(None)?.lake.map(PathBuf::from));
        let lake = lake.or(dirs::data_dir().map(|data| data.join("prlake").join("lake")));
        let lake =
            lake.ok_or(Error::Argument("there is no home folder for the lake; give one with --lake".into()))?;
        let sql_folder = env::var_os("PRLAKE_SQL_FOLDER").map(PathBuf::from);
        let engine = Engine::open(lake)?.with_sources(sources.clone()).with_sql_folder(sql_folder);
        Ok(Place { engine, sources })
    }

    pub fn repos(&self) -> Repos {
        match &self.repo {
            Some(name) => Repos::Named(name.clone()),
            None if self.all_repos => Repos::All,
            None => Repos::Only,
        }
    }

    /// Finds what an op is about. A clone that is named, or that the command runs in when no flag
    /// says otherwise, is ingested first.
    pub async fn prepare(&self, source: Option<&Path>) -> Result<(Place, Repos)> {
        let here = || Mirror::open(Path::new(".")).ok().filter(|_| self.repos() == Repos::Only);
        let clone = match source {
            Some(source) => Some(find_clone(source)?),
            None => here().filter(|_| self.lake.is_none()),
        };
        let place = self.open(clone.as_ref())?;
        let Some(clone) = clone else {
            let held = place.engine.lake().snapshot().await?.repos;
            let own = here()
                .and_then(|clone| held.into_iter().find(|(_, state)| state.source.mirror == clone.git_dir()));
            return Ok((place, own.map_or(self.repos(), |(name, _)| Repos::Named(name))));
        };
        let repo = place.refresh(&clone, self.repo.clone()).await?;
        // A tracker that fails is named in the answer.
        if let Err(error) = place.engine.refresh_trackers(&repo).await {
            super::tell(&format!("The trackers were not read again: {error}"));
        }
        Ok((place, if self.all_repos { Repos::All } else { Repos::Named(repo) }))
    }

    pub fn print(&self, answer: &Answer) -> Result<()> {
        self.refuse_binary_on_terminal()?;
        answer.write(self.format, terminal(), io::stdout())
    }

    pub fn print_document(&self, document: &Document) -> Result<()> {
        let text = if self.format == Format::Markdown {
            document.markdown()
        } else {
            document.for_terminal(terminal())
        };
        io::stdout().write_all(text.as_bytes()).map_err(Error::io("write the answer"))
    }

    pub fn is_for_people(&self) -> bool {
        matches!(self.format, Format::Table | Format::Markdown)
    }

    pub fn refuse_binary_on_terminal(&self) -> Result<()> {
        if self.format == Format::Parquet && io::stdout().is_terminal() {
            return Err(Error::Argument(
                "Parquet is not text; send it to a file with `> rows.parquet`".into(),
            ));
        }
        Ok(())
    }
}

impl Place {
    pub async fn ingest(&self, clone: &Mirror, options: IngestOptions) -> Result<IngestSummary> {
        self.engine.ingest(clone.git_dir(), options, Bar::new()).await
    }

    /// Ingests with the options of last time, and returns the repository's name.
    pub async fn refresh(&self, clone: &Mirror, name: Option<String>) -> Result<String> {
        let mut options = IngestOptions::default();
        (options.name, options.keep_since) = (name, true);
        let summary = match self.ingest(clone, options.clone()).await {
            // Clones with no remote are often all called `repo` or `src`.
            Err(Error::Data(crate::datasets::Error::NameTaken(name))) if options.name.is_none() => {
                let parent = clone.folder().parent().and_then(Path::file_name).unwrap_or_default();
                options.name = Some(format!("{}/{name}", parent.to_string_lossy()));
                self.ingest(clone, options).await?
            }
            summary => summary?,
        };
        Ok(summary.repo)
    }
}

pub fn tell_remarks(parts: &[Part]) {
    for part in parts {
        part.remarks().iter().for_each(|remark| super::tell(&format!("{}: {remark}", part.repo)));
    }
}

fn terminal() -> Terminal {
    let mut terminal = Terminal::default();
    let measured = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    terminal.width = env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .or(measured)
        .filter(|&width| width >= 20);
    terminal.has_style =
        io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    terminal
}
