import dask.array as da
import numpy as np
import pytest
import tifffile
from skimage.measure import label

from segkit import Segmentation
from segkit.image import as_image
from segkit.image.tiled import TiledImage
from segkit.image.tiles import Window
from segkit.labels.pieces import unite
from segkit.labels.record import Kind
from segkit.labels.runs import Runs
from segkit.read.options import ReadOptions
from segkit.tiled.lazy import LazySegmentation
from segkit.tiled.stitched import LabelledTiles


def bright_pieces(tile):
    labels = label(tile.image.pixels[tile.core] > 120, connectivity=1).astype(np.int32)
    return labels, int(labels.max()), None


@pytest.mark.parametrize("seed", range(4))
def test_pieces_joined_across_seams_are_those_of_the_whole(seed, tmp_path):
    rng = np.random.default_rng(seed)
    gray = rng.integers(0, 256, rng.integers(30, 90, 2), np.uint8)
    lazy = ReadOptions().tiled(da.from_array(gray, 25))
    source = lazy if seed % 2 else TiledImage.of(as_image(gray))
    tiles = LabelledTiles.of(source, bright_pieces, margin=seed, tile_shape=(16, 23))
    seams = tiles.seams()
    groups, _ = unite(seams[seams.all(axis=1)], tiles.parts.n_labels + 1)
    seg = LazySegmentation(tiles.parts.joined(groups), Kind.OBJECT)

    labels, whole = seg.labels.compute(), label(gray > 120, connectivity=1)
    assert (
        len(set(zip(labels.flat, whole.flat, strict=True))) == whole.max() + 1 == seg.n_labels + 1
    )
    assert (np.diff(seg.areas[1:]) <= 0).all()
    for row, expected in zip(
        seg.table(), Segmentation.from_labels(gray, labels).table(), strict=True
    ):
        assert row == pytest.approx(expected)
    seg.save_labels(tmp_path / "labels.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "labels.tif"), labels)
    assert np.array_equal(seg.compute().labels, labels)


@pytest.mark.parametrize("seed", range(20))
def test_runs_paint_any_window(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 3, rng.integers(1, 12, 2), np.int32)
    window = Window(*(slice(*np.sort(rng.choice(n + 1, 2, replace=False))) for n in labels.shape))
    assert np.array_equal(Runs.of(labels).paint(window), labels[window])
