"""The shared groups of options. Importing this loads no NumPy, so that --help is quick."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from segkit.cli.groups import Number, Numbers, option, option_group

if TYPE_CHECKING:
    from segkit.batch.outputs import Outputs
    from segkit.read.options import ReadOptions

PATH = click.Path(path_type=Path, readable=False)
COUNT = Number("a whole number of at least 1", int, lambda number: number >= 1)
SEED = Number("a whole number of at least 0", int, lambda number: number >= 0)
POSITIVE = Number("a number above 0", float, lambda number: number > 0)
NOT_NEGATIVE = Number("a number of at least 0", float, lambda number: number >= 0)
FINITE = Number("a number", float, math.isfinite)
SPACES = ("lab", "rgb", "luv", "hsv", "gray", "bands")

inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
min_size_option = click.option(
    "--min-size", type=COUNT, default=1, metavar="N", help="Join smaller pieces to a neighbour."
)
force_option = click.option(
    "-f", "--force", is_flag=True, help="Overwrite existing files, but never an input."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


class Running(NamedTuple):
    recursive: bool = False
    jobs: int | None = None
    quiet: bool = False
    as_json: bool = False
    scheduler: str | None = None


def count_or_auto(text: str) -> int | str:
    if text != "auto" and not (text.isdecimal() and int(text) >= 1):
        raise click.BadParameter(f"expected a whole number of at least 1, or auto, not {text!r}")
    return text if text == "auto" else int(text)


def pixel_size(text: str) -> tuple[float, float, str]:
    number = r"\s*\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
    # The unit may stand after each side, if it is the same.
    unit = r"([^\W\d_]*)"
    match = re.fullmatch(rf"{number}{unit}(?:,{number})?,?\s*{unit}", text)
    if match and (not match[2] or match[4] in ("", match[2])):
        x, y = float(match[1]), float(match[3] or match[1])
        if 0 < min(x, y) <= max(x, y) < math.inf:
            return x, y, match[4] or match[2]
    raise click.BadParameter(
        f"expected a number above 0 or X,Y, perhaps with a unit, as in 0.5,0.8um, not {text!r}"
    )


def _reading(max_pixels: int | None, **values: Any) -> ReadOptions:
    from segkit.read.options import ReadOptions

    if values["page"] and values["pages_as_bands"]:
        raise click.UsageError("--page and --pages-as-bands contradict each other; drop one")
    if (ends := values["value_range"]) and not -math.inf < ends[0] < ends[1] < math.inf:
        raise click.UsageError("--value-range takes BLACK,WHITE, with the smaller number first")
    if values["bands"] and min(values["bands"]) < 1:
        raise click.UsageError("--bands count from 1")
    return ReadOptions(**values, max_pixels=max_pixels or ReadOptions.max_pixels)


def _outputs(label: tuple[str, ...], at: Any, **values: Any) -> Outputs:
    outputs = outputs_of(labels=label, points=at, **values)
    places = outputs.places
    needs_choice = places.keys() & {"mask", "cutout"}
    has_outlines = "geojson" in places or values["coco"]
    if needs_choice and not (label or at):
        raise click.UsageError("--cutout or --save-mask goes with --label N or --at X,Y; give both")
    if values["numbers"] and "overlay" not in places:
        raise click.UsageError("--numbers are written on the overlay; add --overlay PATH")
    if (label or at) and not (needs_choice or has_outlines or values["table"] or values["counts"]):
        raise click.UsageError(
            "--label and --at choose for --cutout, --save-mask, --table, --counts, --geojson "
            "or --coco; give one of those"
        )
    return outputs


def outputs_of(**values: Any) -> Outputs:
    """Gather the values of any of `OUTPUTS`, with the checks that every command needs."""
    from segkit.batch.outputs import KINDS, Outputs

    places = {kind: place for kind in KINDS if (place := values.pop(f"{kind}_place", None))}
    if values["force"] and values["skip_existing"]:
        raise click.UsageError("--force and --skip-existing contradict each other; drop one")
    if values["simplify"] and not ("geojson" in places or values["coco"]):
        raise click.UsageError("--simplify needs --geojson or --coco")
    if values["labels_format"] and "labels" not in places:
        raise click.UsageError("--labels-format needs --labels FOLDER")
    return Outputs(places, **values)


def _place(*names: str, help: str) -> Any:
    return option(*names, type=PATH, metavar="PATH", help=help)


# fmt: off
reading_options = option_group(
    "Reading", "reading", _reading,
    option("--mask", type=PATH, metavar="PATH",
           help="Count only where this image is not black. A folder holds one per input."),
    option("--nodata", type=float, metavar="VALUE", help="Leave out pixels with this value."),
    option("--bands", type=Numbers("N,N,...", int),
           help="Keep only these bands or channels, from 1."),
    option("--channels", type=click.Choice(["rgb", "bands"]),
           help="Take three bands or a Zarr array as RGB, or colour as plain bands."),
    option("--page", type=COUNT, metavar="N",
           help="The page, frame, depth or time point to read, from 1."),
    option("--pages-as-bands", is_flag=True, help="Stack all pages into one image."),
    option("--value-range", type=Numbers("BLACK,WHITE", float, 2),
           help="The values of black and white, if not the usual ones."),
    option("--pixel-size", type=pixel_size, metavar="SIDE|X,Y[UNIT]",
           help="A pixel's size, in place of the file's own: 0.5, 0.5um or 0.5,0.8mm."),
    option("--max-pixels", type=COUNT, metavar="N",
           help="Refuse larger images.  [default: 500000000]"),
)

feature_options = option_group(
    "Features", "features", dict,
    option("--space", type=click.Choice(SPACES),
           help="The colour space.  [default: lab; bands for plain bands]"),
    option("--spatial-weight", type=NOT_NEGATIVE, default=0.0,
           metavar="W", help="Add position. At 1, the longer side counts like black to white."),
    option("--texture", is_flag=True, help="Describe a pixel by its surroundings, not its colour."),
    option("--whiten", is_flag=True, help="Measure Mahalanobis distance."),
)

kmeans_options = option_group(
    "k-means", "kmeans_parameters", dict,
    option("-k", "n_clusters", type=count_or_auto, default="8", show_default=True, metavar="N|auto",
           help="The number of clusters; auto looks for the elbow."),
    option("--init", type=click.Choice(["k-means++", "random"]), default="k-means++",
           show_default=True, help="How the first centres are chosen."),
    option("--restarts", "n_init", type=count_or_auto, default="auto", show_default=True,
           metavar="N|auto", help="How many starts to try; the best is kept."),
    option("--seed", "random_state", type=SEED, default=0, metavar="N", help="The random seed."),
)

meanshift_options = option_group(
    "Mean shift", "meanshift_parameters", dict,
    option("--bandwidth", type=POSITIVE, metavar="B",
           help="The kernel's size in the space's units; larger gives fewer clusters.  "
                "[default: estimated]"),
    option("--kernel", type=click.Choice(["gaussian", "flat"]), default="gaussian",
           show_default=True, help="How neighbours are weighted."),
)

exact_option = click.option(
    "--exact", is_flag=True, help="Fit on every pixel, not on a summary of them. Far slower."
)

OUTPUTS_HEADING = "Outputs (with several inputs, PATH is a folder)"
OUTPUTS = (
    _place("-o", "--output", "mean_place",
           help="The image in mean colours. Without any output, this gets a new name."),
    _place("--distinct", "distinct_place", help="The image in distinct colours."),
    _place("--overlay", "overlay_place", help="The input with the borders drawn."),
    option("--numbers", is_flag=True, help="Write each label's number on the overlay."),
    _place("--labels", "labels_place", help="The label map, as PNG, TIFF or NPY."),
    _place("--geojson", "geojson_place", help="Polygons on pixel edges."),
    _place("--plot", "plot_place", help="A sheet that explains the result."),
    _place("--cutout", "cutout_place", help="The chosen labels, on a transparent background."),
    _place("--save-mask", "mask_place", help="The chosen labels, white on black."),
    option("--label", metavar="N|CLASS,...", multiple=True,
           help="Choose labels or classes for the cut-out, mask, table and outlines."),
    option("--at", type=Numbers("X,Y", int, 2), multiple=True,
           help="Choose the label at this pixel. May be repeated."),
    option("--table", type=PATH, metavar="FILE", help="Measurements of all inputs: CSV or JSON."),
    option("--counts", type=PATH, metavar="FILE",
           help="A row per input or frame, with its count and areas: CSV or JSON."),
    option("--coco", type=PATH, metavar="FILE", help="COCO annotations of all inputs."),
    option("--simplify", type=NOT_NEGATIVE, default=0.0, metavar="PX",
           help="Give GeoJSON and COCO fewer points, within this many pixels of the border."),
    option("--pieces", is_flag=True, help="Give each connected piece its own label."),
    option("--format", "image_format", type=click.Choice(["png", "tif", "jpg"]),
           help="The format of images in a folder."),
    option("--labels-format", type=click.Choice(["png", "tif", "npy"]),
           help="The format of label maps in a folder."),
    option("-f", "--force", is_flag=True, help="Overwrite existing files, but never an input."),
    option("--skip-existing", is_flag=True, help="Resume: write only what is missing or outdated."),
)
output_options = option_group(OUTPUTS_HEADING, "outputs", _outputs, *OUTPUTS)

running_options = option_group(
    "Running", "running", Running,
    option("-r", "--recursive", is_flag=True, help="Look in subfolders too."),
    option("-j", "--jobs", type=COUNT, metavar="N",
           help="How many files to work on at once.  [default: one per core]"),
    option("-q", "--quiet", is_flag=True, help="Print no summary and no progress."),
    option("--json", "as_json", is_flag=True, help="Print the summary as JSON."),
    option("--scheduler", metavar="ADDRESS",
           help="Work on this Dask cluster, whose workers must see the same files."),
)
# fmt: on
