"""Make images/objects.jpg: sample images above what `segment` finds in them, by default."""

from pathlib import Path

import cv2
import numpy as np

import segkit
from segkit.support.arrays import Array

IMAGES = Path(__file__).resolve().parents[1] / "images"
NAMES = ("coffee.jpg", "rocket.jpg", "stain.jpg", "coins.png")
HEIGHT, GAP = 300, 8
WHITE = (255, 255, 255)


def column(name: str) -> Array:
    picture = cv2.imread(str(IMAGES / name))
    seg = segkit.segment(picture)
    size = (round(HEIGHT * picture.shape[1] / picture.shape[0]), HEIGHT)
    tinted = cv2.addWeighted(seg.render("distinct"), 0.55, picture, 0.45, 0)
    on_border = (seg.overlay(WHITE, 2) != picture).any(axis=2)
    tinted[on_border] = WHITE
    tiles = [cv2.resize(tile, size, interpolation=cv2.INTER_AREA) for tile in (picture, tinted)]
    return np.vstack(
        [np.pad(tile, ((0, GAP), (0, GAP), (0, 0)), constant_values=255) for tile in tiles]
    )


if __name__ == "__main__":
    sheet = np.hstack([column(name) for name in NAMES])[:-GAP, :-GAP]
    options = (
        cv2.IMWRITE_JPEG_QUALITY,
        85,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    )
    cv2.imwrite(str(IMAGES / "objects.jpg"), sheet, options)
