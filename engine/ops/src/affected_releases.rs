//! The `affected_releases` op.

use prlake_datasets::github::Slug;
use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::backports::{Number, SOURCES, check_commit, with_named_change, with_verdicts};
use crate::ledger::LedgerScript;
use crate::osv;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const FROM_LEDGER: [LedgerScript; 1] =
    [LedgerScript { path: "ledger/affected_releases.sql", reads_dismissals: false }];
const LONGEST_ID: usize = 100;

/// Show which releases have the bug that a fix repairs, and which have the fix.
///
/// There is a row for each release tag. Its `status` is `affected`, `fixed`, `not_affected` or `unknown`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct AffectedReleases {
    /// The fix's pull request, or that of one of its backports.
    pub pr: Option<u32>,
    /// The id of one of the fix's commits, or its first digits.
    pub commit: Option<String>,
    /// The number or key of an issue that the fix closes.
    #[schemars(extend("x-key" = true))]
    pub issue: Option<String>,
    /// The id of a security advisory. It is sought among those that were imported, and in messages and changelogs.
    pub advisory: Option<String>,
    /// Write an OSV record in place of the table. In JSON, it is the `osv` of the first row of `summary`.
    pub osv: bool,
    /// The repository's URL in that record. The default is its address on GitHub, if that is known.
    pub url: Option<String>,
}

impl Arguments for AffectedReleases {}

impl Op for AffectedReleases {
    fn check(&self) -> Result<()> {
        let named = [self.pr.is_some(), self.commit.is_some(), self.issue.is_some(), self.advisory.is_some()];
        if named.iter().filter(|&&is_given| is_given).count() != 1 {
            return Err(Error::Argument(
                "name the fix with one of --pr, --commit, --issue and --advisory".into(),
            ));
        }
        let is_id = |id: &str| {
            let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:.".contains(&byte));
            is_plain && id.len() <= LONGEST_ID && id.contains(['-', '_'])
        };
        if let Some(id) = self.advisory.as_deref().map(str::trim).filter(|id| !is_id(id)) {
            return Err(Error::Argument(format!(
                "{id:?} is not the id of an advisory; write it like CVE-2025-1234"
            )));
        }
        check_commit(self.commit.as_deref())
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let script = if target.has_release_branches() {
            "ops/affected_releases.sql"
        } else {
            "ops/affected_releases_of_trunk.sql"
        };
        let layout = if self.osv { layouts::osv_record } else { layouts::affected_releases };
        let mut plan =
            Plan::new(script, layout).relying_on(target, &SOURCES).or_from_ledger(None, &FROM_LEDGER);
        if self.osv {
            plan.add_extras = osv::add_record;
        }
        let (commit, issue) = (self.commit.as_deref(), self.issue.as_deref());
        with_named_change(
            with_verdicts(plan, target, None)?,
            target,
            self.pr.map(Number::Any),
            commit,
            issue,
        )?
        .bind("advisory", self.advisory.as_deref().map(|id| id.trim().to_owned()))?
        .bind("osv", self.osv)?
        .bind("url", self.url.clone().or_else(|| address(target).filter(|_| self.osv)))
    }
}

fn address(target: &Target<'_>) -> Option<String> {
    let synced = target.state.forge.as_ref().map(|forge| forge.slug.clone());
    let of_clone = || Slug::of_mirror(&prlake_datasets::git::Mirror::of_source(&target.state.source)?);
    synced.or_else(of_clone).map(|slug| format!("https://{slug}"))
}
