//! The `bisect_candidates` op.

use std::time::Duration;

use prlake_answer::column;
use prlake_datasets::tables::{ChangeVector, Row};
use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_models::{Reranker, embed_function};
use prlake_records::names::{issue_key, repo_path};
use prlake_settings::schema::word;
use prlake_settings::{Date, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aliases::Alias;
use crate::arguments::{is_blank, row_limit, truncate_middle};
use crate::duplicates::with_thresholds;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const DEFAULT_LIMIT: u32 = 10;
const MAX_PATTERNS: usize = 20;

/// A way to narrow the candidates when a report has no stack frames.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Widener {
    /// No way.
    None,
    /// The report's rare identifiers.
    Identifiers,
    /// The folders of the component.
    Component,
    /// The files in which the fix was made.
    Fix,
}

/// Rank the changes to look at first for a reported bug.
///
/// It builds nothing and proves nothing: a score is a rank, not a probability. The window is that of the
/// versions, else of the issue, else of the dates, else the last 90 days. The evidence is any of text,
/// frames, symbols, paths, patterns, an issue and a fix.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct BisectCandidates {
    /// The report, with any stack trace. Its first line is its title.
    #[schemars(extend("x-file" = true))]
    pub text: Option<String>,
    /// Lines of a stack trace.
    #[schemars(extend("x-prose" = true))]
    pub frame: Vec<String>,
    /// Functions or types that show the bug.
    pub symbol: Vec<String>,
    /// Files or folders that show the bug.
    pub path: Vec<String>,
    /// Up to 20 regular expressions for a line that the cause added or removed.
    #[schemars(extend("x-prose" = true))]
    pub pattern: Vec<String>,
    /// The number or key of the issue that reports the bug.
    #[schemars(extend("x-key" = true))]
    pub issue: Option<String>,
    /// The part of the product, if the issue names none.
    pub component: Vec<String>,
    /// The pull request that fixes the bug. Its lines are traced to the changes that wrote them.
    pub fix_pr: Option<u32>,
    /// A merged commit that fixes the bug, traced in the same way.
    pub fix_commit: Option<String>,
    /// A version, tag, branch or commit without the bug.
    pub good_version: Option<String>,
    /// A version, tag, branch or commit with the bug. The default is the trunk.
    pub bad_version: Option<String>,
    /// With no good version, the window starts here.
    pub after: Option<Date>,
    /// With no bad version, the window ends before this.
    pub before: Option<Date>,
    /// With no bad version, the window ends with this commit.
    pub bad_sha: Option<String>,
    /// The ways to narrow the candidates. The default is all of them, if no frame leads to code.
    pub wideners: Vec<Widener>,
    /// Add older candidates and ask the language model, even if the best candidate leads clearly.
    pub rerank: bool,
    /// Leave out the marks, such as `revert` and `whitespace_only`.
    pub no_marks: bool,
    /// The most candidates to list, or 0 for 200. The default is 10.
    pub limit: Option<u32>,
}

impl Arguments for BisectCandidates {
    const ALIASES: &[Alias] = &[
        Alias::same("paths", "path"),
        Alias::same("symbols", "symbol"),
        Alias::same("patterns", "pattern"),
        Alias::opposite("marks", "no_marks"),
        Alias::same("pr_number", "fix_pr"),
    ];
    const BRANCH: &str = "bad_version";
}

impl Op for BisectCandidates {
    fn check(&self) -> Result<()> {
        let refuse = |cause: &str| Err(Error::Argument(cause.into()));
        let lists =
            [&self.frame, &self.symbol, &self.path, &self.pattern, &self.component].into_iter().flatten();
        let mut texts = lists.chain([&self.text, &self.issue, &self.fix_commit].into_iter().flatten());
        if texts.all(|text| is_blank(Some(text))) && self.fix_pr.is_none() {
            return refuse(
                "there is no evidence to rank by; give --text-file, --frame, --symbol, --path, --pattern, --issue or --fix-pr",
            );
        }
        if self.after.zip(self.before).is_some_and(|(after, before)| after.0 >= before.0) {
            return refuse("--after is not earlier than --before, so the window is empty; swap them");
        }
        if self.fix_pr.is_some() && self.fix_commit.is_some() {
            return refuse("give either --fix-pr or --fix-commit");
        }
        if self.pattern.len() > MAX_PATTERNS {
            return refuse("there are over 20 patterns; join some with `|`");
        }
        match self.pattern.iter().find(|pattern| regex::Regex::new(&format!("(?m){pattern}")).is_err()) {
            Some(pattern) => refuse(&format!(
                "the pattern {pattern:?} is not a regular expression; put a backslash before each bracket that is text"
            )),
            None => Ok(()),
        }
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let settings = &target.settings;
        let mut plan = Plan::new("ops/bisect_candidates.sql", layouts::bisect_candidates).with_mirror(target);
        plan.inputs.needs_graph = true;
        let lookup = Duration::from_millis(settings.duplicate_milliseconds.into());
        plan.inputs.time_limits.push(("duplicate_check".into(), lookup));
        let name = |name: &Option<String>| {
            name.as_ref().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty())
        };
        let (text, is_truncated) = truncate_middle(self.text.iter().chain(&self.frame));
        let plan = with_thresholds(with_models(with_weights(plan, settings)?, target)?, target)?
            .relying_on(target, &["issues"])
            .with_tracker_precedence(target)?
            .bind_days("window", settings.bisect_days)
            .bind_days("wide_window", settings.wide_days)
            .bind("wide_releases", i64::from(settings.wide_releases))?
            .bind("weak_lead", i64::from(settings.weak_lead_percent))?;
        with_code_paths(plan, target)?
            .bind("text", text)?
            .bind("is_text_cut", is_truncated)?
            .bind("symbol", self.symbol.clone())?
            .bind("path", self.path.iter().map(|path| repo_path(path)).collect::<Vec<_>>())?
            .bind("pattern", self.pattern.clone())?
            .bind("component", self.component.clone())?
            .bind("issue", name(&self.issue).as_deref().map(issue_key))?
            .bind("fix_pr", self.fix_pr.map(i64::from))?
            .bind("fix_commit", name(&self.fix_commit))?
            .bind("good_version", name(&self.good_version))?
            .bind("bad_version", name(&self.bad_version))?
            .bind("bad_sha", name(&self.bad_sha))?
            .bind("after", self.after.map(|date| date.0))?
            .bind("before", self.before.map(|date| date.0))?
            .bind("wideners", self.wideners.iter().map(word).collect::<Vec<_>>())?
            .bind("rerank", self.rerank)?
            .bind("marks", !self.no_marks)?
            .bind("limit", row_limit(self.limit.unwrap_or(DEFAULT_LIMIT)))
    }
}

fn with_code_paths(plan: Plan, target: &Target<'_>) -> Result<Plan> {
    let (classes, pattern): (&[&str], _) = match &target.settings.code_pattern {
        Some(pattern) => {
            (&["source", "build", "config", "test", "docs", "generated", "vendored"], pattern.as_str())
        }
        // Hidden files and folders set up CI and editors.
        None => (&["source", "build", "config"], "^[^.]"),
    };
    plan.bind("code_classes", classes.iter().map(|&class| class.to_owned()).collect::<Vec<_>>())?
        .bind("code_pattern", pattern.to_owned())?
        .bind("has_code_terms", target.state.has_terms() && target.settings.code_pattern.is_none())
}

fn with_weights(plan: Plan, settings: &Settings) -> Result<Plan> {
    let weights = [
        ("diff", settings.weight_diff),
        ("words", settings.weight_words),
        ("path", settings.weight_path),
        ("file_name", settings.weight_file_name),
        ("identifiers", settings.weight_identifiers),
        ("folder", settings.weight_folder),
        ("age", settings.weight_age),
        ("embedding", settings.weight_embedding),
    ];
    let (signals, values) =
        (weights.map(|signal| signal.0.to_owned()), weights.map(|signal| i64::from(signal.1)));
    plan.with_table("text_weights", [("leg", column(signals)), ("weight", column(values))])?
        .bind("weighs_folders", settings.weight_folder > 0)?
        .bind("weighs_vectors", settings.weight_embedding > 0)
}

fn with_models(mut plan: Plan, target: &Target<'_>) -> Result<Plan> {
    // A repository's own file may not name a model or an address.
    let settings = &target.sources.user_settings()?;
    let (embed, has_model) = embed_function(&settings.embedding_model);
    plan.inputs.functions.extend([embed.into(), Reranker::function(settings)]);
    plan.bind("model", settings.embedding_model.clone())?
        .bind("has_model", has_model)?
        .bind("has_vectors", !target.state.files(ChangeVector::TABLE).is_empty())?
        .bind("has_reranker", !is_blank(settings.rerank_url.as_ref()))?
        .bind("reranked", i64::from(settings.rerank_candidates))
}
