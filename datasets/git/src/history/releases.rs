//! Places each tag in the graph.

use foldhash::HashMap;
use gix::ObjectId;
use prlake_lake::tables::{Release, Timestamp};
use prlake_text::{Reach, Version, branch_for, package_name};
use tracing::warn;

use super::{Graph, Node};
use crate::repository::commit::time;
use crate::repository::refs::Refs;

/// The tags that point to commits, oldest first.
pub(crate) struct Releases {
    pub rows: Vec<Release>,
    /// The earliest final release that contains each node, as an index into `rows`.
    first: Vec<Option<usize>>,
}

/// Where a tag's commit meets the ingested branches.
struct Anchor {
    commit: ObjectId,
    at: Timestamp,
    /// The commit itself, or its nearest ancestors in the graph.
    nodes: Vec<usize>,
}

impl Releases {
    pub fn read(repo: &gix::Repository, refs: &Refs, graph: &Graph) -> Self {
        let mut series: HashMap<String, usize> = HashMap::default();
        for version in refs.tags.keys().filter_map(|tag| Version::parse(tag)) {
            *series.entry(version.series).or_default() += 1;
        }
        let commonest = series
            .iter()
            .max_by_key(|(name, count)| (**count, std::cmp::Reverse(*name)))
            .map(|(name, _)| name);
        let own = &refs.branches[..refs.upstream_at().unwrap_or(refs.branches.len())];
        let names: Vec<&str> = own.iter().map(|tip| tip.name.as_str()).collect();
        let forks: Vec<_> =
            (0..names.len()).map(|branch| graph.fork(branch).map(|fork| fork.committed_at)).collect();

        let mut placed: Vec<(Release, Vec<usize>)> = anchors(repo, refs, graph)
            .into_iter()
            .map(|(tag, anchor)| {
                let version = Version::parse(tag);
                let is_primary =
                    version.as_ref().is_some_and(|v| v.series.is_empty() || Some(&v.series) == commonest);
                let index = |name| names.iter().position(|other| *other == name);
                // `1.56.0` belongs to `nm-1-56`, but the project's `v1.0.0` not to a package's `files-1.x`.
                let bare = version.as_ref().filter(|_| is_primary).and_then(|version| {
                    let branch = index(branch_for(&version.dotted(), &names)?)?;
                    let reach = &graph.nodes[graph.tips[branch]].reach;
                    let is_made_there = forks[branch] <= Some(anchor.at)
                        && anchor.nodes.iter().all(|&node| reach.contains(graph.nodes[node].ordinal));
                    (is_made_there || package_name(names[branch]).is_none()).then_some(branch)
                });
                let extended = package_name(tag).and_then(|_| index(branch_for(tag, &names)?)).or(bare);
                let made_on = anchor.nodes.iter().map(|&node| graph.branch_of(node));
                let made_on = made_on.map(|branch| if branch < own.len() { branch } else { 0 }).max();
                let release = Release {
                    tag: tag.clone(),
                    sha: anchor.commit.to_string(),
                    ordinal: graph.index.get(&anchor.commit).map(|&node| graph.nodes[node].ordinal),
                    branch: extended.or(made_on).map(|branch| refs.branches[branch].name.clone()),
                    version: version.as_ref().map(Version::dotted),
                    is_prerelease: version.as_ref().is_some_and(Version::is_prerelease),
                    is_primary,
                    released_at: anchor.at,
                    reach: Reach::of_commit(None, anchor.nodes.iter().map(|&node| &graph.nodes[node].reach))
                        .bounds()
                        .to_vec(),
                };
                (release, anchor.nodes)
            })
            .collect();
        placed.sort_by_cached_key(|(release, _)| {
            (
                release.released_at,
                Version::parse(&release.tag).map(|version| version.key()),
                release.tag.clone(),
            )
        });

        let mut first = vec![None; graph.nodes.len()];
        for (at, (release, nodes)) in placed.iter().enumerate() {
            let mut pending =
                if release.is_primary && !release.is_prerelease { nodes.clone() } else { Vec::new() };
            while let Some(node) = pending.pop() {
                if first[node].is_none() {
                    first[node] = Some(at);
                    pending.extend(&graph.nodes[node].parents);
                }
            }
        }
        Self { rows: placed.into_iter().map(|(release, _)| release).collect(), first }
    }

    pub fn first_release(&self, node: usize) -> Option<String> {
        self.first[node].map(|at| self.rows[at].tag.clone())
    }
}

/// The commits that only the other branches of a fork's upstream have.
fn upstream_commits(repo: &gix::Repository, refs: &Refs, graph: &Graph) -> foldhash::HashSet<ObjectId> {
    let (mut found, mut pending) = (foldhash::HashSet::default(), refs.upstream_tips.clone());
    while let Some(id) = pending.pop() {
        if !graph.index.contains_key(&id) && found.insert(id) {
            pending.extend(Node::read(repo, id).into_iter().flat_map(|(_, parents)| parents));
        }
    }
    found
}

/// Anchors each tag. It skips tags of blobs, of commits that the clone lacks, and of a fork's upstream.
fn anchors<'a>(repo: &gix::Repository, refs: &'a Refs, graph: &Graph) -> Vec<(&'a String, Anchor)> {
    let mut tags: Vec<_> = refs.tags.iter().filter_map(|(tag, &id)| Some((peel(repo, id)?, tag))).collect();
    let of_upstream = upstream_commits(repo, refs, graph);
    tags.retain(|((_, commit), _)| !of_upstream.contains(commit));
    // Oldest first, so that a walk outside the graph ends at the tag before.
    tags.sort();
    let mut known: HashMap<ObjectId, Vec<usize>> = HashMap::default();
    let anchors = tags.into_iter().filter_map(|((at, commit), tag)| {
        let (mut nodes, mut seen, mut pending) = (Vec::new(), foldhash::HashSet::default(), vec![commit]);
        while let Some(id) = pending.pop() {
            match (graph.index.get(&id), known.get(&id)) {
                (Some(&node), _) => nodes.push(node),
                (None, Some(earlier)) => nodes.extend(earlier),
                (None, None) if seen.insert(id) => {
                    let log = |error: &_| warn!(tag, %error, "skipping a tag whose history cannot be read");
                    pending.extend(Node::read(repo, id).inspect_err(log).ok()?.1);
                }
                (None, None) => {}
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        known.insert(commit, nodes.clone());
        let is_forks = nodes.iter().all(|&node| Some(graph.nodes[node].first_branch) != refs.upstream_at());
        is_forks.then_some((tag, Anchor { commit, at, nodes }))
    });
    anchors.collect()
}

/// A tag's time and commit.
fn peel(repo: &gix::Repository, id: ObjectId) -> Option<(Timestamp, ObjectId)> {
    let object = repo.find_object(id).ok()?;
    let tagger = object.try_to_tag_ref().ok().and_then(|tag| Some(tag.tagger().ok()??.seconds()));
    let commit = object.peel_to_kind(gix::object::Kind::Commit).ok()?.id;
    let at = tagger.map(time).or_else(|| Some(Node::read(repo, commit).ok()?.0.committed_at))?;
    Some((at, commit))
}
