"""`segkit cutout`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segkit.cli import options
from segkit.cli.groups import Command, Numbers, option, option_group
from segkit.errors import SegkitError

if TYPE_CHECKING:
    from segkit.batch.outputs import Outputs

Points = tuple[tuple[int, ...], ...]
_SHARED = {
    *("overlay_place", "labels_place", "geojson_place", "table", "coco", "simplify"),
    *("image_format", "labels_format", "force", "skip_existing"),
}


def points(text: str) -> Points:
    numbers = Numbers("X,Y or X,Y,X,Y,...", int).convert(text, None, None)
    if len(numbers) % 2:
        raise click.BadParameter(f"expected pairs of numbers, as X,Y or X,Y,X,Y,..., not {text!r}")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def color(text: str) -> str:
    from segkit.draw.images import checked_rgb

    try:
        if "," in text and text[0].isdecimal():
            return "#" + bytes(Numbers("R,G,B", int, 3).convert(text, None, None)).hex()
        checked_rgb(text)
    except (SegkitError, ValueError):
        raise click.BadParameter(
            f"expected a name such as white, #rrggbb, or R,G,B up to 255, not {text!r}"
        ) from None
    return text


def _outputs(**values: Any) -> Outputs:
    outputs = options.outputs_of(**values)
    place = outputs.places.get("subject")
    if (outputs.crop or outputs.background) and outputs.paths and place is None:
        raise click.UsageError("--crop and --background change the cut-out; add -o PATH")
    suffix = outputs.stated_suffix("subject") or (place or Path()).suffix.lower()
    is_written = place is not None or not outputs.paths
    if is_written and suffix in (".jpg", ".jpeg", ".bmp") and not outputs.background:
        raise click.UsageError(f"{suffix} has no transparency; use .png, or add --background white")
    return outputs


# fmt: off
hint_options = option_group(
    "Hints", "hints", dict,
    option("--box", type=Numbers("L,T,R,B", int, 4),
           help="The left, top, right and bottom of a tight box around the subject."),
    option("--keep", type=points, metavar="X,Y[,X,Y...]", multiple=True,
           help="A point on the subject, or a stroke through several. May be repeated."),
    option("--drop", type=points, metavar="X,Y[,X,Y...]", multiple=True,
           help="Likewise, for what is not the subject."),
    option("--scribbles", type=options.PATH, metavar="PATH",
           help="An image of strokes: green to keep, red to drop. A folder holds one per input."),
)

output_options = option_group(
    options.OUTPUTS_HEADING, "outputs", _outputs,
    option("-o", "--output", "subject_place", type=options.PATH, metavar="PATH",
           help="The subject, with a soft edge. Without any output, this gets a new name."),
    option("--crop", is_flag=True, help="Trim it to the subject."),
    option("--background", type=color, metavar="COLOR",
           help="Lay it on a colour: a name, #rrggbb or R,G,B.  [default: transparent]"),
    option("--save-mask", "mask_place", type=options.PATH, metavar="PATH",
           help="The subject, white on black."),
    *(shared for shared in options.OUTPUTS if shared.name in _SHARED),
)
# fmt: on


@click.command("cutout", cls=Command)
@options.inputs_argument
@hint_options
@output_options
@options.reading_options
@options.running_options
def command(inputs: tuple[Path, ...], hints: dict[str, Any], **groups: Any) -> None:
    """Cut one subject out of each image.

    Each INPUT is an image or a folder of them. Give a box, points, or both. With no hint, the
    subject is what stands clear of the image's edges, as in a product photograph.
    """
    from segkit.cli.files import segment_files
    from segkit.methods.cutout.method import Cutout
    from segkit.pipeline import Segmenter

    painted = hints.pop("scribbles")
    segmenter = Segmenter(Cutout(**hints, scribbles=painted and painted.absolute()))
    protected = [painted] if painted else []
    segment_files(inputs, segmenter, protected=protected, default_output="subject", **groups)
