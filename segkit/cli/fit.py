"""`segkit fit`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segkit.cli import options
from segkit.cli.groups import Command

if TYPE_CHECKING:
    from segkit.read.options import ReadOptions


@click.command("fit", cls=Command)
@options.inputs_argument
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="MODEL.json",
    help="The model to write.  [default: model.json, or a new name like it]",
)
@click.option(
    "--sheet",
    type=options.PATH,
    metavar="FILE",
    help="A contact sheet of what each cluster covers.",
)
@click.option("--meanshift", is_flag=True, help="Cluster by mean shift instead of k-means.")
@click.option(
    "--scribbles",
    type=options.PATH,
    metavar="PATH",
    multiple=True,
    help="Learn the classes from strokes, a colour for each. Give a file for each input, in order, "
    "or a folder in which some inputs have one under their own stem.",
)
@options.force_option
@options.kmeans_options
@options.meanshift_options
@options.feature_options
@options.reading_options
@options.running_options
def command(
    inputs: tuple[Path, ...],
    output: Path | None,
    sheet: Path | None,
    meanshift: bool,
    scribbles: tuple[Path, ...],
    force: bool,
    features: dict[str, Any],
    reading: ReadOptions,
    running: options.Running,
    **parameters: dict[str, Any],
) -> None:
    """Learn one set of classes from many images.

    Each INPUT is an image, a folder of them, a video or a Zarr array. Name the clusters with
    `segkit name`, and measure them with `segkit apply`.
    """
    from segkit.batch.plan import check_targets, unused_name
    from segkit.cli.models import describe
    from segkit.cli.report import note_passed_over
    from segkit.cli.scheduler import connected_workers
    from segkit.cli.terminal import ProgressBar
    from segkit.export import formats
    from segkit.model.fitting import fit_sources
    from segkit.read.inputs import find_inputs
    from segkit.read.masks import mask_files

    method = _method(meanshift, bool(scribbles), parameters)
    output = output or unused_name("model", ".json", may_exist=force)
    targets = [output, *filter(None, [sheet])]
    for path, allowed in zip(targets, (formats.MODEL, formats.PLOT), strict=False):
        allowed.of(path)
    aids = [path for place in (*scribbles, reading.mask) for path in mask_files(place)]
    listed = find_inputs(inputs, recursive=running.recursive, ignored=[output, *aids])
    sources = [item.path for item in listed.found]
    check_targets(targets, [*sources, *aids], may_exist=force)
    note_passed_over(listed, running)

    if scribbles:
        from segkit.model.teaching import teach

        model = teach(sources, scribbles, reading, features)
    else:
        if running.scheduler:  # Its workers have another working folder.
            reading = replace(reading, folder=Path.cwd())
        bar = ProgressBar(len(sources), len(sources) > 1 and not running.quiet)
        with connected_workers(running) as workers, bar:
            model = fit_sources(bar.track(sources), reading, features, method, workers)
    model.save(output)
    if sheet:
        from segkit.export.images import write_figure
        from segkit.model.contact_sheet import sheet_of

        write_figure(sheet, sheet_of(model, sources, reading))
    describe(model, targets, quiet=running.quiet, as_json=running.as_json)


def _method(meanshift: bool, has_scribbles: bool, parameters: dict[str, dict[str, Any]]) -> object:
    import segkit

    source_of = click.get_current_context().get_parameter_source
    asked = {
        group
        for group, values in parameters.items()
        if any(source_of(name) is click.core.ParameterSource.COMMANDLINE for name in values)
    }
    asked |= {"meanshift_parameters"} if meanshift else set()
    if len(asked) + has_scribbles > 1:
        raise click.UsageError("choose one method: k-means (-k), --meanshift or --scribbles")
    if "meanshift_parameters" in asked:
        return segkit.MeanShift(**parameters["meanshift_parameters"])
    return segkit.KMeans(**parameters["kmeans_parameters"])
