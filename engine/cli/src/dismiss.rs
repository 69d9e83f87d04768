use prlake_error::{Error, Result};
use prlake_ops::BackportGap;
use prlake_settings::Dismissal;

use crate::common::Common;
use crate::stderr;

/// Record that a fix will not be backported, and why
///
/// This adds an entry to .prlake/dismissals.toml in the clone that you are in. Commit that file.
/// A dismissed row keeps its verdict, and no longer fails the gate.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  prlake dismiss --pr 1234 --branch 1.7 --reason 'Changes the wire format'"
)]
pub struct Dismiss {
    /// The fix's pull request
    #[arg(long, value_name = "N", required_unless_present = "commit", conflicts_with = "commit")]
    pr: Option<u32>,
    /// The id of one of the fix's commits
    #[arg(long)]
    commit: Option<String>,
    /// The branches or versions that will not get it. The default is all
    #[arg(long)]
    branch: Vec<String>,
    /// Why not
    #[arg(long)]
    reason: String,
}

impl Dismiss {
    pub async fn run(self, common: &Common) -> Result<()> {
        let (workspace, repos) = common.prepare(None).await?;
        let mut fix = BackportGap::default();
        (fix.pr, fix.commit, fix.branch) = (self.pr, self.commit, self.branch);
        let rows = workspace.engine.run(&fix, repos).await?.rows()?;
        let row = rows.first().ok_or(Error::NotFound(
            "no release branch is maintained, so there is nothing to dismiss".into(),
        ))?;
        let text = |column: &str| row[column].as_str().unwrap_or_default().to_owned();

        let repo = text("repo");
        let state = workspace.engine.state_of(&repo).await?;
        let (file, is_in_clone) = workspace.sources.dismissals_file(&state).ok_or_else(|| {
            Error::Argument(format!(
                "this is a clone of another repository; run the command in that of {repo}"
            ))
        })?;
        let mut dismissal = Dismissal::default();
        dismissal.repo = (!is_in_clone).then_some(repo);
        dismissal.pr =
            row["pr_number"].as_u64().and_then(|number| number.try_into().ok()).filter(|_| fix.pr.is_some());
        dismissal.commit = dismissal.pr.is_none().then(|| text("merge_sha"));
        dismissal.reason = self.reason.trim().to_owned();
        if !fix.branch.is_empty() {
            let same_fix = rows.iter().filter(|other| other["merge_sha"] == row["merge_sha"]);
            dismissal.branches =
                same_fix.filter_map(|row| Some(row["branch"].as_str()?.to_owned())).collect();
        }
        let done = if dismissal.append_to(&file)? { "Dismissed" } else { "Already dismissed:" };
        stderr::line(&format!("{done} \"{}\", in {}. Commit that file.", text("title"), file.display()));
        Ok(())
    }
}
