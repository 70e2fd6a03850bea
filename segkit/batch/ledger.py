"""The hidden file that says what made the outputs in and below its folder.

It is an SQLite database, which gives runs that share it whole updates and a lock.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from segkit.batch.recipe import Recipe
from segkit.errors import SegkitWarning
from segkit.support.signature import LEDGER
from segkit.support.text import printable

_MOST_SECONDS_TO_WAIT = 300


class Part(NamedTuple):
    """What one input gave to an output."""

    stamp: str
    name: str = ""
    """What a gathered file calls the input."""
    checksum: int = 0


class Entry(NamedTuple):
    """An output, as it was written. `parts` are by their inputs' full paths."""

    stamp: str | None
    recipe: Recipe
    parts: dict[Path, Part]
    yields_to: Recipe | None = None
    """The recipe of a `--force` run that set out to replace it."""


class Ledger:
    """An open ledger. Paths are stored from its folder, so a project can be moved."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder, self._database = folder, database

    def get(self, output: Path) -> Entry | None:
        return self._first("output = ?", self._stored(output).encode(errors="surrogatepass"))

    def with_stamp(self, stamp: str) -> Entry | None:
        """Return the entry of a file that may have been renamed or copied."""
        return self._first("stamp = ?", stamp)

    def put(self, output: Path, entry: Entry) -> None:
        parts = {self._stored(source): part for source, part in entry.parts.items()}
        key = self._stored(output).encode(errors="surrogatepass")
        story = json.dumps([entry.recipe, parts, entry.yields_to])
        with _noting_failure(self._folder):
            self._database.execute(
                "REPLACE INTO outputs VALUES (?, ?, ?)", (key, entry.stamp, story)
            )

    def _first(self, condition: str, value: object) -> Entry | None:
        with suppress(sqlite3.Error, ValueError, TypeError):  # Damage makes an output unknown.
            query = f"SELECT stamp, story FROM outputs WHERE {condition}"
            for stamp, story in self._database.execute(query, (value,)):
                recipe, stored, yields_to = json.loads(story)
                parts = {
                    Path(os.path.normpath(self._folder / source)): Part(*part)
                    for source, part in stored.items()
                }
                return Entry(stamp, recipe, parts, yields_to)
        return None

    def _stored(self, path: Path) -> str:
        if path.parts[: len(self._folder.parts)] == self._folder.parts:  # Far the quicker way.
            return "/".join(path.parts[len(self._folder.parts) :])
        is_same_drive = path.drive == self._folder.drive
        return Path(os.path.relpath(path, self._folder) if is_same_drive else path).as_posix()


def has_ledger(folder: Path) -> bool:
    return os.path.isfile(folder / LEDGER)  # noqa: PTH113 - is_file can raise.


@contextmanager
def reading_ledger(folder: Path) -> Iterator[Ledger]:
    """Yield a folder's ledger, which is empty if there is none."""
    is_readable = has_ledger(folder) and os.access(folder / LEDGER, os.R_OK)
    file = folder / LEDGER if is_readable else ":memory:"
    with closing(sqlite3.connect(file, timeout=_MOST_SECONDS_TO_WAIT)) as database:
        yield Ledger(folder, database)


@contextmanager
def editing_ledger(folder: Path) -> Iterator[Ledger]:
    """Yield a folder's ledger, made if need be. Other runs wait until the block ends.

    A ledger that cannot be kept costs a later run some time, and this one only a warning.
    """
    database = None
    with _noting_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
        database = _locked(folder / LEDGER)
    with closing(database or sqlite3.connect(":memory:")) as opened:
        if database is None:
            _begin(opened)
        yield Ledger(folder, opened)
        with _noting_failure(folder):
            opened.execute("PRAGMA busy_timeout = 10000")  # Readers are soon done.
            opened.commit()


def _locked(file: Path) -> sqlite3.Connection:
    give_up_at = time.monotonic() + _MOST_SECONDS_TO_WAIT
    while True:
        database = sqlite3.connect(file, timeout=0.1)  # Ctrl-C is heard between tries.
        try:
            _begin(database)
        except sqlite3.DatabaseError as error:
            database.close()
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                file.unlink()
            elif error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up_at:
                raise
        else:
            return database


def _begin(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA synchronous = OFF")  # The outputs are not flushed to disk either.
    database.execute("BEGIN IMMEDIATE")
    database.execute("CREATE TABLE IF NOT EXISTS outputs (output PRIMARY KEY, stamp, story)")


@contextmanager
def _noting_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        message = f"{printable(folder / LEDGER)}: cannot keep this record for resuming: {error}"
        warnings.warn(message, SegkitWarning, stacklevel=1)
