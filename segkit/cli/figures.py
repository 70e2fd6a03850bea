"""`segkit figures`."""

from pathlib import Path

import click

from segkit.cli import options
from segkit.cli.groups import Command
from segkit.cli.terminal import say
from segkit.figures import NAMES, render
from segkit.support.text import printable


@click.command("figures", cls=Command, epilog="\b\nNames:\n  " + "\n  ".join(NAMES))
@click.argument("names", metavar="[NAME]...", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "-o",
    "--output",
    "folder",
    type=options.PATH,
    default="figures",
    metavar="FOLDER",
    show_default=True,
    help="Where to write NAME.png.",
)
@options.force_option
@click.option("-q", "--quiet", is_flag=True, help="Do not list the files.")
def command(names: tuple[str, ...], folder: Path, force: bool, quiet: bool) -> None:
    """Draw the figures that explain the methods: the named ones, or all twelve."""
    from segkit.batch.plan import check_targets
    from segkit.export.atomic import atomic_file

    paths = {name: folder / f"{name}.png" for name in names or NAMES}
    check_targets(paths.values(), [], may_exist=force)
    for name, path in paths.items():
        png = render(name)
        with atomic_file(path) as file:
            file.write(png)
        if not quiet:
            say(printable(path))
