//! Chooses the trunk where the user has not named it.

use super::branch_names::TRUNK_NAMES;
use super::commit::{committed_at, is_ancestor};
use super::listing::Listing;
use super::{Mirror, path_text};

/// A branch is no longer the trunk if another candidate has been ahead of it for this long.
const LONGEST_TRUNK_IDLE: chrono::TimeDelta = chrono::TimeDelta::days(180);

/// The likeliest trunk, then the others that it may be. It is empty if the repository has no branch.
pub(super) fn likely_trunks<'a>(
    listing: &'a Listing,
    repo: &gix::Repository,
    mirror: &Mirror,
) -> Vec<&'a str> {
    let own = |name: &str| Some(listing.branches.get_key_value(name)?.0.as_str());
    let is_release = |name: &&str| listing.kind(name).is_some();
    let time = |name: &str| committed_at(repo, listing.branches[name]);
    let is_left_behind = |name: &str, other: &str| time(name) + LONGEST_TRUNK_IDLE < time(other);

    let head = repo.head_name().ok().flatten().and_then(|name| listing.find(&path_text(name.as_bstr())));
    // `HEAD` names the default branch in a bare repository, but only what is checked out elsewhere.
    let is_bare = !mirror.git_dir().ends_with(".git");
    let default = listing.default.as_deref().and_then(own).or(head.filter(|_| is_bare));
    let usual: Vec<&str> = TRUNK_NAMES.into_iter().filter_map(own).collect();

    if let Some(default) = default.filter(|name| !is_release(name) || usual.is_empty()) {
        // A clone keeps its `origin/HEAD` when the project moves from `master` to `main`.
        let has_taken_over = |other: &&str| {
            ["main", "master"].contains(other)
                && is_left_behind(default, other)
                && is_ancestor(repo, listing.branches[default], listing.branches[*other])
        };
        return [default].into_iter().chain(usual.into_iter().filter(has_taken_over)).collect();
    }
    let mut likely = usual.clone();
    likely.retain(|name| !usual.iter().any(|other| is_left_behind(name, other)));
    if let Some(&first) = likely.first() {
        likely.retain(|name| *name == first || listing.branches[*name] != listing.branches[first]);
        likely.extend(
            head.filter(|head| !is_release(head) && is_left_behind(first, head) && !usual.contains(head)),
        );
        return likely;
    }
    // No name is a usual one, so any branch that is no release branch may be the trunk.
    let names = listing.branches.keys().map(String::as_str);
    let first = head.filter(|head| !is_release(head)).or(names.clone().find(|name| !is_release(name)));
    let first = first.or(head).or(names.clone().next());
    let others = names.filter(|name| Some(*name) != first && !is_release(name));
    first
        .into_iter()
        .chain(others.filter(|name| first.is_some_and(|first| !is_left_behind(name, first))))
        .collect()
}
