//! The `pr_check` and `duplicate_check` ops.

use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_records::names::{issue_key, repo_path};
use prlake_script::Role;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aliases::Alias;
use crate::arguments::{is_blank, row_limit, truncate_middle};
use crate::change::check_diff;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const DEFAULT_LIMIT: u32 = 5;
const LONGEST_TITLE: usize = 2000;

/// The weakest verdict that fails a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailOn {
    /// Only a duplicate.
    DuplicateOf,
    /// A related item too.
    Related,
}

/// Ask whether a pull request like this one exists already.
///
/// The draft is a title, paths, symbols and issues; or a diff; or a branch of the clone, and on the command
/// line by default the current one. It is compared with open, lately closed and merged pull requests. The
/// verdict is `duplicate_of`, `related` or `none`, and the nearest are listed under each.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct PrCheck {
    /// The draft's title.
    #[schemars(extend("x-prose" = true))]
    pub title: Option<String>,
    /// The files that it touches.
    pub path: Vec<String>,
    /// The functions and types that it touches.
    pub symbol: Vec<String>,
    /// The numbers or keys of the issues that it closes.
    #[schemars(extend("x-key" = true))]
    pub issue: Vec<String>,
    /// Its unified diff, of up to 16 MiB.
    #[schemars(extend("x-file" = true))]
    pub diff: Option<String>,
    /// A branch or commit of the clone that is the draft, such as `HEAD`.
    pub commit: Option<String>,
    /// The pull request that is the draft. It is never its own duplicate.
    pub pr: Option<u32>,
    /// The branch or version that the draft targets. The default is that of `pr`, else the trunk.
    pub branch: Option<String>,
    /// The most items to list, or 0 for 200. The default is 5.
    pub limit: Option<u32>,
    /// Fail, with exit code 1, on this verdict or a stronger one.
    pub fail_on: Option<FailOn>,
}

/// Ask whether an issue like this one exists already.
///
/// The verdict is `duplicate_of`, `related` or `none`. Unless it is a duplicate, `related_prs` has the pull
/// requests that may already address it.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct DuplicateCheck {
    /// The draft's title.
    #[schemars(extend("x-prose" = true))]
    pub title: Option<String>,
    /// Its text. If there is no other title, its first line is the title.
    #[schemars(extend("x-file" = true))]
    pub body: Option<String>,
    /// The number or key of the issue that is the draft. It is never its own duplicate.
    #[schemars(extend("x-key" = true))]
    pub issue: Option<String>,
    /// The most items to list, or 0 for 200. The default is 5.
    pub limit: Option<u32>,
    /// Fail, with exit code 1, on this verdict or a stronger one.
    pub fail_on: Option<FailOn>,
}

fn check_title(title: Option<&String>) -> Result<()> {
    if title.is_some_and(|title| title.chars().count() > LONGEST_TITLE) {
        return Err(Error::Argument("the title is longer than 2,000 characters; give its first line".into()));
    }
    Ok(())
}

/// Binds what the files in `sql/duplicates` read.
pub(super) fn with_thresholds(plan: Plan, target: &Target<'_>) -> Result<Plan> {
    let settings = &target.settings;
    plan.bind_days("duplicate_window", settings.duplicate_days)
        .bind("duplicate_percent", i64::from(settings.duplicate_percent))?
        .bind("related_percent", i64::from(settings.related_percent))?
        .bind("has_repo", !target.state.source.roots.is_empty())?
        .bind("has_terms", target.state.has_terms())
}

fn with_listing(
    plan: Plan,
    target: &Target<'_>,
    limit: Option<u32>,
    fail_on: Option<FailOn>,
) -> Result<Plan> {
    with_thresholds(
        plan.with_mirror(target)
            .relying_on(target, &["issues", "open_prs", "prs", "files"])
            .with_tracker_precedence(target)?,
        target,
    )?
    .with_sync_time(target)?
    .bind_days("closed_window", target.settings.closed_days)
    .bind("mass_change", i64::from(target.settings.mass_change_files))?
    .bind("limit", row_limit(limit.unwrap_or(DEFAULT_LIMIT)))?
    .bind("fail_on", fail_on.map(word))
}

impl Arguments for PrCheck {
    const ALIASES: &[Alias] =
        &[Alias::same("paths", "path"), Alias::same("symbols", "symbol"), Alias::same("issues", "issue")];
}

impl Op for PrCheck {
    fn check(&self) -> Result<()> {
        let has_no_text = [&self.title, &self.diff, &self.commit].iter().all(|text| is_blank(text.as_ref()));
        let has_no_names = self.path.iter().chain(&self.issue).all(|name| is_blank(Some(name)));
        if has_no_text && has_no_names && self.pr.is_none() {
            let cause = "give the draft with --title, --path, --issue, --diff-file, --commit or --pr";
            return Err(Error::Argument(cause.into()));
        }
        if self.diff.is_some() && self.commit.is_some() {
            return Err(Error::Argument("give either --diff-file or --commit".into()));
        }
        check_title(self.title.as_ref()).and(check_diff(self.diff.as_deref()))
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        with_listing(Plan::new("ops/pr_check.sql", layouts::pr_check), target, self.limit, self.fail_on)?
            .bind("title", self.title.clone().filter(|title| !title.trim().is_empty()))?
            .bind("path", self.path.iter().map(|path| repo_path(path)).collect::<Vec<_>>())?
            .bind("symbol", self.symbol.join(" "))?
            .bind(
                "issues",
                self.issue.iter().flat_map(|keys| keys.split(',')).map(issue_key).collect::<Vec<_>>(),
            )?
            .bind("diff", self.diff.clone())?
            .bind("commit", self.commit.as_ref().map(|name| name.trim().to_owned()))?
            .bind("pr", self.pr.map(i64::from))?
            .bind("branch", self.branch.as_ref().map(|name| target.branch(name)))
    }
}

impl Arguments for DuplicateCheck {}

impl Op for DuplicateCheck {
    fn check(&self) -> Result<()> {
        if [&self.title, &self.body, &self.issue].iter().all(|text| is_blank(text.as_ref())) {
            return Err(Error::Argument("give the draft with --title, --body-file or --issue".into()));
        }
        check_title(self.title.as_ref())
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        if self.fail_on.is_some() && target.state.forge.as_ref().is_some_and(|github| github.lacks_issues()) {
            return Err(Error::NotFound(
                "the token was refused GitHub's issues, so --fail-on cannot pass; give it \"Issues: read\", and run `prlake ingest`".into(),
            ));
        }
        let (text, _) = truncate_middle(self.title.iter().chain(&self.body));
        let mut plan = Plan::new("ops/duplicate_check.sql", layouts::duplicate_check);
        plan.add_extras = |outputs, part| outputs.rows(Role::Extra).map(|rows| part.related_prs = Some(rows));
        with_listing(plan, target, self.limit, self.fail_on)?
            .bind("text", text)?
            .bind("issue", self.issue.as_deref().map(issue_key))
    }
}
