"""Runs the prlake binary on one lake, apart from the user's own settings and folders."""

import json
import os
import subprocess
from pathlib import Path

from .server import NO_HURRY, PATIENCE, Server


class Lake:
    def __init__(self, binary: Path, home: Path):
        self.binary = binary
        self.home = home
        self.path = home / "lake"
        self.tokens = home / "tokens.toml"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "PRLAKE_LAKE": str(self.path)}

    def command(self, *arguments):
        return [str(word) for word in (self.binary, "--lake", self.path, *arguments)]

    def attempt(self, *arguments, **variables):
        return subprocess.run(
            self.command(*arguments),
            cwd=self.home,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def run(self, *arguments):
        """The output of a command that must succeed."""
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, *arguments):
        """The envelope of an op or a query."""
        return json.loads(self.run(*arguments, "--format=json"))

    def ingest(self, repository, *flags):
        self.run("ingest", repository.path, *flags)

    def link(self, repo, name, records, *flags):
        """Writes records as a tracker's file, and links it."""
        file = self.home / f"{name}.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        self.run("tracker", "link", file, "--repo", repo, *flags)

    def add_token(self, name, *grants, file=None):
        flags = [f"--grant={grant}" for grant in grants]
        return self.run("token", "add", name, *flags, "--tokens", file or self.tokens).strip()

    def serve(self, *flags, **variables):
        """A server on free loopback ports. Use it in a `with`."""
        if not any(str(flag).startswith("--max-seconds") for flag in flags):
            flags = (*flags, NO_HURRY)
        command = self.command("serve", "--listen=127.0.0.1:0", "--pg-listen=127.0.0.1:0", *flags)
        return Server(command, self.home, self.environment | variables)
