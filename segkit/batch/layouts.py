"""The files that gather all inputs, each seen as a sequence of pieces that belong to an input."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from segkit.export.coco import CocoImage, read_coco, writing_coco
from segkit.export.table import read_table, writing_table
from segkit.labels.columns import Columns


class Layout(NamedTuple):
    pieces: Callable[[Path], Iterator[tuple[str | None, Any]]]
    """Reads a file's pieces, each with its input's name. A header alone has none."""
    checksum: Callable[[Any], int]
    """Adds up over an input's pieces, in any order. Saving in a spreadsheet leaves it alone."""
    named: Callable[[Any, str], Any]
    writing: Callable[[Path], AbstractContextManager[Any]]
    """Yields something that can `add` pieces."""
    names_from_folder: bool = False
    """Whether an input's name starts at the inputs' folder, rather than being as it was given."""


def _table(*whole_numbers: str) -> Layout:
    return Layout(
        partial(_rows_by_file, whole_numbers),
        partial(_checksum_of_rows, whole_numbers),
        lambda columns, name: columns | {"file": [name] * len(columns["file"])},
        writing_table,
    )


def _rows_by_file(whole_numbers: tuple[str, ...], path: Path) -> Iterator[tuple[str | None, Any]]:
    for batch in read_table(path, whole_numbers):
        if not batch["file"]:
            yield None, batch
        stop = 0
        for name, rows in groupby(batch["file"]):
            start, stop = stop, stop + sum(1 for _ in rows)
            yield name, {column: values[start:stop] for column, values in batch.items()}


def _checksum_of_rows(whole_numbers: tuple[str, ...], columns: Columns) -> int:
    first, second = (np.asarray(columns[name], float).astype(np.int64) for name in whole_numbers)
    return int(((2 * first + 1) % 65521 * ((2 * second + 1) % 65521) + (1 << 32)).sum())


def _images(path: Path) -> Iterator[tuple[str | None, CocoImage]]:
    return ((part.image["file_name"], part) for part in read_coco(path))


LAYOUTS = {
    "table": _table("label", "area"),
    "counts": _table("count", "total_area"),
    "coco": Layout(
        _images,
        lambda part: 1 + len(part.annotations),
        lambda part, name: part._replace(image=part.image | {"file_name": name}),
        writing_coco,
        names_from_folder=True,
    ),
}
