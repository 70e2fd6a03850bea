"""How a TIFF of segkit's states its pixel size and its bands' names, for others and for itself.

The size is in ImageJ's form, which Fiji, QuPath and napari read; the names are in GDAL's.
"""

import html
import json
import re
from fractions import Fraction
from typing import Any

from segkit.image.calibration import PixelSize
from segkit.support.signature import SIGNATURE

GDAL_METADATA_TAG = 42112
_LARGEST = 2**32 - 1


def size_tags(size: PixelSize | None) -> dict[str, Any]:
    """Return tifffile's arguments for the description and the resolution."""
    if size is None:
        return {"description": SIGNATURE}
    unit = json.dumps({"um": "micron", "": "unit"}.get(size.unit, size.unit))[1:-1]
    # The last line is exact, and tells a size that was meant from a scanner's default.
    lines = ["ImageJ=1.11a", SIGNATURE, f"unit={unit}", f"pixel_size={json.dumps(size)}", ""]
    tags: dict[str, Any] = {"description": "\n".join(lines)}
    if all(1 / _LARGEST < side < _LARGEST for side in (size.x, size.y)):
        tags |= {"resolution": (_per_unit(size.x), _per_unit(size.y)), "resolutionunit": "none"}
    return tags


def pixel_size_in(description: str) -> PixelSize | None:
    match = SIGNATURE in description[:64] and re.search(r"^pixel_size=(.*)", description, re.M)
    return PixelSize.checked(json.loads(match[1])) if match else None


def name_tags(names: tuple[str, ...] | None) -> list[tuple[Any, ...]]:
    """Return the bands' names as tifffile's `extratags`. GDAL escapes them twice."""
    items = "".join(
        f'<Item name="DESCRIPTION" sample="{band}" role="description">{_escaped(name)}</Item>'
        for band, name in enumerate(names or ())
    )
    text = f"<GDALMetadata>{items}</GDALMetadata>".encode(errors="replace")
    return [(GDAL_METADATA_TAG, "s", 0, text, True)] if names else []


def band_names_in(page: Any) -> tuple[str, ...] | None:
    text = page.tags.valueof(GDAL_METADATA_TAG, "")
    names = dict(re.findall(r'sample="(\d+)" role="description">([^<]*)<', str(text)))
    escaped = (names.get(str(band), "") for band in range(page.samplesperpixel))
    return tuple(html.unescape(html.unescape(name)) for name in escaped) if names else None


def _escaped(name: str) -> str:
    return html.escape(html.escape(name, quote=False), quote=False)


def _per_unit(side: float) -> tuple[int, int]:
    ratio = Fraction(side).limit_denominator(int(_LARGEST / max(side, 1)))
    return ratio.denominator, ratio.numerator
