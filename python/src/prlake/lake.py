"""The engine in this process."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Self

import pyarrow as pa

from ._arguments import encoded
from .answer import Answer
from .errors import ERROR_OF_CODE, NoEngineError, ServerError
from .ops import Ops
from .table import Table

if TYPE_CHECKING:
    from . import _native

# The flags that are keyword arguments here. A whole command and the caller's own text keep theirs.
_FLAG = re.compile(r'`[^`]*`|"[^"]*"|--(config|lake|max-memory-mib|name|trunk|upstream)\b')


@dataclass(frozen=True, slots=True, kw_only=True)
class Ingested:
    """What an ingest did."""

    repo: str
    """The repository's name in the lake."""
    branches: list[str]
    """The trunk, then the release branches."""
    upstream: str | None
    """The upstream branch, in a fork."""
    is_changed: bool
    """Whether anything was new in git or in the settings."""
    commits: int
    """How many commits the lake has of the repository."""
    diffs_read: int
    """How many changes had their diff read this time."""
    unread_files: int
    """How many files in those diffs are too large, or absent from the clone."""


@contextmanager
def _raising_client_errors() -> Iterator[None]:
    try:
        from ._native import Refusal
    except ModuleNotFoundError:
        raise NoEngineError from None
    try:
        yield
    except Refusal as refusal:
        message, code, status = refusal.args
        message = _FLAG.sub(lambda found: found[1].replace("-", "_") if found[1] else found[0], message)
        raise ERROR_OF_CODE.get(code, ServerError)(message, code, status) from None


class Lake(Ops[Answer]):
    """A lake that this process reads and writes, as `prlake.open` returns it. Threads may share one."""

    def __init__(
        self,
        lake: str | os.PathLike[str] | None = None,
        *,
        repo: str | None = None,
        config: str | os.PathLike[str] | None = None,
        max_memory_mib: int | None = None,
    ) -> None:
        if max_memory_mib is not None and not 0 < max_memory_mib < 2**32:
            raise ValueError(f"max_memory_mib takes a positive number of MiB, not {max_memory_mib}")
        lake = None if lake is None else os.path.expanduser(lake)
        config = None if config is None else os.path.abspath(os.path.expanduser(config))
        with _raising_client_errors():
            from ._native import Lake as Engine

            self._engine: _native.Lake | None = Engine(lake, config, max_memory_mib)
        self.location = self._engine.location
        self.repo = repo

    def _open_engine(self) -> "_native.Lake":
        if self._engine is None:
            raise ValueError("the lake is closed; open it again with prlake.open")
        return self._engine

    def ingest(
        self,
        source: str | os.PathLike[str] = ".",
        *,
        name: str | None = None,
        trunk: str | None = None,
        branch: str | Sequence[str] = (),
        upstream: str | os.PathLike[str] | None = None,
        since: str | date | None = None,
        rebuild: bool = False,
        no_github: bool = False,
    ) -> Ingested:
        """Read a git repository into the lake, or bring it up to date, as `prlake ingest` does.

        Args:
            source: A clone, or the URL of one.
            name: Its name in the lake. The default is owner/name from its remote, else its folder.
            trunk: The trunk, if it is not the default branch. It is remembered.
            branch: Globs of more release branches. They are remembered.
            upstream: For a fork, the remote, path or URL of the project that it takes fixes from. It is remembered.
            since: Read only the diffs from this date on.
            rebuild: Read everything again, and forget what was remembered.
            no_github: Do not read GitHub, even if `prlake backfill-prs` has.
        """
        arguments: dict[str, object] = {
            "source": os.path.expanduser(source),
            "name": name,
            "trunk": trunk,
            "branch": [branch] if isinstance(branch, str) else list(branch),
            "upstream": None if upstream is None else os.path.expanduser(upstream),
            "since": since.isoformat() if isinstance(since, date) else since,
            "rebuild": rebuild,
            "no_github": no_github,
        }
        with _raising_client_errors():
            return Ingested(**json.loads(self._open_engine().ingest(arguments)))

    def call(self, op: str, /, **arguments: object) -> Answer:
        """Run an op by its full name, such as `code.pr_check`. An argument of `None` is left out."""
        with _raising_client_errors():
            envelope, rows = self._open_engine().call(op, encoded(arguments, self.repo))
        return replace(Answer.from_envelope(json.loads(envelope)), _rows=_table_of(rows))

    def sql(self, query: str, parameters: Sequence[object] | None = None, *, repo: str | None = None) -> Table:
        """Run one query. `parameters` are the values of `$1`, `$2` and so on."""
        request = encoded({"sql": query, "parameters": parameters, "repo": repo}, self.repo)
        with _raising_client_errors():
            return Table(_table_of(self._open_engine().sql(request)))

    def close(self) -> None:
        """Free the caches. The answers that it gave stay valid."""
        self._engine = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"prlake.open({self.location!r})"


def _table_of(rows: "_native.Stream") -> pa.Table:
    # `pa.table` would import pandas first.
    return pa.RecordBatchReader.from_stream(rows).read_all()
