"""`min_size` for the methods that label each pixel alone."""

from dataclasses import replace

from segkit.labels.components import absorb_small
from segkit.labels.tally import Tally, number_by_size
from segkit.segmentation import Segmentation


def without_specks(seg: Segmentation, min_size: int, *, renumber: bool) -> Segmentation:
    """Give each connected piece under `min_size` pixels the label of its likest neighbour.

    With `renumber`, labels are sorted by their new sizes, and those that vanish are dropped.
    """
    if min_size == 1:
        return seg
    labels = absorb_small(seg.image, seg.labels, min_size)
    tally, centers = Tally.of(seg.image, labels, seg.n_labels), seg.centers
    if renumber:
        tally, old_labels = number_by_size(labels, tally, seg.image.channels)
        centers = None if centers is None else centers[old_labels[1:] - 1]
    return replace(seg, labels=labels, tally=tally, centers=centers)
