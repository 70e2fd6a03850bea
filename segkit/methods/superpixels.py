"""Superpixels: a given number of small, compact, connected regions."""

import warnings
from dataclasses import dataclass
from functools import reduce

import numpy as np

from segkit.errors import SegkitWarning
from segkit.image import Image
from segkit.kernels.runs import find_closest
from segkit.labels.components import numbered
from segkit.labels.pieces import Pieces, add_rows, rename_pairs, unite
from segkit.labels.record import Kind
from segkit.labels.slic import color_features, local_kmeans
from segkit.labels.tally import Tally
from segkit.segmentation import Segmentation
from segkit.support import checks
from segkit.support.arrays import Labels, Mask

MAX_SUPERPIXELS = 10_000_000
_LEEWAY = 1.1


@dataclass(frozen=True)
class Superpixels:
    """Cut an image into small, compact, connected regions that follow its edges.

    This is k-means in colour and position, where each centre searches only nearby. Pieces that
    are cut off from their cluster join the neighbour that is most like them.

    Args:
        n_superpixels: How many. There are fewer only if the image has fewer pixels, and more only
            if a mask leaves more separate islands; both give a warning.
        compactness: More gives squarer regions of more equal size; less follows colour more
            closely. It is relative to the image's own contrast, so 5 to 40 suits any bands.

    Example:
        >>> segkit.segment("images/coffee.jpg", segkit.Superpixels(400))
        <Segmentation: 400 labels, 600x400>

    References:
        Achanta and others, "SLIC superpixels compared to state-of-the-art superpixel methods",
        2012.
    """

    n_superpixels: int = 400
    compactness: float = 10.0

    def segment(self, image: Image) -> Segmentation:
        count = checks.whole_number("n_superpixels", self.n_superpixels, most=MAX_SUPERPIXELS)
        compactness = checks.positive("compactness", self.compactness)
        cleaned = image.require_pixels().cleaned
        pieces = Pieces.of(cleaned, local_kmeans(cleaned, min(count, image.n_valid), compactness))
        pairs = pieces.contacts(np.ones(len(pieces), np.bool_))
        pieces = _joined(cleaned, pieces, pairs, _cores(pieces, pairs, count))
        numbers, tally = numbered(pieces.totals, image.channels)
        labels, found = pieces.paint(numbers), len(pieces) - 1
        if cleaned is not image:
            tally = Tally.of(image, labels, found)
        if found > count or count > image.n_valid:
            cause = "each island in the mask needs one" if found > count else "one for each pixel"
            message = f"there are {found:,} superpixels, not {count:,}: {cause}"
            warnings.warn(message, SegkitWarning, stacklevel=2)
        return Segmentation(image, labels, tally, Kind.REGION)


def _cores(pieces: Pieces, pairs: Labels, count: int) -> Mask:
    """Return which pieces become superpixels: the largest of each island, then the largest left."""
    by_size = 1 + (-pieces.areas[1:]).argsort(kind="stable")
    islands, n_groups = unite(pairs, len(pieces))
    largest = np.zeros(n_groups, np.int64)  # Piece 0, without data, is an island too.
    np.maximum.at(largest, islands[by_size], np.arange(len(by_size), 0, -1))
    is_core = np.zeros(len(pieces), np.bool_)
    is_core[0] = is_core[by_size[-largest[1:]]] = True
    n_islands = n_groups - 1
    if n_islands > _LEEWAY * count:  # The number cannot be kept, so the size is.
        is_core[by_size[:count]] = True
    else:
        is_core[by_size[~is_core[by_size]][: max(count - n_islands, 0)]] = True
    return is_core


def _joined(image: Image, pieces: Pieces, pairs: Labels, is_core: Mask) -> Pieces:
    """Let each group without a core join the neighbour closest in colour, until none is left."""
    colors = color_features(image, Tally(pieces.totals).means)
    totals = np.ascontiguousarray(np.column_stack([(colors * pieces.areas).T, pieces.areas]))
    groups = np.arange(len(pieces), dtype=np.int32)
    rounds = [groups]
    while len(pairs := rename_pairs(pairs, groups, ~is_core)):
        own = np.arange(len(totals), dtype=np.int32)
        closest = own.copy()
        find_closest(pairs, totals, np.where(is_core, -1.0, np.inf), closest)
        groups, n_groups = unite(np.column_stack([own, closest]), len(totals))
        totals = add_rows(totals, groups, n_groups)
        is_core = np.bincount(groups[is_core], minlength=n_groups) > 0
        rounds.append(groups)
    return pieces.grouped(reduce(np.take, reversed(rounds)), len(totals))
