"""The one input of `elbow` and `crosscheck`: an image, or a table of points."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segkit.cli.options import PATH

if TYPE_CHECKING:
    from segkit.image import Image
    from segkit.read.options import ReadOptions
    from segkit.support.arrays import Floats

input_argument = click.argument("source", metavar="INPUT", type=PATH)


def read(source: Path, reading: ReadOptions, features: dict[str, Any]) -> Image | Floats:
    from segkit.read.points import SUFFIXES, read_points

    if source.suffix.lower() not in SUFFIXES:
        return reading.image(source)
    is_plain = reading == type(reading)(bands=reading.bands)
    if not is_plain or features["space"] or features["spatial_weight"]:
        raise click.UsageError("a table of points takes only --bands, for columns, and --whiten")
    return read_points(source, reading.bands)
