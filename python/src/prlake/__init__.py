"""A client for `prlake serve`: a method for each op, and SQL as Arrow tables."""

from .answer import Answer, Epistemic, Row, Skipped
from .client import AsyncClient, Client
from .errors import (
    BadRequestError,
    BusyError,
    ForbiddenError,
    InternalError,
    NotFoundError,
    OutOfMemoryError,
    PrlakeError,
    QueryTimeoutError,
    ServerError,
    TooLargeError,
    TransportError,
    UnauthorizedError,
)

__all__ = [
    "Answer",
    "AsyncClient",
    "BadRequestError",
    "BusyError",
    "Client",
    "Epistemic",
    "ForbiddenError",
    "InternalError",
    "NotFoundError",
    "OutOfMemoryError",
    "PrlakeError",
    "QueryTimeoutError",
    "Row",
    "ServerError",
    "Skipped",
    "TooLargeError",
    "TransportError",
    "UnauthorizedError",
]
