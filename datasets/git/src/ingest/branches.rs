//! Fills `branches`.

use std::collections::BTreeMap;

use chrono::Utc;
use prlake_lake::Result;
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::{Branch, BranchProject};
use prlake_text::Version;

use crate::history::Graph;
use crate::repository::refs::{Refs, Tip};

/// `url` is the web address of the project.
pub(super) fn write(writer: &mut Writer, refs: &Refs, graph: &Graph, url: Option<String>) -> Result<()> {
    // Ignore commits dated far in the future, or one wrong clock would move every time window past the real
    // history. If most commits are, or the tips of the trunk and of another branch, this machine's clock is wrong.
    let is_own = |branch: usize| Some(branch) != refs.upstream_at();
    let times = || {
        graph
            .nodes
            .iter()
            .filter(|node| node.first_parent_branch.is_some_and(is_own))
            .map(|node| node.committed_at)
    };
    let plausible = Utc::now() + chrono::TimeDelta::days(365);
    let is_future = |&tip: &usize| graph.nodes[tip].committed_at >= plausible;
    let is_clock_behind = 2 * times().filter(|time| *time >= plausible).count() > times().count()
        || (is_future(&graph.tips[0])
            && graph.tips.iter().any(|tip| *tip != graph.tips[0] && is_future(tip)));
    let as_of = times().filter(|time| is_clock_behind || *time < plausible).max().unwrap_or_default();
    let row = |(at, tip): (usize, &Tip)| {
        let (node, fork) = (&graph.nodes[graph.tips[at]], (at > 0).then(|| graph.fork(at)).flatten());
        let branch = Branch {
            branch: tip.name.clone(),
            is_trunk: at == 0,
            is_named: tip.is_named,
            version: Version::parse(&tip.name).filter(|_| is_own(at)).map(|version| version.dotted()),
            tip_sha: node.id.to_string(),
            tip_at: node.committed_at,
            fork_sha: fork.map(|fork| fork.id.to_string()),
            fork_ordinal: fork.map(|fork| fork.ordinal),
            forked_at: fork.map(|fork| fork.committed_at),
            reach: node.reach.bounds().to_vec(),
            as_of,
        };
        let upstream = refs.upstream.as_ref().filter(|_| !is_own(at));
        let url = upstream.map_or(&url, |upstream| &upstream.url).clone();
        (branch, BranchProject { is_upstream: upstream.is_some(), url })
    };
    writer.replace(&BTreeMap::from([(
        Partition::default(),
        refs.branches.iter().enumerate().map(row).collect(),
    )]))
}
