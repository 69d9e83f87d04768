"""Reads the commits on stdin and their diffs with PyDriller. Prints each commit's paths, then the seconds."""

import sys
import time

from pydriller import Git

clone = Git(sys.argv[1])
began, lines = time.perf_counter(), []
for sha in sys.stdin.read().split():
    commit = clone.get_commit(sha)
    for file in commit.modified_files:
        if commit.msg is not None and file.diff is not None:
            lines += [f"{sha} {path}" for path in (file.old_path, file.new_path) if path]
print(*lines, time.perf_counter() - began, sep="\n")
