"""`segkit count`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command, Numbers

_POINT = Numbers("X,Y", int, 2)


@click.command("count", cls=Command)
@options.inputs_argument
@click.option(
    "--diameter",
    type=options.POSITIVE,
    metavar="PX",
    help="A typical object's width in pixels.  [default: estimated]",
)
@click.option(
    "--min-size", type=options.COUNT, default=1, metavar="N", help="Drop objects of fewer pixels."
)
@click.option("--max-size", type=options.COUNT, metavar="N", help="Drop objects of more pixels.")
@click.option("--drop-edge", is_flag=True, help="Drop objects that touch the image's edge.")
@click.option(
    "--remove", type=_POINT, multiple=True, help="Remove the object at this pixel. May be repeated."
)
@click.option(
    "--add", type=_POINT, multiple=True, help="Then add a missed object here. May be repeated."
)
@options.output_options
@options.reading_options
@options.running_options
def command(
    inputs: tuple[Path, ...],
    diameter: float | None,
    min_size: int,
    max_size: int | None,
    drop_edge: bool,
    remove: tuple[tuple[int, int], ...],
    add: tuple[tuple[int, int], ...],
    **groups: Any,
) -> None:
    """Count and measure many small objects, such as nuclei, colonies, seeds or grains.

    Each INPUT is an image or a folder of them. Objects that touch are separated. Check the
    result with --overlay, and get each object's size and shape with --table.
    """
    from segkit.cli.files import segment_files
    from segkit.methods.particles.method import Particles
    from segkit.pipeline import Segmenter

    if max_size is not None and max_size < min_size:
        raise click.UsageError("--max-size is below --min-size, so no object could be kept")
    segmenter = Segmenter(
        Particles(diameter), min_size=min_size, max_size=max_size, drop_edge=drop_edge
    )
    if add or remove:
        from segkit.methods.particles.corrections import Corrected

        segmenter = Segmenter(Corrected(segmenter.image, add, remove))
    segment_files(inputs, segmenter, default_output=None, **groups)
