"""The files that the page offers. They are written by the code that the commands use."""

from __future__ import annotations

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from segkit.batch.outputs import KINDS, Outputs
from segkit.errors import SegkitError
from segkit.export.table import writing_table
from segkit.support.text import printable, storable
from segkit.view.lesson import MODEL_FILE, STROKES_FOLDER, Lesson
from segkit.view.recipes import Command, Cutout, Recipe
from segkit.view.result import Result
from segkit.view.session import Session


class Download(NamedTuple):
    title: str
    flag: str = ""
    suffix: str = ""
    """By default it suits the input."""


_OF_ANY = {
    "overlay": Download("Overlay", "--overlay"),
    "mean": Download("Mean colours", "-o"),
    "distinct": Download("Distinct colours", "--distinct"),
    "labels": Download("Label map", "--labels"),
    "table": Download("Measurements", "--table", ".csv"),
    "counts": Download("Count and areas", "--counts", ".csv"),
    "geojson": Download("Outlines", "--geojson"),
    "coco": Download("COCO", "--coco", ".json"),
    "plot": Download("Summary sheet", "--plot"),
}
_OF_SELECTION = {
    "cutout": Download("Selection, cut out", "--cutout"),
    "mask": Download("Selection's mask", "--save-mask"),
}
_OF_SUBJECT = {
    "subject": Download("Cut-out", "-o"),
    "trimmed": Download("Cut-out, trimmed", "--crop -o"),
    "mask": Download("Mask", "--save-mask"),
    **{kind: _OF_ANY[kind] for kind in ("overlay", "table", "geojson", "coco")},
}
_OF_LESSON = {"model": Download("Model"), "strokes": Download("Strokes")}


def describe(session: Session, recipe: Recipe, result: Result) -> dict[str, Any]:
    """Return the commands, and for each file the options that end the last of them."""
    offers = []
    for kind, download in _offered(recipe).items():
        name = file_name(session, recipe, kind)
        place = f"./{name}" if name.startswith("-") else name
        offers.append(
            {
                "kind": kind,
                "title": download.title,
                "file": name,
                "options": _typed([*download.flag.split(), place]) if download.flag else "",
                "needsSelection": download in _OF_SELECTION.values(),
            }
        )
    return {"commands": list(map(_typed, recipe.commands(session, result))), "downloads": offers}


def file_name(session: Session, recipe: Recipe, kind: str) -> str:
    if kind not in _offered(recipe):
        raise SegkitError(f"this result has no {kind!r} to download")
    if kind in _OF_LESSON:
        return MODEL_FILE if kind == "model" else f"{STROKES_FOLDER}.zip"
    item = session.inputs[recipe.picture]
    output = "subject" if kind == "trimmed" else kind
    suffix = _offered(recipe)[kind].suffix or Outputs().suffix(output, item.path)
    return f"{printable(item.stem.name)}-{kind}{suffix}"


def save(
    session: Session, recipe: Recipe, result: Result, kind: str, selection: str, path: Path
) -> None:
    """Write one of the files. `selection` lists labels, as `--label` does."""
    if result.is_draft:
        raise SegkitError("a draft cannot be downloaded; wait for the result")
    outputs = Outputs(labels=(selection,) if selection else ())
    if kind == "trimmed":
        result.seg.save_cutout(path, crop=True)
    elif kind in KINDS:
        outputs.save(result.seg, {kind: path})
    elif kind == "coco":
        result.seg.save_coco(path)
    elif kind not in _OF_LESSON:
        with writing_table(path) as table:
            table.add(outputs.piece(kind, result.seg))
    elif kind == "model" and result.model:
        result.model.save(path)
    elif isinstance(recipe, Lesson):
        stems = [storable(item.stem.as_posix()) for item in session.inputs]
        recipe.save_strokes(session, stems, path)


def _offered(recipe: Recipe) -> dict[str, Download]:
    if isinstance(recipe, Cutout):
        return _OF_SUBJECT
    return (_OF_LESSON if isinstance(recipe, Lesson) else {}) | _OF_ANY | _OF_SELECTION


def _typed(command: Command) -> str:
    return storable((subprocess.list2cmdline if os.name == "nt" else shlex.join)(command))
