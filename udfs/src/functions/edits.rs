//! Functions that say which files, definitions and lines a diff edits.

use datafusion::arrow::datatypes::DataType::{Int64, Utf8View};
use prlake_text::diff::{self, FileEdit, Hunk, LineTrail};

use crate::{Cell, Function, Manual};

pub fn hunk_symbols() -> Function {
    let manual = Manual {
        syntax: "hunk_symbols(hunk)",
        about: "The innermost functions and types whose lines a hunk edits, told from its header and its indentation.",
        example: r"SELECT hunk_symbols(E'@@ -1,2 +1,4 @@ def total(items):\n-    return 0\n+    return 1\n+def mean(items):\n+    pass') AS names",
    };
    Function::per_row(manual, [Utf8View], |call| {
        let names = diff::edited_definitions(&Hunk::parse(call.text(0)?));
        Some(names.into_iter().map(str::to_owned).collect::<Vec<_>>())
    })
}

pub fn diff_hunks() -> Function {
    let manual = Manual {
        syntax: "diff_hunks(diff)",
        about: "The hunks of a unified diff, each with `path`, `status`, `hunk`, and `is_malformed` if its header \
                miscounts its lines. A file with no hunks is listed once.",
        example: r"SELECT h['path'] AS path, h['is_malformed'] AS is_malformed FROM (SELECT unnest(diff_hunks(E'--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@\n-a\n+b')) AS h)",
    };
    Function::per_row(manual, [Utf8View], |call| Some(diff::read_diff(call.text(0)?)))
}

pub fn trace_lines() -> Function {
    let manual = Manual {
        syntax: "trace_lines(path, blob_id, start_line, end_line, edits)",
        about: "Follows lines back through renames and moves, and lists the changes that edited them, newest first. \
                `edits` are structs of `ordinal`, `path`, `old_path`, `blob_id`, `old_blob_id`, `content` and `hunk`. \
                Each step has `ordinal`, `edit` (`edited`, `reformatted`, `moved`, `extracted`, `replaced`, `added` or \
                `unread`), `path`, `start_line`, `end_line`, `additions`, `deletions`, and the function \
                that it was `extracted_from`.",
        example: r"SELECT trace_lines('x.c', 'b2', 1, 2, [named_struct('ordinal', 7, 'path', 'x.c', 'old_path', NULL, 'blob_id', 'b2', 'old_blob_id', 'b1', 'content', 'text', 'hunk', E'@@ -1,2 +1,2 @@\n a\n-b\n+c')])[1]['edit'] AS edit",
    };
    Function::per_row(manual, [Utf8View, Utf8View, Int64, Int64, Vec::<FileEdit>::data_type()], |call| {
        let line = |at| Some(call.value::<i64>(at)?.clamp(1, u32::MAX.into()));
        Some(diff::trace(call.text(0)?, call.text(1)?, line(2)?, line(3)?, call.value(4)?))
    })
}

pub fn repaired_lines() -> Function {
    let manual = Manual {
        syntax: "repaired_lines(hunk)",
        about: "The old lines of code in a hunk, each with its `line`, its `role` (`removed`, `kept` if it is only moved \
                or indented, or `context`), its `distance` from the edit, its number of `words`, and the `removed_keys` \
                and `added_keys` that `line_origins` takes.",
        example: r"SELECT repaired_lines(E'@@ -7,2 +7,2 @@\n size = len(items)\n-if at <= size:\n+if at < size:')[2]['line'] AS line",
    };
    Function::per_row(manual, [Utf8View], |call| Some(diff::repaired_lines(call.text(0)?)))
}

pub fn line_origins() -> Function {
    let manual = Manual {
        syntax: "line_origins(lines, edits)",
        about: "Follows single lines back through `edits`, which are as for `trace_lines`, past moves, reformatting and \
                edits of other words. `lines` and the result are structs of `id`, `path`, `blob_id`, `line`, `ordinal`, \
                `state`, `removed_keys` and `added_keys`. An `open` line is older than `ordinal`. Else that is the change \
                by which it was `added`, or `replaced` lines unlike it, or was `written` as the fix found it, or whose diff \
                is `unread`.",
        example: r"SELECT line_origins([named_struct('id', 1, 'path', 'x.c', 'blob_id', 'b2', 'line', 2, 'ordinal', 9, 'state', 'open', 'removed_keys', [0], 'added_keys', [0])], [named_struct('ordinal', 7, 'path', 'x.c', 'old_path', NULL, 'blob_id', 'b2', 'old_blob_id', 'b1', 'content', 'text', 'hunk', E'@@ -1,1 +1,2 @@\n a\n+b')])[1]['ordinal'] AS ordinal",
    };
    Function::per_row(manual, [Vec::<LineTrail>::data_type(), Vec::<FileEdit>::data_type()], |call| {
        Some(diff::follow_lines(call.value(0)?, call.value(1).unwrap_or_default()))
    })
}
