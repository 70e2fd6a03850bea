"""Cutting a subject out of one image, again and again as the marks change."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from segkit.image.tiles import Window
from segkit.labels.record import Kind
from segkit.labels.tally import Tally
from segkit.methods.cutout.closeup import Closeup
from segkit.methods.cutout.hints import Marks, Places, checked_box
from segkit.methods.cutout.locate import locate
from segkit.methods.cutout.matting import enlarged, matte
from segkit.methods.cutout.picture import Picture
from segkit.methods.cutout.planes import window_around
from segkit.read.options import ReadOptions, Source
from segkit.segmentation import Segmentation
from segkit.support import checks
from segkit.support.arrays import Mask


class Cutter:
    """`Cutout` for a user who goes on clicking: it does once what the marks do not change.

    It keeps no marks, so pass all of them each time. Any number of threads may share it.

    Args:
        image: A file's path, an `Image` or an array.
        box: As in `Cutout`.

    Example:
        >>> cutter = segkit.Cutter("images/coffee.jpg", box=(70, 10, 485, 392))
        >>> cutter.preview(drop=[(420, 80)], size=(300, 200)).shape
        (200, 300)
        >>> cutter.cut(drop=[(420, 80)])
        <Segmentation: 1 labels, 600x400>
    """

    def __init__(self, image: Source, box: ArrayLike | None = None) -> None:
        self._image = ReadOptions().image(image).require_pixels()
        window = None if box is None else checked_box(box, self._image)
        self._picture = Picture(self._image)
        self._boxed = window and Closeup(self._picture, window)

    def cut(
        self, keep: Places = (), drop: Places = (), scribbles: Source | None = None
    ) -> Segmentation:
        """Return what `segment(image, Cutout(box, keep, drop, scribbles))` does."""
        image, marks = self._image, Marks.of(self._image, keep, drop, scribbles)
        closeup = self._closeup(marks)
        box, window = closeup.box, closeup.window
        labels = np.zeros(self._picture.shape, np.int32)
        labels[box] = enlarged(closeup.scores(marks), self._picture, window)[box.within(window)]
        labels[*marks.points.T] = marks.are_kept
        if image.valid is not None:
            labels[box] *= image.valid[box]
        tally = Tally.of(image, labels, int(labels[box].any()))
        soften = partial(matte, image, self._picture, labels, box, marks)
        return Segmentation(image, labels, tally, Kind.OBJECT, matte=soften)

    def preview(self, keep: Places = (), drop: Places = (), *, size: tuple[int, int]) -> Mask:
        """Return the subject's mask with the whole image at `size`, which is (width, height).

        Nothing is done at the image's own size, so this is quick enough to follow each click.
        """
        width, height = (checks.whole_number("size", side, most=2**15 - 2) for side in size)
        marks, whole = Marks.of(self._image, keep, drop, None), Window.whole(self._picture.shape)
        closeup = self._closeup(marks)
        zoom = np.divide((width, height), whole.shape[::-1])
        steps = zoom * np.divide(closeup.window.shape, closeup.shape)[::-1]
        move = np.column_stack([np.diag(steps), zoom * closeup.window.origin + (steps - 1) / 2])
        mask = cv2.warpAffine(closeup.scores(marks), move, (width, height), borderValue=[-1e-3]) > 0
        if (valid := self._image.valid) is not None:
            nearest = cv2.INTER_NEAREST_EXACT
            mask &= cv2.resize(valid.view(np.uint8), (width, height), interpolation=nearest) > 0
        signs = marks.drawn(whole, mask.shape)
        return (mask | (signs > 0)) & (signs >= 0)

    def _closeup(self, marks: Marks) -> Closeup:
        if self._boxed is None:
            return Closeup(self._picture, locate(self._picture, marks))
        box = marks.around_kept(self._boxed.box)
        if box is None or box == self._boxed.box:
            return self._boxed
        # A mark lies within the part that it keeps, so that part reaches further still.
        beyond = window_around(box, self._picture.shape)
        rows, columns = (
            slice(
                old.start if new.start == old.start else far.start,
                old.stop if new.stop == old.stop else far.stop,
            )
            for old, new, far in zip(self._boxed.box, box, beyond, strict=True)
        )
        return Closeup(self._picture, Window(rows, columns))
