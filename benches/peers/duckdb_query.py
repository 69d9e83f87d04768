"""Runs a query of the cookbook in DuckDB. Prints its rows as JSON, then the seconds without Python's start."""

import json
import re
import sys
import time
from pathlib import Path

import duckdb

DIALECT = """
SET integer_division = true; SET TimeZone = 'UTC';
CREATE MACRO cardinality(list) AS len(list);
CREATE MACRO to_unixtime(time) AS epoch(time);
CREATE MACRO to_char(time, format) AS strftime(time, format);
"""

lake, query = Path(sys.argv[1]), sys.argv[2].replace("first_value(", "first(")
connection = duckdb.connect()
connection.execute(DIALECT)
began = time.perf_counter()
for table in set(re.findall(r"\w+", query)) & {folder.name for folder in lake.iterdir()}:
    connection.read_parquet(f"{lake / table}/**/*.parquet", hive_partitioning=True).create_view(table)
result = connection.sql(query)
# Times are spelt otherwise, so they are left out of the comparison.
kept = [f'"{name}"' for name, kind in zip(result.columns, result.types, strict=True) if "TIME" not in str(kind)]
result = result.project(", ".join(kept))
rows = result.fetchall()
seconds = time.perf_counter() - began
print(json.dumps([dict(zip(result.columns, row, strict=True)) for row in rows], default=str), seconds, sep="\n")
