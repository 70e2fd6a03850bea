"""Points from a table, one to a row."""

import codecs
import csv
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from segkit.arrays import Floats
from segkit.errors import SegkitError
from segkit.io.text import about_file

SUFFIXES = (".csv", ".tsv")


def read_points(path: Path, columns: Sequence[int] | None = None) -> Floats:
    """Return the (N, D) numbers in these columns, which count from 1; by default in all.

    A first row of names is skipped, and so is the unnamed first column that pandas and R write.
    """
    with about_file(path):
        rows = _rows(path.read_bytes())
        if not rows:
            raise SegkitError("the table is empty")
        first = rows[0][1]
        is_indexed = len(first) > 1 and not first[0].strip()
        columns = columns or range(1 + is_indexed, len(first) + 1)
        if max(columns) > len(first):
            raise SegkitError(f"there is no column {max(columns)}; the table has {len(first)}")
        has_names = is_indexed or all(_number(first[column - 1]) is None for column in columns)
        points = [_point(line, cells, columns, len(first)) for line, cells in rows[has_names:]]
        if not points:
            raise SegkitError("the table has no row of numbers; separate them with commas")
    return np.array(points)


def _rows(content: bytes) -> list[tuple[int, list[str]]]:
    """Return the line number and the cells of each row that is not blank."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    delimiter = next((mark for mark in "\t;" if mark in text.lstrip().partition("\n")[0]), ",")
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
