"""A running `prlake serve`."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import psycopg

# Seconds after which a test is taken to hang. No test asserts how long something takes.
PATIENCE = 120


def eventually(condition, what):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return value


class Server:
    def __init__(self, command, folder, environment):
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
        return self._log.read_text()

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

    def conninfo(self, token=None):
        return psycopg.conninfo.make_conninfo(
            host="127.0.0.1", port=self.pg_port, user="reader", dbname="prlake", password=token
        )

    def connect(self, token=None, **options):
        return psycopg.connect(self.conninfo(token), **{"autocommit": True} | options)


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}
