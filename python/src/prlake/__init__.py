"""Answers questions about a repository's history: in this process with `open`, or from a server with `Client`."""

import importlib
from os import PathLike
from typing import TYPE_CHECKING

from .errors import (
    BadRequestError,
    BusyError,
    ForbiddenError,
    InternalError,
    NoEngineError,
    NotFoundError,
    OutOfMemoryError,
    PrlakeError,
    QueryTimeoutError,
    ServerError,
    TooLargeError,
    TransportError,
    UnauthorizedError,
)

if TYPE_CHECKING:
    from .answer import Answer, Epistemic, Row, Skipped
    from .client import AsyncClient, Client
    from .lake import Ingested, Lake
    from .table import Table

# `open` is left out, so that `from prlake import *` does not hide the built-in function.
__all__ = [
    "Answer",
    "AsyncClient",
    "BadRequestError",
    "BusyError",
    "Client",
    "Epistemic",
    "ForbiddenError",
    "Ingested",
    "InternalError",
    "Lake",
    "NoEngineError",
    "NotFoundError",
    "OutOfMemoryError",
    "PrlakeError",
    "QueryTimeoutError",
    "Row",
    "ServerError",
    "Skipped",
    "Table",
    "TooLargeError",
    "TransportError",
    "UnauthorizedError",
]

# These are imported on first use. pyarrow and httpx take longer to import than most commands take to run.
_NAMES_OF_MODULE = {
    "answer": ("Answer", "Epistemic", "Row", "Skipped"),
    "client": ("AsyncClient", "Client"),
    "lake": ("Ingested", "Lake"),
    "ops": (),
    "table": ("Table",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _NAMES_OF_MODULE:
            return importlib.import_module(f".{name}", __name__)
        for module, names in _NAMES_OF_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def open(
    lake: str | PathLike[str] | None = None,
    *,
    repo: str | None = None,
    config: str | PathLike[str] | None = None,
    max_memory_mib: int | None = None,
) -> "Lake":
    """Open a lake in this process. It need not exist yet.

    Args:
        lake: Its folder, or its s3://, gs:// or az:// URL. The default is the command's.
        repo: The repository of the questions that name none.
        config: A file of settings, in place of prlake.toml.
        max_memory_mib: The memory that queries may use before they spill. The default is half of the machine's.
    """
    from .lake import Lake

    return Lake(lake, repo=repo, config=config, max_memory_mib=max_memory_mib)
