"""`segkit name`."""

from pathlib import Path

import click

from segkit.cli import options
from segkit.cli.groups import Command


@click.command("name", cls=Command)
@click.argument("model_path", metavar="MODEL.json", type=options.PATH)
@click.argument("classes", metavar="[NAME=N,N,...]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="MODEL.json",
    help="Write the named model here, and leave the first as it is.",
)
@options.force_option
@options.json_option
def command(
    model_path: Path, classes: tuple[str, ...], output: Path | None, force: bool, as_json: bool
) -> None:
    """Name the clusters of a model, as in `segkit name model.json stain=2,3 glass=1`.

    Clusters with one name are one class, and nothing is refitted. Without names, this lists the
    clusters.
    """
    from segkit.batch.plan import check_targets
    from segkit.cli.models import describe
    from segkit.export import formats
    from segkit.model.model import Model

    model = Model.load(model_path).named(_parsed(classes))
    if output:
        formats.MODEL.of(output)
        check_targets([output], [model_path], may_exist=force)
    written = [output or model_path] if output or classes else []
    for path in written:
        model.save(path)
    describe(model, written, quiet=False, as_json=as_json)


def _parsed(classes: tuple[str, ...]) -> dict[str, list[int]]:
    members: dict[str, list[int]] = {}
    for text in classes:
        name, _, numbers = text.rpartition("=")
        if not name.strip() or not all(part.strip().isdecimal() for part in numbers.split(",")):
            raise click.UsageError(f"expected a class as NAME=N,N,..., not {text!r}")
        members.setdefault(name, []).extend(map(int, numbers.split(",")))
    return members
