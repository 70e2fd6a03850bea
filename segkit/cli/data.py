"""The one input of `elbow` and `crosscheck`: a picture, or a table of points."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segkit.cli.options import PATH

if TYPE_CHECKING:
    from segkit.arrays import Floats
    from segkit.batch.reading import Reading
    from segkit.image import Image

input_argument = click.argument("source", metavar="INPUT", type=PATH)


def load(source: Path, reading: Reading, features: dict[str, Any]) -> Image | Floats:
    from segkit.io.points import SUFFIXES, read_points

    if source.suffix.lower() not in SUFFIXES:
        return reading.load(source)
    is_plain = reading == type(reading)(bands=reading.bands)
    if not is_plain or features["space"] or features["spatial_weight"]:
        raise click.UsageError("a table of points takes only --bands, for columns, and --whiten")
    return read_points(source, reading.bands)
