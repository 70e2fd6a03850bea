"""`segkit meanshift`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("meanshift", cls=Command)
@options.inputs_argument
@click.option(
    "--bandwidth",
    type=options.POSITIVE,
    metavar="B",
    help="The kernel's size in the space's units; larger gives fewer clusters.  "
    "[default: estimated]",
)
@click.option(
    "--kernel",
    type=click.Choice(["gaussian", "flat"]),
    default="gaussian",
    show_default=True,
    help="How neighbours are weighted.",
)
@options.exact_option
@options.min_size_option
@options.feature_options
@options.output_options
@options.reading_options
@options.running_options
def command(
    inputs: tuple[Path, ...],
    bandwidth: float | None,
    kernel: str,
    exact: bool,
    min_size: int,
    features: dict[str, Any],
    **groups: Any,
) -> None:
    """Cluster the colours of pictures by the peaks of their density.

    Each INPUT is a picture or a folder of them. The number of clusters follows from the bandwidth.
    """
    from segkit.batch.job import Recipe
    from segkit.cli.files import segment_files

    settings = features | {"exact": exact, "min_size": min_size}
    recipe = Recipe("MeanShift", {"bandwidth": bandwidth, "kernel": kernel}, settings)
    segment_files(inputs, recipe, **groups)
