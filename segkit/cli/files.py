"""What `segment`, `kmeans`, `meanshift` and `apply` do with their files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from segkit.batch import UsageError
from segkit.batch.inputs import find_inputs, is_folder, pictures_in
from segkit.batch.job import Job, Recipe, Segmenter
from segkit.batch.outputs import Outputs
from segkit.batch.plan import default_place, plan_targets
from segkit.batch.reading import Reading
from segkit.batch.run import Batch
from segkit.cli import process
from segkit.cli.options import Running
from segkit.cli.report import Report
from segkit.cli.scheduler import connected_workers
from segkit.io.text import about_file


def segment_files(
    named: Sequence[Path],
    segmenter: Segmenter,
    reading: Reading,
    outputs: Outputs,
    running: Running,
    *,
    protected: Sequence[Path] = (),
    job_type: type[Job] = Job,
) -> None:
    """Check the outputs, segment every input and report. Exits with 1 if any input failed.

    `protected` are further files that no output may replace, such as a model.
    """
    context = click.get_current_context()
    masks = [] if reading.mask is None else [reading.mask]
    inputs = find_inputs(named, recursive=running.recursive, ignored=[*outputs.paths, *masks])
    if not outputs.paths:
        place = default_place(inputs, outputs, str(context.info_name))
        outputs = replace(outputs, places={"mean": place})
    if outputs.picture_format and not any(
        map(outputs.stated_suffix, outputs.places.keys() - {"labels"})
    ):
        raise UsageError(
            "--format is for -o, --distinct and --overlay; labels have --labels-format"
        )
    targets = plan_targets(inputs, outputs, [*protected, *mask_files(reading.mask)])
    # Each job takes a copy of the segmenter to its process, so it should be a small one.
    may_fork = context.obj == process.MAY_FORK and isinstance(segmenter, Recipe)
    batch = Batch(inputs, targets, segmenter, reading, outputs, running.as_json, may_fork, job_type)
    with connected_workers(running) as workers, Report(inputs, running) as report:
        gathered = batch.run(report.add, workers)
    report.conclude([*outputs.places.values()], gathered)
    context.exit(1 if report.n_failed else 0)


def mask_files(mask: Path | None) -> list[Path]:
    if mask is None:
        return []
    with about_file(mask):
        mask.stat()  # A missing mask is one error, not one for each input.
        return list(pictures_in(mask, recursive=True)) if is_folder(mask) else [mask]
