"""`segkit meanshift`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("meanshift", cls=Command)
@options.inputs_argument
@options.exact_option
@options.min_size_option
@options.meanshift_options
@options.feature_options
@options.output_options
@options.reading_options
@options.running_options
def command(
    inputs: tuple[Path, ...],
    exact: bool,
    min_size: int,
    meanshift_parameters: dict[str, Any],
    features: dict[str, Any],
    **groups: Any,
) -> None:
    """Cluster the colours of images by the peaks of their density.

    Each INPUT is an image or a folder of them. The number of clusters follows from the bandwidth.
    """
    from segkit.cli.files import segment_files
    from segkit.methods.meanshift import MeanShift
    from segkit.pipeline import Segmenter

    method = MeanShift(**meanshift_parameters)
    segment_files(inputs, Segmenter(method, **features, exact=exact, min_size=min_size), **groups)
