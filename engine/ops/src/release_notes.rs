//! The `release_notes` op.

use prlake_datasets::git::web_address;
use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::backports::with_signals;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

/// Write the notes of a release: what it has that the one before lacks.
///
/// Each backport is listed under its original's number, title and author. Security fixes come first, then other fixes,
/// then the rest. A change that the release also reverts is left out, with its revert.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ReleaseNotes {
    /// The tag of the release before. The default is the latest that this one contains.
    pub since: Option<String>,
    /// The tag of the release. The default is the tip of `branch`.
    pub tag: Option<String>,
    /// The branch or version whose unreleased changes are listed. The default is the trunk.
    pub branch: Option<String>,
    /// The repository's web address, for the links. The default is that of the clone's remote.
    pub url: Option<String>,
}

impl Arguments for ReleaseNotes {}

impl Op for ReleaseNotes {
    fn check(&self) -> Result<()> {
        if self.tag.is_some() && self.branch.is_some() {
            return Err(Error::Argument("give --tag or --branch, not both".into()));
        }
        match self.url.as_deref().filter(|url| web_address(url.trim()).is_none()) {
            Some(_) => Err(Error::Argument(
                "--url takes a repository's address, such as https://github.com/acme/tool".into(),
            )),
            None => Ok(()),
        }
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let trimmed = |name: &Option<String>| name.as_deref().map(|name| target.branch(name.trim()));
        with_signals(Plan::new("ops/release_notes.sql", layouts::markdown), target)?
            .bind("security_pattern", target.settings.security_pattern.clone())?
            .bind_days("grace", target.settings.grace_days)
            .bind("from", trimmed(&self.since))?
            .bind("to", trimmed(&self.tag))?
            .bind("branch", trimmed(&self.branch))?
            .bind("url", self.url.as_deref().and_then(|url| web_address(url.trim())))
    }
}
