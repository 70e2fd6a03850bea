"""A pixel's size from the resolution tags, which mostly hold a default that means nothing."""

from typing import Any

from segkit.image.calibration import PixelSize

_MICRONS_PER_UNIT = {2: 25_400, 3: 10_000, 4: 1000, 5: 1}
_FINEST_SCANNER = 25_400 / 12_800  # In microns.


def sides(directory: Any) -> tuple[float, float]:
    """Return a pixel's width and height in the tags' own unit. Without the tags they are 1."""
    x = directory.tags.valueof("XResolution", (1, 1))
    y = directory.tags.valueof("YResolution", x)
    return _inverse(x), _inverse(y)


def stated_size(directory: Any) -> PixelSize | None:
    """Return the size that the tags state, for a format that is known to fill them in."""
    microns = _MICRONS_PER_UNIT.get(directory.resolutionunit)
    if microns is None or (size := sides(directory)) == (1, 1):
        return None
    return PixelSize.measured(size[0] * microns, size[1] * microns, "um")


def microscopic_size(directory: Any) -> PixelSize | None:
    """Return the stated size only if no screen, printer or scanner has pixels so small."""
    size = stated_size(directory)
    return size if size and max(size.x, size.y) < 0.99 * _FINEST_SCANNER else None


def _inverse(ratio: Any) -> float:
    count, length = ratio[:2] if isinstance(ratio, tuple) else (ratio, 1)
    return length / count if count else 0.0
