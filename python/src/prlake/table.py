"""What a query returns in this process."""

from typing import Any

import pyarrow as pa

from . import _html
from .answer import Answer


class Table:
    """The rows of a query, in the engine's own memory.

    pandas, Polars and DuckDB read it as an Arrow stream, and a notebook shows it as a table. It also has each method
    and attribute of the `pyarrow.Table` that `Client.sql` returns, such as `to_pandas` and `num_rows`.
    """

    __slots__ = ("_rows",)

    def __init__(self, rows: pa.Table) -> None:
        self._rows = rows

    def to_arrow(self) -> pa.Table:
        """The same rows as a `pyarrow.Table`. Nothing is copied."""
        return self._rows

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._rows.__arrow_c_stream__(requested_schema)  # type: ignore[no-untyped-call]

    def __getattr__(self, name: str) -> Any:
        # Libraries probe for protocols by such names, and would take this for pyarrow's own class.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._rows, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for name in dir(self._rows) if not name.startswith("_"))]

    def __getitem__(self, key: Any) -> Any:
        return self._rows[key]

    def __len__(self) -> int:
        return self._rows.num_rows

    def __eq__(self, other: object) -> bool:
        return self._rows == (other._rows if isinstance(other, Table) else other)

    def __repr__(self) -> str:
        return repr(self._rows).replace("pyarrow.Table", "prlake.Table", 1)

    def _repr_html_(self) -> str:
        return _html.table(self._rows, Answer.from_table(self._rows.slice(0, 0)).remarks)
