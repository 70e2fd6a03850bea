"""Connected regions of any label map, and the removal of small ones."""

import numpy as np

from segkit.image import Image
from segkit.kernels.runs import find_closest
from segkit.labels.pieces import Pieces, add_rows, rename_pairs, unite
from segkit.labels.tally import Tally, number_by_size
from segkit.support.arrays import Floats, Labels

_MOST_RANKED_BY_VALUE = 1 << 14


def connected_regions(
    image: Image, labels: Labels, min_size: int = 1
) -> tuple[Labels, Tally, Labels]:
    """Return the 4-connected pieces by falling size, their sums, and the label that each had.

    Pieces under `min_size` first join a neighbour, as in `absorb_small`.
    """
    if min_size > 1:
        labels = absorb_small(image, labels, min_size)
    pieces = Pieces.of(image, labels)
    numbers, tally = numbered(pieces.totals, image.channels)
    parents = np.empty_like(pieces.values)
    parents[numbers] = pieces.values
    return pieces.paint(numbers), tally, parents


def absorb_small(image: Image, labels: Labels, min_size: int) -> Labels:
    """Return new labels in which no 4-connected piece has fewer than `min_size` pixels.

    A small piece takes the label of the neighbour closest to it in mean value. Only an island of
    valid pixels that is itself too small stays so.
    """
    pieces = Pieces.of(image, labels)
    totals, values = pieces.totals, pieces.values
    pairs = pieces.contacts(pieces.areas < min_size)
    rounds = []
    # Every small group joins another in each round, so that rounds are few.
    while len(pairs):
        groups, n_groups = unite(_closest_pairs(pairs, totals, min_size), len(totals))
        values = _values_of_largest(values, totals[:, -1], groups, n_groups)
        totals = add_rows(totals, groups, n_groups)
        pairs = rename_pairs(pairs, groups, totals[:, -1] < min_size)
        rounds.append(groups)
    for groups in reversed(rounds):
        values = values.take(groups)
    return pieces.paint(values)


def numbered(totals: Floats, channels: str) -> tuple[Labels, Tally]:
    """Return each region's number by falling size, and the sums in that order.

    Equal sizes are ranked by value; among very many regions they stay in reading order.
    """
    if len(totals) <= _MOST_RANKED_BY_VALUE:
        numbers = np.arange(len(totals), dtype=np.int32)
        return numbers, number_by_size(numbers, Tally(totals), channels)[0]
    # One integer holds both size and position, because sorting values beats sorting indices.
    keys = np.arange(len(totals)) - (totals[:, -1].astype(np.int64) << 32)
    keys[1:].sort()
    keys &= 0xFFFFFFFF
    numbers = np.empty(len(totals), np.int32)
    numbers[keys] = np.arange(len(totals), dtype=np.int32)
    return numbers, Tally(totals.take(keys, axis=0))


def _closest_pairs(pairs: Labels, totals: Floats, min_size: int) -> Labels:
    """Pair each small group with its closest neighbour."""
    closest = np.arange(len(totals), dtype=np.int32)
    gaps = np.where(totals[:, -1] < min_size, np.inf, -1.0)
    own = closest.copy()
    find_closest(pairs, totals, gaps, closest)
    return np.column_stack([own, closest])


def _values_of_largest(values: Labels, areas: Floats, groups: Labels, n_groups: int) -> Labels:
    largest = np.zeros(n_groups, np.int64)
    np.maximum.at(largest, groups, areas.astype(np.int64) << 32 | values)
    return largest.astype(np.int32)
