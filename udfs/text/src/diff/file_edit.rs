//! What one change did to one file, as the runs of lines that it replaced.

use super::unified::Header;
use super::{Hunk, Side};
use crate::record;

record! {
    /// A hunk, with what `file_changes` says of its file. A file with no hunks has one of these too.
    pub struct FileEdit {
        /// The ordinal of the change.
        pub ordinal: i64,
        /// The path after the change.
        pub path: String,
        /// The path before a rename.
        pub old_path: Option<String>,
        /// The blob after the change.
        pub blob_id: Option<String>,
        /// The blob before the change.
        pub old_blob_id: Option<String>,
        /// `text`, or why the file has no hunks.
        pub content: String,
        /// The hunk, with its header.
        pub hunk: Option<String>,
    }
}

/// Neighbouring lines that a hunk replaces. An empty side starts at the line that follows it.
#[derive(Default)]
pub(super) struct Block<'a> {
    pub old_start: i64,
    pub new_start: i64,
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
}

impl Block<'_> {
    pub fn old_end(&self) -> i64 {
        self.old_start + self.removed.len() as i64
    }

    pub fn new_end(&self) -> i64 {
        self.new_start + self.added.len() as i64
    }
}

pub(super) fn blocks<'a>(edits: impl Iterator<Item = &'a FileEdit>) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block<'a>> = Vec::new();
    for text in edits.filter_map(|edit| edit.hunk.as_deref()) {
        let Some(header) = text.lines().next().and_then(Header::parse) else { continue };
        let first = |(start, length): (i64, i64)| start + i64::from(length == 0);
        let (mut old, mut new) = (first(header.old), first(header.new));
        for run in Hunk::parse(text).lines.chunk_by(|a, b| (a.0 == Side::Context) == (b.0 == Side::Context)) {
            let side = |side| run.iter().filter(|line| line.0 == side).map(|line| line.1).collect::<Vec<_>>();
            let block = Block {
                old_start: old,
                new_start: new,
                removed: side(Side::Removed),
                added: side(Side::Added),
            };
            if run[0].0 == Side::Context {
                (old, new) = (old + run.len() as i64, new + run.len() as i64);
            } else {
                (old, new) = (block.old_end(), block.new_end());
                blocks.push(block);
            }
        }
    }
    blocks.sort_by_key(|block| block.new_start);
    blocks
}
