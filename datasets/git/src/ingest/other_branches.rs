//! Fills `other_branches`, so that a report can name the work that it did not judge.

use std::collections::BTreeMap;

use gix::ObjectId;
use prlake_lake::Result;
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::OtherBranch;

use super::LONGEST_BRANCH_IDLE;
use crate::history::Graph;
use crate::history::statement::backported_by_branch;
use crate::repository::commit::RawCommit;
use crate::repository::refs::Refs;

/// A branch with more commits of its own than this is given no base.
const MOST_OWN_COMMITS: usize = 500;

pub(super) fn write(writer: &mut Writer, repo: &gix::Repository, refs: &Refs, graph: &Graph) -> Result<()> {
    let oldest = graph.nodes[graph.tips[0]].committed_at - LONGEST_BRANCH_IDLE;
    let with_own_commits = refs.others.iter().filter(|(_, id)| !graph.index.contains_key(*id));
    let rows = with_own_commits.filter_map(|(name, &id)| {
        let tip_at = Some(RawCommit::read(repo, id).ok()?.committed_at).filter(|time| *time >= oldest)?;
        Some(OtherBranch {
            branch: name.clone(),
            tip_sha: id.to_string(),
            tip_at,
            base_branch: base(repo, refs, graph, name, id).map(|branch| refs.branches[branch].name.clone()),
            upstream_pr_number: backported_by_branch(name),
        })
    });
    writer.replace(&BTreeMap::from([(Partition::default(), rows.collect())]))
}

/// Several branches may contain the commit that a branch starts from. One that is in its name wins.
fn base(repo: &gix::Repository, refs: &Refs, graph: &Graph, name: &str, tip: ObjectId) -> Option<usize> {
    let line =
        std::iter::successors(Some(tip), |&id| RawCommit::read(repo, id).ok()?.parents.first().copied());
    let start = *line.take(MOST_OWN_COMMITS).find_map(|id| graph.index.get(&id))?;
    let named = (0..refs.branches.len()).filter(|&branch| {
        name.contains(&refs.branches[branch].name)
            && graph.nodes[graph.tips[branch]].reach.contains(graph.nodes[start].ordinal)
    });
    Some(named.max_by_key(|&branch| refs.branches[branch].name.len()).unwrap_or(graph.branch_of(start)))
}
