"""What every command that segments does with its files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click

from segkit.batch.job import Outcome, Task
from segkit.batch.outputs import Outputs
from segkit.batch.plan import default_place, plan_targets
from segkit.batch.run import Batch
from segkit.cli import process
from segkit.cli.options import Running
from segkit.cli.recipe import recipe_of
from segkit.cli.report import Report
from segkit.cli.scheduler import connected_workers
from segkit.cli.terminal import is_stdout_lost
from segkit.errors import UsageError
from segkit.pipeline import Segmenter
from segkit.read.inputs import find_inputs
from segkit.read.masks import mask_files
from segkit.read.options import ReadOptions
from segkit.read.video import is_video


def segment_files(
    named: Sequence[Path],
    segmenter: Segmenter,
    reading: ReadOptions,
    outputs: Outputs,
    running: Running,
    *,
    protected: Sequence[Path] = (),
    default_output: str | None = "mean",
) -> None:
    """Check the outputs, segment every input and report. Exits with 1 if any input failed.

    `protected` are further files that results depend on, such as a model, or folders with a file
    for each input. `default_output` is the kind of file to write when none is asked for.
    """
    context = click.get_current_context()
    masks = [] if reading.mask is None else [reading.mask]
    inputs = find_inputs(named, recursive=running.recursive, ignored=[*outputs.paths, *masks])
    if any(map(is_video, named)):
        reading.check_suits_video()
        if running.scheduler:
            raise UsageError("a video's frames are read in turn; drop --scheduler")
    if default_output and not outputs.paths:
        place = default_place(inputs, outputs, str(context.info_name))
        outputs = replace(outputs, places={default_output: place})
    if outputs.image_format and not any(
        map(outputs.stated_suffix, outputs.places.keys() - {"labels"})
    ):
        raise UsageError(
            "--format is for -o, --distinct and --overlay; labels have --labels-format"
        )
    targets = plan_targets(inputs, outputs, chain(*map(mask_files, [*protected, *masks])))
    aids = [*masks, *(path for path in protected if path != context.params.get("model_path"))]
    with connected_workers(running) as workers, Report(inputs, running) as report:
        task = Task(segmenter, reading, outputs, on_frame=report.frame_done)
        may_fork, recipe = context.obj == process.MAY_FORK, recipe_of(context)
        batch = Batch(inputs, targets, task, running.as_json, may_fork, recipe, aids)

        def tell(outcome: Outcome) -> None:
            report.add(outcome)
            if is_stdout_lost() and not outputs.paths:  # Nobody would see the rest.
                context.exit(0)

        gathered = batch.run(tell, workers)
    report.conclude([*outputs.places.values()], gathered)
    context.exit(1 if report.n_failed else 0)
