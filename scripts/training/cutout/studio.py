"""Product photographs, in which colour says least: grey and white things, labels and shadows."""

import cv2
import numpy as np

from training.cutout.scenes import CANVAS, Scenes


class Studio(Scenes):
    def _picture(self, has_box: bool) -> tuple[np.ndarray, np.ndarray]:
        rng = self.rng
        level = rng.choice([255, rng.uniform(200, 250), rng.uniform(200, 250), rng.uniform(0, 200)])
        rgb = self._shaded(level + rng.normal(0, 3, 3), rng.choice([0, 4, 8]), (2, 2))
        middle, size = CANVAS / 2 + rng.normal(0, 8, 2), rng.uniform(170, 250)
        layer, cover = self._thing(middle, size, is_plain=True)
        if rng.random() < 0.6:
            tone = rng.choice([rng.uniform(20, 220), rng.uniform(140, 250)]) + rng.normal(0, 3, 3)
            layer = self._shaded(tone, rng.choice([3, 15, 35]), rng.integers(1, 7, 2))
        if rng.random() < 0.4:
            self._label(layer, cover)
        if rng.random() < 0.35:  # A handle.
            on_edge = rng.choice(np.argwhere(cover > cv2.erode(cover, None)))[::-1].tolist()
            cv2.circle(cover, on_edge, int(rng.integers(20, 50)), 1, int(rng.integers(6, 16)))
        share = cv2.GaussianBlur(cover.astype(np.float32), (0, 0), rng.uniform(0.5, 1))[..., None]
        shadow = np.roll(share, rng.integers((-5, -20), 21), (0, 1))
        shadow = cv2.GaussianBlur(shadow, (0, 0), rng.uniform(2, 10))[..., None]
        rgb = share * layer + (1 - share) * rgb * (1 - rng.uniform(-0.1, 0.5) * shadow).clip(0, 1)
        grain = rng.standard_normal(rgb.shape, np.float32) * rng.uniform(0, 3)
        return (rgb + grain).clip(0, 255).astype(np.uint8), cover > 0

    def _shaded(self, color: np.ndarray, spread: float, n_knots: tuple[int, int]) -> np.ndarray:
        knots = (color + self.rng.normal(0, spread, (*n_knots, 1))).clip(0, 255).astype(np.uint8)
        return cv2.resize(knots, (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC)

    def _label(self, layer: np.ndarray, cover: np.ndarray) -> None:
        """Stick pale paper on a thing, mostly with lettering."""
        rng = self.rng
        paper = self._shaded(rng.uniform(215, 255) + rng.normal(0, 6, 3), 5, (1, 3))
        for top in range(0, CANVAS if rng.random() < 0.7 else 0, rng.integers(22, 70)):
            words = bytes(rng.integers(65, 123, rng.integers(3, 14)).tolist()).decode()
            ink = rng.uniform(0, 150, 3).tolist()
            cv2.putText(paper, words, (int(rng.integers(80, 150)), top), 0, 0.7, ink, 2)
        is_label = cv2.erode(cover, np.ones(rng.integers(10, 70, 2), np.uint8)) > 0
        layer[is_label] = paper[is_label]
