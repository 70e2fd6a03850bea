"""Pictures with a subject: photographs as they are, collages of them, and drawn things."""

from typing import NamedTuple

import cv2
import numpy as np

from segkit.image.tiles import Window
from segkit.methods.cutout.planes import CELLS, SIDE, box_planes, resized, window_around
from training.cutout.subjects import Subject

CANVAS = 320


class Scene(NamedTuple):
    rgb: np.ndarray
    """(SIDE, SIDE, 3)."""
    box: np.ndarray
    """The box's planes."""
    truth: np.ndarray
    """(CELLS, CELLS), the share of each cell that the subject covers."""


class Scenes:
    def __init__(self, subjects: list[Subject], rng: np.random.Generator) -> None:
        self.subjects, self.rng = subjects, rng
        weights = np.array([subject.weight for subject in subjects])
        self.chances = weights / weights.sum()

    def scene(self) -> Scene:
        """Return a new scene, seen through a box or without one."""
        rng = self.rng
        has_box = rng.random() < 0.8
        while True:
            rgb, mask = self._picture(has_box)
            if mask.sum() > 500:
                break
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        slack = rng.uniform(0.005, 0.06, 4) if rng.random() < 0.8 else rng.uniform(-0.01, 0.2, 4)
        if not has_box:
            slack = rng.uniform(0.1, 1, 4) * rng.uniform(0.1, 1.2)
        up, down, before, after = (slack * (height, height, width, width) + 1).astype(int).tolist()
        box = Window(
            slice(top - up, top + height + down), slice(left - before, left + width + after)
        ).grown(0, mask.shape)
        window = window_around(box, mask.shape)
        planes = box_planes(box.within(window) if has_box else None, window.shape)
        truth = resized(mask[window].astype(np.float32), (CELLS, CELLS))
        return Scene(self._developed(resized(rgb[window], (SIDE, SIDE))), planes, truth)

    def _picture(self, has_box: bool) -> tuple[np.ndarray, np.ndarray]:
        return self._photograph(has_box) if self.rng.random() < 0.5 else self._collage()

    def _subject(self, is_whole: bool = False) -> Subject:
        while True:
            subject = self.subjects[self.rng.choice(len(self.subjects), p=self.chances)]
            if subject.is_whole or not is_whole:
                return subject

    def _photograph(self, has_box: bool) -> tuple[np.ndarray, np.ndarray]:
        rng, subject = self.rng, self._subject(is_whole=not has_box)
        rgb, mask = subject.rgb, subject.mask.view(np.uint8)
        if rng.random() < 0.5:
            rgb, mask = cv2.flip(rgb, 1), cv2.flip(mask, 1)
        size = mask.shape[::-1]
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.normal(0, 8), 1.1)
        rgb = cv2.warpAffine(rgb, turn, size, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.warpAffine(mask, turn, size, borderMode=cv2.BORDER_REPLICATE) > 0
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        # The image's edge often cuts a subject, most of all at the bottom.
        cuts = np.where(rng.random(4) < (0.1, 0.25, 0.15, 0.15), rng.uniform(-0.05, 0.3, 4), -9)
        up, down, before, after = (cuts * (height, height, width, width)).astype(int).tolist()
        frame = Window(
            slice(top + up, top + height - down), slice(left + before, left + width - after)
        ).grown(0, mask.shape)
        return rgb[frame], np.ascontiguousarray(mask[frame])

    def _collage(self) -> tuple[np.ndarray, np.ndarray]:
        """Return a subject of one or more parts, with other things behind it and before it."""
        rng = self.rng
        is_plain = rng.random() < 0.14
        rgb = self._plain() if is_plain else self._texture()
        mask = np.zeros((CANVAS, CANVAS), np.uint8)
        middle, size = CANVAS / 2 + rng.normal(0, 22, 2), rng.uniform(170, 280)

        def paste(center: np.ndarray, size: float, label: int) -> None:
            layer, cover = self._thing(center, size, is_plain)
            share = cv2.GaussianBlur(cover.astype(np.float32), (0, 0), rng.uniform(0.5, 1.3))
            if label and not mask.any() and rng.random() < (0.5 if is_plain else 0.2):
                shadow = np.roll(share, rng.integers(-28, 29, 2), (0, 1))
                shadow = cv2.blur(shadow, (int(rng.choice([3, 11, 25])),) * 2)
                rgb[...] = rgb * (1 - rng.uniform(0.1, 0.6) * shadow[..., None])
            rgb[...] = cv2.blendLinear(layer, rgb, share, 1 - share)
            mask[cover > 0] = label

        def beside(distance: float) -> np.ndarray:
            angle = rng.uniform(0, 2 * np.pi)
            return middle + distance * size * np.array([np.cos(angle), np.sin(angle)])

        for _ in range(0 if is_plain else rng.integers(4)):
            paste(beside(rng.uniform(0.45, 0.8)), size * rng.uniform(0.7, 1.3), 0)
        paste(middle, size, 1)
        for _ in range(rng.choice(3, p=(0.6, 0.25, 0.15))):
            paste(beside(rng.uniform(0.1, 0.3)), size * rng.uniform(0.35, 0.7), 1)
        if not is_plain and rng.random() < 0.25:
            paste(beside(rng.uniform(0.5, 0.7)), size * rng.uniform(0.7, 1.1), 0)
        return rgb, mask > 0

    def _thing(self, center: np.ndarray, size: float, is_plain: bool) -> tuple[np.ndarray, ...]:
        """Return the colours and the cover of a photographed or a drawn thing."""
        rng = self.rng
        if rng.random() < (0.5 if is_plain else 0.27):
            is_flat = rng.random() < (0.5 if is_plain else 0.15)
            return self._plain() if is_flat else self._texture(), self._shape(center, size)
        subject = self._subject()
        mask = subject.mask.view(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        own = np.array([left + width / 2, top + height / 2])
        move = cv2.getRotationMatrix2D(own.tolist(), rng.normal(0, 14), size / max(width, height))
        move[:, 0] *= rng.choice([-1, 1]) * rng.uniform(0.8, 1.2)
        move[:, 2] = center - move[:, :2] @ own
        sides = (CANVAS, CANVAS)
        layer = cv2.warpAffine(subject.rgb, move, sides, borderMode=cv2.BORDER_REPLICATE)
        if rng.random() < 0.4:
            layer = cv2.transform(layer, self._color_change(0.25))
        return layer, cv2.warpAffine(mask, move, sides)

    def _shape(self, center: np.ndarray, size: float) -> np.ndarray:
        """Return a body with corners or curves, and perhaps legs and a hole."""
        rng, cover = self.rng, np.zeros((CANVAS, CANVAS), np.uint8)
        reach = size / 2 * rng.permutation([1, rng.uniform(0.35, 1)])
        n_corners = rng.choice([3, 4, 4, 4, 6, 10, 60, 60, 60])
        angles = (np.arange(n_corners) + 0.5) * 2 * np.pi / n_corners + rng.normal(0, 0.15)
        lobes = sum(
            rng.normal(0, 0.3 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5)
        )
        radii = 1 + rng.random() * lobes
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None] * reach
        cv2.fillPoly(cover, [(center + outline).astype(np.int32)], 1)
        if rng.random() < 0.2:
            hole = center + outline * rng.uniform(0.3, 0.8)
            cv2.fillPoly(cover, [hole.astype(np.int32)], 0)
        for _ in range(rng.choice([0, 0, 2, 4])):
            start = center + 0.9 * rng.choice(outline)
            end = start + size * rng.normal((0, 0.15), 0.13)
            cv2.line(cover, *np.int32([start, end]).tolist(), 1, int(rng.integers(4, 18)))
        return cover

    def _texture(self) -> np.ndarray:
        """Return a square from any photograph."""
        rng, rgb = self.rng, self.subjects[self.rng.integers(len(self.subjects))].rgb
        side = rng.integers(min(rgb.shape[:2]) // 3, min(rgb.shape[:2]))
        top, left = rng.integers(np.array(rgb.shape[:2]) - side)
        square = cv2.resize(rgb[top : top + side, left : left + side], (CANVAS, CANVAS))
        return cv2.flip(square, 1) if rng.random() < 0.5 else square

    def _plain(self) -> np.ndarray:
        rng = self.rng
        color = rng.uniform(0, 255, 3) if rng.random() < 0.5 else rng.choice([255, 235, 200, 10])
        light = rng.normal(0, rng.choice([0, 6, 15]), (3, 3, 1))
        knots = (np.zeros(3) + color + light).clip(0, 255).astype(np.uint8)
        return cv2.resize(knots, (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC)

    def _color_change(self, spread: float) -> np.ndarray:
        """Return a matrix that turns the hue, and changes saturation, contrast and brightness."""
        rng, gray = self.rng, np.full((3, 3), 1 / 3)
        turn = cv2.Rodrigues(np.full(3, rng.normal(0, 3 * spread)))[0]
        gain = np.exp(rng.normal(0, spread))
        matrix = gain * (gray + (turn - gray) * np.exp(rng.normal(-0.1, 2 * spread)))
        return np.column_stack([matrix, rng.normal(60 * (1 - gain), 5, 3) + rng.normal(0, 10)])

    def _developed(self, rgb: np.ndarray) -> np.ndarray:
        """Return the image as another camera might have taken it."""
        rng = self.rng
        rgb = cv2.transform(rgb, self._color_change(rng.choice([0.08, 0.2])))
        if rng.random() < 0.08:
            rgb = cv2.transform(rgb, np.full((3, 3), 1 / 3))
        if rng.random() < 0.15:
            rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 1.5))
        if rng.random() < 0.5:
            packed = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, rng.integers(50, 95)])[1]
            rgb = cv2.imdecode(packed, cv2.IMREAD_COLOR)
        return rgb
