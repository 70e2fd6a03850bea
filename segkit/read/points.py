"""Points from a table, one to a row."""

import csv
import json
import math
import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from segkit.errors import SegkitError
from segkit.support.arrays import Floats
from segkit.support.text import about_file

SUFFIXES = (".csv", ".tsv")
Row = tuple[int, list[str]]


def read_points(path: Path, columns: Sequence[int] | None = None) -> Floats:
    """Return the (N, D) numbers in these columns, which count from 1; by default in all.

    Titles and names above the first number are skipped. By default so are columns without digits,
    and the unnamed first column that pandas and R write.
    """
    with about_file(path):
        rows = _rows(path.read_bytes())
        if not rows:
            raise SegkitError("the table is empty")
        is_indexed = len(rows[0][1]) > 1 and not rows[0][1][0].strip()
        body = list(dropwhile(lambda row: not _has_number(row[1]), rows[is_indexed:]))
        if not body:
            raise SegkitError("the table has no row of numbers; separate them with commas")
        width = len(body[0][1])
        columns = columns or _columns_with_digits(body, range(1 + is_indexed, width + 1))
        if max(columns) > width:
            raise SegkitError(f"there is no column {max(columns)}; the table has {width}")
        return np.array([_point(line, cells, columns, width) for line, cells in body])


def _has_number(cells: list[str]) -> bool:
    return any(_number(cell) is not None for cell in cells)


def _columns_with_digits(body: list[Row], columns: Sequence[int]) -> Sequence[int]:
    def has_digits(column: int) -> bool:
        return any(re.search(r"\d", "".join(cells[column - 1 : column])) for _, cells in body)

    return list(filter(has_digits, columns)) or columns


def _rows(content: bytes) -> list[Row]:
    """Return the line number and the cells of each row that is not blank."""
    text = content.decode(json.detect_encoding(content), "replace")
    delimiter = next((mark for mark in "\t;" if mark in text.strip().rpartition("\n")[2]), ",")
    if delimiter == ";":  # Spreadsheets write semicolons where the comma is the decimal mark.
        text = text.replace(",", ".")
    try:
        rows = list(csv.reader(text.splitlines(), delimiter=delimiter))
    except csv.Error as error:
        raise SegkitError(f"this is not a table: {error}") from error
    return [(line, cells) for line, cells in enumerate(rows, 1) if "".join(cells).strip()]


def _point(line: int, cells: list[str], columns: Sequence[int], width: int) -> list[float]:
    if len(cells) != width:
        raise SegkitError(f"line {line} has {len(cells)} cells, but the first has {width}")
    point = []
    for column in columns:
        number = _number(cells[column - 1])
        if number is None or not math.isfinite(number):
            raise SegkitError(
                f"line {line}, column {column} holds {cells[column - 1][:20]!r}, not a number; "
                "drop the row, or choose other columns with --bands"
            )
        point.append(number)
    return point


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None
