"""The area and mean value of every label, and the order in which labels are numbered."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.image import Image
from segkit.kernels import tally as kernels
from segkit.kernels.jit import unrolled
from segkit.support.arrays import Array, Floats, Labels
from segkit.support.parallel import map_chunks

_CHUNK = 1 << 18
_MOST_PACKED = 64


class Tally(NamedTuple):
    """Sums by label, row 0 being the pixels without data: (n + 1, C + 1), the count last."""

    totals: Floats

    @classmethod
    def of(cls, image: Image, labels: Labels, n_labels: int) -> Tally:
        flat = labels.reshape(-1)

        def add_up(start: int, stop: int) -> Floats:
            return sums_by_label(flat[start:stop], image.samples(slice(start, stop)), n_labels)

        # Every chunk has a table of its own, so many labels call for long chunks.
        return cls(np.add.reduce(map_chunks(add_up, len(flat), max(_CHUNK, 64 * n_labels))))

    @property
    def areas(self) -> Array:
        return self.totals[:, -1].astype(np.int64)

    @property
    def means(self) -> Floats:
        """(n + 1, C) mean values; zero for label 0 and for labels without pixels."""
        means = self.totals[:, :-1] / np.maximum(self.totals[:, -1:], 1)
        means[0] = 0
        return means


def sums_by_label(labels: Labels, samples: Array, n_labels: int) -> Floats:
    """Return the rows of a `Tally` for (N, C) samples."""
    if samples.dtype == np.uint8 and samples.shape[1] == 3 and n_labels <= _MOST_PACKED:
        packed = np.zeros((n_labels + 1, 4), np.uint64)
        kernels.add_bytes_by_label(labels, samples, packed)
        return packed.astype(np.float64)
    n_copies = 4 if n_labels < 1024 else 1
    dtype = np.int64 if samples.dtype.kind == "u" else np.float64
    totals = np.zeros((n_copies, n_labels + 1, samples.shape[1] + 1), dtype)
    kernels.add_by_label(labels, samples, unrolled(samples.shape[1]), totals)
    return (totals.sum(axis=0) if n_copies > 1 else totals[0]).astype(np.float64, copy=False)


def number_by_size(labels: Labels, tally: Tally, channels: str) -> tuple[Tally, Array]:
    """Renumber `labels` in place by falling area, then by value, and drop the unused ones.

    Returns the tally in the new order, and the old label of each new one, starting with 0.
    """
    areas, means = tally.areas[1:], tally.means[1:]
    last_key_first = means.T if channels == "bgr" else means.T[::-1]
    ranked = np.lexsort((*last_key_first, -areas))[: np.count_nonzero(areas)]
    old_labels = np.concatenate([[0], ranked + 1])
    if not np.array_equal(old_labels, np.arange(len(old_labels))):
        new_labels = np.zeros(len(tally.totals), np.int32)
        new_labels[old_labels] = np.arange(len(old_labels))
        renumber(labels, new_labels)
    return Tally(tally.totals[old_labels]), old_labels


def renumber(labels: Labels, new_labels: Labels) -> None:
    """Replace each label by `new_labels[label]`, in place."""
    flat = labels.reshape(-1)
    map_chunks(
        lambda start, stop: kernels.renumber(flat[start:stop], new_labels), len(flat), _CHUNK
    )
