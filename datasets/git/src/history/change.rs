//! Describes each change from the commits that it landed.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::title::{Heading, plain_subject, split_numbers};
use super::{Graph, Pull};
use crate::repository::refs::Refs;

/// A change. Its title and body come from its commit messages, so its backports have the same.
#[derive(Debug)]
pub(crate) struct LandedChange<'a> {
    pub branch: usize,
    pub number: Option<i64>,
    /// In a fork, the upstream project's number for it. A change has this or `number`, never both.
    pub upstream_number: Option<i64>,
    /// Whether the upstream project wrote its message, so that the numbers there are that project's.
    pub is_upstreams: bool,
    pub title: &'a str,
    pub body: &'a str,
    pub head_branch: Option<&'a str>,
    /// The commits that it landed, merges aside, oldest first.
    pub commits: Vec<usize>,
    /// The oldest of them, if they are a rebase merge of several.
    pub first: Option<usize>,
    /// Its pull request, if the forge has reported it.
    pub pull: Option<&'a Pull>,
}

/// Every change, by the index of its first-parent commit. `merges` are the `pulls` that
/// [`place_pulls`](super::place_pulls) found.
pub(crate) fn landed_changes<'a>(
    graph: &'a Graph,
    refs: &Refs,
    pulls: &'a [Pull],
    merges: &HashMap<usize, &'a Pull>,
) -> BTreeMap<usize, LandedChange<'a>> {
    let mut commits: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (at, node) in graph.nodes.iter().enumerate() {
        commits.entry(node.landed_by).or_default().extend((!node.is_merge()).then_some(at));
    }
    let mut numbers = refs.pulls.clone();
    numbers.extend(pulls.iter().map(|pull| pull.item.number));
    let describe = |(at, commits): (usize, Vec<usize>)| {
        let node = &graph.nodes[at];
        let heading = Heading::parse(&node.message, node.is_merge(), &numbers);
        let first_subject = commits.first().map(|&first| split_numbers(graph.nodes[first].subject()).0);
        let title = heading.title.or(first_subject).unwrap_or(node.subject());
        let Heading { number, head_branch, body, .. } = heading;
        let pull = merges.get(&at).copied();
        let number = pull.map(|pull| pull.item.number).or(number);
        let first = commits.first().copied().filter(|&first| first != at && !node.is_merge());
        (
            at,
            LandedChange {
                branch: graph.branch_of(at),
                number,
                upstream_number: None,
                is_upstreams: false,
                title,
                body,
                head_branch,
                commits,
                first,
                pull,
            },
        )
    };
    let mut changes: BTreeMap<usize, LandedChange<'a>> = commits.into_iter().map(describe).collect();
    if let Some(upstream) = refs.upstream_at() {
        set_upstream_numbers(&mut changes, graph, upstream);
    }

    // A cherry-pick keeps the original's number in its subject, but is not that pull request.
    let on_trunk: HashSet<i64> =
        changes.values().filter(|change| change.branch == 0).filter_map(|change| change.number).collect();
    for change in changes.values_mut().filter(|change| change.branch != 0 && change.pull.is_none()) {
        change.number = change.number.filter(|number| !on_trunk.contains(number));
    }
    match_pushed_pulls(&mut changes, graph, refs, pulls);
    changes
}

/// Two projects count their pull requests apart. The history that they share has the upstream's numbers, and so does
/// a cherry-pick that keeps the upstream's subject. The upstream may also pick from the fork, so the first to have it counts.
fn set_upstream_numbers<'a>(changes: &mut BTreeMap<usize, LandedChange<'a>>, graph: &Graph, upstream: usize) {
    // For each numbered subject: when it first landed, and whether that was in the fork alone.
    let mut first_landings: HashMap<_, (_, bool)> = HashMap::default();
    let subject =
        |change: &LandedChange<'a>| change.number.map(|number| (number, plain_subject(change.title)));
    for (&at, change) in changes.iter() {
        let landing = (graph.nodes[at].committed_at, change.pull.is_some() || !graph.contains(upstream, at));
        if let Some(subject) = subject(change) {
            first_landings.entry(subject).and_modify(|first| *first = landing.min(*first)).or_insert(landing);
        }
    }
    for (&at, change) in changes.iter_mut().filter(|(_, change)| change.pull.is_none()) {
        let is_upstreams_number = subject(change).is_some_and(|subject| !first_landings[&subject].1);
        change.is_upstreams = is_upstreams_number || graph.contains(upstream, at);
        change.upstream_number =
            change.number.take_if(|_| change.is_upstreams).filter(|_| is_upstreams_number);
    }
}

/// Matches the pull requests that were pushed by hand, for which the forge knows no merge commit. A number is not enough,
/// since a message may name an issue, or a number from before the project moved. So a commit must agree too, or for a
/// squash the title.
fn match_pushed_pulls<'a>(
    changes: &mut BTreeMap<usize, LandedChange<'a>>,
    graph: &Graph,
    refs: &Refs,
    pulls: &'a [Pull],
) {
    let by_number: HashMap<i64, &Pull> = pulls.iter().map(|pull| (pull.item.number, pull)).collect();
    let mut placed: HashSet<i64> =
        changes.values().filter_map(|change| Some(change.pull?.item.number)).collect();
    let merged = pulls.iter().filter(|pull| pull.item.state == "merged");
    let by_head: HashMap<&str, &Pull> =
        merged.filter_map(|pull| Some((pull.item.head_sha.as_deref()?, pull))).collect();

    for (&at, change) in
        changes.iter_mut().filter(|(_, change)| change.pull.is_none() && !change.is_upstreams)
    {
        let node = &graph.nodes[at];
        let head = node.parents.get(1).map(|&head| &graph.nodes[head]);
        let commits = || change.commits.iter().map(|&commit| &graph.nodes[commit]).chain(head);
        let agrees = |pull: &&Pull| {
            pull.has_any_of(commits()) || plain_subject(&pull.item.title) == plain_subject(change.title)
        };
        let named = change.number.and_then(|number| by_number.get(&number).copied());
        let by_its_head = || by_head.get(head?.id.to_string().as_str()).copied();
        let is_its_base = |pull: &&Pull| {
            let base = pull.item.base_branch.as_ref();
            base == Some(&refs.branches[change.branch].name)
                || refs.branches.iter().all(|tip| Some(&tip.name) != base)
        };
        let found = named.filter(agrees).or_else(by_its_head).filter(is_its_base);
        if let Some(pull) = found.filter(|pull| placed.insert(pull.item.number)) {
            (change.pull, change.number) = (Some(pull), Some(pull.item.number));
        } else if node.is_merge() && named.is_some_and(|pull| !agrees(&pull)) {
            // The forge has given its number to other work.
            change.number = None;
        }
    }
}
