use std::path::Path;
use std::time::Duration;

use chrono::Utc;
use prlake_core::passes::{self, Pass, Shard};
use prlake_core::{Repos, SyncOptions};
use prlake_datasets::git::{self, Mirror};
use prlake_error::{Error, Result};
use prlake_ops::BackportGaps;
use tokio_util::sync::CancellationToken;

use crate::common::{Common, cache_folder};
use crate::progress::Bar;
use crate::signal::stop_on_signal;
use crate::stderr;
use crate::workspace::{Workspace, print_sync_summary};

/// Keep the repositories of the setting `repos` fresh, and store each day's backport report
///
/// Each pass fetches a URL, ingests, reads GitHub if `backfill-prs` has, reads the linked trackers and
/// stores the report. A repository that fails does not stop the others. SIGTERM or Ctrl-C ends the worker
/// once the current write is committed, and a second one ends it at once.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake worker --config /etc/prlake.toml --once")]
pub struct Worker {
    /// Make one pass, as cron wants. The exit code is 2 if any repository failed
    #[arg(long)]
    once: bool,
    /// Take only this part of the repositories, so that several workers share one list and one lake
    #[arg(long, value_name = "N/COUNT", default_value = "1/1")]
    shard: Shard,
}

impl Worker {
    pub async fn run(self, common: &Common) -> Result<()> {
        let (stop, mut workspace) = (stop_on_signal()?, common.open(None)?);
        workspace.engine = workspace.engine.with_sources(workspace.sources.clone().under_committed_files());
        let mut settings = workspace.settings.clone();
        if settings.repos.is_empty() {
            return Err(Error::Argument("the setting `repos` is empty; list paths or URLs there, as in repos = [\"https://github.com/redis/redis\"]".into()));
        }
        settings.repos.retain(|source| self.shard.has(&git::without_credentials(source)));
        if settings.repos.is_empty() {
            stderr::line("None of the repositories falls to this shard.");
        }
        passes::forget_other_shards(workspace.engine.lake(), self.shard).await?;
        let shown: Vec<String> =
            settings.repos.iter().map(|source| git::without_credentials(source)).collect();
        loop {
            let mut failures = 0;
            for (source, name) in settings.repos.iter().zip(&shown) {
                let mut pass = Pass::default();
                let outcome = refresh(&workspace, source, &stop, &mut pass).await;
                if stop.is_cancelled() {
                    break;
                }
                pass.last_error = outcome.err().map(|error| error.to_string());
                pass.succeeded_at = pass.last_error.is_none().then(Utc::now);
                failures += usize::from(pass.last_error.is_some());
                let said =
                    pass.last_error.as_ref().map_or("is fresh".into(), |error| format!("failed: {error}"));
                stderr::line(&format!("{} {name} {said}", Utc::now().format("%FT%TZ")));
                if let Err(error) =
                    passes::record(workspace.engine.lake(), self.shard, &shown, name, pass).await
                {
                    stderr::line(&format!("`prlake status` will not show this pass: {error}"));
                }
            }
            if self.once && failures > 0 {
                return Err(Error::NotFound(format!(
                    "{failures} of {} repositories failed; `prlake status` says why",
                    shown.len()
                )));
            }
            let pause = Duration::from_secs(60 * u64::from(settings.worker_minutes.max(1)));
            if self.once || stop.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
                return Ok(());
            }
        }
    }
}

/// One pass over one repository. If GitHub or a tracker fails, the report is still stored and the error is
/// returned.
async fn refresh(
    workspace: &Workspace,
    source: &str,
    stop: &CancellationToken,
    pass: &mut Pass,
) -> Result<()> {
    let clone = if git::is_url(source) {
        let (url, stop) = (source.to_owned(), stop.clone());
        let fetch =
            move || git::fetch_until(&url, &cache_folder().join("mirrors"), false, &|| stop.is_cancelled());
        Mirror::open(&tokio::task::spawn_blocking(fetch).await??)?
    } else {
        Mirror::open(Path::new(source))?
    };
    let repo = workspace.refresh(&clone, None, None).await?;
    pass.repo = Some(repo.clone());
    let mut errors = stop
        .run_until_cancelled(workspace.engine.refresh_trackers(&repo))
        .await
        .transpose()?
        .unwrap_or_default();
    if workspace.engine.has_forge(&repo).await? {
        match stop
            .run_until_cancelled(workspace.engine.sync_forge(&repo, SyncOptions::default(), &Bar::new()))
            .await
        {
            Some(Ok(summary)) => print_sync_summary(&summary),
            Some(Err(error)) => errors.push(error),
            None => return Ok(()),
        }
        workspace.engine.join_forge(&repo, clone.git_dir(), Bar::new()).await?;
    }
    if !stop.is_cancelled() {
        let mut report = BackportGaps::default();
        report.store = true;
        workspace.engine.run(&report, Repos::Named(repo)).await?;
    }
    errors.into_iter().next().map_or(Ok(()), Err)
}
