"""A running `prlake serve`."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import psycopg
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from .request import OpenRequest

# Seconds after which a test is taken to hang. No test asserts how long something takes.
PATIENCE = 120
# Longer than that, so that neither a slow machine nor a missed cancellation ends in a time-out.
NO_HURRY = "--max-seconds=600"
# It would count for days. It holds a little memory from its first rows on, which shows that it has begun.
RUNAWAY = "SELECT count(DISTINCT value % 7) FROM range(9000000000000000)"


def eventually(condition, what):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
    return value


class Server:
    def __init__(self, command, folder, environment):
        # The server logs each request, and would block on a pipe that nobody reads.
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log:
            self._log = Path(log.name)
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self.port = eventually(lambda: self._port("HTTP"), "HTTP is served")
            self.pg_port = eventually(lambda: self._port("Postgres"), "Postgres is served")
        except BaseException:
            self.process.kill()
            raise
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()

    def log(self):
        # A line that is being written may end within a character.
        return self._log.read_text(errors="replace")

    def stop(self):
        """Lets the server finish, and gives its whole log."""
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()
        return self.log()

    def _port(self, protocol):
        assert self.process.poll() is None, self.log()
        line = re.search(rf"Serving {protocol} on \S+:(\d+)\n", self.log())
        return line and int(line[1])

    def get(self, path, token=None, headers=None):
        return self.http.get(path, headers=bearer(token) | (headers or {}))

    def post(self, route, body, token=None, headers=None):
        return self.http.post(f"/v1/{route}", json=body, headers=bearer(token) | (headers or {}))

    def ask(self, route, body, token=None):
        """The envelope of a request that must succeed."""
        reply = self.post(route, body, token)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def rows(self, sql, token=None, **body):
        return self.ask("sql", {"sql": sql, **body}, token)["items"]

    def begin_request(self, body):
        return OpenRequest(self.port, body, PATIENCE)

    def ops(self):
        """The full name of each op."""
        paths = self.get("/openapi.json").json()["paths"].values()
        names = [path["post"]["operationId"] for path in paths if "post" in path]
        return [name for name in names if "." in name]

    def metric(self, name, token=None, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics", token).raise_for_status().text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def wait_until_idle(self):
        eventually(lambda: self.metric("prlake_running_requests") == 0, "no question is running")
        eventually(lambda: self.metric("prlake_query_memory_bytes") == 0, "the queries' memory is free")

    def wait_for_runaway(self):
        """Returns once `RUNAWAY` executes. The server must have been idle when it was sent.

        The count of running requests cannot tell: a Postgres statement takes a place to be parsed, gives it up, and
        takes one again to execute. In between, another question can take the place.
        """
        eventually(lambda: self.metric("prlake_query_memory_bytes") > 0, "the runaway query executes")
        assert self.metric("prlake_running_requests") == 1

    def conninfo(self, token=None):
        return psycopg.conninfo.make_conninfo(
            host="127.0.0.1", port=self.pg_port, user="reader", dbname="prlake", password=token
        )

    def connect(self, token=None, **options):
        return psycopg.connect(self.conninfo(token), **{"autocommit": True} | options)


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def refusal(reply):
    """The status and the code of a reply that must be an error."""
    assert not reply.is_success, reply.text[:500]
    return reply.status_code, reply.json()["error"]["code"]
