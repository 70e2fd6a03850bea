"""`segkit superpixels`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("superpixels", cls=Command)
@options.inputs_argument
@click.option(
    "-n", "count", type=options.COUNT, default=400, metavar="N", show_default=True, help="How many."
)
@click.option(
    "--compactness",
    type=options.POSITIVE,
    default=10.0,
    metavar="C",
    show_default=True,
    help="More gives squarer regions; less follows colour more closely.",
)
@options.output_options
@options.reading_options
@options.running_options
def command(inputs: tuple[Path, ...], count: int, compactness: float, **groups: Any) -> None:
    """Cut images into small, compact, connected regions that follow their edges.

    Each INPUT is an image or a folder of them.
    """
    from segkit.cli.files import segment_files
    from segkit.methods.superpixels import Superpixels
    from segkit.pipeline import Segmenter

    segment_files(inputs, Segmenter(Superpixels(count, compactness)), **groups)
