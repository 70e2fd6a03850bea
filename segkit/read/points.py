"""Points from a table, one to a row, among titles, names, ids and totals."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segkit.errors import SegkitError
from segkit.read.table import Row, rows_of
from segkit.support.arrays import Floats
from segkit.support.text import about_file

SUFFIXES = (".csv", ".tsv")
_TOTAL = re.compile(r"(.* |sub-?)?(totals?|sum|summe|gesamt)\s*:?|total (of |for |\().*", re.I)
_STATISTIC = re.compile(r"(mean|average|avg|median|min|max|std|sd|stdev|count|total .*)\s*:?", re.I)
_KEY_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|idx|index|no\.?|nr\.?)|#|row|number|key|label|class|cluster|target|group"
    r"|date|timestamp|unnamed: \d+)|.*[a-z](ID|Id)"
)
_WITH_UNIT = re.compile(
    r"[$€£¥(<>~']?\s*[-+]?[$€£¥]?\d+([.,]\d{3})*([.,]\d+)?\s*[^\d\s.-]{0,4}[23]?"
)
_WHOLE = re.compile(r"[-+]?\d+")
_ENOUGH_TO_TELL = 10
_NO_NUMBERS = "the table has no row of numbers; separate them with commas"
_CHOOSE = "choose the columns with --bands"


class Points(NamedTuple):
    values: Floats
    lines: list[int]
    """The line that each point is on, from 1."""
    columns: dict[int, str]
    """The columns that were used, from 1, with their names if they have any."""
    other_columns: dict[int, str]


def read_points(path: Path, columns: Sequence[int] | None = None) -> Points:
    """Return the numbers in these columns, which count from 1; by default in all that measure."""
    with about_file(path):
        rows = rows_of(path.read_bytes())
        if not rows:
            raise SegkitError("the table is empty")
        header, body = _header_and_body(rows)
        width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
        # R gives its column of row names no place in the header.
        names = [""] * (width - len(header)) + header if header else [None] * width
        filled = [i for i in range(width) if any("".join(row.cells[i : i + 1]) for row in body)]
        for row in body:
            if (count := len(row.cells)) <= filled[-1] or any(row.cells[width:]):
                raise SegkitError(f"line {row.line} has {count} cells, but the others have {width}")
        if columns and max(columns) > filled[-1] + 1:
            raise SegkitError(f"there is no column {max(columns)}; the table has {filled[-1] + 1}")
        body = _without_sums(body, filled)
        used = [n - 1 for n in columns] if columns else _measured(body, filled, names)
        if header and len(header) < width - (0 not in used) and len(header) <= filled[-1]:
            raise SegkitError(
                f"the header has {len(header)} cells, but line {body[0].line} has {width}; "
                "if the commas are decimal ones, save it with semicolons between cells"
            )
        return Points(
            np.array([[_checked(row, column) for column in used] for row in body]),
            [row.line for row in body],
            {i + 1: names[i] or "" for i in used},
            {i + 1: names[i] or "" for i in filled if i not in used},
        )


def _header_and_body(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Drop titles, repeated headers, rows that are called totals, and notes at the end."""
    patterns = Counter(filter(None, map(_numeric_columns, rows)))
    if not patterns:
        raise SegkitError(_NO_NUMBERS)
    usual = max(patterns, key=lambda pattern: (patterns[pattern], len(pattern)))

    def is_text(row: Row) -> bool:
        return not usual & _numeric_columns(row)

    def is_header(row: Row) -> bool:
        return is_text(row) and sum(map(bool, row.cells)) >= max(len(usual) / 2, min(len(usual), 2))

    # Whatever stands above the first header is a title, numbers or not.
    first = next(i for i, row in enumerate(rows) if usual <= _numeric_columns(row))
    headers = [i for i, row in enumerate(rows[:first]) if is_header(row)]
    if rows[0].cells == ["", *map(str, range(len(rows[0].cells) - 1))]:  # pandas, with its index.
        headers = [0]
    if not headers and _is_numeric_header(rows[first], rows[first + 1 :], usual):
        headers = [first]
    header = max((rows[i].cells for i in headers), key=lambda c: sum(map(bool, c)), default=[])
    body = [row for row in rows[headers[-1] + 1 if headers else 0 :] if row.cells != header]
    numeric = [i for i, row in enumerate(body) if not is_text(row)]
    if not numeric:
        raise SegkitError(_NO_NUMBERS)
    body = body[numeric[0] : numeric[-1] + 1]
    kept = [row for row in body if not any(map(_TOTAL.fullmatch, row.cells[:2]))]
    while kept and any(map(_STATISTIC.fullmatch, kept[-1].cells[:2])):  # Higher up, Max is a name.
        kept.pop()
    return header, kept if 2 * len(kept) > len(body) else body


def _numeric_columns(row: Row) -> frozenset[int]:
    return frozenset(i for i, number in enumerate(row.numbers) if number is not None)


def _is_numeric_header(row: Row, rest: list[Row], columns: frozenset[int]) -> bool:
    """Return whether a row counts columns, as pandas does, or names years or wavelengths."""
    names = [row.numbers[i] or 0 for i in sorted(columns)]
    rest = [other for other in rest if columns <= _numeric_columns(other)]
    if len(rest) < _ENOUGH_TO_TELL or not _is_whole(row, columns) or (np.diff(names) <= 0).any():
        return False
    values = np.array([[other.numbers[i] for i in sorted(columns)] for other in rest])
    least, most = values.min(axis=0), values.max(axis=0)
    is_apart = np.abs(names - (least + most) / 2) > 0.75 * (most - least)
    if names == list(range(len(names))):
        return bool(is_apart.any()) or not any(_is_whole(other, columns) for other in rest)
    return len(names) > 1 and bool(is_apart.all())


def _is_whole(row: Row, columns: frozenset[int]) -> bool:
    return all(_WHOLE.fullmatch(row.cells[i]) for i in columns)


def _without_sums(body: list[Row], columns: list[int]) -> list[Row]:
    """Drop a last row that adds up the others, whatever it is called."""
    if len(body) <= _ENOUGH_TO_TELL:
        return body
    values = np.array([[row.numbers[i] for i in columns] for row in body], float)
    last, sums = values[-1], values[:-1].sum(axis=0)
    is_sum = np.isclose(last, sums, rtol=1e-3, atol=0) & (last != 0)
    return body[:-1] if 2 * is_sum.sum() >= max(np.isfinite(last + sums).sum(), 1) else body


def _measured(body: list[Row], columns: list[int], names: Sequence[str | None]) -> list[int]:
    """Return the columns of numbers, apart from those that only number or group the rows."""
    numeric = [i for i in columns if any(row.numbers[i] is not None for row in body)]
    measured = [i for i in numeric if not _is_key(body, i, names[i], i == numeric[0])] or numeric
    for i in columns:
        looks_measured = all(_WITH_UNIT.fullmatch(row.cells[i]) for row in body if row.cells[i])
        if i not in numeric and looks_measured and not _KEY_NAME.fullmatch(names[i] or ""):
            _checked(body[0], i)
    return measured


def _is_key(body: list[Row], column: int, name: str | None, is_first: bool) -> bool:
    if name is not None and (_KEY_NAME.fullmatch(name) or (column == 0 and not name)):
        return True
    values = np.array([row.numbers[column] for row in body], float)
    if len(values) < _ENOUGH_TO_TELL or not np.isfinite(values).all() or (values % 1).any():
        return False
    if (np.diff(np.sort(values)) == 1).all():
        return True
    if is_first and (np.diff(values) > 0).all() and (name or "").lower() != "x":
        raise SegkitError(
            f"column {column + 1} rises like an id, but could be a measure; {_CHOOSE}"
        )
    return False


def _checked(row: Row, column: int) -> float:
    number = row.numbers[column]
    if number is None or not math.isfinite(number):
        raise SegkitError(
            f"line {row.line}, column {column + 1} holds {row.cells[column][:20]!r}, not a number; "
            f"drop the row, or {_CHOOSE}"
        )
    return number
