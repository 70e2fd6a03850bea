"""A model as a method: on an image, on tiles, and on the frames of a video."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from segkit.features.pixels import PixelFeatures
from segkit.image import Image
from segkit.image.tiled import TiledImage
from segkit.image.tiles import Tile, cropped
from segkit.image.value_range import ValueRange
from segkit.labels.labelling import label_pixels
from segkit.labels.record import Kind
from segkit.labels.tally import Tally
from segkit.methods._specks import without_specks
from segkit.model.blocks import label_blocks, whole_blocks
from segkit.model.parameters import Parameters
from segkit.segmentation import Segmentation
from segkit.support import checks
from segkit.tiled.lazy import LazySegmentation
from segkit.tiled.streamed import StreamedLabels


@dataclass(frozen=True)
class ApplyModel:
    """`unknown` and `noise` are as in `Model.apply_video`."""

    model: Parameters
    unknown: bool = True
    noise: float | None = None

    def __post_init__(self) -> None:
        if self.noise is not None:
            checks.not_negative("noise", self.noise)

    def segment(self, image: Image, *, min_size: int = 1) -> Segmentation:
        seg = self.label_tile(Tile.whole(image))
        return without_specks(seg, min_size, renumber=False)

    def segment_tiles(self, image: TiledImage) -> LazySegmentation:
        self.model.kind.check(image.header, is_raw=self._is_raw)
        legend, margin = self.model.classes.legend, self.model.reach
        if margin:
            image = replace(image, tile_shape=whole_blocks(image.tile_shape))
        tiles = StreamedLabels(
            lambda: image.with_range(self._range_for(image)),
            self.label_tile,
            len(legend.names) - 1,
            margin,
        )
        return LazySegmentation(tiles, Kind.CLASS, legend=legend)

    def segment_frames(
        self, frames: Iterable[Image], *, min_size: int = 1
    ) -> Iterator[Segmentation]:
        from segkit.model.flicker import without_flicker

        for frame, held in without_flicker(map(self._scaled, frames), self.noise):
            seg = self.segment(held, min_size=min_size)
            if held is not frame:
                seg = replace(seg, image=frame, tally=Tally.of(frame, seg.labels, seg.n_labels))
            yield seg

    def label_tile(self, tile: Tile) -> Segmentation:
        model, image, unknown = self.model, self._scaled(tile.image), bool(self.unknown)
        space, legend = replace(model.space, value_range=image.value_range), model.classes.legend
        arranged, n_labels = model.kind.arranged(image), len(legend.names) - 1
        in_order, tally = tile._replace(image=arranged), None
        if model.reach:
            labels = label_blocks(in_order, model, space, unknown)
        else:
            features = PixelFeatures.of(in_order, space)
            labels, tally = label_pixels(features, model.classifiers[unknown], n_labels)
        # The result keeps the input's order of bands, in which the model's space may not hold.
        own_space = space if arranged is image else None
        core = image if tile.own == tile.window else cropped(image, tile.core)
        if tally is None or own_space is None:
            tally = Tally.of(core, labels, n_labels)
        return Segmentation(core, labels, tally, Kind.CLASS, feature_space=own_space, legend=legend)

    @property
    def _is_raw(self) -> bool:
        return self.model.space.space == "bands"

    def _scaled(self, image: Image) -> Image:
        """Return the image with the black and white that the model gives it."""
        self.model.kind.check(image, is_raw=self._is_raw)
        return replace(image, stated_range=self._range_for(image))

    def _range_for(self, image: Image | TiledImage) -> ValueRange:
        return self.model.kind.range_for(image, self.model.space.value_range, is_raw=self._is_raw)
