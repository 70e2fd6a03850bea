"""`segkit kmeans`."""

from pathlib import Path
from typing import Any

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("kmeans", cls=Command)
@options.inputs_argument
@click.option(
    "-k",
    "n_clusters",
    type=options.count_or_auto,
    default="8",
    show_default=True,
    metavar="N|auto",
    help="The number of clusters; auto looks for the elbow.",
)
@click.option(
    "--init",
    type=click.Choice(["k-means++", "random"]),
    default="k-means++",
    show_default=True,
    help="How the first centres are chosen.",
)
@click.option(
    "--restarts",
    "n_init",
    type=options.count_or_auto,
    default="auto",
    show_default=True,
    metavar="N|auto",
    help="How many starts to try; the best is kept.",
)
@click.option(
    "--seed", "random_state", type=options.SEED, default=0, metavar="N", help="The random seed."
)
@options.exact_option
@options.min_size_option
@options.feature_options
@options.output_options
@options.reading_options
@options.running_options
def command(inputs: tuple[Path, ...], features: dict[str, Any], **values: Any) -> None:
    """Cluster the colours of pictures into k groups.

    Each INPUT is a picture or a folder of them, and each picture is clustered alone. For the same
    classes in all of them, see `segkit fit`.
    """
    from segkit.batch.job import Recipe
    from segkit.cli.files import segment_files

    parameters = {
        name: values.pop(name) for name in ("n_clusters", "init", "n_init", "random_state")
    }
    settings = features | {name: values.pop(name) for name in ("exact", "min_size")}
    segment_files(inputs, Recipe("KMeans", parameters, settings), **values)
