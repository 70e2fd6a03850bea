"""`segkit segment`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("segment", cls=Command)
@options.inputs_argument
@click.option("--regions", type=options.COUNT, metavar="N", help="Give exactly this many regions.")
@click.option(
    "--diameter",
    type=options.POSITIVE,
    metavar="PX",
    help="The regions' typical width, which sets the scale.  [default: judged from the image]",
)
@click.option(
    "--detail",
    type=options.FINITE,
    metavar="D",
    help="Finer above 0 and coarser below; 1 about doubles the regions.  [default: 0]",
)
@click.option("--no-merge", is_flag=True, help="Keep the mean-shift regions unmerged.")
@click.option(
    "--spatial-radius",
    type=options.POSITIVE,
    metavar="R",
    help="The window's radius in the input's pixels.  [default: by the scale]",
)
@click.option(
    "--color-radius", type=options.POSITIVE, metavar="R", help="The window's radius in Lab units."
)
@options.min_size_option
@options.output_options
@options.reading_options
@options.running_options
def command(
    inputs: tuple[Path, ...],
    regions: int | None,
    diameter: float | None,
    detail: float | None,
    no_merge: bool,
    spatial_radius: float | None,
    color_radius: float | None,
    min_size: int,
    **groups: Any,
) -> None:
    """Find the objects in images, as connected regions.

    Each INPUT is an image or a folder of them. A photograph gives its few objects, and a crowd
    of cells, fields or shapes gives each of those. The scale that was chosen is printed.
    """
    from segkit.cli.files import segment_files
    from segkit.methods.objects.method import SpatialMeanShift
    from segkit.pipeline import Segmenter

    if (regions is not None) + (detail is not None) + no_merge > 1:
        raise click.UsageError("--regions, --detail and --no-merge each set the level; give one")
    method = SpatialMeanShift(spatial_radius, color_radius, detail or 0.0, not no_merge, diameter)
    segment_files(inputs, Segmenter(method, n_regions=regions, min_size=min_size), **groups)
