"""A file that holds all inputs of a run: the table, the counts or the COCO file."""

from __future__ import annotations

import os
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from segkit.batch.held import Held
from segkit.batch.layouts import LAYOUTS
from segkit.batch.ledger import Entry, Ledger, Part, editing_ledger, has_ledger, reading_ledger
from segkit.batch.outputs import Outputs
from segkit.batch.plan import unused_beside
from segkit.batch.recipe import Recipe, recipe_for
from segkit.batch.resume import Source
from segkit.batch.stamps import digest_of, output_stamp
from segkit.errors import SegkitError, SegkitWarning
from segkit.export.atomic import existing_folder
from segkit.export.table import Spool
from segkit.read.inputs import shared_depth
from segkit.support.text import about_file, printable, storable

_NOTHING = Held({}, is_edited=False)


class GatheredFile:
    """Results wait on disk. At the end they join, under a lock, what the file holds by then."""

    def __init__(
        self, kind: str, outputs: Outputs, recipe: Recipe, sources: Sequence[Source]
    ) -> None:
        self.path, self._layout = outputs.gathered[kind], LAYOUTS[kind]
        self._real = Path(os.path.realpath(self.path))
        self._recipe, self._sources = recipe_for(kind, recipe), sources
        self._stamp_to_replace = None if outputs.skip_existing else output_stamp(self.path)
        self._spool = Spool(existing_folder(self._real))
        self._new: dict[Path, tuple[Part, list[int]]] = {}
        if self._stamp_to_replace and has_ledger(self._real.parent):
            with editing_ledger(self._real.parent) as ledger:  # So that this run can be resumed.
                if (entry := ledger.get(self._real)) and entry.recipe != self._recipe:
                    ledger.put(self._real, entry._replace(yields_to=self._recipe))
        with reading_ledger(self._real.parent) as ledger:
            self._parts_at_start = self._held(ledger).parts

    def lacks(self, source: Source) -> bool:
        part = self._parts_at_start.get(source.item.full_path)
        return part is None or part.stamp != source.stamp

    def add(self, source: Source, pieces: Iterable[Any]) -> None:
        checksum, places, item = 0, [], source.item
        for piece in pieces:
            checksum += self._layout.checksum(piece)
            places.append(self._spool.add(piece))
        name = item.from_root.as_posix() if self._layout.names_from_folder else item.path
        self._new[item.full_path] = Part(source.stamp, storable(name), checksum), places

    def write(self) -> bool:
        """Return whether there was anything to write. If it fails, the error says where that is."""
        if not self._new:
            return False
        with editing_ledger(self._real.parent) as ledger:
            held = _NOTHING
            try:
                held = self._held(ledger)
                self._keep_edits(held)
                ledger.put(self._real, self._write(self.path, held))
                return True
            except SegkitError as error:
                failure = self._write_elsewhere(held, ledger, error)
        raise failure

    def _held(self, ledger: Ledger) -> Held:
        if output_stamp(self.path) in (None, self._stamp_to_replace):
            return _NOTHING
        with about_file(self.path):
            held = Held.read(self.path, self._layout, ledger, self._recipe, self._sources)
        return held or _NOTHING

    def _keep_edits(self, held: Held) -> None:
        if held.is_edited and held.parts.keys() & self._new.keys():
            with about_file(self.path):
                copy = shutil.copyfile(self.path, unused_beside(self.path, "before"))
            message = f"{self.path} was not as segkit left it, so a copy is kept as {copy}"
            warnings.warn(message, SegkitWarning, stacklevel=1)

    def _write(self, path: Path, held: Held) -> Entry:
        parts = self._named(held.parts)
        with self._layout.writing(path) as file:
            for source, piece in self._pieces(held):
                file.add(piece if source is None else self._layout.named(piece, parts[source].name))
        return Entry(None if held.is_edited else digest_of(path), self._recipe, parts)

    def _write_elsewhere(self, held: Held, ledger: Ledger, error: SegkitError) -> SegkitError:
        cause = str(error).split("; ")[0]
        for folder in (self.path.parent, Path(), Path(tempfile.gettempdir())):
            for included in (held, _NOTHING):
                with suppress(SegkitError, OSError):
                    path = unused_beside(folder / self.path.name, "rescued")
                    ledger.put(path.resolve(), self._write(path, included))
                    return SegkitError(f"{cause}; the results are in {printable(path)} instead")
        return error

    def _pieces(self, held: Held) -> Iterator[tuple[Path | None, Any]]:
        """Yield the old pieces, with new ones in the place of those that they replace or last."""
        sources = {part.name: source for source, part in held.parts.items()}
        waiting = {source: places for source, (_, places) in self._new.items()}
        for name, piece in self._layout.pieces(self.path) if held is not _NOTHING else ():
            if (source := None if name is None else sources[name]) in self._new:
                yield from ((source, self._spool.at(place)) for place in waiting.pop(source, ()))
            else:
                yield source, piece
        for source, places in waiting.items():
            yield from ((source, self._spool.at(place)) for place in places)

    def _named(self, old: dict[Path, Part]) -> dict[Path, Part]:
        """Return all parts, under names that tell them apart."""
        parts = old | {source: part for source, (part, _) in self._new.items()}
        if self._layout.names_from_folder:
            return _from_one_folder(parts)
        taken = {part.name for source, part in old.items() if source not in self._new}
        for source in self._new:
            if parts[source].name in taken:  # It was given from another working folder.
                parts[source] = parts[source]._replace(name=storable(source))
        return parts


def _from_one_folder(parts: dict[Path, Part]) -> dict[Path, Part]:
    """Rename the inputs of several runs as one run over them all would name them."""
    roots = {s.parents[len(PurePosixPath(part.name).parts) - 1] for s, part in parts.items()}
    depth = shared_depth(roots)
    return {
        source: part._replace(name=storable(Path(*source.parts[depth:]).as_posix()))
        for source, part in parts.items()
    }
