//! Lists the files that pull requests change.

use gix::ObjectId;
use rayon::prelude::*;

use super::{Mirror, diff};

/// Takes each pull request's number, base and head, and gives its number and changed paths. One whose
/// commits the mirror lacks is left out. This blocks, and uses all cores.
pub fn files_of_pulls(mirror: &Mirror, pulls: Vec<(i64, String, String)>) -> Vec<(i64, Vec<String>)> {
    let id = |sha: &str| ObjectId::from_hex(sha.as_bytes()).ok();
    let files = pulls.into_par_iter().map_init(
        || mirror.handle(),
        |repo, (number, base, head)| Some((number, changed_paths(repo, id(&base)?, id(&head)?)?)),
    );
    files.flatten().collect()
}

/// Those of the commits that the mirror lacks.
pub fn absent_commits<K>(mirror: &Mirror, mut commits: Vec<(K, String)>) -> Vec<K> {
    let repo = mirror.handle();
    commits.retain(|(_, sha)| !ObjectId::from_hex(sha.as_bytes()).is_ok_and(|id| repo.has_object(id)));
    commits.into_iter().map(|(key, _)| key).collect()
}

/// What `head` changed since it left `base`. `None` if the mirror lacks any of that.
fn changed_paths(repo: &gix::Repository, base: ObjectId, head: ObjectId) -> Option<Vec<String>> {
    let tree = |commit: ObjectId| Some(repo.find_commit(commit).ok()?.tree_id().ok()?.detach());
    let (_, new) = (tree(base)?, tree(head)?);
    let fork = repo.merge_bases_many(base, &[head]).ok()?.first()?.detach();
    let mut files = diff::changed_files(repo, Some(tree(fork)?), new).ok()?;
    diff::join_renames(repo, &mut files).ok()?;
    Some(files.into_iter().map(|file| file.path).collect())
}
