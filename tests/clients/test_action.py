"""The steps of action.yml, against a release and a repository that are served on loopback."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from support.actions import ACTION, LOGIN, TOKEN, Runner, Site, release_script
from support.pages import ROOT, code_blocks
from support.repository import Repository

LINUX = "x86_64-unknown-linux-gnu"
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
FIX = "Keep static files inside the root"
DISMISSALS = ".prlake/dismissals.toml"
DISMISSAL = '[[dismissal]]\npr = 11\nreason = "Not shipped"\n'
STATIC = """\
import os


def static_file(root, name):
    path = os.path.join(root, name)
    with open(path) as file:
        return file.read()
"""


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def pack(program, folder, target=LINUX):
    """Makes a release of one archive, and gives that archive."""
    done = release_script("archive", program, target, folder, "--level=0")
    assert done.returncode == 0, done.stderr
    archive = Path(done.stdout.strip())
    (folder / "SHA256SUMS").write_text(f"{sha256(archive)}  {archive.name}\n")
    return archive


class Project:
    """A repository whose security fix, #11, is on release/1.1 and not on release/1.0."""

    def __init__(self, site, folder, binary):
        self.site, self.folder, self.binary = site, folder, binary
        self.repo = repo = Repository(site.root / "acme/shop")
        repo.commit("main", "Start the shop", {"src/static.py": STATIC})
        for minor in (0, 1):
            repo.commit("main", f"Prepare 1.{minor}", {"VERSION": f"1.{minor}\n"})
            repo.fork(f"release/1.{minor}", f"v1.{minor}.0")
        message = f"{FIX} (#11)\n\nThis fixes CVE-2025-0011."
        self.fix = repo.replace("main", message, "src/static.py", "root, name)\n", "root, os.path.basename(name))\n")
        repo.cherry_pick("release/1.1", self.fix)
        repo.commit("release/1.0", "Prepare 1.0.1", {"VERSION": "1.0.1\n"})
        repo.git("tag", "v1.0.1")
        self.default = "main"
        self.runner = Runner(site, "acme/shop", folder)
        self.publish_script("")

    def publish(self, program, target=LINUX):
        self.archive = pack(program, self.folder / "release", target)
        self.site.releases[f"/someone/prlake/releases/download/v{VERSION}"] = self.archive.parent
        self.pin = {"version": VERSION, "checksum": sha256(self.archive.parent / "SHA256SUMS")}

    def publish_script(self, first_line, target=LINUX):
        """A script that runs the binary is much quicker to pack and unpack than the binary."""
        script = self.folder / "script"
        script.write_text(f'#!/usr/bin/env bash\n{first_line}\nexec {shlex.quote(str(self.binary))} "$@"\n')
        self.publish(script, target)

    def start(self, ref="refs/heads/main", *event):
        self.repo.switch(self.default)
        return self.runner.start(ref, *event)

    def run(self, ref="refs/heads/main", *event, **inputs):
        inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
        return self.start(ref, *event).checkout().use(self.pin | inputs)

    def propose(self, base, change):
        """Opens #20 with what `change` commits, and gives what starts its job."""
        self.repo.git("branch", "topic", base)
        change("topic")
        self.repo.git("switch", "--detach", base)
        self.repo.git("merge", "--no-ff", "topic", "--message", "Merge 1111111 into 2222222")
        self.repo.git("update-ref", "refs/pull/20/merge", "HEAD")
        self.repo.git("branch", "--delete", "--force", "topic")
        return "refs/pull/20/merge", "pull_request", base

    def backport(self, branch="release/1.0"):
        return self.repo.cherry_pick(branch, self.fix)


@pytest.fixture
def project(binary, tmp_path):
    with Site(tmp_path / "site") as site:
        yield Project(site, tmp_path, binary)


def assert_fails_the_gate(run):
    assert (run.status, run.last_step, run.outputs["gate"]) == (1, "Apply the gate", "failed"), run.log
    assert FIX in run.summary


def assert_passes(run):
    assert (run.status, run.outputs["gate"]) == (0, "passed"), run.log + run.summary


def assert_error(run, step, words):
    assert (run.status, run.last_step, run.outputs["gate"]) == (2, step, ""), run.log
    assert words in run.summary
    assert any(line.startswith("::error") and words in line for line in run.log.splitlines())


def test_the_manual_s_workflow_runs_the_real_archive(project, binary):
    project.publish(binary)
    assert "works" in release_script("smoke-test", project.archive).stdout
    checkout, action = yaml.safe_load(code_blocks("action.md", "yaml")[0])["jobs"]["gaps"]["steps"]
    assert checkout.keys() == {"uses"}

    run = project.start().checkout().use(action["with"] | project.pin)
    assert_fails_the_gate(run)
    assert f"git cherry-pick -x {project.fix[:12]}" in run.summary
    assert "The trunk is main." in run.summary

    later = [Path(run.path[0]) / "prlake", "--lake", run.outputs["lake"], "sql", "--format=csv"]
    assert subprocess.check_output([*later, "SELECT DISTINCT repo FROM branches"]) == b"repo\nacme/shop\n"
    shutil.rmtree(project.runner.machine)
    project.archive.unlink()


def test_a_wrong_checksum_stops_it_before_anything_is_unpacked(project):
    run = project.run(checksum="0" * 64)
    assert_error(run, "Install prlake", "Wrong checksum")
    assert not list(project.runner.temp.rglob("LICENSE"))
    assert run.path == []


@pytest.mark.parametrize("are_sums_replaced", [False, True])
def test_a_replaced_archive_stops_it(project, are_sums_replaced):
    pin, sums = project.pin, project.archive.parent / "SHA256SUMS"
    listed = sums.read_text()
    project.publish_script("exit 0")
    if not are_sums_replaced:
        sums.write_text(listed)
    assert_error(project.run(**pin), "Install prlake", "Wrong checksum")


def test_the_archive_s_own_checksum_serves_too_from_any_address(project):
    printed = release_script("action-inputs", LINUX, project.archive.parent).stdout
    inputs = dict(line.split("=", 1) for line in printed.splitlines()) | {"version": f"v{VERSION}"}
    (project.archive.parent / "SHA256SUMS").unlink()
    assert_fails_the_gate(project.start().checkout().use(inputs, action_repository=""))


@pytest.mark.parametrize(
    ("system", "target"),
    [
        (("Linux", "ARM64"), "aarch64-unknown-linux-gnu"),
        (("macOS", "X64"), "x86_64-apple-darwin"),
        (("macOS", "ARM64"), "aarch64-apple-darwin"),
    ],
)
def test_each_runner_takes_its_own_archive(project, system, target):
    project.publish_script(f"echo {target}; exit 1", target)
    run = project.start().use(project.pin, system)
    assert_error(run, "Install prlake", "does not start")
    assert target in run.log


def test_windows_takes_the_zip(project):
    project.publish_script("", "x86_64-pc-windows-msvc")
    project.start().use(project.pin, ("Windows", "X64"))
    assert (project.runner.temp / "prlake/bin/prlake.exe").is_file()


@pytest.mark.parametrize(
    ("inputs", "step", "words"),
    [
        ({"checksum": ""}, "Install prlake", "64 hexadecimal digits"),
        ({"version": "latest"}, "Install prlake", "must be a release"),
        ({"version": "99.0.0"}, "Install prlake", "Could not download"),
        ({"path": "elsewhere"}, "Fetch the branches", "run actions/checkout first"),
        ({"token": "expired"}, "Fetch the branches", "contents: read"),
        ({"trunk": "mian"}, "Write the report", "mian"),
        ({"branch": "7.7"}, "Write the report", "7.7"),
        ({"fail-on": "gaps"}, "Write the report", "gaps"),
        ({"arguments": "--scope=$(touch run)"}, "Write the report", "$(touch run)"),
    ],
)
def test_a_bad_input_is_an_error_and_no_verdict(project, inputs, step, words):
    assert_error(project.run(**inputs), step, words)
    assert project.runner.keys == []


@pytest.mark.parametrize(
    ("ref", "options"),
    [
        ("refs/heads/main", {"depth": 0}),
        ("refs/heads/main", {"depth": 0, "filter": "blob:none"}),
        ("refs/heads/release/1.1", {"filter": "tree:0", "persist_credentials": False}),
        ("refs/tags/v1.1.0", {"path": "a folder"}),
    ],
)
def test_any_checkout_gives_the_verdict_and_is_left_as_it_was(project, ref, options):
    def files():
        return {file: file.read_bytes() for file in runner.workspace.rglob("*") if file.is_file()}

    runner = project.start(ref).checkout(**options)
    before, project.site.pack_bytes = files(), 0
    run = runner.use(project.pin | {"path": options.get("path", ".")})
    assert_fails_the_gate(run)
    assert "The trunk is main." in run.summary
    assert files() == before
    assert (project.site.pack_bytes == 0) == (options == {"depth": 0})
    for file in filter(Path.is_file, runner.temp.rglob("*")):
        assert not any(secret.encode() in file.read_bytes() for secret in (TOKEN, LOGIN))


def test_the_token_stands_in_for_an_ssh_key(project):
    runner = project.start().checkout()
    runner.git("remote", "set-url", "origin", f"git@{project.site.url.removeprefix('http://')}:acme/shop")
    assert_fails_the_gate(runner.use(project.pin))


def test_the_token_goes_to_no_other_server(project):
    runner = project.start().checkout()
    with Site(project.site.root) as other:
        runner.git("remote", "set-url", "origin", f"{other.url}/acme/shop")
        assert_error(runner.use(project.pin), "Fetch the branches", "Could not fetch")


def test_the_trunk_is_the_default_branch_unless_it_is_named(project):
    project.repo.git("branch", "--move", "main", "tip")
    project.repo.git("branch", "main", "v1.1.0")
    project.default = "tip"
    assert_fails_the_gate(project.run("refs/heads/release/1.1"))
    assert "The trunk is main." in project.run(trunk="main").summary

    project.repo.commit("tip", "Name the trunk", {"prlake.toml": 'trunk = "main"\n'})
    assert "The trunk is main." in project.run().summary
    assert "The trunk is tip." in project.run(trunk="tip").summary

    # A lake remembers the setting after it is removed.
    project.repo.commit("tip", "Use the default branch", {"prlake.toml": ""})
    assert "The trunk is tip." in project.run().summary


def test_no_release_branch_is_an_error_unless_it_only_reports(project):
    project.repo.switch("main")
    project.repo.git("branch", "--delete", "--force", "release/1.0", "release/1.1")
    assert_error(project.run(), "Write the report", "release branch")
    assert project.run(fail_on="none").status == 0


def test_the_inputs_narrow_the_gate(project):
    assert_passes(project.run(branch="1.1"))
    assert_fails_the_gate(project.run(branch="1.1,\nrelease/1.0"))
    assert_passes(project.run(fail_on="pending, unknown"))
    assert_fails_the_gate(project.run(fail_on=""))
    project.repo.commit("main", "Write a manual", {"the docs/index.md": "Shop\n"})
    assert_passes(project.run(arguments="--scope=wanted\n\n  --path=the docs \n"))
    run = project.run(fail_on="none")
    assert (run.status, run.outputs["gate"], FIX in run.summary) == (0, "off", True)


def test_the_trunk_as_the_branch_stands_for_every_branch(project):
    assert_fails_the_gate(project.run(branch="main"))


def test_a_push_is_judged_at_its_commit_and_so_is_a_tag_that_is_named(project):
    runner = project.start("refs/heads/release/1.0").checkout()
    project.backport()
    project.repo.switch("main")
    assert_fails_the_gate(runner.use(project.pin))
    assert_passes(project.run("refs/heads/release/1.0"))
    assert_fails_the_gate(project.run("refs/tags/v1.0.1", branch="v1.0.1"))


def test_a_backport_passes_in_its_pull_request_and_nowhere_else(project):
    pull = project.propose("release/1.0", project.backport)
    run = project.run(*pull)
    assert_passes(run)
    assert "counts as merged" in run.summary
    assert project.runner.keys == []

    queued = "refs/heads/gh-readonly-queue/release/1.0/pr-20-2222222"
    project.repo.git("update-ref", queued, pull[0])
    assert_passes(project.run(queued, "merge_group", "refs/heads/release/1.0"))
    assert_fails_the_gate(project.run("refs/heads/main", "pull_request_target", "release/1.0"))


def test_a_pull_request_that_undoes_a_backport_fails(project):
    project.backport()
    assert_passes(project.run())
    pull = project.propose("release/1.0", lambda topic: project.repo.commit(topic, "Tidy", {"src/static.py": STATIC}))
    assert_fails_the_gate(project.run(*pull))


def test_a_pull_request_to_the_trunk_may_dismiss_and_owes_no_backport_yet(project):
    def change(topic):
        project.repo.commit(topic, "Dismiss #11", {DISMISSALS: DISMISSAL})
        project.repo.replace(topic, "Limit the size (#20)\n\nCVE-2025-0020", "src/static.py", "read()", "read(4096)")

    assert_passes(project.run(*project.propose("main", change)))
    assert_fails_the_gate(project.run())


def test_only_the_trunk_s_dismissals_and_settings_count(project):
    files = {DISMISSALS: DISMISSAL, "prlake.toml": '[policies]\n"1.0" = "eol"\n'}
    project.repo.commit("release/1.0", "Dismiss #11", files)
    assert_fails_the_gate(project.run("refs/heads/release/1.0"))

    project.repo.commit("main", "Dismiss #11", {DISMISSALS: DISMISSAL})
    assert_passes(project.run("refs/heads/release/1.1"))
    pull = project.propose("main", lambda topic: project.repo.commit(topic, "Think again", {DISMISSALS: None}))
    assert_fails_the_gate(project.run(*pull))


def test_the_cache_is_saved_by_a_failed_gate_and_follows_the_branches(project):
    assert_fails_the_gate(project.run())
    project.backport()
    run = project.run()
    assert_passes(run)
    assert "new diffs: 1," in run.log

    project.repo.git("branch", "--force", "release/1.0", "v1.0.1")
    assert_fails_the_gate(project.run())

    assert "new diffs: 6," in project.run(cache="false").log
    assert len(project.runner.keys) == 3
    project.publish_script("# Another release.")
    assert "new diffs: 6," in project.run().log


def test_the_manual_s_nightly_flags_store_a_report_and_still_gate(project):
    run = project.run(**yaml.safe_load(code_blocks("action.md", "yaml", "The cache")[0]))
    assert_fails_the_gate(run)
    saved = project.runner.cache / project.runner.keys[0]
    stored = subprocess.run([project.binary, "--lake", saved, "backport-gaps", "--stored", "--check"], cwd=saved)
    assert stored.returncode == 1


@pytest.mark.parametrize("files", ["hunks/**/*.parquet", "_snapshots/*"])
def test_a_damaged_cache_is_replaced(project, files):
    project.run()
    damaged = list((project.runner.cache / project.runner.keys[0]).glob(files))
    assert damaged
    for file in damaged:
        file.write_bytes(bytes(file.stat().st_size))
    run = project.run()
    assert_fails_the_gate(run)
    assert "The cached lake cannot be used" in run.log
    assert "is up to date" in project.run().log


def test_a_crash_is_an_error_and_a_long_report_is_truncated(project):
    project.publish_script('[[ $3 != backport-gaps ]] || { echo "out of memory" >&2; exit 137; }')
    assert_error(project.run(), "Write the report", "out of memory")

    project.publish_script("[[ $3 != backport-gaps ]] || { seq -f '| %g é |' 200000; exit 1; }")
    run = project.run()
    assert (run.status, run.outputs["gate"]) == (1, "failed")
    assert 900_000 < len(run.summary.encode()) < 1 << 20
    assert run.summary.endswith(" é |\n\nThe report is truncated here. The gate covers all of it.\n")


def test_actionlint_accepts_the_steps_and_the_manual_s_workflow():
    """It checks only workflows, so the steps are put into one that has the same inputs."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    as_workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    path = f"{Path(sys.prefix).parent / 'linters/bin'}{os.pathsep}{os.environ['PATH']}"
    for text in (as_workflow, code_blocks("action.md", "yaml")[0]):
        done = subprocess.run(["actionlint", "-"], input=text, env={"PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_manual_has_every_input_and_output():
    page = (ROOT / "docs/action.md").read_text()
    assert [name for name in ACTION["inputs"] | ACTION["outputs"] if f"| `{name}` |" not in page] == []
