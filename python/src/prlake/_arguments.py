"""Writes a question's arguments as JSON, for a server or for the engine in this process."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from numbers import Integral
from pathlib import PurePath


def encoded(arguments: Mapping[str, object], default_repo: str | None) -> str:
    body = {name: value for name, value in arguments.items() if value is not None}
    if default_repo is not None and not body.get("all_repos"):
        body.setdefault("repo", default_repo)
    return json.dumps(body, default=_as_json, allow_nan=False)


def _as_json(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return value.as_posix()
    # A number that was taken from a data frame is NumPy's.
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent; use text, a number, a date, a path or a list")
