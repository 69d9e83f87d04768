"""Every name that users depend on is in tests/released/surface.txt, and the binary still has each of them."""

import dataclasses
import inspect
import mmap
import os
import re
from pathlib import Path

import pyarrow as pa
import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

import prlake
from support.examples import EXAMPLES
from support.pages import ROOT
from support.surfaces import ARROW, Mcp, short_name

RECORD = ROOT / "tests/released/surface.txt"
RECORDING = "PRLAKE_RECORD_SURFACE"

# With the examples, these reach each script of each op, and each key that an answer has only at times.
OTHER_QUESTIONS = [
    ("code.backport_gaps", {"stored": True, "check": True}),
    ("code.history", {"symbol": "Pool.take"}),
    ("code.pr_check", EXAMPLES["code.pr_check"] | {"fail_on": "related"}),
    ("tracker.duplicate_check", {"title": "Idle connections leak", "fail_on": "related"}),
]
LISTING_COMMANDS = [["status"], ["tables"], ["tables", "branches"], ["decision", "list"]]
# The variables that prlake shares with other programs, as the manual names them.
SHARED_VARIABLE = r"\b(?:(?:AWS|AZURE|GH|GITHUB|GOOGLE|HF|RUST)_[A-Z_]+|COLUMNS|NO_COLOR|TMPDIR)\b"


def command_line(lake):
    """Commands, flags and their values, from the script that completes them. `*` is every command."""
    script = lake.run("completions", "bash")
    # The script has a case for each command, and one for each step from a command to a subcommand.
    cases = dict(re.findall(r"^ {8}(prlake\w*)\)\n(.*?)^ {12};;", script, re.MULTILINE | re.DOTALL))
    paths = {"prlake": "prlake"}
    steps = re.findall(r'^ +(prlake\w*),([\w-]+)\)\n +cmd="(\w+)"', script, re.MULTILINE)
    for parent, word, child in sorted(steps, key=lambda step: len(step[0])):
        if parent in paths and word != "help":
            paths[child] = f"{paths[parent]} {word}"

    flags = {}
    for case, path in paths.items():
        yield f"command {path}"
        offered = re.search(r'opts="(.*)"', cases[case])[1].split()
        choices = re.findall(r'(--[\w-]+)\)\n +COMPREPLY=\(\$\(compgen -W "([^"$]+)"', cases[case])
        flags[path] = {word for word in offered if word.startswith("-")}
        flags[path] |= {f"{flag}={value}" for flag, values in choices for value in values.split()}
        plain = [word for word in offered if re.fullmatch(r"\w[\w-]*", word) and word != "help"]
        yield from (f"command {path} {word}" for word in plain)
    common = set.intersection(*flags.values())
    yield from (f"flag * {flag}" for flag in common)
    yield from (f"flag {path} {flag}" for path, own in flags.items() for flag in own - common)

    # The script leaves out the other spellings.
    for name in map(short_name, EXAMPLES):
        if "_" in name and lake.attempt(name, "--help").returncode == 0:
            yield f"command prlake {name}"
    if lake.attempt("tables", "--format=md").returncode == 0:
        yield "flag * --format=md"
    for command in LISTING_COMMANDS:
        yield from (f"output prlake {command[0]} {key}" for key in lake.ask(*command)["items"][0])


def settings(lake, folder):
    """The settings that an unknown one is told to choose from, and their variables."""
    (folder / "settings.toml").write_text("zq = 1")
    said = lake.attempt("tables", "--config", folder / "settings.toml").stderr
    names = said.partition("choose from ")[2].strip().split(", ")
    assert len(names) > 1, said
    yield from (f"setting {name}" for name in names)
    # One rule gives every setting its variable.
    if "PRLAKE_IDLE_DAYS" in lake.attempt("tables", PRLAKE_IDLE_DAYS="many").stderr:
        yield from (f"variable PRLAKE_{name.upper()}" for name in names)


def other_variables(binary, recorded):
    """A binary cannot list the variables that it reads, so those that are known are looked for in its bytes."""
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    names = {*re.findall(SHARED_VARIABLE, manual + " ".join(recorded)), "NO_COLOR", "PRLAKE_SQL_FOLDER"}
    with binary.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        # object_store compares its variables in lower case.
        found = [name for name in names if any(data.find(text.encode()) >= 0 for text in (name, name.lower()))]
    yield from (f"variable {name}" for name in found)
    for module in Path(prlake.__file__).parent.glob("*.py"):
        yield from (f"variable {name}" for name in re.findall(r'"(PRLAKE_[A-Z_]+)"', module.read_text()))


def arguments(prefix, schema):
    for name, argument in schema["properties"].items():
        yield f"{prefix} {name}"
        yield from (f"{prefix} {name}={value}" for value in argument.get("items", argument).get("enum", []))


def http(server):
    document = server.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            yield route
            yield from (f"{route}?{parameter['name']}" for parameter in operation.get("parameters", []))
            if body := operation.get("requestBody"):
                schema = body["content"]["application/json"]["schema"]
                yield from arguments(f"argument {operation['operationId']}", schema)
    # OpenAPI lists neither these nor /mcp.
    yield from (f"route GET {path}" for path in ("/", "/openapi.json") if server.get(path).is_success)
    if "toolset" in server.http.post("/mcp?toolset=none").text:
        yield "route POST /mcp?toolset"

    schemas = document["components"]["schemas"]
    yield from arguments("envelope", schemas["Envelope"])
    yield from arguments("error", schemas["Error"]["properties"]["error"])


def tools_and_tables(server):
    with Mcp.over_http(server) as tools:
        yield "route POST /mcp"
        for name, tool in tools.tools().items():
            yield f"tool {name}"
            yield from arguments(f"tool {name}", tool.input_schema)
        for entry in tools.ask("tables", {}).items:
            name, kind = entry["name"], entry["kind"]
            yield f"table-function {name.removesuffix('(...)')}" if kind == "op" else f"{kind} {name}"
            if kind in ("table", "view"):
                columns = tools.ask("tables", {"table": name}).items
                yield from (f"column {name}.{column['column']} {column['type']}" for column in columns)


def answers(server):
    for op, question in [*EXAMPLES.items(), *OTHER_QUESTIONS]:
        reply = server.post(op, question, headers={"Accept": ARROW}).raise_for_status()
        yield from (f"answer {op} items.{name}" for name in pa.ipc.open_stream(reply.content).schema.names)
        for key, value in server.ask(op, question).items():
            yield f"answer {op} {key}"
            if key == "skipped":
                yield from (f"envelope skipped.{name}" for row in value for name in row)
            elif isinstance(value, list):
                yield from (f"answer {op} {key}.{name}" for row in value for name in row)


def metrics(server):
    """A metric with labels is listed only once a question has been asked."""
    for family in text_string_to_metric_families(server.get("/metrics").text):
        for sample in family.samples:
            yield f"metric {sample.name}"
            yield from (f"metric {sample.name} {label}" for label in sample.labels)


def python_client():
    yield from (f"python open({parameter})" for parameter in inspect.signature(prlake.open).parameters)
    for name in prlake.__all__:
        yield f"python {name}"
        kind = getattr(prlake, name)
        if not inspect.isclass(kind):
            continue
        if dataclasses.is_dataclass(kind):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(kind) if field.name[0] != "_")
        own = [base for base in kind.__mro__ if base.__module__.startswith("prlake")]
        for member in {member for base in own for member in vars(base)}:
            if member.startswith("_") and member not in ("__init__", "__enter__", "__aenter__"):
                continue
            yield f"python {name}.{member}"
            if inspect.isroutine(function := getattr(kind, member)):
                parameters = inspect.signature(function).parameters.keys() - {"self", "_rows"}
                yield from (f"python {name}.{member}({parameter})" for parameter in parameters)


def recorded_names():
    return set(RECORD.read_text().splitlines())


@pytest.fixture(scope="module")
def names(lake, tmp_path_factory):
    found = {
        *command_line(lake),
        *settings(lake, tmp_path_factory.mktemp("settings")),
        *other_variables(lake.binary, recorded_names()),
        *python_client(),
    }
    with lake.serve("--mcp-tokens=100000") as server:
        return found | {*http(server), *tools_and_tables(server), *answers(server), *metrics(server)}


def test_no_released_name_is_gone(names):
    if gone := sorted(recorded_names() - names):
        pytest.fail("\n".join(["Users depend on these names; bring them back:", *gone]), pytrace=False)


def test_every_new_name_is_recorded(names):
    if os.environ.get(RECORDING):
        RECORD.write_text("".join(f"{name}\n" for name in sorted(recorded_names() | names)))
    if new := sorted(names - recorded_names()):
        advice = f"To release them, run `{RECORDING}=1 tests/run --clients BINARY {Path(__file__).name}`."
        pytest.fail("\n".join([f"These names are not in {RECORD.relative_to(ROOT)}:", *new, advice]), pytrace=False)


def test_the_record_is_sorted():
    assert RECORD.read_text().splitlines() == sorted(recorded_names())
