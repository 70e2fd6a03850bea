"""The samples of one TIFF directory, whole or in a window."""

from typing import Any

import numpy as np

from segkit.image.tiles import Window
from segkit.support.arrays import Array, Mask
from segkit.support.parallel import thread_count


def samples_of(directory: Any, window: Window | None, skipped: int = 0) -> Array:
    """Return (H, W, C) samples, whether the bands are stored together or apart."""
    page = directory.keyframe
    if window is not None:
        return _samples_within(directory.aspage(), window)
    if skipped:
        file = page.parent.filehandle
        file.seek(page.dataoffsets[0] + skipped * page.nbytes)
        stored = file.read_array(page.parent.byteorder + page.dtype.char, page.size)
    else:
        stored = directory.asarray(maxworkers=thread_count())
    separate, _, height, width, together = page.shaped
    planes = stored.reshape(separate, height, width, together)
    return planes[0] if separate == 1 else np.moveaxis(planes[..., 0], 0, -1)


def stored_tiles(page: Any, window: Window | None) -> Mask | None:
    """Return where the tiles are in the file, or None if all are. Scanners skip bare glass."""
    if not page.is_tiled or all(page.databytecounts):
        return None
    rows, columns = (np.r_[side] for side in window or Window.whole(page.shaped[2:4]))
    across = -(-page.imagewidth // page.tilewidth)
    is_stored = np.reshape(page.databytecounts, (-1, across)) > 0
    return is_stored[rows // page.tilelength][:, columns // page.tilewidth]


def _samples_within(page: Any, window: Window) -> Array:
    """Decode only the tiles that a window touches."""
    separate, _, height, width, together = page.shaped
    (down, across), (left, top) = (page.tilelength, page.tilewidth), window.origin
    numbers = np.arange(len(page.dataoffsets)).reshape(
        separate, -(-height // down), -(-width // across)
    )
    rows = slice(top // down, -(-window.rows.stop // down))
    columns = slice(left // across, -(-window.columns.stop // across))
    touched = numbers[:, rows, columns].ravel().tolist()
    segments = page.parent.filehandle.read_segments(
        [page.dataoffsets[n] for n in touched], [page.databytecounts[n] for n in touched], touched
    )
    samples = np.full((*window.shape, separate * together), page.nodata, page.dtype)
    tables = {"jpegtables": page.jpegtables, "jpegheader": page.jpegheader}
    for data, number in segments:
        tile, (band, _, y, x, _), _ = page.decode(data, number, **tables)
        if tile is not None:  # A sparse file leaves out empty tiles.
            place = samples[max(y - top, 0) :, max(x - left, 0) :, band : band + together]
            part = tile[0, max(top - y, 0) :, max(left - x, 0) :][: len(place), : place.shape[1]]
            place[: len(part), : part.shape[1]] = part
    return samples
