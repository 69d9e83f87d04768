#!/usr/bin/env python3
"""Write the client's method for each op, from the OpenAPI document that a prlake binary serves."""

import argparse
import json
import keyword
import subprocess
import tempfile
import textwrap
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]

WIDTH = 120
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
HEADER = '''\
# Generated. Update it with `python3 python/generate.py <the prlake binary>`.
# ruff: noqa: E501
# fmt: off
"""A method for each op."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, Literal, TypeVar

Reply = TypeVar("Reply")


class Ops(ABC, Generic[Reply]):
    """Each method gives what `call` gives: an `Answer`, or from `AsyncClient` a coroutine of one."""

    @abstractmethod
    def call(self, op: str, /, **arguments: object) -> Reply:
        """Run an op by its full name."""
'''


def served_document(binary: Path) -> Json:
    with tempfile.TemporaryDirectory() as lake:
        command = [str(binary.resolve()), "serve", "--lake", lake, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, cwd=lake, stderr=subprocess.PIPE, text=True) as server:
            try:
                log = ""
                for line in server.stderr or ():
                    log += line
                    if line.startswith("Serving HTTP on "):
                        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                        return dict(json.load(without_proxy.open(f"{line.split()[-1]}/openapi.json")))
                raise SystemExit(f"the server did not start:\n{log}")
            finally:
                server.kill()


def annotation(schema: Json) -> str:
    if "enum" in schema:
        return f"Literal{json.dumps(schema['enum'])}"
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return " | ".join(
        f"Sequence[{annotation(schema['items'])}]" if kind == "array" else SCALARS[kind] for kind in kinds
    )


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def wrapped(text: str, indent: int, hanging: int) -> str:
    text = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return textwrap.fill(text, WIDTH, initial_indent=" " * indent, subsequent_indent=" " * hanging)


def method(operation: Json) -> str:
    op = operation["operationId"]
    arguments = operation["requestBody"]["content"]["application/json"]["schema"]["properties"]
    about = "\n\n".join(wrapped(paragraph, 8, 8) for paragraph in operation["description"].split("\n\n"))
    lines = [
        f"    def {op.partition('.')[2]}(",
        "        self,",
        "        *,",
        *(f"        {identifier(name)}: {annotation(schema)} | None = None," for name, schema in arguments.items()),
        "    ) -> Reply:",
        f'        """{about.lstrip()}',
        "",
        "        Args:",
        *(wrapped(f"{identifier(name)}: {schema['description']}", 12, 16) for name, schema in arguments.items()),
        '        """',
        "        return self.call(",
        f'            "{op}",',
        *(f"            {argument(name)}," for name in arguments),
        "        )",
    ]
    return "\n".join(lines) + "\n"


def argument(name: str) -> str:
    return f'**{{"{name}": {name}_}}' if keyword.iskeyword(name) else f"{name}={name}"


def module(document: Json) -> str:
    operations = [path["post"] for path in document["paths"].values() if "post" in path]
    return "\n".join([HEADER, *(method(operation) for operation in operations if "." in operation["operationId"])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the prlake binary")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "src/prlake/ops.py")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"there is no file {options.binary}; build it with `cargo build`")
    options.output.write_text(module(served_document(options.binary)), encoding="utf-8")


if __name__ == "__main__":
    main()
