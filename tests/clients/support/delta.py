"""Reads a lake's Delta tables with other people's readers, and compares their rows with prlake's."""

import json
import subprocess
from collections import Counter
from contextlib import chdir
from datetime import datetime
from functools import cached_property

import chdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from .server import PATIENCE


def comparable(value):
    """chDB gives an empty list for a null one, and each reader has its own object for UTC."""
    if isinstance(value, datetime):
        return value.timestamp()
    if isinstance(value, dict):
        return {name: comparable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value] or None
    return value


def counted(table):
    return Counter(json.dumps(comparable(row), default=str) for row in table.to_pylist())


class Delta:
    def __init__(self, lake):
        self.lake = lake

    @cached_property
    def tables(self):
        return [table["name"] for table in self.lake.ask("tables")["items"] if table["kind"] == "table"]

    @property
    def options(self):
        """The keys, region and endpoint of a lake in a bucket."""
        if "AWS_ENDPOINT_URL" not in self.lake.environment:
            return None
        names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL")
        return {name: self.lake.environment[name] for name in names} | {
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    def location(self, table):
        return f"{self.lake.path}/_delta/{table}"

    def open(self, table, version=None):
        return DeltaTable(self.location(table), version=version, storage_options=self.options)

    def by_deltalake(self, table):
        return self.open(table).to_pyarrow_table(engine="datafusion")

    def by_polars(self, table):
        return pl.read_delta(self.location(table), storage_options=self.options).to_arrow()

    def by_chdb(self, table):
        source = f"deltaLakeLocal('{self.location(table)}')"
        if options := self.options:
            url = self.location(table).replace("s3:/", options["AWS_ENDPOINT_URL"])
            source = f"deltaLake('{url}/', '{options['AWS_ACCESS_KEY_ID']}', '{options['AWS_SECRET_ACCESS_KEY']}')"
        # It reads only the files below the current folder.
        with chdir(self.lake.home):
            rows = chdb.query(f"SELECT * FROM {source}", "ArrowStream")
        return pa.ipc.open_stream(rows.bytes()).read_all()

    def by_prlake(self, table):
        command = self.lake.command("sql", f"SELECT * FROM {table}", "--format=parquet")
        done = subprocess.run(
            command, cwd=self.lake.home, env=self.lake.environment, capture_output=True, timeout=PATIENCE
        )
        assert done.returncode == 0, done.stderr
        return pq.read_table(pa.BufferReader(done.stdout))

    def assert_agrees(self, *tables):
        """Every reader gives the columns and rows of `prlake sql`, for these tables or for all."""
        assert "pr_history" in self.tables
        for table in tables or self.tables:
            wanted = self.by_prlake(table)
            for read in (self.by_deltalake, self.by_polars, self.by_chdb):
                found = read(table)
                assert found.column_names == wanted.column_names, (table, read.__name__)
                assert counted(found) == counted(wanted), (table, read.__name__)
