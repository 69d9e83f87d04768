//! The `blame_range` op.

use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_records::names::repo_path;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aliases::Alias;
use crate::history::with_listing;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const MAX_LINES: u32 = 400;
const DEFAULT_LIMIT: u32 = 10;

/// What the order of a range's changes says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// Which last touched the lines, newest first. This is exact.
    LastTouched,
    /// Which likely introduced what the lines do.
    #[default]
    Introduced,
}

/// Find the changes that wrote a range of lines, within a window of versions.
///
/// Blame ignores whitespace and follows moved lines. The other changes in the window that touched
/// the file are listed too.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct BlameRange {
    /// The file, relative to the root of the repository.
    pub path: Option<String>,
    /// A line, or up to 400 of them as `10-40`, numbered as at the head.
    #[schemars(extend("x-key" = true))]
    pub lines: Option<String>,
    /// The version, tag, branch or commit after which the window starts. The default is the beginning.
    pub base: Option<String>,
    /// The version, tag, branch or commit at which it ends. The default is the trunk.
    pub head: Option<String>,
    /// The order of the answer. The default is `introduced`.
    pub stage: Option<Stage>,
    /// Words that rank a change higher if its issue has them all.
    pub mentions: Option<String>,
    /// The most changes to list beside those that blame names, or 0 for all. The default is 10.
    pub limit: Option<u32>,
    /// The most review comments for each change. The default is 3.
    pub reviews_per_pr: Option<u32>,
}

impl BlameRange {
    fn range(&self) -> Result<(&str, u32, u32)> {
        let given = self.path.as_deref().zip(self.lines.as_deref());
        let (path, lines) =
            given.ok_or(Error::Argument("give the file with --path, and its lines with --lines".into()))?;
        let plain = lines.replace("..", "-");
        let (start, end) = plain.split_once(['-', ',', ':', '–']).unwrap_or((&plain, &plain));
        let number = |text: &str| text.trim().trim_start_matches(['#', 'L']).parse::<u32>().ok();
        match number(start).zip(number(end)).filter(|(start, end)| (1..=*end).contains(start)) {
            None => Err(Error::Argument(format!("{lines:?} is not a range of lines; write it like 10-40"))),
            Some((start, end)) if end - start >= MAX_LINES => Err(Error::Argument(format!(
                "{lines} is over {MAX_LINES} lines; give fewer, or use `history --path`"
            ))),
            Some((start, end)) => Ok((path, start, end)),
        }
    }
}

impl Arguments for BlameRange {
    const ALIASES: &[Alias] =
        &[Alias::same("from_version", "base"), Alias::same("to_version", "head"), Alias::words("mentions")];
    const BRANCH: &str = "head";
}

impl Op for BlameRange {
    fn check(&self) -> Result<()> {
        self.range().map(drop)
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let (path, start, end) = self.range()?;
        let mut plan = Plan::new("ops/blame_range.sql", layouts::blame_range).with_mirror(target);
        plan.inputs.needs_graph = true;
        with_listing(plan, target, self.limit.or(Some(DEFAULT_LIMIT)), self.reviews_per_pr)?
            .bind("path", repo_path(path))?
            .bind("start_line", i64::from(start))?
            .bind("end_line", i64::from(end))?
            .bind("base", self.base.as_ref().map(|name| target.branch(name)))?
            .bind("head", self.head.as_ref().map(|name| target.branch(name)))?
            .bind("stage", word(self.stage.unwrap_or_default()))?
            .bind("mentions", self.mentions.clone())
    }
}
