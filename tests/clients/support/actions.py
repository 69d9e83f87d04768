"""Stand-ins for GitHub: a server of repositories and releases, actions/checkout, and a runner of action.yml."""

import base64
import os
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from .pages import ROOT
from .server import PATIENCE

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
TOKEN = "the-token-of-the-job"
LOGIN = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
PLAIN_GIT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def release_script(*arguments, root=ROOT):
    command = [sys.executable, root / "release/release.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


class Site(ThreadingHTTPServer):
    """Serves the repositories below `root` to TOKEN alone, and the files of releases to anyone."""

    def __init__(self, root: Path):
        super().__init__(("127.0.0.1", 0), SiteHandler)
        self.root = root
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.releases = {}
        self.pack_bytes = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class SiteHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        folder, _, name = self.path.removeprefix("/assets").rpartition("/")
        if "/releases/download/" not in self.path:
            self.do_POST()
        elif not self.path.startswith("/assets"):
            # GitHub redirects too.
            self.answer(302, headers=[("Location", f"/assets{self.path}")])
        elif folder in self.server.releases and (file := self.server.releases[folder] / name).exists():
            self.answer(200, file.read_bytes())
        else:
            self.answer(404)

    def do_POST(self):
        if self.headers.get_all("Authorization") != [LOGIN]:
            return self.answer(401, headers=[("WWW-Authenticate", "Basic")])
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        backend = ["git", "-c", "uploadpack.allowFilter=true", "http-backend"]
        done = subprocess.run(backend, input=request, env=PLAIN_GIT | variables, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.server.pack_bytes += len(body) if b"packfile\n" in body else 0
        self.answer(int(headers.pop("Status", "200")[:3]), body, headers.items())


@dataclass
class Run:
    """What one use of the Action did."""

    status: int = 0
    last_step: str = ""
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    path: list = field(default_factory=list)


def evaluate(expression, context):
    """Knows the names, texts and operators that action.yml uses."""

    def token(match):
        word = match[0]
        return {"&&": "and", "||": "or"}.get(word) or (word if word[0] == "'" else repr(context.get(word, "")))

    return eval(re.sub(r"'[^']*'|&&|\|\||[a-z][\w.-]*", token, expression), {"__builtins__": {}})


def expand(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: evaluate(match[1].strip(), context), str(text))


class Runner:
    """Runs the jobs of one repository. Each starts on an empty machine, and only the cache is kept."""

    def __init__(self, site: Site, repository: str, folder: Path):
        self.site = site
        self.repository = repository
        self.machine = folder / "a machine"
        self.workspace = self.machine / "work space"
        self.temp = self.machine / "temp"
        self.cache = folder / "cache"
        self.cache.mkdir()
        self.keys = []
        self.run_id = 0

    def git(self, *arguments, folder=None):
        command = ["git", "-c", f"http.extraheader=Authorization: {LOGIN}", *arguments]
        done = subprocess.run(command, cwd=folder or self.workspace, env=PLAIN_GIT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, ref, event="push", base=""):
        """Starts a job for the commit that `ref` has now."""
        shutil.rmtree(self.machine, ignore_errors=True)
        self.workspace.mkdir(parents=True)
        self.temp.mkdir()
        self.run_id += 1
        self.ref, self.event, self.base = ref, event, base
        self.sha = self.git("rev-parse", f"{ref}^{{commit}}", folder=self.site.root / self.repository)
        return self

    def checkout(self, depth=1, filter=None, persist_credentials=True, path="."):
        """The git commands of actions/checkout."""
        folder = self.workspace / path
        self.git("init", folder)
        self.git("remote", "add", "origin", f"{self.site.url}/{self.repository}", folder=folder)
        self.git("config", "gc.auto", "0", folder=folder)
        kind, name = self.ref.split("/", 2)[1:]
        local = {"heads": f"refs/remotes/origin/{name}", "pull": f"refs/remotes/pull/{name}", "tags": self.ref}[kind]
        wanted = [f"+{self.ref if kind == 'tags' else self.sha}:{local}"]
        if depth == 0:
            wanted = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*", *wanted * (kind == "pull")]
        flags = [f"--depth={depth}"] * bool(depth) + [f"--filter={filter}"] * bool(filter)
        self.git("fetch", "--no-tags", "--prune", "--no-recurse-submodules", *flags, "origin", *wanted, folder=folder)
        self.git("checkout", "--force", *["-B", name] * (kind == "heads"), local, folder=folder)
        if persist_credentials:
            self.git("config", f"http.{self.site.url}/.extraheader", f"AUTHORIZATION: {LOGIN}", folder=folder)
        return self

    def use(self, inputs, system=("Linux", "X64"), action_repository="someone/prlake", **variables):
        """Runs the steps of action.yml, until one fails."""
        assert inputs.keys() <= ACTION["inputs"].keys()
        base = "merge_group.base_ref" if self.event == "merge_group" else "pull_request.base.ref"
        context = {
            "github.action_repository": action_repository,
            "github.token": TOKEN,
            "github.run_id": str(self.run_id),
            "github.run_attempt": "1",
            f"github.event.{base}": self.base,
        }
        for name, declared in ACTION["inputs"].items():
            context[f"inputs.{name}"] = inputs.get(name, expand(declared.get("default", ""), context))
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.machine),
            "RUNNER_OS": system[0],
            "RUNNER_ARCH": system[1],
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_SERVER_URL": self.site.url,
            "GITHUB_REPOSITORY": self.repository,
            "GITHUB_EVENT_NAME": self.event,
            "GITHUB_REF": self.ref,
            "GITHUB_SHA": self.sha,
        } | variables
        run = Run()
        for step in ACTION["runs"]["steps"]:
            if run.status == 0 and evaluate(step.get("if", "'always'"), context):
                run.last_step = step["name"]
                if "uses" in step:
                    arguments = {name.replace("-", "_"): expand(text, context) for name, text in step["with"].items()}
                    actions = {"actions/cache/restore": self.restore, "actions/cache/save": self.save}
                    actions[step["uses"].split("@")[0]](**arguments)
                else:
                    self.run_script(step, context, environment, run)
        run.outputs = {name: expand(output["value"], context) for name, output in ACTION["outputs"].items()}
        return run

    def run_script(self, step, context, environment, run):
        assert step["shell"] == "bash"
        files = {name: self.machine / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", expand(step["run"], context)],
            cwd=self.workspace,
            env=environment | files | {name: expand(text, context) for name, text in step.get("env", {}).items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
        )
        run.status = done.returncode
        run.log += done.stdout
        run.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        run.path += files["GITHUB_PATH"].read_text().splitlines()
        for line in files["GITHUB_OUTPUT"].read_text().splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{name}"] = value

    def restore(self, path, key, restore_keys):
        found = [known for known in self.keys if known == key or known.startswith(restore_keys)]
        if found:
            shutil.copytree(self.cache / found[-1], path)

    def save(self, path, key):
        shutil.copytree(path, self.cache / key)
        self.keys.append(key)
