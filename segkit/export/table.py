"""Tables as CSV or JSON, gathered from any number of results in constant memory."""

from __future__ import annotations

import csv
import io
import json
import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from segkit.errors import SegkitError
from segkit.export import formats
from segkit.export.atomic import atomic_path
from segkit.labels.columns import ROWS_PER_BATCH, Columns, batches_of, json_rows_of
from segkit.support.text import about_file

_TEXT_COLUMNS = ("file", "name", "unit")
# A spreadsheet takes a cell that starts with one of these for a formula, or drops the quote.
_ACTIVE_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class Spool:
    """Batches of rows, or the like, that wait on disk in a file without a name."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._places: list[int] = []
        weakref.finalize(self, self._file.close)

    def add(self, batch: Any) -> int:
        """Return where it lies."""
        self._places.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(batch, self._file)
        return self._places[-1]

    def at(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[Any]:
        return map(self.at, self._places)


class Table:
    """Rows on their way to a file.

    They wait, since the header is known only at the end: a grey image may follow a colour one.
    """

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._header: list[str] = []
        self._is_ascii = True

    def add(self, columns: Columns) -> None:
        """Add rows, given as equally long columns, of which one is "file"."""
        position = 0
        for name in columns:
            if name not in self._header:
                self._header.insert(position, name)
            position = self._header.index(name) + 1
        for name in columns.keys() & _TEXT_COLUMNS:
            self._is_ascii &= all(str(text).isascii() for text in set(columns[name]))
        self._spool.add(columns)

    def _write_csv(self, path: Path) -> None:
        # Excel needs a byte-order mark to see UTF-8; other readers are better off without.
        encoding = "utf-8" if self._is_ascii else "utf-8-sig"
        with path.open("x", encoding=encoding, newline="") as file:
            writer = csv.writer(file)
            writer.writerow(self._header or ["file", "label"])
            for columns in chain.from_iterable(map(batches_of, self._spool)):
                blank = [None] * len(columns["file"])
                for name in columns.keys() & _TEXT_COLUMNS:
                    cells = {text: _as_cell(text) for text in set(columns[name])}
                    columns[name] = [cells[text] for text in columns[name]]
                writer.writerows(zip(*(columns.get(n, blank) for n in self._header), strict=True))

    def _write_json(self, path: Path) -> None:
        with path.open("x", encoding="utf-8") as file:
            rows = chain.from_iterable(map(json_rows_of, self._spool))
            file.write("[")
            for index, row in enumerate(rows):
                file.write((",\n" if index else "\n") + row)
            file.write("\n]\n")


@contextmanager
def writing_table(path: str | os.PathLike[str]) -> Iterator[Table]:
    """Yield a table, and write it to `path` if the block succeeds."""
    suffix = formats.TABLE.of(path)
    with atomic_path(path) as draft:
        table = Table(Spool(draft.parent))
        yield table
        if suffix == ".csv":
            table._write_csv(draft)
        else:
            table._write_json(draft)


def read_table(path: Path, whole_numbers: Sequence[str]) -> Iterator[dict[str, list[Any]]]:
    """Yield the rows of an earlier table in batches, so that a run can add to them.

    Each row must have a "file", and `whole_numbers` in these columns. A CSV file's first batch
    is empty, and gives the header.
    """
    with about_file(path), path.open(encoding="utf-8-sig", newline="") as file:
        try:
            if formats.TABLE.of(path) == ".csv":
                header = next(csv.reader(file, strict=True), [])
                _check_header(header, ["file", *whole_numbers])
                yield {name: [] for name in header}
                rows = _csv_rows(file, header)
            else:
                if not isinstance(listed := json.load(file), list):
                    raise ValueError
                rows = iter(listed)
            while batch := list(islice(rows, ROWS_PER_BATCH)):
                names = dict.fromkeys(name for row in batch for name in row)
                for row in batch:
                    _check_row(row, whole_numbers)
                yield {name: [row.get(name) for row in batch] for name in names}
        except (ValueError, LookupError, TypeError, csv.Error) as error:
            is_telling = isinstance(error, SegkitError | json.JSONDecodeError | csv.Error)
            cause = f" ({error})" if is_telling else ""
            cause = " (it is not in UTF-8)" if isinstance(error, UnicodeError) else cause
            raise SegkitError(
                f"rows cannot be added, since this is not a table as segkit wrote it{cause}; "
                "choose another name"
            ) from error


def _check_header(header: list[str], needed: list[str]) -> None:
    if not set(needed) <= set(header):
        raise SegkitError(f"its first line must name {', '.join(needed)}, with commas between")
    if len(set(header)) < len(header):
        raise SegkitError("two columns have the same name")


def _check_row(row: dict[str, Any], whole_numbers: Sequence[str]) -> None:
    if not isinstance(row["file"], str):
        raise SegkitError("a row has no file")
    for name in whole_numbers:
        with suppress(ValueError, TypeError):
            if float(row[name]).is_integer():
                continue
        raise SegkitError(f"the {name} {row[name]!r} of {row['file']!r} is no whole number")


def _csv_rows(file: io.TextIOBase, header: list[str]) -> Iterator[dict[str, Any]]:
    for cells in csv.reader(file, strict=True):
        if not "".join(cells).strip():
            continue
        if len(cells) != len(header):
            raise SegkitError(f"a row has {len(cells)} cells, not {len(header)}")
        row = dict(zip(header, cells, strict=True))
        yield row | {name: row[name].removeprefix("'") for name in _TEXT_COLUMNS if row.get(name)}


def _as_cell(text: str | None) -> str | None:
    return f"'{text}" if text and text.lstrip(" ").startswith(_ACTIVE_STARTS) else text
