"""Builds git repositories, with fixed dates so that every run has the same commit ids."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path


class Repository:
    def __init__(self, path: Path, trunk="main"):
        self.path = path
        self.trunk = trunk
        self.author = "Ada Byron"
        self.now = datetime(2025, 1, 6, 12, tzinfo=UTC)
        path.mkdir(parents=True)
        self.git("init", f"--initial-branch={trunk}")

    def git(self, *arguments):
        person = {
            "NAME": self.author,
            "EMAIL": self.author.lower().replace(" ", ".") + "@example.com",
            "DATE": self.now.isoformat(),
        }
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_{key}": value for key, value in person.items()}
        done = subprocess.run(["git", *arguments], cwd=self.path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def switch(self, branch):
        if self.git("branch", "--show-current") != branch:
            self.git("switch", branch)

    def read(self, branch, path):
        return self.git("show", f"{branch}:{path}") + "\n"

    def commit(self, branch, message, files):
        """Commits a day after the last commit, and gives the id. A text of None deletes its file."""
        self.switch(branch)
        for name, text in files.items():
            file = self.path / name
            if text is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
        self.now += timedelta(days=1)
        self.git("add", "--all")
        self.git("commit", "--cleanup=verbatim", "--message", message)
        return self.git("rev-parse", "HEAD")

    def replace(self, branch, message, path, old, new):
        text = self.read(branch, path)
        assert old in text
        return self.commit(branch, message, {path: text.replace(old, new)})

    def cherry_pick(self, branch, commit):
        self.switch(branch)
        self.now += timedelta(days=1)
        self.git("cherry-pick", "-x", commit)
        return self.git("rev-parse", "HEAD")

    def fork(self, branch, tag):
        """Starts a release branch at the trunk's tip."""
        self.git("branch", branch, self.trunk)
        self.git("tag", tag, self.trunk)
