//! The inputs that the ops about one change share.

use prlake_error::{Error, Result};
use prlake_records::names::repo_path;

use crate::plan::{Plan, Target};

const LARGEST_DIFF: usize = 16 << 20;

/// The ways to name a change.
#[derive(Default)]
pub(super) struct ChangeArguments<'a> {
    pub pr: Option<u32>,
    pub commit: Option<&'a str>,
    pub diff: Option<&'a str>,
    pub paths: &'a [String],
    pub title: Option<&'a str>,
}

impl ChangeArguments<'_> {
    /// Checks that the change is named in exactly one way. `flags` lists the op's ways, for the message.
    pub fn check(&self, flags: &str) -> Result<()> {
        let named = [self.pr.is_some(), self.commit.is_some(), self.diff.is_some(), !self.paths.is_empty()];
        if named.iter().filter(|&&is_given| is_given).count() != 1 {
            return Err(Error::Argument(format!("name the change with one of {flags}")));
        }
        check_diff(self.diff)
    }

    /// Binds what `sql/review/change.sql` reads.
    pub fn bind(&self, plan: Plan, target: &Target<'_>) -> Result<Plan> {
        plan.with_mirror(target)
            .relying_on(target, &["reviews"])
            .bind("pr", self.pr.map(i64::from))?
            .bind("commit", self.commit.map(|id| id.trim().to_owned()))?
            .bind("diff", self.diff.map(str::to_owned))?
            .bind("path", self.paths.iter().map(|path| repo_path(path)).collect::<Vec<_>>())?
            .bind("title", self.title.map(str::to_owned))?
            .bind("has_repo", !target.state.source.roots.is_empty())
    }
}

pub(super) fn check_diff(diff: Option<&str>) -> Result<()> {
    if diff.is_some_and(|diff| diff.len() > LARGEST_DIFF) {
        return Err(Error::Argument(
            "the diff is larger than 16 MiB; leave out generated and vendored files".into(),
        ));
    }
    Ok(())
}

/// Binds what `sql/review/rules.sql` reads.
pub(super) fn with_convention_settings(plan: Plan, target: &Target<'_>) -> Result<Plan> {
    let settings = &target.settings;
    plan.bind_days("habit_window", settings.habit_days)
        .bind("least_support", i64::from(settings.habit_changes))?
        .bind("least_percent", i64::from(settings.habit_percent))?
        .bind("mass_change", i64::from(settings.habit_files))?
        .bind("changelog_pattern", settings.changelog_pattern.clone())
}
