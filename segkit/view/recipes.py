"""What the page can ask for. A recipe makes a result, and names the command that does too."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, Any, ClassVar, Literal, Protocol, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

import segkit
from segkit.draw.palette import colors_of
from segkit.segmentation import Segmentation
from segkit.support.arrays import Array
from segkit.view.patch import Count, Index
from segkit.view.picture import Picture
from segkit.view.result import Result

Point = tuple[Index, Index]
Points = Annotated[tuple[Point, ...], Meta(max_length=10_000)]
Size = Annotated[float, Meta(gt=0, le=1e12)]
Command = list[str]
Made = TypeVar("Made")
_PAST_THE_GREYS = 100


class Workshop(Protocol):
    """What a recipe needs of the session."""

    def picture(self, index: int) -> Picture: ...
    def result(self, recipe: Recipe) -> Result: ...
    def remembered(self, key: Hashable, make: Callable[[], Made]) -> Made: ...
    def arguments(self, indices: Sequence[int]) -> Command: ...


class Recipe(Struct, frozen=True, kw_only=True, tag_field="method", forbid_unknown_fields=True):
    picture: Index
    draft: bool = False
    """Whether a rough result will do, where the exact one is slow."""
    flags: ClassVar[dict[str, str]] = {}
    """The command's option for each setting."""

    def run(self, shop: Workshop) -> Result:
        raise NotImplementedError

    def commands(self, shop: Workshop, result: Result) -> list[Command]:
        """Return the commands to run in turn. The last still lacks its outputs."""
        defaults = type(self)(picture=self.picture)
        command = ["segkit", str(self.__struct_config__.tag), *shop.arguments([self.picture])]
        for name, flag in self.flags.items():
            if (value := getattr(self, name)) != getattr(defaults, name):
                command += self._spelled(name, flag, value)
        return [command]

    def _spelled(self, name: str, flag: str, value: Any) -> Command:
        if isinstance(value, tuple):
            return [word for item in value for word in (flag, ",".join(map(str, item)))]
        return [flag] if value is True else [flag, str(value).removesuffix(".0")]

    def _segmented(self, shop: Workshop, method: Any, **options: Any) -> Result:
        picture = shop.picture(self.picture)
        return Result(picture, segkit.segment(picture.image, method, **options))


class Objects(Recipe, frozen=True, tag="segment"):
    regions: Count | None = None
    diameter: Size | None = None
    flags: ClassVar = {"regions": "--regions", "diameter": "--diameter"}

    def run(self, shop: Workshop) -> Result:
        method = segkit.SpatialMeanShift(diameter=self.diameter)
        if self.regions is None:
            result = self._segmented(shop, method)
            assert result.seg.tree is not None
            result.facts["mostRegions"] = len(result.seg.tree.leaves) - 1
            return result
        usual = shop.result(replace(self, regions=None))
        if self.regions > usual.facts["mostRegions"]:  # The method may then look closer.
            finer = self._segmented(shop, method, n_regions=self.regions)
            return Result(usual.picture, finer.seg, usual.facts)
        return Result(usual.picture, usual.seg.cut(self.regions), usual.facts)


class Clusters(Recipe, frozen=True):
    space: Literal["lab", "rgb", "luv", "hsv", "gray", "bands"] | None = None
    spatial_weight: Annotated[float, Meta(ge=0, le=100)] = 0.0
    texture: bool = False
    flags: ClassVar = {
        "space": "--space",
        "spatial_weight": "--spatial-weight",
        "texture": "--texture",
    }

    def _clustered(self, shop: Workshop, method: Any) -> Result:
        features = {name: getattr(self, name) for name in Clusters.flags}
        picture = shop.picture(self.picture)
        seg = segkit.segment(picture.draft if self.draft else picture.image, method, **features)
        return Result(picture, seg, is_draft=self.draft)


class KMeans(Clusters, frozen=True, tag="kmeans"):
    k: Annotated[int, Meta(ge=1, le=256)] = 8
    flags: ClassVar = {"k": "-k"} | Clusters.flags

    def run(self, shop: Workshop) -> Result:
        return self._clustered(shop, segkit.KMeans(self.k))


class MeanShift(Clusters, frozen=True, tag="meanshift"):
    bandwidth: Size | None = None
    flags: ClassVar = {"bandwidth": "--bandwidth"} | Clusters.flags

    def run(self, shop: Workshop) -> Result:
        result = self._clustered(shop, segkit.MeanShift(self.bandwidth))
        assert result.seg.feature_space is not None
        result.facts["span"] = float(result.seg.feature_space.span)
        return result


class Superpixels(Recipe, frozen=True, tag="superpixels"):
    count: Annotated[int, Meta(ge=1, le=100_000)] = 400
    compactness: Size = 10.0
    flags: ClassVar = {"count": "-n", "compactness": "--compactness"}

    def run(self, shop: Workshop) -> Result:
        return self._segmented(shop, segkit.Superpixels(self.count, self.compactness))


class Counting(Recipe, frozen=True, tag="count"):
    diameter: Size | None = None
    min_size: Count = 1
    drop_edge: bool = False
    add: Points = ()
    remove: Points = ()
    flags: ClassVar = {
        "diameter": "--diameter",
        "min_size": "--min-size",
        "drop_edge": "--drop-edge",
        "remove": "--remove",
        "add": "--add",
    }

    def run(self, shop: Workshop) -> Result:
        if not (self.add or self.remove):
            method = segkit.Particles(self.diameter)
            found = self._segmented(shop, method, min_size=self.min_size, drop_edge=self.drop_edge)
            return Result(found.picture, found.seg, tints=self._tints(found.seg))
        found = shop.result(replace(self, add=(), remove=()))
        seg = segkit.correct_objects(found.seg, add=self.add, remove=self.remove)
        before = found.seg.labels
        gone = {0, *(before[y, x] for x, y in self.remove)}
        added = [int(seg.labels[y, x]) if before[y, x] in gone else 0 for x, y in self.add]
        facts = {"found": found.seg.n_labels, "added": added}
        return Result(found.picture, seg, facts, self._tints(seg))

    def _tints(self, seg: Segmentation) -> Array:
        """Colour objects by where they are, since each correction numbers them afresh."""
        return colors_of(_PAST_THE_GREYS + seg.extents.boxes[:, :2] @ (1, 7919))


class Cutout(Recipe, frozen=True, tag="cutout"):
    box: tuple[Index, Index, Index, Index] | None = None
    keep: Points = ()
    drop: Points = ()
    flags: ClassVar = {"box": "--box", "keep": "--keep", "drop": "--drop"}

    def run(self, shop: Workshop) -> Result:
        picture = shop.picture(self.picture)
        cutter = shop.remembered(
            (picture, self.box), lambda: segkit.Cutter(picture.image, self.box)
        )
        if not self.draft:
            return Result(picture, cutter.cut(self.keep, self.drop))
        small = picture.draft
        subject = cutter.preview(self.keep, self.drop, size=(small.width, small.height))
        return Result(picture, Segmentation.from_labels(small, subject), is_draft=True)

    def _spelled(self, name: str, flag: str, value: Any) -> Command:
        return super()._spelled(name, flag, (value,) if name == "box" else value)
