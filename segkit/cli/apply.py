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
@click.option(
    "--pixel-size",
    type=options.POSITIVE,
    metavar="SIDE",
    help="The side of a pixel, in any unit. Areas are then given in its square too.",
)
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
    pixel_size: float | None,
    no_unknown: bool,
    noise: float | None,
    **groups: Any,
) -> None:
    """Measure a model's classes in pictures or a video.

    Each INPUT is a picture, a folder of them, or a Zarr array. Tiled TIFF and Zarr can be larger
    than memory if the only outputs are --table and --labels as TIFF.

    A video is the only INPUT. Its picture outputs name a video (.mp4, .mov, .avi, .mkv) or a
    folder for the frames, and its table has rows for each frame.
    """
    from segkit.cli.files import segment_files
    from segkit.io.video import is_video
    from segkit.model.large import ModelJob
    from segkit.model.model import Model

    has_video = any(map(is_video, inputs))
    if has_video and len(inputs) > 1:
        raise click.UsageError("a video must be the only input; run once for each")
    if noise is not None and not has_video:
        raise click.UsageError("--noise is for a video; drop it")
    applier = Model.load(model_path).applier(unknown=not no_unknown, pixel_size=pixel_size)
    if has_video:
        from segkit.cli.video import apply_to_video

        apply_to_video(inputs[0], applier, noise, model_path, **groups)
    else:
        segment_files(inputs, applier, protected=[model_path], job_type=ModelJob, **groups)
