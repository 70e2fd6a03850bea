"""Plain backdrops, as in product photographs and drawings, on which colour alone tells much."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from segkit.support.arrays import Array, Floats, Mask

_SAMPLE_SIZE = 2000
_LEAST_NOISE, _MOST_NOISE, _MOST_NOISE_UNDER_GRAIN = 1.5, 14.0, 11.0  # In levels of 255.
_PLAIN_SHARE = 0.85
_DARKEST_SHADOW = 0.25
_THIN = 0.04  # Of the window's side. The network does not see finer parts and gaps.
_SHADOW_SLOPE = 18.0  # Over two pixels. Anything steeper is an edge.
_CLEAR = 3.0  # Times the noise. Of a fainter subject, parts may well look bare.
_SURE, _SUREST_PATCH = 6.0, 0.8


class Backdrop(NamedTuple):
    contrast: Floats
    """How far each pixel's colour is from the backdrop's."""
    noise: float
    """The most contrast that the backdrop itself has."""
    could_be_shadow: Mask

    @classmethod
    def fit(cls, rgb: Array, is_backdrop: Mask) -> Backdrop | None:
        """Fit a smooth surface to some pixels, as light is uneven. None if they are not plain."""
        return cls._fit(rgb, is_backdrop, _MOST_NOISE) or cls._fit(
            cv2.medianBlur(rgb, 5), is_backdrop, _MOST_NOISE_UNDER_GRAIN
        )

    @classmethod
    def _fit(cls, rgb: Array, is_backdrop: Mask, most_noise: float) -> Backdrop | None:
        places = np.flatnonzero(is_backdrop)
        rows, columns = np.divmod(places[:: len(places) // _SAMPLE_SIZE + 1], rgb.shape[1])
        y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in rgb.shape[:2])
        down, across = y[rows], x[columns]
        terms = np.column_stack([down**0, down, down**2, across, across**2, down * across])
        colors = rgb[rows, columns].astype(np.float32)
        errors = np.linalg.norm(colors - np.median(colors, axis=0), axis=1)
        for _ in range(3):  # Leaves out whatever else reaches these pixels.
            fits = errors <= 3 * np.median(errors) + 1
            factors = np.linalg.lstsq(terms[fits], colors[fits], rcond=1e-3)[0]
            errors = np.linalg.norm(colors - terms @ factors, axis=1)
        noise = max(float(np.quantile(errors, _PLAIN_SHARE)), _LEAST_NOISE)
        if noise > most_noise:
            return None
        y = y[:, None]
        lit = np.array(
            [a + (b + c * y) * y + (d + f * y + e * x) * x for a, b, c, d, e, f in factors.T]
        )
        seen = np.array(cv2.split(rgb), np.float32)
        light = _dot(seen, lit) / (_dot(lit, lit) + 1)
        contrast, tint = (np.sqrt(_dot(gap, gap)) for gap in (seen - lit, seen - light * lit))
        is_dimmed = (light > _DARKEST_SHADOW) & (light < 1)
        return cls(contrast, 2.5 * noise, is_dimmed & (tint < 2 * noise + 0.12 * contrast))

    def corrected(self, scores: Floats, is_outside: Mask, signs: Array) -> Floats:
        """Add what the scores have missed, and open the gaps that they have bridged.

        The scores keep their say on hard shadows, on things that reach out of the box, and on
        large parts that fade into the backdrop.
        """
        contrast, width = self.contrast, int(_THIN * scores.size**0.5) // 2 * 2 + 3
        is_found = scores > 0
        is_smooth = _filtered(contrast, cv2.MORPH_GRADIENT, 3) < self.noise + _SHADOW_SLOPE
        is_bare = contrast < self.noise
        is_bare = pieces_with(is_bare | (self.could_be_shadow & is_smooth), is_bare)
        is_bare = self._with_blends(is_bare)

        is_thin = _filtered(contrast, cv2.MORPH_OPEN, width) < contrast / 2
        stands_out = ~is_bare & (contrast > 1.5 * self.noise)
        is_continued = _shares(stands_out & is_smooth, is_found) > 0.5
        is_part = is_thin | ~self.could_be_shadow | _filtered(is_continued, cv2.MORPH_DILATE, 3)
        missed = stands_out & is_part & ~is_found
        missed &= ~pieces_with(missed, is_outside | (signs < 0))
        scores = np.where(missed | (is_found & stands_out), np.maximum(scores, _SURE), scores)
        if not is_found.any() or np.quantile(contrast[is_found], 0.75) < _CLEAR * self.noise:
            return scores

        is_gap = is_bare & (_shares(is_bare, is_found) < _SUREST_PATCH)
        is_shaded = is_gap & is_found & (contrast > self.noise) & is_smooth
        is_large = _filtered(is_shaded, cv2.MORPH_OPEN, width)
        is_large |= _filtered(is_gap & (scores > _SURE / 2), cv2.MORPH_OPEN, 2 * width + 1)
        is_gap &= ~pieces_with(is_gap & is_found, is_large | (signs > 0))
        return np.where(is_gap, -_SURE, scores)

    def is_mostly_covered(self) -> Mask:
        """Return the pixels in which little of the backdrop shows."""
        return ~self._with_blends(self.contrast < self.noise, 3)

    def _with_blends(self, is_bare: Mask, width: int = 5) -> Mask:
        """Add the pixels along an edge that are more like the bare side."""
        highest = _filtered(self.contrast, cv2.MORPH_DILATE, width)
        lowest = _filtered(self.contrast, cv2.MORPH_ERODE, width)
        is_beside = _filtered(is_bare, cv2.MORPH_DILATE, width)
        return is_bare | (is_beside & (self.contrast < 0.4 * highest + 0.6 * lowest))


def rim_of(shape: tuple[int, ...]) -> Mask:
    """Return the pixels along the edges."""
    rim, width = np.ones(shape[:2], np.bool_), min(shape[:2]) // 50 + 1
    rim[width:-width, width:-width] = False
    return rim


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("cyx,cyx->yx", first, second)


def _filtered(plane: Array, operation: int, width: int) -> Array:
    values = plane.view(np.uint8) if plane.dtype == np.bool_ else plane
    return cv2.morphologyEx(values, operation, np.ones((width, width), np.uint8)).view(plane.dtype)


def pieces_with(mask: Mask, seeds: Mask) -> Mask:
    """Return the connected pieces of a mask that hold a seed."""
    return _shares(mask, seeds) > 0


def _shares(mask: Mask, chosen: Mask) -> Floats:
    """Return, on each connected piece of a mask, the share of it that is chosen."""
    n_pieces, pieces = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    counts, areas = (np.bincount(pieces[m], minlength=n_pieces) for m in (mask & chosen, mask))
    return (counts / np.maximum(areas, 1)).astype(np.float32).take(np.asarray(pieces))
