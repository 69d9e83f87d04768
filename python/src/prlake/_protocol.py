"""Writes requests and reads replies, for both clients. Nothing here does I/O."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import quote

import httpx
import pyarrow as pa

from ._arguments import encoded
from .answer import Answer
from .errors import ERROR_OF_CODE, ServerError, TransportError

DEFAULT_URL = "http://127.0.0.1:7878"
JSON = "application/json"
ARROW = "application/vnd.apache.arrow.stream"


def server_url(url: str | None) -> str:
    url = url or os.environ.get("PRLAKE_URL") or DEFAULT_URL
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError(f"the server's URL must start with http:// or https://, as in {DEFAULT_URL}")
    return url.rstrip("/")


def credentials(token: str | None) -> dict[str, str]:
    token = (os.environ.get("PRLAKE_TOKEN", "") if token is None else token).strip()
    # The HTTP library's own error would quote the token.
    if not re.fullmatch(r"[!-~]*", token):
        raise ValueError("the token has a space or a character outside ASCII; use it as `prlake token add` printed it")
    return {"Authorization": f"Bearer {token}"} if token else {}


def request(
    http: httpx.Client | httpx.AsyncClient,
    route: str,
    arguments: Mapping[str, object],
    default_repo: str | None,
    accept: str,
) -> httpx.Request:
    return http.build_request(
        "POST",
        f"/v1/{quote(route, safe='')}",
        content=encoded(arguments, default_repo),
        headers={"Accept": accept, "Content-Type": JSON},
    )


@contextmanager
def reaching(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as cause:
        # A time-out has no text of its own.
        raise TransportError(f"no reply from {url}: {str(cause) or type(cause).__name__}") from cause


def answer(reply: httpx.Response) -> Answer:
    with _reading(reply):
        return Answer.from_envelope(reply.json())


def table(reply: httpx.Response) -> pa.Table:
    with _reading(reply):
        return pa.ipc.open_stream(reply.content).read_all()


@contextmanager
def _reading(reply: httpx.Response) -> Iterator[None]:
    """Raise the error that a reply holds, or say that it is of another program, such as a proxy."""
    try:
        if not reply.is_success:
            error = reply.json()["error"]
            raise ERROR_OF_CODE.get(error["code"], ServerError)(error["message"], error["code"], reply.status_code)
        yield
    except (ValueError, LookupError, TypeError, OSError) as cause:
        raise TransportError(
            f"the reply from {reply.url}, with status {reply.status_code}, is not prlake's; check the URL and any proxy"
        ) from cause
