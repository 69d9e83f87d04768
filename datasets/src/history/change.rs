//! Describes each change from the commits that it landed.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::Graph;
use super::title::{Heading, split_numbers};

/// A change, as far as messages tell.
#[derive(Debug)]
pub(crate) struct Landed<'a> {
    pub branch: usize,
    pub number: Option<i64>,
    pub title: &'a str,
    pub body: &'a str,
    pub head_branch: Option<&'a str>,
    /// The commits that it landed, merges aside, oldest first.
    pub commits: Vec<usize>,
}

/// Every change, by the index of its first-parent commit.
pub(crate) fn landed_changes<'a>(graph: &'a Graph, pulls: &BTreeSet<i64>) -> BTreeMap<usize, Landed<'a>> {
    let mut commits: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (at, node) in graph.nodes.iter().enumerate() {
        commits.entry(node.landed_by).or_default().extend((!node.is_merge()).then_some(at));
    }
    let describe = |(at, commits): (usize, Vec<usize>)| {
        let node = &graph.nodes[at];
        let heading = Heading::parse(&node.message, node.is_merge(), pulls);
        let first_subject = commits.first().map(|&first| split_numbers(graph.nodes[first].subject()).0);
        let title = heading.title.or(first_subject).unwrap_or(node.subject());
        let Heading { number, head_branch, body, .. } = heading;
        (at, Landed { branch: graph.branch_of(at), number, title, body, head_branch, commits })
    };
    let mut changes: BTreeMap<usize, Landed<'a>> = commits.into_iter().map(describe).collect();

    // A cherry-pick keeps the original's number in its subject, but is not that pull request.
    let on_trunk: HashSet<i64> =
        changes.values().filter(|change| change.branch == 0).filter_map(|change| change.number).collect();
    for change in changes.values_mut().filter(|change| change.branch != 0) {
        change.number = change.number.filter(|number| !on_trunk.contains(number));
    }
    changes
}
