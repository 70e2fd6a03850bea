"""What a gathered file already holds, and whether a run may add to it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from segkit.batch.layouts import Layout
from segkit.batch.ledger import Entry, Ledger, Part
from segkit.batch.recipe import Recipe, other_recipe
from segkit.batch.resume import Source
from segkit.batch.stamps import digest_of
from segkit.errors import SegkitError
from segkit.support.text import printable, storable


class Held(NamedTuple):
    parts: dict[Path, Part]
    """By the inputs' full paths. A part that cannot be trusted has no stamp."""
    is_edited: bool
    """Whether the file holds anything that segkit did not write."""

    @classmethod
    def read(
        cls, path: Path, layout: Layout, ledger: Ledger, recipe: Recipe, sources: Sequence[Source]
    ) -> Held | None:
        """Return None if a `--force` run with this recipe has given the file up."""
        digest = digest_of(path)
        entry = ledger.get(Path(os.path.realpath(path)))
        if entry is None or entry.stamp != digest:
            entry = ledger.with_stamp(digest) or entry or Entry(None, recipe, {})
        if entry.yields_to == recipe:
            return None
        if entry.recipe != recipe:
            raise other_recipe(entry.recipe, recipe)
        checksums: Counter[str] = Counter()
        for name, piece in layout.pieces(path):
            if name is not None:
                checksums[name] += layout.checksum(piece)
        alike = {(source.item.full_path.name, source.stamp): source for source in sources}
        parts = {}
        for full_path, part in entry.parts.items():
            source = alike.get((full_path.name, part.stamp))
            if source and source.is_recorded_as(full_path, part):
                full_path = source.item.full_path
            is_whole = checksums.pop(part.name, 0) == part.checksum
            parts[full_path] = part if is_whole else part._replace(stamp="")
        return cls(parts | _unrecorded([*checksums], layout, parts, sources), entry.stamp != digest)


def _unrecorded(
    names: list[str], layout: Layout, recorded: dict[Path, Part], sources: Sequence[Source]
) -> dict[Path, Part]:
    """Return the parts that nothing vouches for, if this run can make them all again."""
    if not names:
        return {}
    items = [source.item for source in sources if source.item.full_path not in recorded]
    by_name = {_normal(storable(item.path)): item for item in items}
    if layout.names_from_folder:
        by_name |= {_normal(storable(item.from_root)): item for item in items}
    parts = {}
    for name in names:
        if (item := by_name.pop(_normal(name), None)) is None:
            raise SegkitError(
                f"there is no record of how its part for {printable(name)} was made; "
                "name that input too, start again with --force, or choose another name"
            )
        parts[item.full_path] = Part("", name)
    return parts


def _normal(name: str) -> str:
    """Return one spelling for `photos/a.jpg`, `./photos/a.jpg` and the path from the root."""
    return os.path.abspath(name)  # noqa: PTH100 - Path.absolute keeps "..".
