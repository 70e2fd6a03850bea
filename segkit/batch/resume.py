"""Which of each input's own files a run keeps, and recording those that it writes."""

from __future__ import annotations

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

from segkit.batch.ledger import Entry, Ledger, Part, editing_ledger, has_ledger, reading_ledger
from segkit.batch.outputs import Outputs, Targets
from segkit.batch.recipe import Recipe, other_recipe, recipe_for
from segkit.batch.stamps import output_stamp
from segkit.errors import SegkitError
from segkit.read.inputs import Input, Inputs
from segkit.support.signature import is_signed
from segkit.support.text import about_file, printable

_SECONDS_BETWEEN_RECORDS = 2.0
_SIGNED_FORMATS = (".png", ".tif", ".tiff", ".jpg", ".jpeg")


class Source(NamedTuple):
    """An input, and its stamp from before it is read."""

    item: Input
    stamp: str

    def is_recorded_as(self, path: Path, part: Part) -> bool:
        """Whether this is that input, even if it or the outputs have been moved."""
        if path == self.item.full_path:
            return True
        is_alike = (path.name, part.stamp) == (self.item.full_path.name, self.stamp)
        return is_alike and not os.path.lexists(path)


class Wanted(NamedTuple):
    targets: Targets
    replaceable: frozenset[str]
    """The kinds whose file may be overwritten. Any other that exists must come out the same."""


class OwnFiles:
    """The history of the files that each input has for itself."""

    def __init__(self, inputs: Inputs, outputs: Outputs, recipe: Recipe) -> None:
        self._outputs = outputs
        self._recipes = {kind: recipe_for(kind, recipe) for kind in outputs.places}
        self._homes = {
            kind: _home(Path(os.path.realpath(place)), inputs, outputs)
            for kind, place in outputs.places.items()
        }
        # One image is quickly made again, so it is spared a hidden file.
        self._is_recorded = inputs.is_several or outputs.skip_existing
        self._unrecorded: defaultdict[Path, dict[Path, Entry]] = defaultdict(dict)
        self._recorded_at = -math.inf  # The first file tells a later run of this one's options.

    def wanted(self, sources: list[Source], plans: list[Targets]) -> list[Wanted]:
        """Return what is to be written for each input, or refuse to resume."""
        if not (self._outputs.skip_existing or (self._outputs.force and self._is_recorded)):
            return [Wanted(t, frozenset(t if self._outputs.force else ())) for t in plans]
        with ExitStack() as stack:

            @cache
            def ledgers_above(folder: Path) -> dict[Path, Ledger]:
                above = {} if folder == folder.parent else ledgers_above(folder.parent)
                if not has_ledger(folder):
                    return above
                return {folder: stack.enter_context(reading_ledger(folder))} | above

            def entries_of(target: Path) -> Iterator[tuple[Path, Entry]]:
                for folder, ledger in ledgers_above(target.parent).items():
                    if entry := ledger.get(target):
                        yield folder, entry

            wanted = []
            for source, targets in zip(sources, plans, strict=True):
                verdicts = {}
                for kind, target in targets.items():
                    real = Path(os.path.realpath(target))
                    with about_file(target):
                        verdicts[kind] = self._verdict(source, kind, real, dict(entries_of(real)))
                lacking = {kind: path for kind, path in targets.items() if verdicts[kind] != "keep"}
                wanted.append(
                    Wanted(lacking, frozenset(k for k in lacking if verdicts[k] == "redo"))
                )
        self.record()
        return wanted

    def add(self, source: Source, written: Targets, stamps: dict[str, str | None]) -> None:
        """Note an input's new files. Those noted just before a crash are checked when resuming."""
        for kind, stamp in stamps.items() if self._is_recorded else ():
            entry = Entry(stamp, self._recipes[kind], {source.item.full_path: Part(source.stamp)})
            self._unrecorded[self._homes[kind]][Path(os.path.realpath(written[kind]))] = entry
        if stamps and time.monotonic() - self._recorded_at > _SECONDS_BETWEEN_RECORDS:
            self.record()
            self._recorded_at = time.monotonic()

    def record(self) -> None:
        while self._unrecorded:
            folder, entries = self._unrecorded.popitem()
            with editing_ledger(folder) as ledger:
                for target, entry in entries.items():
                    ledger.put(target, entry)

    def _verdict(self, source: Source, kind: str, target: Path, entries: dict[Path, Entry]) -> str:
        """Return "keep", "redo", or "check" for a file that must come out as it is."""
        stamp, recipe = output_stamp(target), self._recipes[kind]
        if stamp is None or not entries:
            return "redo" if self._outputs.force or (not stamp and target.exists()) else "check"
        folder = max(entries, key=lambda folder: entries[folder].stamp == stamp)
        entry = entries[folder]
        path, part = next(iter(entry.parts.items()))
        is_same_job = entry.recipe == recipe and source.is_recorded_as(path, part)
        if self._outputs.force:
            if not is_same_job or entry.stamp != stamp:  # So that this run can be resumed.
                self._unrecorded[folder][target] = entry._replace(stamp=stamp, yields_to=recipe)
            return "redo"
        if entry.stamp != stamp:
            is_retouched = target.suffix.lower() in _SIGNED_FORMATS and not is_signed(target)
            return (
                "keep" if is_retouched and is_same_job and part.stamp == source.stamp else "check"
            )
        if entry.yields_to == recipe:
            return "redo"
        if entry.recipe != recipe:
            raise other_recipe(entry.recipe, recipe)
        if not is_same_job:
            raise SegkitError(
                f"this was made from {printable(path)}, not from {printable(source.item.path)}; "
                "choose another place, or start again with --force"
            )
        return "keep" if part.stamp == source.stamp and entry.yields_to is None else "redo"


def _home(place: Path, inputs: Inputs, outputs: Outputs) -> Path:
    """Return the folder whose ledger records an output.

    Programs list a folder of label maps and expect nothing else there. So the ledger lies beside
    it, where that is within the working folder or next to the inputs.
    """
    if not inputs.is_several and place.suffix and not place.is_dir():
        return place.parent
    tables = [Path(os.path.realpath(path)).parent for path in outputs.gathered.values()]
    is_near = place.parent.is_relative_to(Path.cwd()) or place.parent == inputs.root.parent
    is_closed = place.parent.exists() and not os.access(place.parent, os.W_OK)
    is_own_disk = os.path.ismount(place)
    return place if place in tables or not is_near or is_closed or is_own_disk else place.parent
