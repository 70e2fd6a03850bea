"""Generated images of particles with their exact truth: seeds, stones, cells, bubbles, pills."""

from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from . import looks
from .chance import blur, log_uniform, pick, random_color, sometimes, texture
from .clutter import add_clutter, add_scale_bar, uneven_light
from .layout import lay_out

LOOKS = {
    "solid": 0.29,
    "flat": 0.2,
    "glowing": 0.09,
    "stained": 0.08,
    "clear": 0.1,
    "scanned": 0.12,
    "absorbing": 0.12,
}
PAINTERS = {
    "solid": looks.paint_solid,
    "flat": partial(looks.paint_translucent, is_plain=True),
    "glowing": looks.paint_translucent,
    "stained": partial(looks.paint_translucent, may_be_dim=False),
    "clear": looks.paint_clear,
    "scanned": looks.paint_scanned,
    "absorbing": looks.paint_absorbing,
}


def scene(rng: Generator, side: int, diameter: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a float32 BGR image of about 0 to 1, free of noise, and its labels."""
    side, diameter = 2 * side, 2 * diameter  # drawn at twice the size, for smooth outlines
    layout, look = lay_out(rng, side, diameter), pick(rng, LOOKS)
    ground, color = random_color(rng), random_color(rng)
    while look != "solid" and np.abs(color - ground).max() < 0.15:
        color = random_color(rng)
    if look == "glowing":
        ground, color = ground * 0.15, 0.3 + 0.7 * color
    if look == "scanned":
        ground, color = ground * 0.45, np.full(3, 0.6)
    if look in ("stained", "absorbing"):
        ground, color = 0.65 + 0.35 * ground, color * 0.6
    contrast = max(float(np.abs(color - ground).mean()), 0.1)
    if rng.random() < 0.09:
        layout.labels[:], layout.depth[:], layout.cover[:] = 0, 0, 0

    picture = np.tile(ground, (side, side, 1))
    if rng.random() < (0.25 if look == "flat" else 0.65):
        roughness = contrast * log_uniform(
            rng, 0.02, 0.3 if look in ("solid", "stained", "scanned") else 0.1
        )
        picture += tinted(rng, roughness * texture(rng, side, 2 * diameter))
    is_clean = look == "flat" and rng.random() < 0.5
    if not is_clean:
        add_clutter(rng, picture, diameter, contrast)
    if layout.labels.any():
        picture = PAINTERS[look](rng, layout, picture, color)
    picture = picture * uneven_light(rng, side)[..., None]
    labels = layout.labels
    if rng.random() < 0.12:
        add_scale_bar(rng, picture, labels, diameter)
    sigma = rng.uniform(0.2, 1.6) if is_clean else 0.75 + sometimes(rng, 0.5, 0, 0.05 * diameter)
    return blur(picture.astype(np.float32), sigma)[::2, ::2].copy(), labels[::2, ::2].copy()


def tinted(rng: Generator, plane: np.ndarray) -> np.ndarray:
    """Spread a plane over three channels, a little unevenly."""
    return cv2.merge([plane * float(gain) for gain in rng.normal(1, 0.15, 3)])
