"""Reads a lake as docs/lake.md describes it, with no help from prlake."""

import json
import re
from collections import Counter
from urllib.parse import unquote

import pyarrow.parquet as pq
from pyarrow import fs


class Reader:
    def __init__(self, root, system=None):
        self.root = str(root)
        self.system = system or fs.LocalFileSystem()

    def paths(self, folder=""):
        found = self.system.get_file_info(fs.FileSelector(f"{self.root}/{folder}", True, True))
        return sorted(file.path.removeprefix(f"{self.root}/") for file in found if file.is_file)

    def json(self, path):
        with self.system.open_input_stream(f"{self.root}/{path}") as file:
            return json.loads(file.read())

    def states(self):
        names = [re.fullmatch(r"_snapshots/(\d+)\.(json|copy)", path) for path in self.paths("_snapshots")]
        snapshot = self.json(f"_snapshots/{max(name[1] for name in names if name)}.json")
        assert snapshot["format"] <= 2
        if snapshot["format"] == 1:
            return snapshot["repos"]
        return {repo: self.json(pointer["state"]) for repo, pointer in snapshot["repos"].items()}

    def rows(self, paths):
        """Each row as its table, its partition values and its text, with how often it is there."""
        rows = Counter()
        for path in paths:
            try:
                file = self.system.open_input_file(f"{self.root}/{path}")
            except FileNotFoundError:
                file = self.system.open_input_file(f"{self.root}/_retired/{path}")
            table, *folders, _ = path.split("/")
            values = tuple(unquote(folder) for folder in folders)
            with file:
                rows.update((table, values, repr(row)) for row in pq.ParquetFile(file).read().to_pylist())
        return rows

    def by_snapshot(self):
        tables = [table for state in self.states().values() for table in state["tables"].values()]
        return self.rows(file["path"] for table in tables for file in table)

    def by_folder(self):
        return self.rows(path for path in self.paths() if not path.startswith("_") and path.endswith(".parquet"))
