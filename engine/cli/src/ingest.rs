use std::path::PathBuf;
use std::time::Instant;

use prlake_core::SyncOptions;
use prlake_datasets::git::Mirror;
use prlake_datasets::ingest::{Options as IngestOptions, Summary};
use prlake_error::Result;

use crate::common::{Common, find_clone};
use crate::progress::Bar;
use crate::stderr;
use crate::workspace::Workspace;

pub const UPSTREAM_VALUE: &str = "REMOTE/BRANCH|PATH|URL";
pub const UPSTREAM_HELP: &str = "For a fork, the project that it takes fixes from. Add #BRANCH to a path or URL for another than its trunk. It is remembered";

/// Read a git repository into the lake, or bring it up to date
///
/// The trunk and the release branches are found by their names. Later runs read only what is new,
/// also from the linked trackers, and from GitHub once `backfill-prs` has run.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake ingest https://github.com/redis/redis --branch '7.*'")]
pub struct Ingest {
    /// A clone, or the URL of one
    #[arg(value_name = "PATH|URL", default_value = ".")]
    pub source: PathBuf,
    /// The repository's name in the lake. The default is owner/name from its remote, else its folder
    #[arg(long)]
    pub name: Option<String>,
    /// The trunk, if it is not the default branch. It is remembered
    #[arg(long, value_name = "BRANCH")]
    pub trunk: Option<String>,
    /// Also take these as release branches, and report on them however old. They are remembered
    #[arg(long, value_name = "GLOB")]
    pub branch: Vec<String>,
    /// For a fork, the project that it takes fixes from
    #[arg(long, value_name = UPSTREAM_VALUE, help = UPSTREAM_HELP)]
    pub upstream: Option<String>,
    /// Read only the diffs from this date on. What the lake already has is kept
    #[arg(long, value_name = "DATE")]
    pub since: Option<String>,
    /// Read everything again, and forget the --trunk, --branch, --upstream and --since of earlier runs
    #[arg(long)]
    pub rebuild: bool,
    /// Do not read GitHub, even if `backfill-prs` has
    #[arg(long)]
    pub no_github: bool,
}

impl Ingest {
    pub(crate) async fn run(self, common: &Common) -> Result<()> {
        let began = Instant::now();
        let (workspace, clone, summary) = self.read_git(common, Bar::new()).await?;
        let (repo, lake) = (&summary.repo, workspace.engine.lake());
        stderr::line(&match summary.is_changed {
            false => format!("{repo} is up to date in {lake}."),
            true => format!(
                "Ingested {repo} into {lake} in {:.1} s. Commits: {}, new diffs: {}, trunk: {}, release branches: {}{}.",
                began.elapsed().as_secs_f64(),
                summary.commits,
                summary.diffs_read,
                summary.branches[0],
                summary.branches.len() - 1,
                summary.upstream.as_ref().map(|name| format!(", upstream: {name}")).unwrap_or_default(),
            ),
        });
        if summary.unread_files > 0 {
            stderr::line(&format!(
                "Files not read, as too large or absent from the clone: {}.",
                summary.unread_files
            ));
        }
        self.read_records(&workspace, &clone, repo).await
    }

    /// The first half of an ingest, which reads the clone.
    pub async fn read_git(&self, common: &Common, progress: Bar) -> Result<(Workspace, Mirror, Summary)> {
        let mut options = IngestOptions::default();
        let since = self.since.as_deref().map(str::parse::<prlake_settings::Date>).transpose()?;
        options.since = since.map(|date| date.0);
        options.name = self.name.clone().or(common.repo.clone());
        (options.trunk, options.rebuild) = (self.trunk.clone(), self.rebuild);
        options.upstream = self.upstream.clone();
        let clone = find_clone(&self.source)?;
        for glob in &self.branch {
            // A comma may also belong to a glob, or to a branch's name.
            let is_list =
                glob.contains(',') && !glob.contains(['{', '[']) && clone.first_parents(glob).is_empty();
            options.branches.extend(glob.split(|c| is_list && c == ',').map(|part| part.trim().to_owned()));
        }
        let workspace = common.open(Some(&clone))?;
        let summary = workspace.engine.ingest(clone.git_dir(), options, progress).await?;
        Ok((workspace, clone, summary))
    }

    /// The second half, which reads the trackers and GitHub. Dropping the future is safe.
    pub async fn read_records(&self, workspace: &Workspace, clone: &Mirror, repo: &str) -> Result<()> {
        let failures = workspace.engine.refresh_trackers(repo).await?;
        if !self.no_github && workspace.engine.has_forge(repo).await? {
            workspace.sync_github(repo, clone, SyncOptions::default()).await?;
        }
        failures.into_iter().next().map_or(Ok(()), Err)
    }
}
