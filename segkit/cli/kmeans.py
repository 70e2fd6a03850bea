"""`segkit kmeans`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("kmeans", cls=Command)
@options.inputs_argument
@options.exact_option
@options.min_size_option
@options.kmeans_options
@options.feature_options
@options.output_options
@options.reading_options
@options.running_options
def command(
    inputs: tuple[Path, ...],
    exact: bool,
    min_size: int,
    kmeans_parameters: dict[str, Any],
    features: dict[str, Any],
    **groups: Any,
) -> None:
    """Cluster the colours of images into k groups.

    Each INPUT is an image or a folder of them, and each image is clustered alone. For the same
    classes in all of them, see `segkit fit`.
    """
    from segkit.cli.files import segment_files
    from segkit.methods.kmeans import KMeans
    from segkit.pipeline import Segmenter

    method = KMeans(**kmeans_parameters)
    segment_files(inputs, Segmenter(method, **features, exact=exact, min_size=min_size), **groups)
