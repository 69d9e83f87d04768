"""Shows rows as a table in a notebook. All text is escaped, since titles and code are other people's."""

from collections.abc import Iterable
from html import escape

import pyarrow as pa

MAX_ROWS = 50
LONGEST_CELL = 200


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    return escape(text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…")


def _row(tag: str, values: Iterable[object]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{_cell(value)}</{tag}>' for value in values) + "</tr>"


def table(rows: pa.Table, remarks: Iterable[str]) -> str:
    columns = [column.to_pylist() for column in rows.slice(0, MAX_ROWS).columns]
    body = "".join(_row("td", values) for values in zip(*columns, strict=True))
    count = f"The first {MAX_ROWS} of {rows.num_rows} rows." if rows.num_rows > MAX_ROWS else f"Rows: {rows.num_rows}."
    below = "".join(f"<p>{escape(line)}</p>" for line in (count, *remarks))
    # With these classes, Jupyter does not read the text between two dollar signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{_row('th', rows.column_names)}</thead><tbody>{body}</tbody></table>{below}</div>"
    )
