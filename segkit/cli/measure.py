"""`segkit measure`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("measure", cls=Command)
@click.argument("image", type=options.PATH)
@click.argument("labels", type=options.PATH)
@options.output_options
@options.reading_options
@options.running_options
def command(image: Path, labels: Path, **groups: Any) -> None:
    """Measure the objects of a label map from any tool, keeping their ids.

    LABELS is a PNG, TIFF or NPY file of IMAGE's size, with 0 for the background. If IMAGE is a
    folder, LABELS is one map for all, or a folder with one for each image under the same stem.
    For a mask in which all objects have one value, add --pieces.
    """
    from segkit.cli.files import segment_files
    from segkit.methods._given import GivenLabels
    from segkit.pipeline import Segmenter

    segmenter = Segmenter(GivenLabels(labels.absolute()))
    segment_files([image], segmenter, protected=[labels], default_output=None, **groups)
