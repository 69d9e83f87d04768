"""The two clients."""

from collections.abc import Coroutine, Sequence
from ssl import SSLContext
from typing import Any, Self

import httpx
import pyarrow as pa

from . import _protocol
from .answer import Answer
from .ops import Ops


class Client(Ops[Answer]):
    """Asks a prlake server. Threads may share one.

    Args:
        url: The server. The default is `PRLAKE_URL`, else `http://127.0.0.1:7878`.
        token: The default is `PRLAKE_TOKEN`. An empty one sends none.
        repo: The repository of the questions that name none.
        timeout: Seconds to wait for a reply, or `None` for no limit.
        verify: The TLS context that trusts the server's certificate, if public authorities do not.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        repo: str | None = None,
        timeout: float | None = 60,
        verify: SSLContext | bool = True,
    ) -> None:
        self.url = _protocol.server_url(url)
        self.repo = repo
        self._http = httpx.Client(
            base_url=self.url, headers=_protocol.credentials(token), timeout=timeout, verify=verify
        )

    def call(self, op: str, /, **arguments: object) -> Answer:
        """Run an op by its full name, such as `code.pr_check`. An argument of `None` is left out."""
        return _protocol.answer(self._post(op, arguments, _protocol.JSON))

    def sql(self, query: str, parameters: Sequence[object] | None = None, *, repo: str | None = None) -> pa.Table:
        """Run one query. `parameters` are the values of `$1`, `$2` and so on."""
        arguments = {"sql": query, "parameters": parameters, "repo": repo}
        return _protocol.table(self._post("sql", arguments, _protocol.ARROW))

    def _post(self, route: str, arguments: dict[str, Any], accept: str) -> httpx.Response:
        with _protocol.reaching(self.url):
            return self._http.send(_protocol.request(self._http, route, arguments, self.repo, accept))

    def close(self) -> None:
        """Close the connections."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Ops[Coroutine[Any, Any, Answer]]):
    """A `Client` whose methods are awaited. Cancelling the task cancels the question on the server."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        repo: str | None = None,
        timeout: float | None = 60,
        verify: SSLContext | bool = True,
    ) -> None:
        self.url = _protocol.server_url(url)
        self.repo = repo
        self._http = httpx.AsyncClient(
            base_url=self.url, headers=_protocol.credentials(token), timeout=timeout, verify=verify
        )

    async def call(self, op: str, /, **arguments: object) -> Answer:
        """Run an op by its full name, such as `code.pr_check`. An argument of `None` is left out."""
        return _protocol.answer(await self._post(op, arguments, _protocol.JSON))

    async def sql(self, query: str, parameters: Sequence[object] | None = None, *, repo: str | None = None) -> pa.Table:
        """Run one query. `parameters` are the values of `$1`, `$2` and so on."""
        arguments = {"sql": query, "parameters": parameters, "repo": repo}
        return _protocol.table(await self._post("sql", arguments, _protocol.ARROW))

    async def _post(self, route: str, arguments: dict[str, Any], accept: str) -> httpx.Response:
        with _protocol.reaching(self.url):
            return await self._http.send(_protocol.request(self._http, route, arguments, self.repo, accept))

    async def aclose(self) -> None:
        """Close the connections."""
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
