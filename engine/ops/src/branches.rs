//! The `branches` op.

use prlake_error::Result;
use prlake_layouts as layouts;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::backports::{with_other_trunks, with_policies};
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

/// Show each branch's release line, parent and policy, and why.
///
/// It also lists the branches and tags that have recent work of their own and are not judged.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Branches {}

impl Arguments for Branches {}

impl Op for Branches {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let plan = with_policies(Plan::new("ops/branches.sql", layouts::branches), target)?;
        with_other_trunks(plan, target)
    }
}
