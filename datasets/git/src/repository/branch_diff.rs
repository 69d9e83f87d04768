//! The diff of a branch that is not merged yet.

use std::fmt::Write;

use prlake_lake::Result;

use super::commit::resolve;
use super::{Mirror, diff};
use crate::error::Doing;

/// Past this much, files are listed with no hunks. Source comes first.
const MOST_BYTES: usize = 16 << 20;

impl Mirror {
    /// What `revision` changes since it left `base`, as `git diff base...revision` prints it. A
    /// revision that `base` has is compared with its parent. `None` if the clone lacks either.
    /// A file that is too large or absent has no hunks, and the header line `unread file`.
    pub fn branch_diff(&self, revision: &str, base: &str) -> Result<Option<String>> {
        let repo = self.handle();
        let Some((head, base)) = resolve(&repo, revision).zip(resolve(&repo, base)) else { return Ok(None) };
        let fork = repo
            .merge_base(head.id, base.id)
            .ok()
            .into_iter()
            .flatten()
            .map(gix::Id::detach)
            .find(|&fork| fork != head.id);
        let tree = |id| {
            repo.find_commit(id)
                .doing(format_args!("read commit {id}"))?
                .tree_id()
                .map(gix::Id::detach)
                .doing(format_args!("parse commit {id}"))
        };
        let before = fork.or(head.parent_ids().next().map(gix::Id::detach)).map(tree).transpose()?;
        let mut files = diff::changed_files(&repo, before, tree(head.id)?)?;
        diff::join_renames(&repo, &mut files)?;
        files.sort_by_key(|file| file.class);
        let mut text = String::new();
        for mut file in files {
            let side = |prefix, is_there: bool| {
                if is_there { format!("{prefix}/{}", file.path) } else { "/dev/null".into() }
            };
            let renamed = if file.old_path.is_some() { "rename to\n" } else { "" };
            let (old, new) = (side('a', file.old.is_some()), side('b', file.new.is_some()));
            let has_room = text.len() < MOST_BYTES;
            if has_room {
                file.read(&repo)?;
            }
            let unread = if has_room && !file.is_unread() { "" } else { "unread file\n" };
            write!(text, "diff --git {old} {new}\n{renamed}{unread}--- {old}\n+++ {new}\n").ok();
            text.extend(file.hunks.iter().map(|row| row.hunk.as_str()));
        }
        Ok(Some(text))
    }
}
