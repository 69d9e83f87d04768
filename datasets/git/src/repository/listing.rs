//! Lists the branches of a clone and of all its remotes, each under one name.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use globset::Glob;
use prlake_lake::{Error, Result};
use prlake_text::package_name;

use super::branch_names::{ReleaseKind, release_kind};
use super::commit::is_ancestor;
use super::{Mirror, name_from_url, path_text};
use crate::error::Doing;

const MOST_NAMED_IN_ERROR: usize = 12;

#[derive(Default)]
pub(super) struct Listing {
    /// The project's own branches, by their short names.
    pub branches: BTreeMap<String, ObjectId>,
    /// The other branches of remotes, as `remote/branch`.
    pub foreign: BTreeMap<String, ObjectId>,
    /// The one of `branches` that each `remote/branch` stands for.
    pub aliases: BTreeMap<String, String>,
    /// The tips of the remote that a fork takes fixes from. None of them is the fork's own.
    pub of_upstream: Vec<ObjectId>,
    /// The default branch of the project's remote, if the clone knows it.
    pub default: Option<String>,
    pub tags: BTreeMap<String, ObjectId>,
    pub pulls: BTreeSet<i64>,
    /// The repository's own name, and the packages that it tags.
    project_names: Vec<String>,
}

impl Listing {
    pub fn read(mirror: &Mirror, repo: &gix::Repository) -> Result<Self> {
        let is_upstream = |remote: &str| mirror.upstream_remote.as_deref() == Some(remote);
        let remote =
            mirror.remote().or((!is_upstream("origin")).then(|| "origin".into())).unwrap_or_default();
        let own_remote = format!("refs/remotes/{remote}/");
        let (mut listing, mut tracked) = (Self::default(), Vec::new());
        for reference in repo.references().doing("list the refs")?.all().doing("list the refs")? {
            let reference = reference.doing("list the refs")?;
            let name = path_text(reference.name().as_bstr());
            let Some(id) = reference.try_id().map(gix::Id::detach) else {
                if name.strip_prefix(&own_remote) == Some("HEAD") {
                    let target = reference.target().try_name().map(|target| path_text(target.as_bstr()));
                    listing.default =
                        target.and_then(|target| Some(target.strip_prefix(&own_remote)?.to_owned()));
                }
                continue;
            };
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                listing.branches.insert(branch.to_owned(), id);
            } else if let Some(tag) = name.strip_prefix("refs/tags/") {
                listing.tags.insert(tag.to_owned(), id);
            } else if let Some(pull) = name.strip_prefix("refs/pull/") {
                listing.pulls.extend(pull.split('/').next().and_then(|number| number.parse::<i64>().ok()));
            } else if let Some(branch) = name.strip_prefix(&own_remote) {
                tracked.push((remote.clone(), branch.to_owned(), id));
            } else if let Some((other, branch)) =
                name.strip_prefix("refs/remotes/").and_then(|name| name.split_once('/'))
            {
                tracked.push((other.to_owned(), branch.to_owned(), id));
            }
        }
        let packages: BTreeSet<String> = listing.tags.keys().filter_map(|tag| package_name(tag)).collect();
        listing.project_names = packages.into_iter().chain([last_part(&mirror.default_name())]).collect();

        // The project's remote has the first claim to a name.
        tracked.retain(|(_, branch, _)| branch != "HEAD");
        tracked.sort_by_key(|(name, ..)| (*name != remote, name != "origin"));
        listing.of_upstream =
            tracked.extract_if(.., |(name, ..)| is_upstream(name)).map(|(.., id)| id).collect();
        let mut claimed = BTreeSet::new();
        for (name, branch, id) in tracked {
            let is_own =
                name == remote || (listing.kind(&branch).is_some() && is_same_project(mirror, &name));
            if is_own && claimed.insert(branch.clone()) {
                // Prefer a local branch that contains the remote's, because it may have new backports.
                if !listing.branches.get(&branch).is_some_and(|&ours| is_ancestor(repo, id, ours)) {
                    listing.branches.insert(branch.clone(), id);
                }
            } else if listing.branches.get(&branch) != Some(&id) {
                listing.foreign.insert(format!("{name}/{branch}"), id);
                continue;
            }
            listing.aliases.insert(format!("{name}/{branch}"), branch);
        }
        Ok(listing)
    }

    pub fn kind(&self, branch: &str) -> Option<ReleaseKind> {
        release_kind(branch, &self.project_names)
    }

    /// The commit of a name that `find` or `matching` gave.
    pub fn tip(&self, repo: &gix::Repository, name: &str) -> Option<ObjectId> {
        let tagged = || Some(repo.find_object(*self.tags.get(name)?).ok()?.peel_to_commit().ok()?.id);
        self.branches.get(name).or(self.foreign.get(name)).copied().or_else(tagged)
    }

    pub fn find(&self, name: &str) -> Option<&str> {
        let name =
            ["refs/heads/", "refs/remotes/"].iter().find_map(|refs| name.strip_prefix(refs)).unwrap_or(name);
        let listed = self.branches.get_key_value(name).or(self.foreign.get_key_value(name));
        listed.map(|(name, _)| name).or(self.aliases.get(name)).map(String::as_str)
    }

    /// The branch or tag of that name, or else the branches that match it as a glob. A glob reaches into a
    /// remote only if it starts with that remote's name.
    pub fn matching(&self, pattern: &str) -> Result<Vec<&str>> {
        if let Some(exact) = self.find(pattern).or_else(|| Some(self.tags.get_key_value(pattern)?.0)) {
            return Ok(vec![exact]);
        }
        let glob = Glob::new(pattern.strip_prefix("refs/heads/").unwrap_or(pattern))
            .map_err(|cause| Error::BadPattern {
                pattern: pattern.to_owned(),
                cause: cause.kind().to_string(),
            })?
            .compile_matcher();
        let remotes = self.foreign.keys().chain(self.aliases.keys());
        let in_remote = remotes.filter(|name| name.split('/').next() == pattern.split('/').next());
        let names = self.branches.keys().chain(in_remote);
        Ok(names.filter(|name| glob.is_match(name)).filter_map(|name| self.find(name)).collect())
    }

    pub fn unknown(&self, wanted: &str) -> Error {
        let mut names: Vec<&str> =
            self.branches.keys().chain(self.foreign.keys()).map(String::as_str).collect();
        names.sort_by_key(|name| name.len());
        let more = if names.len() > MOST_NAMED_IN_ERROR { " and more" } else { "" };
        names.truncate(MOST_NAMED_IN_ERROR);
        let known = if names.is_empty() { "none".into() } else { names.join(", ") + more };
        Error::UnknownBranch { wanted: wanted.to_owned(), known }
    }
}

fn last_part(name: &str) -> String {
    name.trim_end_matches('/').rsplit('/').next().unwrap_or(name).trim_end_matches(".git").to_lowercase()
}

/// Whether a remote is a copy of this project, such as `dpdk-stable` of `dpdk`, and not another one.
fn is_same_project(mirror: &Mirror, remote: &str) -> bool {
    let name = |remote: &str| {
        let url = mirror.url_of(remote)?;
        Some(last_part(&name_from_url(&url).unwrap_or(url)))
    };
    let own = mirror.remote().and_then(|own| name(&own));
    remote == "origin" || name(remote).zip(own).is_none_or(|(name, own)| name.starts_with(&own))
}
