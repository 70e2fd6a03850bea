"""The formats that each kind of output can be written in."""

import os
from pathlib import Path
from typing import NamedTuple

from segkit.errors import SegkitError
from segkit.support.text import printable

TIFF = (".tif", ".tiff")


class Formats(NamedTuple):
    what: str
    suffixes: tuple[str, ...]

    def of(self, path: str | os.PathLike[str]) -> str:
        """Return a path's suffix in lower case, if it is one of these."""
        suffix = Path(path).suffix.lower()
        if suffix not in self.suffixes:
            choices = ", ".join(self.suffixes)
            raise SegkitError(f"{printable(path)}: {self.what}; end the name in {choices}")
        return suffix


IMAGE = Formats(
    "not an image format that segkit writes", (".png", *TIFF, ".jpg", ".jpeg", ".webp", ".bmp")
)
CUTOUT = Formats("a cut-out needs a format with transparency", (".png", *TIFF, ".webp"))
LABELS = Formats("labels need a lossless format that keeps every id", (".png", *TIFF, ".npy"))
TILED_LABELS = Formats("labels that are written in tiles need TIFF", TIFF)
MASK = Formats("a mask needs a lossless format", (".png", *TIFF, ".npy"))
PLOT = Formats("not a plot format", (".png", ".pdf", ".svg"))
TABLE = Formats("not a table format", (".csv", ".json"))
GEOJSON = Formats("not a GeoJSON name", (".geojson", ".json"))
MODEL = Formats("a model is JSON", (".json",))
COCO = Formats("not a COCO name", (".json",))
VIDEO = Formats("not a video format that segkit writes", (".mp4", ".mov", ".webm", ".avi", ".mkv"))
