"""What `apply` does with a video."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

import click

from segkit.batch.outputs import Outputs
from segkit.batch.plan import unused_name
from segkit.batch.reading import Reading
from segkit.cli.files import mask_files
from segkit.cli.options import Running
from segkit.cli.report import in_full
from segkit.cli.terminal import ProgressBar, say
from segkit.io.summary import Summary
from segkit.io.text import printable, storable
from segkit.io.video import Video
from segkit.model.footage import Footage
from segkit.model.model import Applier


def apply_to_video(
    path: Path,
    applier: Applier,
    noise: float | None,
    model_path: Path,
    reading: Reading,
    outputs: Outputs,
    running: Running,
) -> None:
    if running.scheduler:
        raise click.UsageError("a video's frames depend on one another; drop --scheduler")
    reading.check_suits_video()
    video = Video.open(path)
    if not outputs.paths:
        place = unused_name(f"{path.stem}-apply", ".mp4", may_exist=outputs.force)
        outputs = replace(outputs, places={"mean": place})
    footage = Footage(video, applier, reading, outputs, noise)
    footage.check([model_path, *mask_files(reading.mask)])
    with ProgressBar(video.n_frames, not running.quiet) as bar:
        average, n_frames = footage.run(bar.advance)

    summary = Summary.of(average)
    if running.as_json:
        labels = [{"label": x.label, "name": x.name, "share": x.share} for x in summary.lines]
        size = {"width": summary.width, "height": summary.height, "n_frames": n_frames}
        say(json.dumps({"file": storable(path), **size, "labels": labels}))
    elif not running.quiet:
        say(in_full(f"{printable(path)}, average of {n_frames:,} frames", summary))
    if not running.quiet:
        say(f"Wrote {', '.join(map(printable, dict.fromkeys(outputs.paths)))}", err=True)
