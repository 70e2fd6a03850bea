"""The files beside an image that say where it lies on a map, or which pixels count."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

_IN_PLACE_OF_SUFFIX = (".wld", ".prj", ".tab", ".aux", ".hdr", ".sgrd", ".ige", ".clr")
_AFTER_SUFFIX = (".aux.xml", ".msk", ".ovr", ".hdr", "w")


def sidecars_of(images: Iterable[Path]) -> dict[Path, list[Path]]:
    """Return each image's sidecars. A folder is listed once, which spares a network disk."""

    @cache
    def names_in(folder: Path) -> dict[str, str]:
        with suppress(OSError):
            return {name.lower(): name for name in sorted(os.listdir(folder))}  # noqa: PTH208
        return {}

    def of(image: Path) -> list[Path]:
        stem, suffix, present = image.stem.lower(), image.suffix.lower(), names_in(image.parent)
        world_file = f"{suffix[:2]}{suffix[-1:]}w"  # As in .tfw and .jgw.
        names = [stem + ending for ending in (*_IN_PLACE_OF_SUFFIX, world_file)]
        names += [stem + suffix + ending for ending in _AFTER_SUFFIX]
        return [image.with_name(present[name]) for name in names if name in present]

    return {image: of(image) for image in images}


def with_sidecars(images: Iterable[Path]) -> list[Path]:
    return [path for image, own in sidecars_of(images).items() for path in (image, *own)]
