//! Fills the tables that are made from the whole graph on every run.

use std::collections::{BTreeMap, BTreeSet};

use prlake_lake::Result;
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::{Change, ChangeFacts, Commit, CommitFacts, Link};

use super::diffs::{DiffResults, DiffTotals};
use crate::history::{Graph, LandedChange, Node, Releases};
use crate::repository::refs::Refs;

pub(super) fn write(
    writer: &mut Writer,
    refs: &Refs,
    graph: &Graph,
    changes: &BTreeMap<usize, LandedChange<'_>>,
    (links, releases): (Vec<(usize, Link)>, Releases),
    read: DiffResults,
) -> Result<()> {
    let name = |branch: usize| refs.branches[branch].name.as_str();
    let mut issues: BTreeMap<String, BTreeSet<i64>> = BTreeMap::new();
    for (_, link) in links.iter().filter(|(_, link)| link.kind == "closes") {
        issues.entry(link.merge_sha.clone()).or_default().extend(link.target_number);
    }
    let backports = backports(refs, graph, &links, &read);
    writer.replace(&grouped(
        links.into_iter().map(|(branch, link)| (Partition::of_branch(name(branch)), link)),
    ))?;

    let with_partition =
        |branch: usize, at: usize| (Partition::of_year(name(branch), graph.nodes[at].year()), at);
    let unread = DiffTotals::default();
    writer.replace_each(
        &grouped(changes.iter().map(|(&at, change)| with_partition(change.branch, at))),
        |&at| {
            let (node, change, totals) =
                (&graph.nodes[at], &changes[&at], read.totals.get(&at).unwrap_or(&unread));
            let first_commit = change.commits.first().map_or(node, |&first| &graph.nodes[first]);
            let merge_sha = node.id.to_string();
            let pull = change.pull.map(|pull| &pull.item);
            let description = pull.map(|pull| pull.body.as_str()).filter(|body| !body.trim().is_empty());
            let head_branch = pull.and_then(|pull| pull.head_branch.as_deref()).or(change.head_branch);
            let row = Change {
                ordinal: node.ordinal,
                pr_number: change.number,
                title: pull.map_or(change.title, |pull| &pull.title).to_owned(),
                body: description.unwrap_or(change.body).to_owned(),
                author: first_commit.author.clone(),
                author_email: first_commit.author_email.clone(),
                labels: pull.map(|pull| pull.labels.clone()).unwrap_or_default(),
                linked_issues: issues.get(&merge_sha).into_iter().flatten().copied().collect(),
                merged_at: node.committed_at,
                first_release: releases.first_release(at),
                is_merge: node.is_merge(),
                head_branch: head_branch.map(str::to_owned),
                head_ordinal: if let [_, head] = node.parents[..] {
                    Some(graph.nodes[head].ordinal)
                } else {
                    None
                },
                commit_count: change.commits.len() as i64,
                files: totals.files.clone(),
                additions: totals.additions,
                deletions: totals.deletions,
                touches_source: totals.touches_source,
                diff_read: totals.depth.as_str().to_owned(),
                unread_files: totals.unread_files,
                author_login: pull.and_then(|pull| pull.author.clone()),
                base_branch: pull.and_then(|pull| pull.base_branch.clone()),
                first_sha: change.first.map(|first| graph.nodes[first].id.to_string()),
                range_patch_id: totals.range_patch_id.clone(),
                merge_sha,
            };
            let commits = change.commits.iter().chain([&at]).map(|&commit| &graph.nodes[commit]);
            let authors = change.commits.iter().map(|&commit| &graph.nodes[commit].author);
            let named = commits.flat_map(|commit| commit.co_authors.iter().map(|(name, _)| name));
            let others: BTreeSet<&String> =
                authors.chain(named).filter(|name| **name != row.author).collect();
            let facts = ChangeFacts {
                upstream_pr: change.upstream_number,
                is_on_trunk: change.branch == 0,
                is_backport: backports.contains(&at),
                is_by_bot: is_bot(first_commit),
                co_authors: others.into_iter().cloned().collect(),
            };
            (row, facts)
        },
    )?;

    writer.replace_each(
        &grouped(graph.nodes.iter().enumerate().map(|(at, node)| with_partition(node.first_branch, at))),
        |&at| {
            let (node, patch) = (&graph.nodes[at], read.patches.get(&at));
            let row = Commit {
                sha: node.id.to_string(),
                ordinal: node.ordinal,
                parents: node.parents.iter().map(|&parent| graph.nodes[parent].id.to_string()).collect(),
                author: node.author.clone(),
                author_email: node.author_email.clone(),
                authored_at: node.authored_at,
                committer: node.committer.clone(),
                committed_at: node.committed_at,
                subject: node.subject().to_owned(),
                message: node.message.clone(),
                merge_sha: graph.nodes[node.landed_by].id.to_string(),
                touches_source: patch.map(|patch| patch.touches_source),
                patch_id: patch.and_then(|patch| patch.id.clone()),
            };
            let (co_authors, co_author_emails) = node.co_authors.iter().cloned().unzip();
            let unmapped_email = node.unmapped_email.clone();
            (row, CommitFacts { is_by_bot: is_bot(node), co_authors, co_author_emails, unmapped_email })
        },
    )?;

    writer.replace(&BTreeMap::from([(Partition::default(), releases.rows)]))
}

fn is_bot(commit: &Node) -> bool {
    prlake_text::is_bot(&commit.author) || commit.author_email.contains("[bot]@")
}

/// The changes of release branches with a commit that says it is a copy, or has the patch of one on the trunk.
fn backports(refs: &Refs, graph: &Graph, links: &[(usize, Link)], read: &DiffResults) -> BTreeSet<usize> {
    let patches = || read.patches.iter().filter_map(|(&at, patch)| Some((at, patch.id.as_deref()?)));
    let on_trunk: foldhash::HashSet<&str> =
        patches().filter(|(at, _)| graph.branch_of(*at) == 0).map(|(_, id)| id).collect();
    let copies = patches().filter(|(_, id)| on_trunk.contains(id)).map(|(at, _)| at);
    let stated = links.iter().filter(|(_, link)| link.kind == "backport_of");
    let stated = stated.filter_map(|(_, link)| {
        graph.index.get(&gix::ObjectId::from_hex(link.sha.as_bytes()).ok()?).copied()
    });
    let is_on_release = |&at: &usize| ![Some(0), refs.upstream_at()].contains(&Some(graph.branch_of(at)));
    copies.chain(stated).filter(is_on_release).map(|at| graph.nodes[at].landed_by).collect()
}

fn grouped<R>(rows: impl Iterator<Item = (Partition, R)>) -> BTreeMap<Partition, Vec<R>> {
    let mut groups: BTreeMap<Partition, Vec<R>> = BTreeMap::new();
    rows.for_each(|(partition, row)| groups.entry(partition).or_default().push(row));
    groups
}
