"""`segkit view`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from segkit.cli import options
from segkit.cli.groups import Command, Number

if TYPE_CHECKING:
    from segkit.read.options import ReadOptions

_PORT = Number("a port from 0 to 65535", int, lambda number: 0 <= number <= 65535)


@click.command("view", cls=Command)
@options.inputs_argument
@click.option("-r", "--recursive", is_flag=True, help="Look in subfolders too.")
@click.option(
    "--port", type=_PORT, default=0, metavar="N", help="The port to use.  [default: a free one]"
)
@click.option("--no-open", is_flag=True, help="Only print the address, as for an SSH tunnel.")
@options.reading_options
def command(
    inputs: tuple[Path, ...], recursive: bool, port: int, no_open: bool, reading: ReadOptions
) -> None:
    """See results in the browser, and correct them by pointing.

    Each INPUT is an image or a folder of them. The page is served to this machine alone, until
    you press Ctrl-C. It changes no file: results are saved as downloads.
    """
    import threading
    import webbrowser

    from segkit.cli.terminal import complain, say
    from segkit.view.server import Server
    from segkit.view.session import Session

    session = Session(inputs, reading, _reading_flags(), recursive=recursive)
    with Server(session, port) as server:
        say(server.address)
        complain("note", "the page is at this address until you press Ctrl-C")
        if not no_open:  # Some launchers return only when the browser closes.
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.run()


def _reading_flags() -> list[str]:
    """Return the reading options as they could be typed, for the commands that the page shows."""
    context, flags = click.get_current_context(), []
    for option in context.command.params:
        value = context.params[str(option.name)] if option.expose_value else None
        if getattr(option, "heading", "") != "Reading" or value is None or value is False:
            continue
        text = ",".join(map(str, value)).rstrip(",") if isinstance(value, tuple) else value
        flags.append(option.opts[0] if value is True else f"{option.opts[0]}={text}")
    return flags
