"""Naming every output and checking it, before any work starts."""

import os
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from segkit.batch import frames
from segkit.batch.outputs import KINDS, Outputs, Targets
from segkit.errors import SegkitError, UsageError
from segkit.export import formats
from segkit.export.atomic import check_writable
from segkit.export.drafts import remove_stale_drafts
from segkit.export.guard import Guard
from segkit.read.inputs import Input, Inputs
from segkit.read.sidecars import with_sidecars
from segkit.read.video import is_video
from segkit.support.text import about_file, printable


def default_place(inputs: Inputs, outputs: Outputs, word: str) -> Path:
    """Return a new name in the current folder: `photo-kmeans.png`, or `segkit-kmeans` for many."""
    if inputs.is_several:
        return Path(f"segkit-{word}")
    source = inputs.found[0].path
    may_exist = outputs.force or outputs.skip_existing
    suffix = ".mp4" if is_video(source) else outputs.suffix("mean", source)
    return unused_name(f"{source.stem}-{word}", suffix, may_exist=may_exist)


def unused_name(stem: str, suffix: str, *, may_exist: bool) -> Path:
    names = (Path(f"{stem}-{n}{suffix}" if n > 1 else stem + suffix) for n in count(1))
    return next(name for name in names if may_exist or not os.path.lexists(name))


def unused_beside(path: Path, word: str) -> Path:
    return unused_name(str(path.with_name(f"{path.stem}-{word}")), path.suffix, may_exist=False)


def plan_targets(inputs: Inputs, outputs: Outputs, protected: Iterable[Path] = ()) -> list[Targets]:
    """Return each input's own files by kind, having checked that all outputs can be written.

    Neither the inputs nor the `protected` files, such as masks, may be replaced.
    """
    for kind, path in outputs.gathered.items():
        (formats.COCO if kind == "coco" else formats.TABLE).of(path)
    plans: list[Targets] = [{} for _ in inputs.found]
    folders = Counter(os.path.realpath(place) for place in outputs.places.values())
    video = _only_video(inputs, outputs)
    later_frames: set[Path] = set()
    for kind, place in outputs.places.items():
        is_shared = folders[os.path.realpath(place)] > 1
        if video is not None:
            plans[0][kind] = first = _for_video(place, video, kind, outputs, is_shared)
            later_frames |= set() if is_video(first) else {*frames.existing_frames(first)} - {first}
        elif _is_folder(kind, place, outputs, inputs.is_several):
            for targets, item in zip(plans, inputs.found, strict=True):
                targets[kind] = _within(place, item, kind, outputs, is_shared)
        else:
            plans[0][kind] = place
    own_files = [*(path for targets in plans for path in targets.values()), *sorted(later_frames)]
    pictures = filter(inputs.would_take, own_files)  # Folders of outputs were not looked into.
    check_targets(
        [*own_files, *outputs.gathered.values()],
        [*(item.path for item in inputs.found), *protected, *(pictures if outputs.force else ())],
        may_exist=outputs.force or outputs.skip_existing,
    )
    return plans


def check_targets(targets: Iterable[Path], inputs: Iterable[Path], *, may_exist: bool) -> None:
    """Refuse an output that is an input, is named twice, cannot be written, or exists unasked.

    If all is well, the drafts that killed runs left beside the outputs are removed.
    """
    targets, inputs = list(targets), list(inputs)
    guard = Guard(with_sidecars(inputs))
    seen: set[str] = set()
    existing = []
    for target in targets:
        with about_file(target):
            guard.check(target)
            real = os.path.realpath(target)
            if real in seen:
                raise UsageError("two outputs have this name; give each its own")
            seen.add(real)
            check_writable(Path(real))
            existing += [target] if target.exists() else []
    if existing and not may_exist:
        others = f", as do {len(existing) - 1} more" if len(existing) > 1 else ""
        resume = ", --skip-existing to resume" if len(inputs) > 1 else ""
        raise SegkitError(
            f"{printable(existing[0])} exists{others}; "
            f"use --force to overwrite{resume}, or choose another name"
        )
    remove_stale_drafts(targets)


def _is_folder(kind: str, place: Path, outputs: Outputs, is_several: bool) -> bool:
    with about_file(place):
        # A pattern like *.jpg should not mean something else when it matches just one file.
        if place.is_dir() or not place.suffix:
            return True
        if is_several:
            if any(place.suffix.lower() in known.suffixes for known in KINDS.values()):
                raise UsageError("with several inputs, this must name a folder")
            return True
        suffix, stated = KINDS[kind].of(place), outputs.stated_suffix(kind)
        if stated is not None and suffix.replace(".tiff", ".tif").replace("jpeg", "jpg") != stated:
            raise UsageError(f"this name contradicts the format {stated[1:]}; drop one of them")
        return False


def _within(folder: Path, item: Input, kind: str, outputs: Outputs, is_shared: bool) -> Path:
    """Name an output after its input, adding the kind where other files have that name too."""
    stem = folder / item.stem
    is_beside_input = os.path.realpath(stem.parent) == os.path.realpath(item.path.parent)
    tag = f"-{kind}" if is_shared or is_beside_input else ""
    return stem.with_name(stem.name + tag + outputs.suffix(kind, item.path))


def _only_video(inputs: Inputs, outputs: Outputs) -> Path | None:
    if not any(is_video(item.path) for item in inputs.found):
        return None
    if inputs.is_several:
        raise UsageError("a video must be the only input; run once for each")
    if outputs.coco or outputs.skip_existing:
        raise UsageError("--coco and --skip-existing are for images, not for a video")
    return inputs.found[0].path


def _for_video(place: Path, video: Path, kind: str, outputs: Outputs, is_shared: bool) -> Path:
    """Return the video to write, or the first frame's file."""
    if is_video(place):
        formats.VIDEO.of(place)
        if KINDS[kind] is not formats.IMAGE:
            raise UsageError(f"a video cannot hold the {kind}; name a folder for the frames")
        if kind == "subject" and outputs.crop:
            raise UsageError("the frames of a video have one size; drop --crop, or name a folder")
        return place
    with about_file(place):
        if not place.is_dir() and place.suffix:
            choices = ", ".join(formats.VIDEO.suffixes)
            raise UsageError(f"name a folder for the frames, or a video: {choices}")
    tag = f"-{kind}" if is_shared else ""
    return place / f"{video.stem}-{frames.FIRST}{tag}{outputs.suffix(kind, video)}"
