"""The values and the masks of a map's bands."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from segkit.image.tiles import Window, windows
from segkit.read.maps.gdal import WINDOWED_DRIVERS, opened
from segkit.support.arrays import Array
from segkit.support.parallel import map_chunks

_PART_SAMPLES = 1 << 24
_MOST_PARTS = 64


def read_bands(
    dataset: Any, path: Path, directory: int, window: Window, masked: list[int]
) -> tuple[Array, Array]:
    """Return all samples as (H, W, C), and GDAL's masks of the bands in `masked`, as (M, H, W)."""
    height, width = window.shape
    samples = np.empty((height, width, dataset.count), dataset.dtypes[0])
    masks = np.empty((len(masked), height, width), np.uint8)

    def read(source: Any, start: int, stop: int) -> None:
        top, columns = window.rows.start, window.columns
        part = (top + start, top + stop), (columns.start, columns.stop)
        source.read(out=np.moveaxis(samples[start:stop], 2, 0), window=part)
        for mask, band in zip(masks, masked, strict=True):
            source.read_masks(band + 1, out=mask[start:stop], window=part)

    def read_apart(start: int, stop: int) -> None:
        with opened(path, directory) as own:  # A dataset serves one thread.
            read(own, start, stop)

    block = dataset.block_shapes[0][0]
    rows = -(-max(_PART_SAMPLES // samples[0].size, height // _MOST_PARTS, 1) // block) * block
    if rows < height and dataset.driver in WINDOWED_DRIVERS:
        map_chunks(read_apart, height, rows)
    else:
        read(dataset, 0, height)
    return samples, masks


def is_mask(dataset: Any, band: int, parts: Any) -> bool:
    """Whether these parts of a band hold nothing but 0 and one value that stands for opaque."""
    dtype = np.dtype(dataset.dtypes[band])
    bits = int(dataset.tags(band + 1, ns="IMAGE_STRUCTURE").get("NBITS", 8))
    fulls = {255, 2**bits - 1, 1 if dtype.kind == "f" else np.iinfo(dtype).max}
    for part in parts:
        if n_set := np.count_nonzero(part):
            fulls &= {part.max().item()}
            if not fulls or np.count_nonzero(part == part.max()) < n_set:
                return False
    return True


@lru_cache(maxsize=64)
def is_mask_throughout(path: Path, directory: int, band: int, _version: tuple[int, ...]) -> bool:
    """Read a band of the whole file, so that every window gives it the same meaning."""

    def part(window: Window) -> Array:
        with opened(path, directory) as own:  # Closing empties GDAL's cache.
            return own.read(band + 1, window=tuple((s.start, s.stop) for s in window))

    with opened(path, directory) as dataset:
        down, across = dataset.block_shapes[band]
        across *= max(1, 2048 // across)
        down *= max(1, _PART_SAMPLES // dataset.count // across // down)
        return is_mask(dataset, band, map(part, windows(dataset.shape, (down, across))))
