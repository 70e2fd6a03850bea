"""Scenes whose features are computed once, and a user who corrects the answers by clicking."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from segkit.methods.cutout.planes import CELLS, color_planes, mark_planes
from training.cutout.network import Encoder
from training.cutout.scenes import Scenes

SHARD = 500
_ENCODED_AT_ONCE = 4


def encode_shard(scenes: Scenes, encoder: Encoder, path: Path) -> None:
    """Save new scenes as four levels of features, colours, box planes and truth."""
    batches = []
    for _ in range(SHARD // _ENCODED_AT_ONCE):
        rgbs, boxes, truths = zip(*(scenes.scene() for _ in range(_ENCODED_AT_ONCE)), strict=True)
        colors = torch.from_numpy(np.array([color_planes(rgb) for rgb in rgbs]))
        colors = colors.contiguous(memory_format=torch.channels_last)
        given = torch.from_numpy(np.array(boxes)), torch.from_numpy(np.array(truths))[:, None]
        parts = *encoder(colors), functional.avg_pool2d(colors, 4), *given
        batches.append([part.half().permute(0, 2, 3, 1) for part in parts])
    torch.save([torch.cat(parts) for parts in zip(*batches, strict=True)], path)


class Lessons:
    """A batch of scenes. One that was answered badly tends to stay, with further clicks."""

    def __init__(self, paths: list[Path], size: int, rng: np.random.Generator) -> None:
        self.shards, self.rng = [torch.load(path, mmap=True) for path in paths], rng
        self.scenes = [self._any_scene() for _ in range(size)]
        self.marks = np.zeros((size, 2, CELLS, CELLS), bool)

    def batch(self) -> tuple[list[Tensor], Tensor, Tensor, Tensor]:
        """Return the features, the colours, the hints and the truth."""
        *features, colors, boxes, truth = (
            torch.stack(parts).float().permute(0, 3, 1, 2)
            for parts in zip(*self.scenes, strict=True)
        )
        marks = torch.from_numpy(np.array([mark_planes(*pair) for pair in self.marks]))
        hints = torch.cat([boxes, marks], dim=1).contiguous(memory_format=torch.channels_last)
        return features, colors, hints, truth

    def correct(self, answers: np.ndarray, truths: np.ndarray) -> None:
        """Click on the errors in some of these (N, CELLS, CELLS) answers; replace the others."""
        rng = self.rng
        for n, (answer, truth) in enumerate(zip(answers, truths, strict=True)):
            errors = np.array([~answer & (truth > 0.8), answer & (truth < 0.2)])
            if rng.random() < min(8 * errors.sum() / (truth.sum() + 1), 0.65):
                for _ in range(rng.integers(1, 4)):
                    self._click(errors, self.marks[n])
                continue
            self.scenes[n], self.marks[n] = self._any_scene(), False
            *_, box, truth = (part.numpy() for part in self.scenes[n])
            if rng.random() < (0.08 if box[0, 0, 1] else 0.65):
                for _ in range(rng.choice([1, 1, 2, 5])):
                    self._click(np.array([truth[..., 0] > 0.8]), self.marks[n], 3)

    def _any_scene(self) -> list[Tensor]:
        shard, n = self.shards[self.rng.integers(len(self.shards))], self.rng.integers(SHARD)
        return [part[n] for part in shard]

    def _click(self, errors: np.ndarray, marks: np.ndarray, carelessness: float = 0.3) -> None:
        """Mark a cell deep within an error, and take its surroundings for mended."""
        padded = np.pad(errors, ((0, 0), (1, 1), (1, 1))).view(np.uint8)
        depths = np.array([cv2.distanceTransform(e, cv2.DIST_L2, 3)[1:-1, 1:-1] for e in padded])
        if depths.any():
            appeal = depths * (1 + carelessness * self.rng.random(depths.shape) ** 20)
            kind, y, x = map(int, np.unravel_index(appeal.argmax(), depths.shape))
            stroke, reach = np.zeros((CELLS, CELLS), np.uint8), self.rng.normal(0, 8, 2)
            reach *= self.rng.random() < 0.12  # The rest are clicks.
            cv2.line(stroke, *np.int32(np.add((x, y), [-reach, reach])).tolist(), 1)
            marks[kind] |= errors[kind] & (stroke > 0)
            cv2.circle(errors[kind].view(np.uint8), (x, y), int(3 * depths[kind, y, x]) + 2, 0, -1)
