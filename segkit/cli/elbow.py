"""`segkit elbow`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segkit.cli import data, options
from segkit.cli.groups import Command
from segkit.cli.terminal import say

if TYPE_CHECKING:
    from segkit.cluster.elbow import Elbow
    from segkit.read.options import ReadOptions

_BAR_WIDTH = 30


@click.command("elbow", cls=Command)
@data.input_argument
@click.option(
    "--min-k", type=options.COUNT, default=1, metavar="N", show_default=True, help="The smallest k."
)
@click.option(
    "--max-k", type=options.COUNT, default=12, metavar="N", show_default=True, help="The largest k."
)
@click.option("-o", "--plot", type=options.PATH, metavar="PATH", help="Save a plot of the curves.")
@options.force_option
@options.json_option
@options.feature_options
@options.reading_options
def command(
    source: Path,
    min_k: int,
    max_k: int,
    plot: Path | None,
    force: bool,
    as_json: bool,
    features: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Run k-means for each k, and find the k after which more clusters hardly help.

    INPUT is an image, or a CSV file with one point to a row. Most photographs shade smoothly from
    colour to colour, and have no clear elbow.
    """
    if min_k > max_k:
        raise click.UsageError(f"--max-k must be at least --min-k, which is {min_k}")
    import segkit
    from segkit.batch.plan import check_targets
    from segkit.export import formats, images

    if plot is not None:
        formats.PLOT.of(plot)
        check_targets([plot], filter(None, [source, reading.mask]), may_exist=force)
    given = data.read(source, reading, features)
    result = segkit.elbow(given.values, range(min_k, max_k + 1), **features)
    if plot is not None:
        images.write_figure(plot, segkit.plot.elbow(result))
    say(_as_json(result, given) if as_json else given.used_in_words() + _as_table(result))


def _as_json(result: Elbow, given: data.Data) -> str:
    curves = {"inertia": result.inertia.tolist(), "distortion": result.distortion.tolist()}
    found = {"k": result.k, "verdict": result.verdict, "ks": result.ks}
    return json.dumps(found | curves | given.used_as_json())


def _as_table(result: Elbow) -> str:
    lines = [f"{'k':>3}  {'inertia':>11}  {'distortion':>11}"]
    for k, inertia, distortion in zip(result.ks, result.inertia, result.distortion, strict=True):
        bar = "#" * round(_BAR_WIDTH * inertia / (result.inertia.max() or 1))
        mark = " <- elbow" if k == result.k else ""
        lines.append(f"{k:>3}  {inertia:>11.5g}  {distortion:>11.5g}  {bar}{mark}".rstrip())
    return "\n".join([*lines, f"{result.verdict}."])
