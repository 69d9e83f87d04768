"""Each way to ask prlake, behind the same two methods: `op` and `sql`."""

import json
import threading
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime

import httpx2
import mcp
import psycopg
import pyarrow as pa
from anyio.from_thread import start_blocking_portal
from mcp.client.streamable_http import streamable_http_client

import prlake

from .server import NO_HURRY, PATIENCE, bearer

ARROW = "application/vnd.apache.arrow.stream"


@dataclass
class Reply:
    items: list | None  # None for a refusal
    text: str  # all that the caller was sent


def as_json(value):
    """A typed value, as JSON spells it."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return value.isoformat() if isinstance(value, date) else value


def short_name(op):
    return op.partition(".")[2]


def literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else json.dumps(value)


def op_query(op, expressions):
    named = ", ".join(f"{name} => {expression}" for name, expression in expressions.items())
    return f"SELECT * FROM {short_name(op)}({named})"


def op_flags(op, arguments):
    words = [short_name(op).replace("_", "-")]
    for name, values in arguments.items():
        flag = "--" + name.replace("_", "-")
        values = values if isinstance(values, list) else [values]
        words += [flag if value is True else f"{flag}={value}" for value in values]
    return words


class CommandLine:
    def __init__(self, lake):
        self.lake = lake

    def op(self, op, arguments):
        return self._run(*op_flags(op, arguments))

    def sql(self, query):
        return self._run("sql", query)

    def _run(self, *arguments):
        done = self.lake.attempt(*arguments, "--format=json")
        return Reply(json.loads(done.stdout)["items"] if done.returncode == 0 else None, done.stdout + done.stderr)


class ThroughSql:
    """Another surface, with its ops called as table functions."""

    def __init__(self, surface):
        self.sql = surface.sql

    def op(self, op, arguments):
        return self.sql(op_query(op, {name: literal(value) for name, value in arguments.items()}))


class Http:
    def __init__(self, server, token=None, accept="application/json"):
        self.server, self.token, self.accept = server, token, accept

    def op(self, op, arguments):
        reply = self.server.post(op, arguments, self.token, {"Accept": self.accept})
        # The bytes, since an Arrow buffer can hold more than its rows.
        text = f"{reply.headers} {reply.content.decode(errors='replace')}"
        if not reply.is_success:
            return Reply(None, text)
        if self.accept == ARROW:
            return Reply(as_json(pa.ipc.open_stream(reply.content).read_all().to_pylist()), text)
        return Reply(reply.json()["items"], text)

    def sql(self, query):
        return self.op("sql", {"sql": query})


class Postgres:
    """An op is a prepared statement, with its arguments as parameters."""

    def __init__(self, connection, binary=False):
        self.connection, self.binary, self.notices = connection, binary, []
        self.lock = threading.Lock()
        connection.add_notice_handler(lambda notice: self.notices.append(notice.message_primary))

    def op(self, op, arguments):
        return self._execute(op_query(op, dict.fromkeys(arguments, "%s")), list(arguments.values()), prepare=True)

    def sql(self, query):
        return self._execute(query, None, prepare=False)

    def _execute(self, query, parameters, prepare):
        cursor = self.connection.cursor(row_factory=psycopg.rows.dict_row, binary=self.binary)
        with self.lock:
            self.notices.clear()
            try:
                rows = as_json(cursor.execute(query, parameters, prepare=prepare).fetchall())
            except psycopg.Error as error:
                # With no SQLSTATE, the driver failed and the server did not refuse.
                if error.sqlstate is None:
                    raise
                return Reply(None, f"{error} {self.notices}")
            return Reply(rows, f"{rows} {self.notices}")


class Mcp:
    """The official SDK's client, on an event loop of its own."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    @classmethod
    @contextmanager
    def over_stdio(cls, lake, *flags, mode="auto"):
        program, *arguments = lake.command("mcp", NO_HURRY, *flags)
        target = mcp.StdioServerParameters(command=program, args=arguments, env=lake.environment, cwd=lake.home)
        with start_blocking_portal() as portal, cls._connected(portal, target, mode) as client:
            yield cls(portal, client)

    @classmethod
    @contextmanager
    def over_http(cls, server, token=None, query="", mode="auto"):
        http = httpx2.AsyncClient(headers=bearer(token), timeout=PATIENCE, trust_env=False)
        target = streamable_http_client(f"{server.url}/mcp{query}", http_client=http)
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(http),
            cls._connected(portal, target, mode) as client,
        ):
            yield cls(portal, client)

    @staticmethod
    @contextmanager
    def _connected(portal, target, mode):
        # Closed as if all went well, or the SDK would bury a failed assertion in exception groups.
        with closing(ExitStack()) as stack:
            client = mcp.Client(target, mode=mode, read_timeout_seconds=PATIENCE)
            yield stack.enter_context(portal.wrap_async_context_manager(client))

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def call(self, tool, arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def ask(self, tool, arguments):
        result = self.call(tool, arguments)
        return Reply(None if result.is_error else result.structured_content["items"], result.model_dump_json())

    def op(self, op, arguments):
        return self.ask(short_name(op), arguments)

    def sql(self, query):
        return self.ask("sql", {"sql": query})


class Python:
    """The generated method of each op. `run` calls it, and awaits it if need be."""

    def __init__(self, client, run=lambda call: call()):
        self.client, self.run = client, run

    @classmethod
    @contextmanager
    def blocking(cls, server, token=""):
        with prlake.Client(server.url, token, timeout=PATIENCE) as client:
            yield cls(client)

    @classmethod
    @contextmanager
    def awaited(cls, server, token=""):
        client = prlake.AsyncClient(server.url, token, timeout=PATIENCE)
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
            yield cls(client, portal.call)

    @classmethod
    @contextmanager
    def in_process(cls, lake):
        """It needs the fixture `engine`."""
        with prlake.open(lake.path) as opened:
            yield cls(opened)

    def op(self, op, arguments):
        return self._reply(lambda: getattr(self.client, short_name(op))(**arguments), lambda answer: answer)

    def sql(self, query):
        return self._reply(lambda: self.client.sql(query), prlake.Answer.from_table)

    def _reply(self, call, to_answer):
        try:
            answer = to_answer(self.run(call))
        except prlake.ServerError as error:
            return Reply(None, str(error))
        return Reply(as_json(answer.items), str(answer.envelope))


@contextmanager
def wire_formats(server, token=None):
    """One surface for each format that a server writes. The others are clients of these."""
    with server.connect(token) as connection, Mcp.over_http(server, token) as tools:
        yield {
            "HTTP, JSON": Http(server, token),
            "HTTP, Arrow": Http(server, token, ARROW),
            "Postgres": Postgres(connection),
            "MCP over HTTP": tools,
        }


@contextmanager
def every_surface(lake, server):
    with ExitStack() as stack:
        enter = stack.enter_context
        yield {
            "command line": CommandLine(lake),
            "SQL": ThroughSql(CommandLine(lake)),
            "MCP over stdio": enter(Mcp.over_stdio(lake)),
            **enter(wire_formats(server)),
            "SQL over HTTP": ThroughSql(Http(server)),
            "Postgres, binary": Postgres(enter(server.connect()), binary=True),
            "Python": enter(Python.blocking(server)),
            "Python, async": enter(Python.awaited(server)),
            "Python, in process": enter(Python.in_process(lake)),
            "SQL in process": ThroughSql(enter(Python.in_process(lake))),
        }
