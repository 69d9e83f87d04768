//! Finds the trunk, the release branches and the tags.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use prlake_lake::{Error, Result};
use prlake_text::{Version, branch_for};

use super::Mirror;
use super::branch_names::{ReleaseKind, TRUNK_NAMES};
use super::commit::{committed_at, is_ancestor};
use super::listing::Listing;
use super::trunk::likely_trunks;
use super::upstream::UpstreamTip;
use crate::error::Doing;

/// A branch that has had no commit for this long gets less of an ingest, unless it is named. A release
/// branch's code is not indexed, and its changes before `--since` are not read. Any other is left out.
pub(crate) const LONGEST_BRANCH_IDLE: chrono::TimeDelta = chrono::TimeDelta::days(365);

#[derive(Debug, Hash)]
pub(crate) struct Tip {
    pub name: String,
    pub id: ObjectId,
    pub is_named: bool,
}

/// Everything outside the object store that the tables depend on.
#[derive(Debug, Hash)]
pub(crate) struct Refs {
    /// The trunk, then the release branches from the oldest version to the newest, then any upstream.
    pub branches: Vec<Tip>,
    /// The last of those, in a fork.
    pub upstream: Option<UpstreamTip>,
    /// The tips of all branches of the upstream's remote. Their tags are not the fork's releases.
    pub upstream_tips: Vec<ObjectId>,
    /// The branches that are not ingested.
    pub others: BTreeMap<String, ObjectId>,
    /// The other branches that may be the trunk, if it is only a guess.
    pub other_trunks: Vec<String>,
    /// The one of `branches` that each `remote/branch` stands for.
    pub aliases: BTreeMap<String, String>,
    /// Each tag's own object, which may be a commit or an annotated tag.
    pub tags: BTreeMap<String, ObjectId>,
    /// The numbers under `refs/pull`, which tell pull requests from issues.
    pub pulls: BTreeSet<i64>,
}

impl Refs {
    /// Reads the refs. Each pattern in `required` must match a branch, while those in `remembered` may no
    /// longer match any.
    pub fn read(
        mirror: &Mirror,
        trunk: Option<&str>,
        required: &[String],
        remembered: &BTreeSet<String>,
        upstream: Option<&UpstreamTip>,
    ) -> Result<Self> {
        let repo = mirror.handle();
        let listing = Listing::read(mirror, &repo)?;
        let (mut trunk, other_trunks) = Self::trunks(mirror, &listing, &repo, trunk)?;
        let is_upstream = |name: &str| upstream.is_some_and(|upstream| upstream.source.branch == name);
        if is_upstream(&trunk.name) {
            return Err(Error::UpstreamIsTrunk(trunk.name));
        }
        let mut named = BTreeSet::new();
        for pattern in required.iter().chain(remembered) {
            let matches = listing.matching(pattern)?;
            if matches.is_empty() && required.contains(pattern) && !remembered.contains(pattern) {
                return Err(listing.unknown(pattern));
            }
            named.extend(matches);
        }
        let tip = |name: &str| {
            let id = listing.tip(&repo, name).ok_or_else(|| listing.unknown(name))?;
            Ok(Tip { name: name.to_owned(), id, is_named: named.contains(name) })
        };
        trunk.is_named = named.contains(trunk.name.as_str());
        let found = release_branches(&listing, &repo, &trunk);
        let mut releases: Vec<&str> =
            found.union(&named).copied().filter(|name| *name != trunk.name && !is_upstream(name)).collect();
        // A commit is stored with the first branch that has it, so a branch comes before those cut from it.
        releases.sort_by_cached_key(|name| match Version::parse(name) {
            Some(version) => (1, version.numbers),
            None => (if TRUNK_NAMES.contains(name) { 0 } else { 2 }, Vec::new()),
        });
        let mut branches: Vec<Tip> =
            [Ok(trunk)].into_iter().chain(releases.into_iter().map(tip)).collect::<Result<_>>()?;
        branches.extend(upstream.map(|tip| Tip {
            name: tip.source.branch.clone(),
            id: tip.id,
            is_named: true,
        }));
        let other_trunks = other_trunks.into_iter().filter(|name| !is_upstream(name)).collect();

        let is_ingested = |name: &String| branches.iter().any(|tip| tip.name == *name);
        let Listing { branches: own, foreign, mut aliases, tags, pulls, of_upstream: upstream_tips, .. } =
            listing;
        aliases.retain(|_, branch| is_ingested(branch));
        let others = own.into_iter().chain(foreign).filter(|(name, _)| !is_ingested(name)).collect();
        Ok(Self {
            branches,
            upstream: upstream.cloned(),
            upstream_tips,
            others,
            other_trunks,
            aliases,
            tags,
            pulls,
        })
    }

    /// The trunk, and the other branches that it may be.
    pub(super) fn trunks(
        mirror: &Mirror,
        listing: &Listing,
        repo: &gix::Repository,
        named: Option<&str>,
    ) -> Result<(Tip, Vec<String>)> {
        if repo.is_shallow().doing("read the shallow file")? {
            return Err(Error::ShallowClone(mirror.folder().to_owned()));
        }
        let trunks = match named {
            Some(name) => vec![listing.find(name).ok_or_else(|| listing.unknown(name))?],
            None => likely_trunks(listing, repo, mirror),
        };
        let (&name, others) =
            trunks.split_first().ok_or_else(|| Error::EmptyRepository(mirror.folder().to_owned()))?;
        let id = listing.tip(repo, name).ok_or_else(|| listing.unknown(name))?;
        Ok((
            Tip { name: name.to_owned(), id, is_named: false },
            others.iter().map(|&name| name.to_owned()).collect(),
        ))
    }

    /// The upstream's place among `branches`.
    pub fn upstream_at(&self) -> Option<usize> {
        self.upstream.as_ref().map(|_| self.branches.len() - 1)
    }
}

/// The branches that are ingested without being named.
fn release_branches<'a>(listing: &'a Listing, repo: &gix::Repository, trunk: &Tip) -> BTreeSet<&'a str> {
    let names = || listing.branches.keys().map(String::as_str).filter(|name| *name != trunk.name);
    let of_kind = |kind| names().filter(move |name| listing.kind(name) == Some(kind));
    let oldest_live = committed_at(repo, trunk.id) - LONGEST_BRANCH_IDLE;
    let is_live = |name: &&str| committed_at(repo, listing.branches[*name]) >= oldest_live;

    let series: Vec<&str> = of_kind(ReleaseKind::Series).collect();
    // A branch for one release only prepared a tag, if its series has all of its commits.
    let is_merged = |name: &str| {
        branch_for(name, &series)
            .is_some_and(|own| is_ancestor(repo, listing.branches[name], listing.branches[own]))
    };
    let singles =
        of_kind(ReleaseKind::Single).filter(|name| series.is_empty() || (is_live(name) && !is_merged(name)));
    let releases: Vec<&str> = series.iter().copied().chain(singles).collect();

    // git-flow has two long-lived branches. One with another usual name counts if a release was cut from it.
    let is_main = |name: &str| ["main", "master"].contains(&name);
    let has_shipped = |name: &str| {
        let tip = listing.branches[name];
        !is_ancestor(repo, tip, trunk.id)
            || listing.tags.keys().any(|tag| listing.tip(repo, tag) == Some(tip))
    };
    let is_in_git_flow = |name: &str| {
        if is_main(&trunk.name) { name == "develop" } else { is_main(name) && has_shipped(name) }
    };
    let has_release = |name: &str| {
        releases.iter().copied().filter(is_live).any(|release| {
            let base = repo.merge_base(listing.branches[name], listing.branches[release]);
            base.ok().flatten().is_some_and(|base| !is_ancestor(repo, base.detach(), trunk.id))
        })
    };
    let trunks = names().filter(|name| TRUNK_NAMES.contains(name)).filter(is_live);
    trunks.filter(|name| is_in_git_flow(name) || has_release(name)).chain(releases.iter().copied()).collect()
}
