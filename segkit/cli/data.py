"""The one input of `elbow` and `crosscheck`: an image, or a table of points."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from segkit.cli.options import PATH
from segkit.support.text import counted, printable

if TYPE_CHECKING:
    from segkit.image import Image
    from segkit.read.options import ReadOptions
    from segkit.read.points import Points
    from segkit.support.arrays import Floats

input_argument = click.argument("source", metavar="INPUT", type=PATH)
_MOST_LISTED = 12


class Data(NamedTuple):
    values: Image | Floats
    table: Points | None = None

    def used_in_words(self) -> str:
        """Return a line that says which part of a table was used; for an image, nothing."""
        if (table := self.table) is None:
            return ""
        lines = _listed(f"{a}-{b}" if a < b else str(a) for a, b in _ranges(table.lines))
        rest = f"; left out {_named(table.other_columns)}" if table.other_columns else ""
        rows = counted(len(table.lines), "row")
        return f"Used {rows} (lines {lines}) and {_named(table.columns)}{rest}.\n"

    def used_as_json(self) -> dict[str, Any]:
        if (table := self.table) is None:
            return {}
        rows = {"n_rows": len(table.lines), "lines": _ranges(table.lines)}
        return rows | {"columns": [*table.columns], "column_names": [*table.columns.values()]}


def read(source: Path, reading: ReadOptions, features: dict[str, Any]) -> Data:
    from segkit.read.points import SUFFIXES, read_points

    if source.suffix.lower() not in SUFFIXES:
        return Data(reading.image(source))
    is_plain = reading == type(reading)(bands=reading.bands)
    if not is_plain or any(features[name] for name in ("space", "spatial_weight", "texture")):
        raise click.UsageError("a table of points takes only --bands, for columns, and --whiten")
    points = read_points(source, reading.bands)
    return Data(points.values, points)


def _ranges(numbers: list[int]) -> list[list[int]]:
    """Return the first and last of each unbroken run."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return [[run[0], run[-1]] for run in runs]


def _listed(items: Iterable[str]) -> str:
    first, rest = (every := list(items))[:_MOST_LISTED], len(every) - _MOST_LISTED
    return printable(", ".join(first)) + f" and {rest:,} more" * (rest > 0)


def _named(columns: dict[int, str]) -> str:
    names = _listed(
        f"{number} ({name})" if name else str(number) for number, name in columns.items()
    )
    return f"column{'s' * (len(columns) > 1)} {names}"
