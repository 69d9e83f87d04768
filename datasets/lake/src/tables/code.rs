//! The tables that come from trees and file contents.

use super::Timestamp;

table! {
    /// A file that a change touched, compared with the change's first parent.
    FileChange in "file_changes" by BranchYear {
        /// The change.
        merge_sha: String,
        /// When the change was merged.
        merged_at: Timestamp,
        /// The file's path after the change, or before it if it was deleted.
        path: String,
        /// Its path before the change, if it was renamed.
        old_path: Option<String>,
        /// `added`, `modified`, `deleted` or `renamed`.
        status: String,
        /// The `file_class` of its path.
        class: String,
        /// Its mode after the change, as in `files`.
        mode: Option<String>,
        /// `text`, or why it has no hunks: `binary`, `submodule`, `too_large`, `absent` (from the
        /// clone) or `skipped` (older than `--since`).
        content: String,
        /// Lines added.
        additions: i64,
        /// Lines removed.
        deletions: i64,
        /// The id of its content before the change.
        old_blob_id: Option<String>,
        /// The id of its content after the change.
        blob_id: Option<String>,
    }
}

table! {
    /// A hunk of a change's diff, with three lines of context.
    Hunk in "hunks" by BranchYear {
        /// The change.
        merge_sha: String,
        /// When the change was merged.
        merged_at: Timestamp,
        /// The file, as in `file_changes`.
        path: String,
        /// The `file_class` of the path.
        class: String,
        /// The most significant thing that it edits: `code`, `import`, `comment` or `whitespace`.
        kind: String,
        /// The function or type around its first edit.
        symbol: Option<String>,
        /// Its first line in the old file, as in its header.
        old_start: i64,
        /// How many lines of the old file it covers.
        old_lines: i64,
        /// Its first line in the new file, as in its header.
        new_start: i64,
        /// How many lines of the new file it covers.
        new_lines: i64,
        /// Lines added.
        additions: i64,
        /// Lines removed.
        deletions: i64,
        /// Its text in unified diff form, header included.
        hunk: String,
    }
}

table! {
    /// A file that one commit edits, in a change of several commits.
    CommitFile in "commit_files" by BranchYear {
        /// The change.
        merge_sha: String,
        /// The commit.
        sha: String,
        /// The file, as in `file_changes`.
        path: String,
        /// The `new_start` of each of the change's `hunks` in that file that has lines of the commit.
        hunk_starts: Vec<i64>,
    }
}

table! {
    /// A file at the tip of a branch.
    File in "files" by Branch {
        /// Its path. A byte that is not UTF-8 is written as `\xNN`.
        path: String,
        /// The `file_class` of the path.
        class: String,
        /// `file`, `executable`, `symlink` or `submodule`.
        mode: String,
        /// The id of its content, in `blobs`. For a submodule, the commit that it points to.
        blob_id: String,
    }
}

table! {
    /// The content of one or more `files`.
    Blob in "blobs" by Repo {
        /// Git's id of the content.
        blob_id: String,
        /// The class of its files. If they differ, `source` wins.
        class: String,
        /// `text`, or why there is none: `binary`, `too_large` or `absent` (from the clone).
        content: String,
        /// Its size in bytes.
        size: Option<i64>,
        /// How many lines it has.
        line_count: Option<i64>,
        /// Its text. A byte that is not UTF-8 is read as Latin-1.
        text: Option<String>,
    }
}

table! {
    /// A path that a file was renamed from or to, on any branch.
    PathAlias in "path_aliases" by Repo {
        /// The path.
        path: String,
        /// The same for all paths that renames connect: the first of them in sort order.
        lineage: String,
    }
}
