//! The arguments and inputs that the backport ops share.

use prlake_answer::{Skipped, column};
use prlake_datasets::tables::{File, Row};
use prlake_error::{Error, Result};
use prlake_records::names::{glob_regex, issue_key};
use prlake_settings::schema::word;
use prlake_settings::{Date, Dismissal};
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

/// The parts of GitHub that a verdict can rest on.
pub(super) const SOURCES: [&str; 3] = ["open_prs", "prs", "issues"];

/// Binds what every backport script reads: the settings for the branches' lines and policies.
pub(super) fn with_policies(mut plan: Plan, target: &Target<'_>) -> Result<Plan> {
    let settings = &target.settings;
    if target.is_narrowed {
        // A backport to a hidden branch may be what makes a fix wanted.
        plan.skipped.push(Skipped::new("other_branches", "not_granted"));
    }
    let pattern = |glob: &String| target.branch_pattern(glob_regex(glob));
    plan.bind("security_pattern", settings.security_pattern.clone())?
        .bind("is_narrowed", target.is_narrowed)?
        .bind("has_upstream", target.state.source.upstream.is_some())?
        .bind_days("idle", settings.idle_days)
        .bind_days("grace", settings.grace_days)
        .with_table(
            "policy_overrides",
            [
                ("glob", column(settings.policies.keys().cloned())),
                ("pattern", column(settings.policies.keys().map(pattern))),
                ("policy", column(settings.policies.values().map(word))),
            ],
        )?
        .with_table(
            "parent_overrides",
            [
                ("glob", column(settings.parents.keys().cloned())),
                ("pattern", column(settings.parents.keys().map(pattern))),
                ("parent", column(settings.parents.values().map(|name| target.branch(name.trim())))),
            ],
        )
}

/// Binds the branches that the caller asks about.
pub(super) fn with_branches(plan: Plan, target: &Target<'_>, names: &[String]) -> Result<Plan> {
    // A branch's name may have a comma too.
    let is_branch = |name: &str| {
        target.state.files(File::TABLE).iter().any(|file| file.partition.branch.as_deref() == Some(name))
    };
    let names = names.iter().flat_map(|name| {
        let is_list = !is_branch(&target.branch(name));
        name.split(move |c| is_list && c == ',')
            .map(str::trim)
            .filter(move |part| !part.is_empty() || !name.contains(','))
    });
    plan.bind("branch", names.map(|name| target.branch(name)).collect::<Vec<_>>())
}

/// Binds the other branches that may be the trunk, or null if it is no guess.
pub(super) fn with_other_trunks(plan: Plan, target: &Target<'_>) -> Result<Plan> {
    let names = target.state.source.other_trunks.join(", ");
    plan.bind("other_trunks", Some(names).filter(|names| !names.is_empty()))
}

/// Binds what a script reads to reach verdicts.
pub(super) fn with_verdicts(plan: Plan, target: &Target<'_>, depth: Option<Depth>) -> Result<Plan> {
    with_signals(with_policies(plan, target)?, target)?
        .with_tracker_precedence(target)?
        .bind("depth", word(depth.unwrap_or_default()))?
        .bind("no_texts", Vec::<String>::new())
}

/// Binds the patterns by which a change reads like a fix, but for that of security.
pub(super) fn with_signals(plan: Plan, target: &Target<'_>) -> Result<Plan> {
    let settings = &target.settings;
    plan.bind("security_label_pattern", settings.security_label_pattern.clone())?
        .bind("marker_pattern", settings.marker_pattern.clone())?
        .bind("no_backport_pattern", settings.no_backport_pattern.clone())?
        .bind("fix_title_pattern", settings.fix_title_pattern.clone())?
        .bind("fix_text_pattern", settings.fix_text_pattern.clone())?
        .bind("chore_pattern", settings.chore_pattern.clone())?
        .bind("fix_fragment_pattern", settings.fix_fragment_pattern.clone())?
        .bind("feature_fragment_pattern", settings.feature_fragment_pattern.clone())
}

/// Binds that, and what it reads to give them tiers.
pub(super) fn with_tiers(plan: Plan, target: &Target<'_>, depth: Option<Depth>) -> Result<Plan> {
    with_verdicts(plan, target, depth)?.bind("label_pattern", target.settings.label_pattern.clone())
}

/// Binds that, and what it reads to give them dismissals and trial cherry-picks.
pub(super) fn with_report(plan: Plan, target: &Target<'_>, depth: Option<Depth>) -> Result<Plan> {
    with_dismissals(with_tiers(plan, target, depth)?, target)?.with_mirror(target).with_sync_time(target)
}

pub(super) fn with_dismissals(plan: Plan, target: &Target<'_>) -> Result<Plan> {
    let dismissals = || target.dismissals.iter();
    let times = dismissals().map(Dismissal::before_time).collect::<Result<Vec<_>, _>>();
    plan.with_table(
        "dismissals",
        [
            ("pr_number", column(dismissals().map(|entry| entry.pr.map(i64::from)))),
            ("sha", column(dismissals().map(|entry| entry.commit.as_deref().map(str::to_lowercase)))),
            ("merged_before", column(times.map_err(Error::Argument)?)),
            ("path_pattern", column(dismissals().map(Dismissal::paths_regex))),
            ("pattern", column(dismissals().map(|entry| target.branch_pattern(entry.branches_regex())))),
            ("reason", column(dismissals().map(|entry| entry.reason.clone()))),
        ],
    )
}

/// The number of a pull request.
#[derive(Clone, Copy)]
pub(super) enum Number {
    /// The project's own, or else its upstream's.
    Any(u32),
    Upstream(u32),
}

/// Binds the change that the caller names, for `sql/backports/named.sql`.
pub(super) fn with_named_change(
    plan: Plan,
    target: &Target<'_>,
    pr: Option<Number>,
    commit: Option<&str>,
    issue: Option<&str>,
) -> Result<Plan> {
    plan.bind("pr", pr.map(|(Number::Any(number) | Number::Upstream(number))| i64::from(number)))?
        .bind("is_upstream_pr", matches!(pr, Some(Number::Upstream(_))))?
        .bind("commit", commit.map(|id| id.trim().to_owned()))?
        .bind("issue", issue.map(issue_key))?
        .bind("has_commit_ids", target.state.has_commit_ids())
}

pub(super) fn check_commit(id: Option<&str>) -> Result<()> {
    match id.map(str::trim) {
        Some(id) if id.len() < 4 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Err(Error::Argument(format!("{id:?} is not a commit id; give at least 4 of its hex digits")))
        }
        _ => Ok(()),
    }
}

/// Binds where a report starts, for `sql/backports/asked_start.sql`.
pub(super) fn with_start(plan: Plan, name: Option<&str>, since: Option<&Date>) -> Result<Plan> {
    // A calendar version reads as a date too, so the script looks for a tag first.
    let date = name.map(str::parse::<Date>);
    let since = date.as_ref().and_then(|date| date.as_ref().ok()).or(since);
    plan.bind("since", since.map(|date| date.0))?
        .bind("since_name", name.map(|name| name.trim().to_owned()))?
        .bind("since_error", date.and_then(|date| Some(date.err()?.to_string())))
}
