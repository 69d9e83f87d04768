//! Finds the trunk, the release branches and the tags.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use globset::Glob;
use prlake_lake::{Error, Result};
use prlake_text::Version;

use super::branch_names::{ReleaseKind, TRUNK_NAMES, release_kind};
use super::{Mirror, path_text};
use crate::error::Doing;

#[derive(Debug, Hash)]
pub(crate) struct Tip {
    pub name: String,
    pub id: ObjectId,
    pub is_named: bool,
}

/// Everything outside the object store that the tables depend on.
#[derive(Debug, Hash)]
pub(crate) struct Refs {
    /// The trunk, then the release branches from the oldest version to the newest.
    pub branches: Vec<Tip>,
    /// Each tag's own object, which may be a commit or an annotated tag.
    pub tags: BTreeMap<String, ObjectId>,
    /// The numbers under `refs/pull`, which tell pull requests from issues.
    pub pulls: BTreeSet<i64>,
}

/// Every branch by its short name, whether it is local or tracks the project's remote.
struct Listing {
    branches: BTreeMap<String, ObjectId>,
    remote: String,
    default: Option<String>,
    tags: BTreeMap<String, ObjectId>,
    pulls: BTreeSet<i64>,
}

impl Refs {
    /// Reads the refs. Each pattern in `required` must match a branch, while those in `remembered` may no
    /// longer match any.
    pub fn read(
        mirror: &Mirror,
        trunk: Option<&str>,
        required: &[String],
        remembered: &BTreeSet<String>,
    ) -> Result<Self> {
        let repo = mirror.handle();
        if repo.is_shallow().doing("read the shallow file")? {
            return Err(Error::ShallowClone(mirror.folder().to_owned()));
        }
        let listing = Listing::read(mirror, &repo)?;
        let mut project_names: Vec<String> =
            listing.tags.keys().filter_map(|tag| Some(Version::parse(tag)?.series)).collect();
        project_names.extend(mirror.default_name().rsplit('/').next().map(str::to_owned));
        project_names.iter_mut().for_each(|name| *name = name.trim_end_matches(['-', '_']).to_lowercase());
        let kind = |name: &str| release_kind(name, &project_names);

        let trunk = match trunk {
            Some(name) => listing.find(name).ok_or_else(|| listing.unknown(name))?,
            None => listing
                .guess_trunk(&repo, mirror, |name| kind(name).is_some())
                .ok_or_else(|| Error::EmptyRepository(mirror.folder().to_owned()))?,
        };
        let mut named = BTreeSet::new();
        for pattern in required.iter().chain(remembered) {
            let matches = listing.matching(pattern)?;
            if matches.is_empty() && required.contains(pattern) && !remembered.contains(pattern) {
                return Err(listing.unknown(pattern));
            }
            named.extend(matches);
        }
        let others = || listing.branches.keys().map(String::as_str).filter(|name| *name != trunk);
        let has_series = others().any(|name| kind(name) == Some(ReleaseKind::Series));
        let wanted = Some(if has_series { ReleaseKind::Series } else { ReleaseKind::Single });
        let mut releases: Vec<&str> =
            others().filter(|name| named.contains(name) || kind(name) == wanted).collect();
        releases.sort_by_cached_key(|name| {
            Version::parse(name).map_or_else(|| "~".into(), |version| version.key())
        });

        let tip = |name: &str| Tip {
            name: name.to_owned(),
            id: listing.branches[name],
            is_named: named.contains(name),
        };
        let branches = [trunk].into_iter().chain(releases).map(tip).collect();
        Ok(Self { branches, tags: listing.tags, pulls: listing.pulls })
    }
}

impl Listing {
    fn read(mirror: &Mirror, repo: &gix::Repository) -> Result<Self> {
        let remote = mirror.remote().unwrap_or_else(|| "origin".into());
        let tracking = format!("refs/remotes/{remote}/");
        let mut listing = Self {
            branches: BTreeMap::new(),
            remote,
            default: None,
            tags: BTreeMap::new(),
            pulls: BTreeSet::new(),
        };
        let mut tracked = Vec::new();
        for reference in repo.references().doing("list the refs")?.all().doing("list the refs")? {
            let reference = reference.doing("list the refs")?;
            let name = path_text(reference.name().as_bstr());
            let Some(id) = reference.try_id().map(gix::Id::detach) else {
                if name.strip_prefix(&tracking) == Some("HEAD") {
                    let target = reference.target().try_name().map(|target| path_text(target.as_bstr()));
                    listing.default =
                        target.and_then(|target| Some(target.strip_prefix(&tracking)?.to_owned()));
                }
                continue;
            };
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                listing.branches.insert(branch.to_owned(), id);
            } else if let Some(tag) = name.strip_prefix("refs/tags/") {
                listing.tags.insert(tag.to_owned(), id);
            } else if let Some(pull) = name.strip_prefix("refs/pull/") {
                listing.pulls.extend(pull.split('/').next().and_then(|number| number.parse::<i64>().ok()));
            } else if let Some(branch) = name.strip_prefix(&tracking).filter(|branch| *branch != "HEAD") {
                tracked.push((branch.to_owned(), id));
            }
        }
        // Prefer a local branch that contains the remote's, because it may have new backports.
        for (branch, theirs) in tracked {
            let is_ahead = |&ours: &ObjectId| ours == theirs || is_ancestor(repo, theirs, ours);
            if !listing.branches.get(&branch).is_some_and(is_ahead) {
                listing.branches.insert(branch, theirs);
            }
        }
        Ok(listing)
    }

    fn short<'a>(&self, name: &'a str) -> &'a str {
        let without_remote = name.strip_prefix(&self.remote).and_then(|rest| rest.strip_prefix('/'));
        without_remote.or(name.strip_prefix("refs/heads/")).unwrap_or(name)
    }

    fn find(&self, name: &str) -> Option<&str> {
        [name, self.short(name)].iter().find_map(|name| Some(self.branches.get_key_value(*name)?.0.as_str()))
    }

    fn matching(&self, pattern: &str) -> Result<Vec<&str>> {
        if let Some(exact) = self.find(pattern) {
            return Ok(vec![exact]);
        }
        let glob = Glob::new(self.short(pattern))
            .map_err(|cause| Error::BadPattern {
                pattern: pattern.to_owned(),
                cause: cause.kind().to_string(),
            })?
            .compile_matcher();
        Ok(self.branches.keys().map(String::as_str).filter(|name| glob.is_match(name)).collect())
    }

    fn unknown(&self, wanted: &str) -> Error {
        let mut names: Vec<&str> = self.branches.keys().map(String::as_str).collect();
        names.sort_by_key(|name| name.len());
        let more = if names.len() > 12 { " and more" } else { "" };
        let known =
            if names.is_empty() { "none".into() } else { names[..names.len().min(12)].join(", ") + more };
        Error::UnknownBranch { wanted: wanted.to_owned(), known }
    }

    /// `HEAD` names the default branch in a bare repository, but only what is checked out elsewhere.
    fn guess_trunk(
        &self,
        repo: &gix::Repository,
        mirror: &Mirror,
        is_release: impl Fn(&str) -> bool,
    ) -> Option<&str> {
        let head = repo.head_name().ok().flatten().map(|name| path_text(name.as_bstr()));
        let head = head.and_then(|name| self.find(&name));
        let is_bare = !mirror.git_dir().ends_with(".git");
        let default = self.default.as_deref().and_then(|name| self.find(name)).or(head.filter(|_| is_bare));
        let usual = TRUNK_NAMES.iter().find_map(|name| self.find(name));
        let any = self.branches.keys().next().map(String::as_str);
        default.filter(|name| !is_release(name)).or(usual).or(default).or(head).or(any)
    }
}

fn is_ancestor(repo: &gix::Repository, ancestor: ObjectId, descendant: ObjectId) -> bool {
    repo.merge_bases_many(ancestor, &[descendant])
        .is_ok_and(|bases| bases.iter().any(|base| *base == ancestor))
}
