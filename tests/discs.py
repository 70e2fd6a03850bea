"""Fields of discs with their truth, drawn in another way than the network's training pictures."""

import cv2
import numpy as np


def discs(shape, diameters, seed=0, gap=3):
    """Return labels of discs that lie apart and within the field; crowded ones are left out."""
    rng, labels, placed = np.random.default_rng(seed), np.zeros(shape, np.int32), np.empty((0, 3))
    for radius in np.sort(diameters)[::-1] / 2:
        for y, x in rng.uniform(radius + 2, np.array(shape) - radius - 3, (30, 2)):
            if (np.hypot(*(placed[:, :2] - (y, x)).T) > placed[:, 2] + radius + gap).all():
                placed = np.vstack([placed, (y, x, radius)])
                rows, columns = np.ogrid[
                    int(y - radius) : int(y + radius) + 2, int(x - radius) : int(x + radius) + 2
                ]
                labels[rows, columns] += (
                    len(placed)
                    * (np.hypot(rows - y, columns - x) <= radius)
                    * (labels[rows, columns] == 0)
                )
                break
    return labels


def shown(labels, levels=(200,), ground=30, light=1, noise=3, dtype=np.uint8):
    """Return a noisy picture in which the discs take the levels in turn."""
    values = np.r_[ground, np.resize(levels, labels.max())].astype(np.float32)
    picture = cv2.GaussianBlur(values[labels], (0, 0), 0.7) * light
    picture += noise * np.random.default_rng(0).standard_normal(labels.shape, np.float32)
    return picture.round().clip(0, np.iinfo(dtype).max).astype(dtype)


def f1(labels, truth):
    """Objects match when they share over half of their union."""
    pairs, shared = np.unique(labels.astype(np.int64) << 32 | truth, return_counts=True)
    ours, true = pairs >> 32, pairs & 0xFFFFFFFF
    union = np.bincount(labels.ravel())[ours] + np.bincount(truth.ravel())[true] - shared
    matched = np.count_nonzero((2 * shared > union) & (ours > 0) & (true > 0))
    return 2 * matched / (len(set(ours) - {0}) + len(set(true) - {0}))
