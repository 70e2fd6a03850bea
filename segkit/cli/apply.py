"""`segkit apply`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("apply", cls=Command)
@click.argument("model_path", metavar="MODEL.json", type=options.PATH)
@options.inputs_argument
@options.min_size_option
@click.option(
    "--no-unknown", is_flag=True, help="Give pixels that are far from every class to the nearest."
)
@click.option(
    "--noise",
    type=options.NOT_NEGATIVE,
    metavar="SIGMA",
    help="A video's noise, on a scale of 0 to 255; 0 labels each frame alone.  "
    "[default: estimated]",
)
@options.output_options
@options.reading_options
@options.running_options
def command(
    model_path: Path,
    inputs: tuple[Path, ...],
    min_size: int,
    no_unknown: bool,
    noise: float | None,
    **groups: Any,
) -> None:
    """Measure a model's classes in images or a video.

    Each INPUT is an image, a folder of them, or a Zarr array. Tiled TIFF and Zarr can be larger
    than memory if the only outputs are --table, --geojson and --labels as TIFF.

    A video is the only INPUT. Its image outputs name a video (.mp4, .mov, .webm, .avi, .mkv) or a
    folder for the frames, and its table has rows for each frame.
    """
    from segkit.cli.files import segment_files
    from segkit.model.method import ApplyModel
    from segkit.model.model import Model
    from segkit.pipeline import Segmenter
    from segkit.read.video import is_video

    if noise is not None and not any(map(is_video, inputs)):
        raise click.UsageError("--noise is for a video; drop it")
    method = ApplyModel(Model.load(model_path), not no_unknown, noise)
    segment_files(inputs, Segmenter(method, min_size=min_size), protected=[model_path], **groups)
