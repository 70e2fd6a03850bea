"""How a Segmentation shows itself in a notebook."""

from __future__ import annotations

import cv2
import numpy as np

from segkit.draw.thumbnail import thumbnails
from segkit.labels.record import LabelledImage

_GAP = 8


def preview_png(seg: LabelledImage) -> bytes:
    """Return the original beside the result, as a PNG."""
    original, result, _ = thumbnails(seg)
    gap = np.full((len(original), _GAP, 3), 255, np.uint8)
    sheet = cv2.cvtColor(np.hstack([original, gap, result]), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", sheet)[1].tobytes()
