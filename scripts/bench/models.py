"""Models."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import sklearn.cluster
import tifffile

import segkit
from bench.harness import Data, Row, Timing, segkit_command, timed, timed_command
from bench.peers import as_rows
from segkit.support.arrays import Array

TILE = 512


def applying(name: str, pictures: list[Array]) -> Iterator[Row]:
    model = segkit.fit(pictures, segkit.KMeans(5))
    peer_model = sklearn.cluster.KMeans(5, random_state=0).fit(as_rows(pictures[0])[::50])
    ours, theirs = cycle(pictures), cycle(pictures)
    peer = timed(lambda: peer_model.predict(as_rows(next(theirs))))
    mine = timed(lambda: model.apply(next(ours)))
    unknown = f"{mine.result.table()[-1]['share']:.2%} unknown"
    yield Row(f"`apply`, k = 5, {name}", mine, "scikit-learn `predict`", peer, 5, unknown)
    first = timed(lambda: model.named({}).apply(next(ours)))
    yield Row(f"The same, a model's first image, {name}", first, "scikit-learn `predict`", peer)
    if len(pictures) > 1:
        results = model.apply_video(cycle(pictures))
        yield Row(
            f"`apply_video`, {name}", timed(partial(next, results)), "scikit-learn `predict`", peer
        )


def write_mosaic(path: Path, photo: Array, tiles_a_side: int) -> None:
    """Write a tiled TIFF that repeats the photograph's tiles."""
    from imagecodecs import deflate_encode

    rgb = photo[: photo.shape[0] // TILE * TILE, : photo.shape[1] // TILE * TILE, ::-1]
    squares = [
        s
        for band in np.vsplit(rgb, len(rgb) // TILE)
        for s in np.hsplit(band, band.shape[1] // TILE)
    ]
    encoded = [deflate_encode(np.ascontiguousarray(square), level=1) for square in squares]
    tiles = (encoded[index % len(encoded)] for index in range(tiles_a_side**2))
    layout = {"shape": (tiles_a_side * TILE,) * 2 + (3,), "dtype": "uint8", "tile": (TILE, TILE)}
    tifffile.imwrite(path, tiles, **layout, photometric="rgb", compression="zlib", bigtiff=True)


def gigapixels(photo: Array) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        segkit.fit(photo, segkit.KMeans(5)).save(folder / "m.json")
        arguments = ["apply", "m.json", "in.tif", "--labels", "l.tif", "--table", "t.csv", "-fq"]
        per_pixel = []
        for side in (28, 88):
            write_mosaic(folder / "in.tif", photo, side)
            one = timed_command(segkit_command(*arguments), 1, not per_pixel, cwd=folder)
            n_pixels = (side * TILE) ** 2
            per_pixel.append(one.seconds / n_pixels)
            work = f"`segkit apply`, tiled TIFF to labels, {n_pixels / 1e9:.1f} gigapixels"
            linear = ("linear from 0.2", Timing(per_pixel[0] * n_pixels), 0.9) if side > 28 else ()
            yield Row(
                work,
                one,
                *linear,
                quality="under 2 GB" * (one.peak_bytes < 2e9),
                quality_met=one.peak_bytes < 2e9,
            )


def run(data: Data) -> Iterator[Row]:
    photo, rng = data.photo(13), np.random.default_rng(0)
    yield from applying("13 MP", [photo])
    scene = cv2.resize(data.photo(8), (2000, 1080), interpolation=cv2.INTER_AREA)
    frames = [scene[:, 8 * n : 8 * n + 1920] + rng.normal(0, 3, (1080, 1920, 3)) for n in range(10)]
    yield from applying("1080p frames", [frame.clip(0, 255).astype(np.uint8) for frame in frames])
    yield from gigapixels(photo)
