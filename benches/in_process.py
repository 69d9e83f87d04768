#!/usr/bin/env python3
"""Time four ops in this process against a warm server. Run it with a Python that has the engine's wheel."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import prlake

# The questions that warm both sides, and are not timed.
WARMING = 3
CHANGES = Path(__file__).with_name("changes.sql")
QUESTIONS: dict[str, Callable[[prlake.Row], dict[str, Any]]] = {
    "code.history": lambda change: {"path": change["path"]},
    "code.backport_gap": lambda change: {"commit": change["sha"]},
    "code.pr_check": lambda change: {"title": change["title"], "path": [change["path"]]},
    "code.context_pack": lambda change: {"task": change["title"]},
}


@contextmanager
def serving(lake: str) -> Iterator[HTTPConnection]:
    """A bare connection to a server of the same build, so that no client's time counts against the server."""
    command = [sys.executable, "-m", "prlake", "serve", "--lake", lake, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=os.environ | {"RUST_LOG": "error"}, stderr=subprocess.PIPE, text=True) as server:
        try:
            first = server.stderr.readline() if server.stderr else ""
            if not first.startswith("Serving HTTP on "):
                raise SystemExit(f"the server did not start: {first}")
            with closing(HTTPConnection(first.split("//")[1].strip())) as connection:
                yield connection
        finally:
            server.kill()


def served(connection: HTTPConnection, op: str, /, **arguments: object) -> Any:
    connection.request("POST", f"/v1/{op}", json.dumps(arguments), {"Content-Type": "application/json"})
    return json.load(connection.getresponse())


def medians(sides: list[Callable[..., Any]], questions: list[dict[str, Any]]) -> list[float]:
    """The milliseconds of each side. They take turns at going first, and must give the same items."""
    times: list[list[float]] = [[], []]
    for number, arguments in enumerate(questions):
        items = []
        for side in (number % 2, 1 - number % 2):
            began = time.perf_counter()
            items.append(sides[side](**arguments)["items"])
            times[side].append(1000 * (time.perf_counter() - began))
        if items[0] != items[1]:
            raise SystemExit(f"the two sides answer {arguments} differently")
    return [statistics.median(side[WARMING:]) for side in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", help="a lake of one repository that has release branches")
    parser.add_argument("--questions", type=int, default=40, help="how many to ask of each op")
    options = parser.parse_args()
    with prlake.open(options.lake) as lake, serving(options.lake) as connection:
        changes = lake.sql(CHANGES.read_text(), [options.questions + WARMING]).to_pylist()
        for op, question in QUESTIONS.items():
            for kind in ("new", "asked before"):
                sides: list[Callable[..., Any]] = [partial(lake.call, op), partial(served, connection, op)]
                here, there = medians(sides, [question(change) for change in changes])
                print(f"{op}, {kind}: {here:.1f} ms in process, {there:.1f} ms served, {here / there:.2f} times")


if __name__ == "__main__":
    main()
