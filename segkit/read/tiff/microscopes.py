"""Other TIFFs that name their axes, as tifffile finds them: Zeiss LSM, MetaMorph STK, Olympus."""

from typing import Any

from segkit.image.calibration import PixelSize
from segkit.read.tiff.resolution import microscopic_size
from segkit.read.tiff.stack import Stack

_KINDS = ("lsm", "stk", "fluoview", "sis", "nih")


def open_stack(tiff: Any) -> Stack | None:
    first = tiff.pages.first
    is_microscope = any(getattr(first, f"is_{kind}") for kind in _KINDS)
    # tifffile's own files may name their axes, and may have one directory for all planes.
    notes = first.shaped_description or ""
    if not (is_microscope or '"axes"' in notes or '"truncated"' in notes):
        return None
    series = tiff.series[0]
    if not is_microscope and sum(not s.keyframe.is_reduced for s in tiff.series) > 1:
        return None
    sizes: dict[str, int] = {}
    left = series.size // series.keyframe.size
    for axis, size in zip(series.axes, series.shape, strict=True):
        if left > 1:
            sizes[axis], left = sizes.get(axis, 1) * size, left // size
    if not is_microscope and not sizes:
        return None
    names, size = [], microscopic_size(first)
    if first.is_lsm:
        info = tiff.lsm_metadata
        names = (info.get("ChannelColors") or {}).get("ColorNames", [])
        size = PixelSize.measured(info["VoxelSizeX"] * 1e6, info["VoxelSizeY"] * 1e6, "um")
    elif first.is_stk and (info := tiff.stk_metadata).get("SpatialCalibration"):
        x, y = (float(info.get(f"{axis}Calibration", 0)) for axis in "XY")
        size = PixelSize.measured(x, y, info.get("CalibrationUnits", ""))
    stack = Stack.on_axes(sizes, list(series.pages), names, size)
    return stack._replace(has_channels=first.is_lsm, is_measured=is_microscope or "C" in sizes)
