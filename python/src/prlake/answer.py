"""What an op returns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import pyarrow as pa

from . import _html

if TYPE_CHECKING:
    from .table import Table

Row: TypeAlias = dict[str, Any]
Epistemic: TypeAlias = Literal["exact", "lower_bound", "heuristic"]


@dataclass(frozen=True, slots=True)
class Skipped:
    """A part of the question that could not be checked."""

    repo: str
    leg: str
    cause: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """The rows of an op or a query, and what is known about them."""

    items: list[Row]
    """The rows."""
    verdict: str | None
    """The op's conclusion, if it draws one."""
    epistemic: Epistemic
    """How far the rows can be trusted."""
    note: str
    """Sentences for the reader."""
    skipped: list[Skipped]
    """What could not be checked. Read it before you take an empty answer for a "no"."""
    summary: list[Row]
    """Totals, if the op has any."""
    snapshot: int
    """The snapshot of the lake that was read."""
    tokens: int | None
    """The size of `markdown`, for an op that has a budget."""
    gate: Literal["pass", "fail"] | None
    """How a check ended that was given `fail_on`."""
    related_prs: list[Row]
    """For `duplicate_check`, the pull requests that may already address the draft."""
    envelope: Mapping[str, Any] = field(repr=False, compare=False)
    """The reply as it came, with any keys that are newer than this client."""
    columns: list[Row] = field(default_factory=list, repr=False, compare=False)
    """For a query, each column in order: its `name`, its `type`, and its `key` in a row if that differs."""
    _rows: pa.Table | None = field(default=None, repr=False, compare=False)

    @classmethod
    def from_envelope(cls, envelope: Mapping[str, Any]) -> Self:
        """Read a reply of the server, or the output of `--format json`."""
        return cls(
            items=envelope["items"],
            verdict=envelope["verdict"],
            epistemic=envelope["epistemic"],
            note=envelope["note"],
            skipped=[Skipped(row["repo"], row["leg"], row["cause"]) for row in envelope["skipped"]],
            summary=envelope["summary"],
            snapshot=envelope["snapshot"],
            tokens=envelope.get("tokens"),
            gate=envelope.get("gate"),
            related_prs=envelope.get("related_prs", []),
            envelope=envelope,
            columns=envelope.get("columns", []),
        )

    @classmethod
    def from_table(cls, table: "pa.Table | Table") -> Self:
        """Read a table that `sql` returned, for the notes of the ops that its query called."""
        metadata = table.schema.metadata or {}
        if b"prlake" not in metadata:
            raise ValueError("the table has no `prlake` metadata; pass it as `sql` returned it")
        return cls.from_envelope({**json.loads(metadata[b"prlake"]), "items": table.to_pylist()})

    @property
    def failed(self) -> bool:
        """Whether a gate failed, so that the command would exit with 1."""
        return (self.gate or self.verdict) == "fail"

    @property
    def markdown(self) -> str:
        """The text of a context pack or a review brief. Empty for other ops."""
        return "".join(row.get("markdown") or "" for row in self.items)

    @property
    def remarks(self) -> list[str]:
        """The conclusion, the note and what could not be checked, as lines for a reader."""
        conclusions = {"Verdict": self.verdict, "Gate": self.gate}
        return [
            *(f"{name}: {word}." for name, word in conclusions.items() if word),
            *filter(None, [self.note]),
            *(f"Not checked in {part.repo}: {part.leg} ({part.cause})." for part in self.skipped),
        ]

    def to_arrow(self) -> pa.Table:
        """The rows as a table. From a `Lake`, they have their own types and are not copied."""
        return pa.Table.from_pylist(self.items) if self._rows is None else self._rows

    def to_pandas(self, **options: Any) -> Any:
        """The rows as a data frame. `options` are those of `pyarrow.Table.to_pandas`."""
        return self.to_arrow().to_pandas(**options)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)  # type: ignore[no-untyped-call]

    def __getitem__(self, key: str) -> Any:
        """A key of the envelope, such as `verdict` or `items`."""
        return self.envelope[key]

    def __contains__(self, key: object) -> bool:
        return key in self.envelope

    def get(self, key: str, default: Any = None) -> Any:
        """A key of the envelope, or `default` if it has none."""
        return self.envelope.get(key, default)

    # With `__getitem__` alone, a loop would ask for the key 0.
    __iter__ = None

    def _repr_html_(self) -> str:
        return _html.table(self.to_arrow(), self.remarks)
