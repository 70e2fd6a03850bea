"""The method that cuts one subject out."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike

from segkit.image import Image
from segkit.methods.cutout.cutter import Cutter
from segkit.methods.cutout.hints import Places
from segkit.read.options import Source
from segkit.segmentation import Segmentation


@dataclass(frozen=True)
class Cutout:
    """Cut one subject out of an image. It gets label 1, and the rest is 0.

    A small network guesses the subject at its own scale, and colours sharpen the guess. The
    result's `cutout` and `save_cutout` have soft alpha, and no fringe of the old background.
    With no box and nothing to keep, the subject is what stands clear of the image's edges.

    Args:
        box: (left, top, right, bottom) around the subject; the tighter, the better. The last
            two lie just outside it, as in a slice.
        keep: Places on the subject: clicks (x, y), and strokes, which are lists of those. Each is
            obeyed, and corrects its surroundings. One outside the box widens it.
        drop: Likewise, places that are not the subject.
        scribbles: Strokes as an image of the same size: green or 1 to keep, red or 2 to drop.
            A folder holds one for each input, under its stem.

    Example:
        >>> image = np.full((60, 80, 3), 255, np.uint8)
        >>> image[20:40, 30:60] = (0, 0, 200)
        >>> seg = segkit.segment(image, segkit.Cutout())
        >>> seg.areas, seg.cutout(crop=True).shape
        (array([4200,  600]), (20, 30, 4))

    References:
        Xu et al., "Deep interactive object selection", 2016. Forte and Pitié, "Approximate fast
        foreground colour estimation", 2021.
    """

    box: ArrayLike | None = None
    keep: Places = ()
    drop: Places = ()
    scribbles: Source | None = None

    def segment(self, image: Image) -> Segmentation:
        return Cutter(image, self.box).cut(self.keep, self.drop, self.scribbles)
