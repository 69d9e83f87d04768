//! The `history` op.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Plan, Target};
use crate::output::layouts;
use crate::{Error, Result};

const DEFAULT_LIMIT: u32 = 20;

/// List the changes that last touched a path, across renames, or the given pull requests.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct History {
    /// A file or folder, relative to the root of the repository.
    pub path: Option<String>,
    /// The numbers of merged pull requests.
    pub pr: Vec<u32>,
    /// The branch or version whose history to read. The default is the trunk.
    pub branch: Option<String>,
    /// The most changes to list for a path, or 0 for all. The default is 20.
    pub limit: Option<u32>,
}

impl Op for History {
    fn check(&self) -> Result<()> {
        if self.path.is_some() == self.pr.is_empty() {
            return Ok(());
        }
        Err(Error::Argument("give either --path or --pr".into()))
    }

    fn plan(&self, _: &Target<'_>) -> Result<Plan> {
        let path = self.path.as_deref().map(|path| {
            path.split('/').filter(|part| !["", "."].contains(part)).collect::<Vec<_>>().join("/")
        });
        let limit = self.limit.or(path.is_some().then_some(DEFAULT_LIMIT)).filter(|&limit| limit > 0);
        Plan::new("ops/history.sql", layouts::history)
            .bind("path", path)?
            .bind("pr", self.pr.iter().copied().map(i64::from).collect::<Vec<_>>())?
            .bind("branch", self.branch.clone())?
            .bind("limit", i64::from(limit.unwrap_or(u32::MAX)))
    }
}
