"""The table and the COCO file, which hold all inputs of a run."""

from __future__ import annotations

import os
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from segkit.batch.job import Outcome
from segkit.batch.outputs import Outputs
from segkit.support.text import storable

if TYPE_CHECKING:
    from segkit.export.coco import Coco
    from segkit.export.table import Table


class Gatherer(ExitStack):
    """Writes its files when its `with` block succeeds, if any result was added.

    When a run is resumed, the new files start with all that the old ones hold.
    """

    def __init__(self, outputs: Outputs) -> None:
        super().__init__()
        self.written: list[Path] = []
        self._outputs = outputs
        self._in_table: set[str] = set()
        self._in_coco: set[str] = set()
        if table := self._earlier(outputs.table):
            from segkit.export.table import read_table

            self._in_table = {_key(name) for part in read_table(table) for name in part["file"]}
        if coco := self._earlier(outputs.coco):
            from segkit.export.coco import read_coco

            self._in_coco = {_key(part.image["file_name"]) for part in read_coco(coco)}

    def lacks(self, source: Path) -> tuple[bool, bool]:
        """Return whether the table, and whether the COCO file, still need this input."""
        key = _key(storable(source))
        return (
            self._outputs.table is not None and key not in self._in_table,
            self._outputs.coco is not None and key not in self._in_coco,
        )

    def add(self, outcome: Outcome) -> None:
        lacks_rows, _ = self.lacks(outcome.source)
        for columns in outcome.rows if lacks_rows else ():
            self._table.add(columns)
        if outcome.coco is not None:
            self._coco.add(outcome.coco)

    def _earlier(self, path: Path | None) -> Path | None:
        return path if path and self._outputs.skip_existing and path.exists() else None

    @cached_property
    def _table(self) -> Table:
        from segkit.export.table import read_table, writing_table

        path = self._outputs.table
        assert path is not None
        table = self.enter_context(writing_table(path))
        for columns in read_table(path) if self._earlier(path) else ():
            table.add(columns)
        self.written.append(path)
        return table

    @cached_property
    def _coco(self) -> Coco:
        from segkit.export.coco import read_coco, writing_coco

        path = self._outputs.coco
        assert path is not None
        coco = self.enter_context(writing_coco(path))
        for part in read_coco(path) if self._earlier(path) else ():
            coco.add(part)
        self.written.append(path)
        return coco


def _key(name: str) -> str:
    """Return one spelling for `photos/a.jpg`, `./photos/a.jpg` and the path from the root."""
    return os.path.abspath(name)  # noqa: PTH100 - Path.absolute keeps "..".
