use prlake_answer::{Row, text};
use prlake_core::Repos;
use prlake_error::{Error, Result};
use prlake_ops::{BackportGap, BackportGaps, Scope};
use prlake_settings::{Date, Dismissal};

use crate::common::Common;
use crate::stderr;
use crate::workspace::Workspace;

/// Record that fixes will not be backported, and why
///
/// This adds an entry to .prlake/dismissals.toml in the clone that you are in. Commit that file.
/// A dismissed row keeps its verdict, and no longer fails the gate.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("fixes").args(["pr", "upstream_pr", "commit", "before", "path"]).required(true).multiple(true),
    after_help = "Example:\n  prlake dismiss --pr 1234 --branch 1.7 --reason 'Changes the wire format'\n  \
                  prlake dismiss --before 2026-01-01 --reason 'From before we used the gate'"
)]
pub struct Dismiss {
    /// The fix's pull request
    #[arg(long, value_name = "N", conflicts_with_all = ["commit", "before", "path"])]
    pr: Option<u32>,
    /// In a fork, the fix's pull request in the upstream project
    #[arg(long, value_name = "N", conflicts_with_all = ["pr", "commit", "before", "path"])]
    upstream_pr: Option<u32>,
    /// The id of one of the fix's commits
    #[arg(long, conflicts_with_all = ["before", "path"])]
    commit: Option<String>,
    /// Every fix that was merged before this date
    #[arg(long, value_name = "DATE")]
    before: Option<String>,
    /// Every fix whose files are all in these paths, folders or globs. This holds for later fixes too
    #[arg(long, value_name = "GLOB")]
    path: Vec<String>,
    /// The branches or versions that will not get them. The default is all
    #[arg(long)]
    branch: Vec<String>,
    /// Why not
    #[arg(long)]
    reason: String,
}

impl Dismiss {
    pub async fn run(self, common: &Common) -> Result<()> {
        let mut dismissal = Dismissal::default();
        dismissal.reason = self.reason.trim().to_owned();
        let before = self.before.as_deref().map(str::parse::<Date>).transpose()?;
        dismissal.before = before.map(|date| date.0.format("%FT%TZ").to_string().replace("T00:00:00Z", ""));
        dismissal.paths = self.path.clone();
        let (workspace, repos) = common.prepare(None).await?;
        if self.pr.or(self.upstream_pr).is_some() || self.commit.is_some() {
            self.one_fix(dismissal, &workspace, repos).await
        } else {
            self.in_bulk(dismissal, &workspace, repos).await
        }
    }

    async fn one_fix(self, mut dismissal: Dismissal, workspace: &Workspace, repos: Repos) -> Result<()> {
        let mut fix = BackportGap::default();
        (fix.pr, fix.commit, fix.branch) = (self.pr, self.commit, self.branch);
        fix.upstream_pr = self.upstream_pr;
        let rows = workspace.engine.run(&fix, repos.clone()).await?.rows()?;
        let row = rows.first().ok_or(Error::NotFound(
            "no release branch is maintained, so there is nothing to dismiss".into(),
        ))?;
        if let Some(number) = fix.pr.filter(|_| row["pr_number"].is_i64()) {
            refuse_two_meanings(number, row, workspace, repos).await?;
        }
        dismissal.pr =
            row["pr_number"].as_u64().and_then(|number| number.try_into().ok()).filter(|_| fix.pr.is_some());
        dismissal.commit = dismissal.pr.is_none().then(|| text(row, "merge_sha").to_owned());
        if !fix.branch.is_empty() {
            dismissal.branches = branches(rows.iter().filter(|other| other["merge_sha"] == row["merge_sha"]));
        }
        let (is_new, file) = save(dismissal, workspace, text(row, "repo")).await?;
        let done = if is_new { "Dismissed" } else { "Already dismissed:" };
        stderr::line(&format!("{done} \"{}\", in {file}. Commit that file.", text(row, "title")));
        Ok(())
    }

    async fn in_bulk(self, mut dismissal: Dismissal, workspace: &Workspace, repos: Repos) -> Result<()> {
        if repos == Repos::All {
            return Err(Error::Argument("dismiss in one repository at a time; drop --all-repos".into()));
        }
        let mut report = BackportGaps::default();
        (report.scope, report.branch) = (Some(Scope::Wanted), self.branch);
        let before = workspace.engine.run(&report, repos.clone()).await?;
        let part = &before.parts[0];
        if !report.branch.is_empty() {
            dismissal.branches = branches(part.summary.iter().filter(|row| row["is_reported"] == true));
        }
        let (_, file) = save(dismissal, workspace, &part.repo).await?;
        let (open, security) = open_rows(&before.rows()?);
        let (left, security_left) = open_rows(&workspace.engine.run(&report, repos).await?.rows()?);
        stderr::line(&format!(
            "Open rows of wanted fixes dismissed: {}, of which about security: {}. Still open: {left}. Commit {file}.",
            open.saturating_sub(left),
            security.saturating_sub(security_left),
        ));
        Ok(())
    }
}

/// To dismiss the wrong fix would hide it, so in a fork a number that both projects gave out is not guessed at.
async fn refuse_two_meanings(number: u32, own: &Row, workspace: &Workspace, repos: Repos) -> Result<()> {
    let query = format!(
        "SELECT 1 FROM branches b JOIN pr_history c USING (branch) WHERE is_upstream AND upstream_pr = {number}"
    );
    if workspace.engine.query(repos, &query).await?.items.num_rows() == 0 {
        return Ok(());
    }
    Err(Error::Argument(format!(
        "both the fork and its upstream have a #{number}; give --upstream-pr {number}, or --commit {} for the fork's",
        text(own, "merge_sha")
    )))
}

fn branches<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<String> {
    rows.map(|row| text(row, "branch").to_owned()).collect()
}

/// How many rows are open, and how many of those are about security.
fn open_rows(rows: &[Row]) -> (usize, usize) {
    let open = rows.iter().filter(|row| {
        row["dismissed"].is_null() && !["covered", "not_affected"].contains(&text(row, "verdict"))
    });
    (open.clone().count(), open.filter(|row| row["is_security"] == true).count())
}

/// Returns whether the entry is new, and the file that has it.
async fn save(mut dismissal: Dismissal, workspace: &Workspace, repo: &str) -> Result<(bool, String)> {
    let state = workspace.engine.state_of(repo).await?;
    let (file, is_in_clone) = workspace.sources.dismissals_file(&state).ok_or_else(|| {
        Error::Argument(format!("this is a clone of another repository; run the command in that of {repo}"))
    })?;
    dismissal.repo = (!is_in_clone).then(|| repo.to_owned());
    Ok((dismissal.append_to(&file)?, file.display().to_string()))
}
