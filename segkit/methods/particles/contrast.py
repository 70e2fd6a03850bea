"""What the network sees: contrast relative to the neighbourhood, in training and in use."""

import cv2
import numpy as np

from segkit.kernels.particles import compress_contrast
from segkit.support.arrays import Array

DIAMETER = 17.0
"""The size of object, in working pixels, that the network knows best."""
BLOCK = 16
"""The network's coarsest step. Its answer moves with an image that moves by whole blocks."""
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0.4, 0, -0.4], [-0.25, 0.5, -0.25]], np.float32)
"""Brightness and two differences of colour, from three channels."""


def network_input(picture: Array, floor: float) -> Array:
    """Return five planes, padded to whole blocks, for (1 or 3, H, W) brightness and colour.

    Dividing by the local spread evens out shadows. Slopes are compressed hardest, which keeps the
    outline of a dim object beside a bright one. A spread well below `floor` is not amplified.
    """
    _, height, width = picture.shape
    padding = 0, -height % BLOCK, 0, -width % BLOCK
    padded = [cv2.copyMakeBorder(plane, *padding, cv2.BORDER_REFLECT) for plane in picture]
    details = np.empty((len(padded), *padded[0].shape), np.float32)
    for plane, detail in zip(padded, details, strict=True):
        np.subtract(plane, _local_mean(plane), out=detail)
    spread = _local_mean(np.sqrt(np.einsum("cyx,cyx->yx", details, details))) + np.float32(floor)
    planes = np.zeros((5, *spread.shape), np.float32)
    compress_contrast(details, padded[0], spread, planes)
    planes[:, height:] = planes[:, :, width:] = 0
    return planes


def _local_mean(plane: Array) -> Array:
    small = cv2.resize(plane, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (13, 13), 2.5, borderType=cv2.BORDER_REFLECT)
    return cv2.resize(small, plane.shape[::-1])
