//! The arguments and inputs that the backport ops share.

use prlake_answer::{Skipped, column};
use prlake_error::{Error, Result};
use prlake_records::names::glob_regex;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plan::{Plan, Target};

/// How far the code is compared where no record decides.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Depth {
    /// Do the functions or files that the fix touches exist on the branch?
    Symbol,
    /// For each hunk, are the old lines there, or the new ones?
    Exact,
    /// Also read the branch's own history.
    #[default]
    History,
}

/// Binds what `sql/backports/` reads.
pub(super) fn with_inputs(
    mut plan: Plan,
    target: &Target<'_>,
    branch: &[String],
    depth: Option<Depth>,
) -> Result<Plan> {
    let (settings, dismissals) = (&target.settings, &target.dismissals);
    for (name, pattern) in settings.patterns() {
        plan = plan.bind(name, pattern.to_owned())?;
    }
    if target.is_narrowed {
        // A backport to a hidden branch may be what makes a fix wanted.
        plan.skipped.push(Skipped::new("other_branches", "not_granted"));
    }
    plan.with_mirror(target)
        .with_trackers(target, &["open_prs", "prs", "issues"])?
        .bind("branch", branch.to_vec())?
        .bind("depth", word(depth.unwrap_or_default()))?
        .bind("no_texts", Vec::<String>::new())?
        .bind_days("idle", settings.idle_days)
        .bind_days("grace", settings.grace_days)
        .with_table(
            "policy_overrides",
            [
                ("glob", column(settings.policies.keys().cloned())),
                ("pattern", column(settings.policies.keys().map(|glob| glob_regex(glob)))),
                ("policy", column(settings.policies.values().map(word))),
            ],
        )?
        .with_table(
            "dismissals",
            [
                ("pr_number", column(dismissals.iter().map(|entry| entry.pr.map(i64::from)))),
                (
                    "sha",
                    column(dismissals.iter().map(|entry| entry.commit.as_deref().map(str::to_lowercase))),
                ),
                ("pattern", column(dismissals.iter().map(|entry| entry.branches_regex()))),
                ("reason", column(dismissals.iter().map(|entry| entry.reason.clone()))),
            ],
        )
}

pub(super) fn check_commit(id: Option<&str>) -> Result<()> {
    match id.map(str::trim) {
        Some(id) if id.len() < 4 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Err(Error::Argument(format!("{id:?} is not a commit id; give at least 4 of its hex digits")))
        }
        _ => Ok(()),
    }
}
