//! The `history` and `symbol_history` ops.

use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_records::names::{repo_path, split_symbol};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aliases::Alias;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const DEFAULT_LIMIT: u32 = 20;
const DEFAULT_REVIEWS: u32 = 3;
const SYMBOL_ALIASES: [Alias; 2] = [Alias::same("name", "symbol"), Alias::same("symbol_id", "symbol")];

/// List the changes that last touched a path or a symbol, across renames, or the given pull requests.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct History {
    /// A file or folder, relative to the root of the repository.
    pub path: Option<String>,
    /// A function or type: its name, `Type.name`, or an id such as `src/pool.py::Pool.take`.
    pub symbol: Option<String>,
    /// The numbers of merged pull requests.
    pub pr: Vec<u32>,
    /// The branch or version whose history to read. The default is the trunk.
    pub branch: Option<String>,
    /// The most changes to list for a path or symbol, or 0 for all. The default is 20.
    pub limit: Option<u32>,
    /// The most review comments for each change. The default is 3.
    pub reviews_per_pr: Option<u32>,
}

impl Arguments for History {
    const ALIASES: &[Alias] = &SYMBOL_ALIASES;
}

impl Op for History {
    fn check(&self) -> Result<()> {
        if (self.path.is_some() || self.symbol.is_some()) == self.pr.is_empty() {
            return Ok(());
        }
        Err(Error::Argument("give --path, --symbol or both, or else --pr".into()))
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let plan = match &self.symbol {
            Some(symbol) => with_symbol(
                Plan::new("ops/history_of_symbol.sql", layouts::history),
                symbol,
                self.path.as_deref(),
            )?,
            None => Plan::new("ops/history.sql", layouts::history)
                .bind("path", self.path.as_deref().map(repo_path))?
                .bind("pr", self.pr.iter().copied().map(i64::from).collect::<Vec<_>>())?,
        };
        with_listing(
            plan,
            target,
            self.limit.or(self.pr.is_empty().then_some(DEFAULT_LIMIT)),
            self.reviews_per_pr,
        )?
        .bind("branch", self.branch.as_ref().map(|name| target.branch(name)))
    }
}

/// Follow one function back through time, across renames and moves.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct SymbolHistory {
    /// The function or type: its name, `Type.name`, or an id such as `src/pool.py::Pool.take`.
    pub symbol: Option<String>,
    /// The file or folder that it is in, if several have the name.
    pub path: Option<String>,
    /// The branch or version whose history to read. The default is the trunk.
    pub branch: Option<String>,
    /// The most changes to list. The default is all.
    pub limit: Option<u32>,
    /// The most review comments for each change. The default is 3.
    pub reviews_per_pr: Option<u32>,
}

impl Arguments for SymbolHistory {
    const ALIASES: &[Alias] = &SYMBOL_ALIASES;
}

impl Op for SymbolHistory {
    fn check(&self) -> Result<()> {
        self.symbol.as_ref().map(drop).ok_or(Error::Argument("name the function with --symbol".into()))
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let plan = Plan::new("ops/symbol_history.sql", layouts::symbol_history);
        let plan = with_symbol(plan, self.symbol.as_deref().unwrap_or_default(), self.path.as_deref())?;
        with_listing(plan, target, self.limit, self.reviews_per_pr)?
            .bind("branch", self.branch.as_ref().map(|name| target.branch(name)))
    }
}

/// Binds what `sql/history/symbol.sql` reads.
fn with_symbol(plan: Plan, symbol: &str, path: Option<&str>) -> Result<Plan> {
    let (id_path, qualified_name) = split_symbol(symbol);
    plan.bind("symbol", symbol.to_owned())?
        .bind("name", qualified_name.rsplit('.').next().map(str::to_owned))?
        .bind("qualified_name", qualified_name)?
        .bind("is_id", id_path.is_some())?
        .bind("path", id_path.or(path.map(repo_path)))
}

/// Binds how many changes are listed, and how many review comments for each. `None` or 0 lists all changes.
pub(super) fn with_listing(
    plan: Plan,
    target: &Target<'_>,
    limit: Option<u32>,
    reviews: Option<u32>,
) -> Result<Plan> {
    plan.relying_on(target, &["issues", "reviews"])
        .with_tracker_precedence(target)?
        .bind("limit", i64::from(limit.filter(|&limit| limit > 0).unwrap_or(u32::MAX)))?
        .bind("reviews_per_pr", i64::from(reviews.unwrap_or(DEFAULT_REVIEWS)))
}
