//! Finds the branch that a fork takes fixes from: in a remote of the clone, in another clone, or at a URL.

use std::path::Path;

use gix::ObjectId;
use prlake_lake::forge::HasRemote;
use prlake_lake::lake::Upstream;
use prlake_lake::{Error, Result};

use super::branch_names::TRUNK_NAMES;
use super::listing::Listing;
use super::refs::Refs;
use super::{Mirror, cache_folder, fetch, is_url, path_text, web_address, without_credentials};

/// An upstream, as it is now.
#[derive(Debug, Clone, Hash)]
pub(crate) struct UpstreamTip {
    pub source: Upstream,
    pub id: ObjectId,
    /// The web address of its project.
    pub url: Option<String>,
}

/// `wanted` is a remote, `remote/branch` or a local branch; or else a path or URL, with any `#branch`. A URL is fetched.
pub(crate) fn find(clone: &Mirror, wanted: &str) -> Result<UpstreamTip> {
    let wanted = wanted.trim();
    let (place, branch) = match wanted.rsplit_once('#').filter(|_| !Path::new(wanted).exists()) {
        Some((place, branch)) => (place, Some(branch)),
        None => (wanted, None),
    };
    if is_url(place) {
        let folder = fetch(place, &cache_folder().join("mirrors"), false)?;
        return in_other_clone(&Mirror::open(&folder)?, without_credentials(place), branch);
    }
    if let Some(found) = in_clone(clone, wanted.strip_prefix("refs/remotes/").unwrap_or(wanted))? {
        return Ok(found);
    }
    // Any folder of the clone's own files would open as the clone.
    match Path::new(place).is_dir().then(|| Mirror::open(Path::new(place))).transpose()? {
        Some(other) if other.git_dir() != clone.git_dir() => {
            in_other_clone(&other, other.folder().display().to_string(), branch)
        }
        _ => {
            let remotes = Some(clone.remotes().join(", ")).filter(|names| !names.is_empty());
            Err(Error::UnknownUpstream {
                wanted: wanted.to_owned(),
                remotes: remotes.unwrap_or("none".into()),
            })
        }
    }
}

fn in_clone(clone: &Mirror, wanted: &str) -> Result<Option<UpstreamTip>> {
    let repo = clone.handle();
    let read = |name: String| repo.find_reference(name.as_str()).ok();
    let is_in = |remote: &String| wanted == remote || wanted.starts_with(&format!("{remote}/"));
    let remote = clone.remotes().into_iter().filter(is_in).max_by_key(String::len);
    let names = match &remote {
        Some(remote) if remote == wanted => ["HEAD"]
            .iter()
            .chain(&TRUNK_NAMES)
            .map(|branch| format!("refs/remotes/{remote}/{branch}"))
            .collect(),
        _ => vec![format!("refs/remotes/{wanted}"), format!("refs/heads/{wanted}")],
    };
    let follow = |found: gix::Reference<'_>| {
        read(path_text(found.target().try_name().unwrap_or(found.name()).as_bstr()))
    };
    let Some((name, id)) = names.into_iter().find_map(|name| {
        let found = follow(read(name)?)?;
        Some((path_text(found.name().as_bstr()), found.try_id()?.detach()))
    }) else {
        let wanted =
            if remote.as_deref() == Some(wanted) { "branch".into() } else { format!("branch {wanted}") };
        return remote.map_or(Ok(None), |remote| Err(Error::UnfetchedUpstream { wanted, remote }));
    };
    let mut source = Upstream::default();
    let tracked = name.strip_prefix("refs/remotes/");
    source.branch = tracked.unwrap_or(name.trim_start_matches("refs/heads/")).to_owned();
    source.location = source.branch.clone();
    // Refs may be fetched under a remote's name without that remote being set up.
    source.remote = tracked.and_then(|name| remote.or(name.split('/').next().map(str::to_owned)));
    let url = source.remote.as_deref().and_then(|remote| web_address(&clone.url_of(remote)?));
    Ok(Some(UpstreamTip { source, id, url }))
}

fn in_other_clone(other: &Mirror, place: String, branch: Option<&str>) -> Result<UpstreamTip> {
    let repo = other.handle();
    let tip = Refs::trunks(other, &Listing::read(other, &repo)?, &repo, branch)?.0;
    let mut source = Upstream::default();
    source.location = branch.map_or(place.clone(), |branch| format!("{place}#{branch}"));
    source.branch = format!("upstream/{}", tip.name);
    source.git_dir = Some(other.git_dir().to_owned());
    Ok(UpstreamTip { source, id: tip.id, url: other.remote_url().and_then(|url| web_address(&url)) })
}
