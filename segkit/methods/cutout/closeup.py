"""The subject at its own scale, where colours sharpen the network's guess."""

from __future__ import annotations

import cv2
import numpy as np

from segkit.image import Image
from segkit.image.tiles import Window
from segkit.labels.pieces import Pieces
from segkit.methods.cutout.backdrop import Backdrop, rim_of
from segkit.methods.cutout.guess import guess
from segkit.methods.cutout.hints import Marks
from segkit.methods.cutout.picture import Picture, reduced
from segkit.methods.cutout.planes import resized, window_around
from segkit.methods.cutout.votes import ColorVotes
from segkit.support.arrays import Array, Floats, Mask

_PIXELS = 250_000
_SUREST = 6.0
_MARK_REACH, _MARK_COLOR_REACH = 0.03, 25.0
_LEAST_PIECE = 0.01
_FLAT_SHARE = 0.7


class Closeup:
    """A box with its surroundings, and all that can be known of them before any mark."""

    def __init__(self, picture: Picture, box: Window) -> None:
        self.picture, self.box = picture, box
        self.window = window_around(box, picture.shape)
        self.shape = reduced(self.window.shape, _PIXELS)
        self._rgb = picture.rgb(self.window, self.shape)
        self._votes = ColorVotes(self._rgb)
        self._is_flat = np.logical_and.reduce([p[:, 1:] == p[:, :-1] for p in cv2.split(self._rgb)])
        self._is_outside = np.ones(self.shape, np.bool_)
        rows, columns = (
            slice(side.start * new // old, -(-side.stop * new // old))
            for side, new, old in zip(
                box.within(self.window), self.shape, self.window.shape, strict=True
            )
        )
        self._is_outside[rows, columns] = False
        self._backdrop = Backdrop.fit(self._rgb, self._is_outside | rim_of(self.shape))

    def scores(self, marks: Marks) -> Floats:
        """Return the window at the working size, above 0 on the subject."""
        logits = guess(self.picture, self.window, self.box, marks).clip(-_SUREST, _SUREST)
        logits = resized(logits, self.shape)
        signs = marks.drawn(self.window, self.shape)
        scores: Array = logits
        for _ in range(2):
            scores[self._is_outside] = -_SUREST
            scores = logits + self._votes.evidence(1 / (1 + np.exp(-2 * scores)))
        scores = np.asarray(cv2.GaussianBlur(scores, (0, 0), 0.8), np.float32)
        if self._is_graphic(scores > 0):
            scores = self._by_patches(scores, signs)
        elif self._backdrop:
            scores = self._backdrop.corrected(scores, self._is_outside, signs)
        scores = self._obeying(scores, signs)
        scores[self._is_outside] = -_SUREST
        return _without_specks(_without_specks(scores, signs > 0) * -1, signs < 0) * -1

    def _is_graphic(self, is_found: Mask) -> bool:
        """Whether both the subject and the rest are painted in flat colours."""
        sides = self._is_flat[is_found[:, 1:]], self._is_flat[~is_found[:, 1:]]
        return all(side.sum() > _FLAT_SHARE * side.size for side in sides)

    def _by_patches(self, scores: Floats, signs: Array) -> Floats:
        """Give each patch of one colour to one side, unless it has marks of both."""
        pieces = Pieces.of(Image(self._rgb, "rgb"), self._votes.kinds + 1)
        patches = pieces.paint(np.arange(len(pieces.areas), dtype=np.int32))
        areas = np.maximum(pieces.areas, 1)
        found, outside, kept, dropped = (
            np.bincount(patches[chosen], minlength=len(areas))
            for chosen in (scores > 0, self._is_outside, signs > 0, signs < 0)
        )
        is_subject = (found > areas / 2)[patches]
        if self._backdrop:
            is_within = (outside == 0)[patches]
            is_subject = (is_subject | is_within) & self._backdrop.is_mostly_covered()
        is_subject = np.where((kept + dropped > 0)[patches], (kept > 0)[patches], is_subject)
        is_split = ((kept > 0) & (dropped + outside > 0)) | ((outside > 0) & (found > areas / 2))
        return np.where(is_split[patches], scores, (2 * is_subject - 1).astype("f4") * _SUREST)

    def _obeying(self, scores: Floats, signs: Array) -> Floats:
        """Where a mark is not yet obeyed, turn it and what is near it and like it."""
        is_marked = signs != 0
        lacks = np.maximum(2 - (scores * signs)[is_marked], 0) * signs[is_marked]
        if not lacks.any():
            return scores
        distances, nearest = cv2.distanceTransformWithLabels(
            (~is_marked).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        reach = max(_MARK_REACH * sum(self.shape) / 2, 1)
        is_near = distances < 3 * reach
        marks = nearest[is_near] - 1
        unlike = self._rgb[is_near] - self._rgb[is_marked][marks].astype(np.float32)
        far = (distances[is_near] / reach) ** 2 + (unlike**2).sum(axis=1) / _MARK_COLOR_REACH**2
        scores[is_near] += lacks[marks] * np.exp(-far / 2)
        return scores


def _without_specks(scores: Floats, is_marked: Mask) -> Floats:
    """Turn over the unmarked pieces above 0 that have little evidence, beside the strongest."""
    is_above = scores > 0
    n_pieces, pieces = cv2.connectedComponents(is_above.view(np.uint8))
    weights = np.bincount(pieces[is_above], scores[is_above] ** 2, n_pieces)
    is_speck = weights < _LEAST_PIECE * weights.max()
    is_speck[pieces[is_marked]] = is_speck[0] = False
    return np.where(is_speck[pieces], -scores - 1, scores) if is_speck.any() else scores
