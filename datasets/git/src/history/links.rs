//! Resolves what messages state to the commits and changes of the graph.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use prlake_lake::tables::Link;
use rayon::prelude::*;

use super::statement::{Kind, Statement, Target, change_ids, own_statements};
use super::title::{Heading, plain_subject, split_numbers};
use super::{Graph, LandedChange, Pull};
use crate::repository::refs::Refs;

/// A link whose target is in the graph.
#[derive(Debug, Clone, Copy)]
struct Edge {
    kind: Kind,
    target: usize,
    evidence: &'static str,
}

struct Resolver<'a> {
    graph: &'a Graph,
    changes: &'a BTreeMap<usize, LandedChange<'a>>,
    project: Option<&'a str>,
    by_sha: BTreeMap<String, usize>,
    by_number: HashMap<i64, usize>,
    /// In a fork: the upstream's place among the branches, and the address of its project.
    upstream: Option<usize>,
    upstream_url: Option<&'a str>,
    by_upstream_number: HashMap<i64, usize>,
    /// Commits by their subject, and merges by their title, oldest first.
    by_subject: HashMap<&'a str, Vec<usize>>,
    /// The commits of the trunk and the upstream by their `Change-Id`.
    by_change_id: HashMap<&'a str, Vec<usize>>,
}

/// Every link, with the branch of its commit's change. `project` is the remote's `owner/name`.
pub(crate) fn links(
    graph: &Graph,
    changes: &BTreeMap<usize, LandedChange<'_>>,
    refs: &Refs,
    project: Option<&str>,
) -> Vec<(usize, Link)> {
    let resolver = Resolver::new(graph, changes, refs, project);
    let mut edges: Vec<Vec<Edge>> = Vec::with_capacity(graph.nodes.len());
    let mut unresolved = Vec::with_capacity(graph.nodes.len());
    let stated: Vec<_> = (0..graph.nodes.len()).into_par_iter().map(|at| resolver.edges_of(at)).collect();
    for (resolved, rest) in stated {
        edges.push(follow_chains(resolved, &edges));
        unresolved.push(rest);
    }
    // Older branches come first in the graph, and often pick from a newer one.
    for at in (0..graph.nodes.len()).rev() {
        let later = edges[at].iter().filter(|edge| edge.kind == Kind::BackportOf && edge.target > at);
        let inherited = follow_chains(later.copied().collect(), &edges);
        if !inherited.is_empty() {
            edges[at].extend(inherited.into_iter().filter(|edge| edge.target != at));
            keep_distinct(&mut edges[at]);
        }
    }
    let mut rows = Vec::new();
    for ((at, node), unresolved) in graph.nodes.iter().enumerate().zip(unresolved) {
        let link = |kind: Kind, evidence: &str| Link {
            sha: node.id.to_string(),
            merge_sha: graph.nodes[node.landed_by].id.to_string(),
            ordinal: node.ordinal,
            kind: kind.as_str().to_owned(),
            evidence: evidence.to_owned(),
            ..Link::default()
        };
        let mut own: Vec<Link> = Vec::new();
        for edge in &edges[at] {
            let change = graph.nodes[edge.target].landed_by;
            own.push(Link {
                target_sha: Some(graph.nodes[edge.target].id.to_string()),
                target_merge_sha: Some(graph.nodes[change].id.to_string()),
                target_number: changes[&change].number,
                ..link(edge.kind, edge.evidence)
            });
        }
        own.extend(unresolved.into_iter().filter_map(|Statement { kind, target, evidence }| match target {
            Target::Sha(sha) => Some(Link { target_sha: Some(sha.to_owned()), ..link(kind, evidence) }),
            Target::Number(number) => Some(Link { target_number: Some(number), ..link(kind, evidence) }),
            Target::Subject(_) => None,
        }));
        let mut seen = BTreeSet::new();
        own.retain(|link| seen.insert((link.kind.clone(), link.target_sha.clone(), link.target_number)));
        rows.extend(own.into_iter().map(|link| (graph.branch_of(at), link)));
    }
    rows
}

/// A backport of a backport also backports the original, a revert of a revert lands it again, and
/// so on. With these edges no query has to recurse.
fn follow_chains(mut own: Vec<Edge>, earlier: &[Vec<Edge>]) -> Vec<Edge> {
    for edge in own.clone() {
        for next in earlier.get(edge.target).into_iter().flatten() {
            let kind = match (edge.kind, next.kind) {
                (Kind::BackportOf, Kind::BackportOf) if next.evidence != "same_subject" => Kind::BackportOf,
                (Kind::Reverts, Kind::Reverts) => Kind::Relands,
                (Kind::Reverts, Kind::Relands) => Kind::Reverts,
                _ => continue,
            };
            let evidence = if next.evidence == "partial_trailer" { next.evidence } else { edge.evidence };
            own.push(Edge { kind, target: next.target, evidence });
        }
    }
    keep_distinct(&mut own);
    own
}

/// Removes duplicates. A cherry-pick of a cherry-pick keeps the earlier trailers, so they would otherwise
/// double with each branch.
fn keep_distinct(edges: &mut Vec<Edge>) {
    let mut seen = BTreeSet::new();
    edges.retain(|edge| seen.insert((edge.kind, edge.target, edge.evidence)));
}

impl<'a> Resolver<'a> {
    fn new(
        graph: &'a Graph,
        changes: &'a BTreeMap<usize, LandedChange<'a>>,
        refs: &'a Refs,
        project: Option<&'a str>,
    ) -> Self {
        let upstream = refs.upstream_at();
        let of_upstream =
            changes.iter().filter(|(at, _)| upstream.is_some_and(|branch| graph.contains(branch, **at)));
        let mut resolver = Self {
            graph,
            changes,
            project,
            by_sha: graph.nodes.iter().enumerate().map(|(at, node)| (node.id.to_string(), at)).collect(),
            by_number: changes.iter().rev().filter_map(|(&at, change)| Some((change.number?, at))).collect(),
            upstream,
            upstream_url: refs.upstream.as_ref().and_then(|upstream| upstream.url.as_deref()),
            by_upstream_number: of_upstream
                .filter_map(|(&at, change)| Some((change.upstream_number?, at)))
                .collect(),
            by_subject: HashMap::default(),
            by_change_id: HashMap::default(),
        };
        for at in 0..graph.nodes.len() {
            let subject = resolver.subject(at);
            resolver.by_subject.entry(subject).or_default().push(at);
            let is_source = [Some(0), upstream].contains(&Some(graph.branch_of(at)));
            for id in change_ids(&graph.nodes[at].message).filter(|_| is_source) {
                resolver.by_change_id.entry(id).or_default().push(at);
            }
        }
        resolver
    }

    fn subject(&self, at: usize) -> &'a str {
        plain_subject(self.changes.get(&at).map_or(self.graph.nodes[at].subject(), |change| change.title))
    }

    fn pull(&self, at: usize) -> Option<&'a Pull> {
        self.changes.get(&at)?.pull
    }

    /// Whether a number in a commit's message is one of the upstream project's.
    fn is_upstreams(&self, at: usize, target: Target<'_>) -> bool {
        let (Target::Number(number), node) = (target, &self.graph.nodes[at]) else { return false };
        self.changes.get(&node.landed_by).is_some_and(|change| change.is_upstreams)
            || self.upstream_url.is_some_and(|url| node.message.contains(&format!("{url}/pull/{number}")))
    }

    /// The branches that a commit may be a copy from, the nearest first.
    fn sources(&self, at: usize) -> impl Iterator<Item = usize> {
        let own = self.graph.branch_of(at);
        let is_fork = self.upstream != Some(own);
        [0].into_iter().chain(self.upstream).filter(move |&source| is_fork && source != own)
    }

    /// A rebase merge has no single commit, so a backport of its number becomes an edge to each of its
    /// commits.
    fn to_whole_change(&self, edge: Edge) -> Vec<Edge> {
        match self.changes.get(&edge.target).filter(|change| change.first.is_some()) {
            Some(change) if edge.kind == Kind::BackportOf => {
                change.commits.iter().map(|&target| Edge { target, ..edge }).collect()
            }
            _ => vec![edge],
        }
    }

    /// GitLab counts merge requests apart from issues, so `#5` there is not `!5`.
    fn is_merge_request(&self, at: usize, target: Target<'_>) -> bool {
        let Target::Number(number) = target else { return false };
        let message = &self.graph.nodes[at].message;
        ["!", "/merge_requests/"].iter().any(|sign| message.contains(&format!("{sign}{number}")))
    }

    fn edges_of(&self, at: usize) -> (Vec<Edge>, Vec<Statement<'a>>) {
        let node = &self.graph.nodes[at];
        let (mut edges, mut unresolved) = (Vec::<Edge>::new(), Vec::new());
        let is_on_trunk = self.graph.branch_of(at) == 0;
        let sources: Vec<usize> = self.sources(at).collect();
        // The commits of a rebased pull request all name it.
        let own_number =
            self.changes.get(&node.landed_by).and_then(|change| change.number).filter(|_| is_on_trunk);
        let is_own = |statement: &Statement<'_>| {
            Some(statement.target) == own_number.map(Target::Number)
                && !self.is_upstreams(at, statement.target)
        };
        let mut stated = own_statements(&node.message, self.project, self.upstream_url);
        stated.extend(self.pull(at).into_iter().flat_map(Pull::statements));
        for statement in stated.into_iter().filter(|statement| !is_own(statement)) {
            let Statement { mut kind, target, evidence } = statement;
            let is_already_resolved =
                matches!(target, Target::Subject(_)) && edges.iter().any(|edge| edge.kind == Kind::Reverts);
            let is_issue = |found: &usize| kind == Kind::Closes && self.is_merge_request(*found, target);
            match self.find(target, at).filter(|found| !is_already_resolved && !is_issue(found)) {
                // Ignore a reference within one change, unless it reverts an earlier commit of that change.
                Some(target)
                    if self.graph.nodes[target].landed_by == node.landed_by
                        && (kind != Kind::Reverts || target >= at) => {}
                Some(target) => {
                    if kind == Kind::Closes {
                        kind = Kind::Fixes;
                    }
                    let edge = Edge { kind, target, evidence };
                    let is_numbered = matches!(statement.target, Target::Number(_));
                    edges.extend(if is_numbered { self.to_whole_change(edge) } else { vec![edge] });
                }
                // As a bare number it would be taken for one of the fork's.
                None if self.is_upstreams(at, target) => {}
                None => unresolved.push(statement),
            }
        }
        let is_revert = edges.iter().any(|edge| matches!(edge.kind, Kind::Reverts | Kind::Relands))
            || self.subject(at).to_lowercase().starts_with("revert");
        if is_revert {
            // A revert quotes the message that it reverts, including any backport note in it.
            edges.retain(|edge| {
                edge.kind != Kind::BackportOf || edge.evidence == "trailer" || edge.evidence == "head_branch"
            });
        }
        edges.extend(
            self.with_same_change_id(at, is_revert)
                .filter(|edge| sources.contains(&self.graph.branch_of(edge.target))),
        );
        if !edges.iter().any(|edge| edge.kind == Kind::BackportOf) {
            let implied = sources.iter().filter_map(|&source| self.implied_original(at, source, is_revert));
            match implied.min_by_key(|edge| {
                ["same_author_date", "title", "same_subject"]
                    .iter()
                    .position(|&evidence| evidence == edge.evidence)
            }) {
                Some(edge) if edge.evidence == "title" => edges.extend(self.to_whole_change(edge)),
                other => edges.extend(other),
            }
        }
        (edges, unresolved)
    }

    fn find(&self, target: Target<'_>, from: usize) -> Option<usize> {
        match target {
            Target::Number(number) if self.is_upstreams(from, target) => {
                self.by_upstream_number.get(&number).copied()
            }
            Target::Number(number) => self.by_number.get(&number).copied(),
            Target::Sha(prefix) => {
                let prefix = prefix.to_lowercase();
                let mut matches =
                    self.by_sha.range(prefix.clone()..).take_while(|(sha, _)| sha.starts_with(&prefix));
                matches.next().filter(|_| matches.next().is_none()).map(|(_, &at)| at)
            }
            Target::Subject(subject) => {
                let reach = &self.graph.nodes[from].reach;
                let earlier = self.by_subject.get(plain_subject(subject))?.iter().rev().copied();
                earlier.into_iter().find(|&at| at != from && reach.contains(self.graph.nodes[at].ordinal))
            }
        }
    }

    /// A revert that was made by hand may keep the id of what it reverts, so it matches only another revert.
    fn with_same_change_id(&self, at: usize, is_revert: bool) -> impl Iterator<Item = Edge> {
        let node = &self.graph.nodes[at];
        let same = change_ids(&node.message).filter_map(|id| self.by_change_id.get(id)).flatten();
        same.filter(move |&&other| {
            !node.reach.contains(self.graph.nodes[other].ordinal)
                && self.subject(other).to_lowercase().starts_with("revert") == is_revert
        })
        .map(|&target| Edge { kind: Kind::BackportOf, target, evidence: "change_id" })
    }

    /// The commit of the branch `source` that a commit copies without saying so.
    fn implied_original(&self, at: usize, source: usize, is_revert: bool) -> Option<Edge> {
        let node = &self.graph.nodes[at];
        let is_only_on_source = |&other: &usize| {
            self.graph.branch_of(other) == source && !node.reach.contains(self.graph.nodes[other].ordinal)
        };
        let edge = |target, evidence| Some(Edge { kind: Kind::BackportOf, target, evidence });
        let same_subject: Vec<usize> =
            self.by_subject.get(self.subject(at))?.iter().copied().filter(is_only_on_source).collect();
        let is_same_authorship = |other: &&usize| {
            let other = &self.graph.nodes[**other];
            (&other.author_email, other.authored_at) == (&node.author_email, node.authored_at)
        };
        if let [&original] = same_subject.iter().filter(is_same_authorship).collect::<Vec<_>>()[..] {
            return edge(original, "same_author_date");
        }
        let mut numbers = split_numbers(node.subject()).1;
        numbers.extend(Heading::parse(&node.message, node.is_merge(), &BTreeSet::new()).number);
        numbers.extend(self.pull(at).and_then(|pull| pull.item.upstream_pr_number));
        // A number is the upstream's only beside the upstream's own subject.
        let of_upstream =
            |number| self.by_upstream_number.get(number).filter(|found| same_subject.contains(found));
        let is_forks = self.changes.get(&node.landed_by).is_none_or(|change| !change.is_upstreams);
        let of_fork = |number| self.by_number.get(number).filter(|_| is_forks);
        let numbered = numbers
            .iter()
            .filter_map(|number| of_upstream(number).or(of_fork(number)))
            .copied()
            .find(is_only_on_source);
        if let Some(original) = numbered.filter(|_| !is_revert) {
            return edge(original, "title");
        }
        let change_of = |other: &usize| self.graph.nodes[*other].landed_by;
        let &first = same_subject.first()?;
        same_subject
            .iter()
            .all(|other| change_of(other) == change_of(&first))
            .then(|| edge(first, "same_subject"))?
    }
}
