"""`segkit crosscheck`."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segkit.cli import data, options
from segkit.cli.groups import Command
from segkit.cli.terminal import say
from segkit.errors import SegkitError

if TYPE_CHECKING:
    from segkit.cluster.crosscheck import Comparison, Crosscheck
    from segkit.read.options import ReadOptions

_ROWS: dict[str, Callable[[Comparison], str]] = {
    "points": lambda run: f"{run.n_points:,}",
    "labels that agree": lambda run: f"{run.agreement:.2%}",
    "centres apart, at most": lambda run: f"{run.center_distance:.3g}",
    "error, segkit": lambda run: f"{run.error:.7g}",
    "error, OpenCV": lambda run: f"{run.opencv_error:.7g}",
    "time, segkit": lambda run: f"{1000 * run.seconds:,.1f} ms",
    "time, OpenCV": lambda run: f"{1000 * run.opencv_seconds:,.1f} ms",
}


@click.command("crosscheck", cls=Command)
@data.input_argument
@click.option(
    "-k",
    type=options.COUNT,
    default=8,
    metavar="N",
    show_default=True,
    help="The number of clusters.",
)
@click.option("--seed", type=options.SEED, default=0, metavar="N", help="The random seed.")
@options.json_option
@options.feature_options
@options.reading_options
def command(
    source: Path, k: int, seed: int, as_json: bool, features: dict[str, Any], reading: ReadOptions
) -> None:
    """Run segkit's k-means beside cv2.kmeans, and exit with 1 if they really disagree.

    INPUT is an image, or a CSV file with one point to a row. From the same start the two should
    end alike. From their own starts they may find different clusters, of about the same error.
    """
    import segkit

    given = data.read(source, reading, features)
    result = segkit.crosscheck(given.values, k, seed=seed, **features)
    document = {"agrees": result.agrees, **asdict(result), **given.used_as_json()}
    say(json.dumps(document) if as_json else given.used_in_words() + _as_table(result))
    if not result.agrees:
        raise SegkitError(f"segkit and OpenCV disagree: {'; '.join(result.problems)}")


def _as_table(result: Crosscheck) -> str:
    rows = [(f"k = {result.k}", "same start", "own starts")]
    rows += [(name, of(result.same_start), of(result.own_start)) for name, of in _ROWS.items()]
    lines = [f"{name:<22}{same:>15}{own:>15}" for name, same, own in rows]
    return "\n".join(lines + ["segkit and OpenCV agree."] * result.agrees)
