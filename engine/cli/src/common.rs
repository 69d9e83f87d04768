//! The flags that every command takes, and the lake, repository and output that they select.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use prlake_answer::{Answer, Document, Format, Terminal};
use prlake_core::{Engine, Repos};
pub use prlake_datasets::git::cache_folder;
use prlake_datasets::git::{self, Mirror};
use prlake_datasets::lake::Lake;
use prlake_error::{Error, Result};
use prlake_settings::{Settings, Sources};

use crate::stderr;
use crate::workspace::Workspace;

/// The flags that every command takes.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The lake's folder, or its s3://, gs:// or az:// URL. The default is PRLAKE_LAKE, else in your data folder
    #[arg(long, global = true, value_name = "FOLDER|URL")]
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
    /// The memory that queries may use before they spill. The default is 3/4 of the machine's, and for a server 2048
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_memory_mib: Option<u32>,
    /// Run ops and queries on the Ballista cluster that has this scheduler
    #[arg(long, global = true, value_name = "URL")]
    pub cluster: Option<String>,
    /// Log each step on standard error. -vv adds detail and the libraries' messages, and RUST_LOG overrides both
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

pub fn open_lake(location: &Path, settings: &Settings) -> Result<Engine> {
    let lake = Lake::at(location)?
        .with_cache(&cache_folder().join("files"), u64::from(settings.cache_mib) << 20)
        .with_lease_time(Duration::from_secs(settings.lease_seconds.max(1).into()))
        .with_delta(settings.delta);
    Engine::on(lake)?.with_memory_limit(settings.memory_bytes())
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

/// The error for a command or flag that this build has left out.
#[cfg(not(all(feature = "cluster", feature = "embeddings", feature = "postgres")))]
pub fn missing_feature(name: &str) -> Error {
    Error::Argument(format!(
        "this prlake was built without the feature {name}; `cargo install --locked --path engine` builds everything"
    ))
}

/// Whether the reader of the output has gone, as `head` does.
pub fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
}

/// Reads a flag's `NAME=VALUE`.
pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it with a `=`")
}

impl Common {
    pub(crate) fn sources(&self, clone: Option<&Mirror>) -> Sources {
        let here = env::current_dir().unwrap_or_default();
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Sources::default()
            .in_folder(clone.and_then(Mirror::work_tree).unwrap_or(&here))
            .with_settings_file(self.config.clone())
            .with_variables(variables)
    }

    /// The settings that are known before a lake is open, overridden by the flags.
    pub(crate) fn settings(&self, sources: &Sources) -> Result<Settings> {
        let mut settings = sources.local(None)?;
        settings.max_memory_mib = self.max_memory_mib.or(settings.max_memory_mib);
        Ok(settings)
    }

    /// Opens the lake, with the settings of `clone`, or else of the current folder.
    pub fn open(&self, clone: Option<&Mirror>) -> Result<Workspace> {
        let sources = self.sources(clone);
        let mut settings = self.settings(&sources)?;
        let is_bucket = |lake: &String| lake.contains("://") && !lake.starts_with("file:");
        if self.lake.is_none()
            && settings.lake.as_ref().is_some_and(is_bucket)
            && settings.lake != sources.user_settings()?.lake
        {
            return Err(Error::Settings {
                origin: "the clone's prlake.toml".into(),
                cause: "a repository may not name a bucket; give it with --lake, in PRLAKE_LAKE, or in a file named with --config".into(),
            });
        }
        if settings.delta.is_some() {
            // A repository must not add or remove the logs of a lake that it shares with others.
            let user = sources.user_settings()?;
            if self.lake.is_some() || settings.lake == user.lake {
                settings.delta = user.delta;
            }
        }
        let lake = self.lake.clone().or(settings.lake.as_ref().map(PathBuf::from));
        let lake = lake.or(dirs::data_dir().map(|data| data.join("prlake").join("lake")));
        let lake =
            lake.ok_or(Error::Argument("there is no home folder for the lake; give one with --lake".into()))?;
        let sql_folder = env::var_os("PRLAKE_SQL_FOLDER").map(PathBuf::from);
        let engine = open_lake(&lake, &settings)?.with_sources(sources.clone()).with_sql_folder(sql_folder);
        #[cfg(feature = "cluster")]
        let engine = self.cluster.iter().try_fold(engine, |engine, url| engine.with_cluster(url))?;
        #[cfg(not(feature = "cluster"))]
        if self.cluster.is_some() {
            return Err(missing_feature("cluster"));
        }
        Ok(Workspace { engine, sources, settings })
    }

    pub(crate) fn repos(&self) -> Repos {
        match &self.repo {
            Some(name) => Repos::Named(name.clone()),
            None if self.all_repos => Repos::All,
            None => Repos::Only,
        }
    }

    /// Opens the lake, and finds the repositories that an op is about. It first ingests `source`, or the
    /// clone that the command runs in if no flag names a lake or repository.
    pub(crate) async fn prepare(&self, source: Option<&Path>) -> Result<(Workspace, Repos)> {
        self.prepare_fork(source, None).await
    }

    /// The same, but it ingests in any case if it is given an upstream.
    pub(crate) async fn prepare_fork(
        &self,
        source: Option<&Path>,
        upstream: Option<String>,
    ) -> Result<(Workspace, Repos)> {
        let here = || Mirror::open(Path::new(".")).ok().filter(|_| self.repos() == Repos::Only);
        let clone = match source {
            Some(source) => Some(find_clone(source)?),
            None if upstream.is_some() && here().is_none() => return self.with_upstream(upstream).await,
            None if upstream.is_some() => here(),
            None => here().filter(|_| self.lake.is_none()),
        };
        let workspace = self.open(clone.as_ref())?;
        let Some(clone) = clone else {
            let name_in_lake = match here() {
                Some(clone) => workspace.engine.lake().name_of_mirror(clone.git_dir()).await?,
                None => None,
            };
            return Ok((workspace, name_in_lake.map_or(self.repos(), Repos::Named)));
        };
        let repo = workspace.refresh(&clone, self.repo.clone(), upstream).await?;
        // A tracker that fails is named in the answer.
        if let Err(error) = workspace.engine.refresh_trackers(&repo).await {
            stderr::line(&format!("The trackers were not read again: {error}"));
        }
        Ok((workspace, if self.all_repos { Repos::All } else { Repos::Named(repo) }))
    }

    /// Gives an upstream to a repository that the lake has, from outside its clone.
    async fn with_upstream(&self, upstream: Option<String>) -> Result<(Workspace, Repos)> {
        let no_clone = || {
            Error::Argument(
                "--upstream needs the fork's clone; run this in it, or give its path or URL".into(),
            )
        };
        let workspace = self.open(None)?;
        if self.all_repos || workspace.engine.snapshot().await?.repos.is_empty() {
            return Err(no_clone());
        }
        let repo = workspace.engine.name_of(&self.repos()).await?;
        let clone =
            Mirror::open(&workspace.engine.state_of(&repo).await?.source.mirror).map_err(|_| no_clone())?;
        let repo = workspace.refresh(&clone, Some(repo), upstream).await?;
        Ok((workspace, Repos::Named(repo)))
    }

    pub(crate) fn print(&self, answer: &Answer) -> Result<()> {
        self.refuse_binary_on_terminal()?;
        answer.write(self.format, terminal(), io::stdout())
    }

    pub(crate) fn print_document(&self, document: &Document) -> Result<()> {
        let text = if self.format == Format::Markdown {
            document.markdown()
        } else {
            document.for_terminal(terminal())
        };
        io::stdout().write_all(text.as_bytes()).map_err(Error::io("write the answer"))
    }

    pub(crate) fn is_for_people(&self) -> bool {
        matches!(self.format, Format::Table | Format::Markdown)
    }

    pub(crate) fn refuse_binary_on_terminal(&self) -> Result<()> {
        if self.format == Format::Parquet && io::stdout().is_terminal() {
            return Err(Error::Argument(
                "Parquet is not text; send it to a file with `> rows.parquet`".into(),
            ));
        }
        Ok(())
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
