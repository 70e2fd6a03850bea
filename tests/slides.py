"""Synthetic slides whose classes are known."""

import cv2
import numpy as np

GLASS, TISSUE, STAIN, PEN = 1, 2, 3, 4
BGR = np.array([[0, 0, 0], [238, 236, 240], [190, 140, 170], [45, 85, 140], [60, 150, 20]])


def slide(seed, shape=(160, 210), *, pen=False, noise=4):
    """Return an image and its true labels. Glass is the largest class, and stain the smallest."""
    rng = np.random.default_rng(seed)
    field = cv2.resize(rng.normal(size=(9, 9)), shape[::-1], interpolation=cv2.INTER_CUBIC)
    cuts = np.quantile(field, [rng.uniform(0.5, 0.6), rng.uniform(0.85, 0.97)])
    truth = (1 + np.digitize(field, cuts)).astype(np.uint8)
    if pen:
        cv2.line(truth, (5, 9), (shape[1] - 20, shape[0] - 7), PEN, max(shape) // 40)
    return noisy(BGR[truth], noise, rng), truth


def noisy(picture, sigma, rng):
    return np.rint(picture + rng.normal(0, sigma, picture.shape)).clip(0, 255).astype(np.uint8)
