"""The command line: one module per command, each imported only when it is run."""

import sys
import warnings
from importlib import import_module
from typing import Any, NoReturn

import click

from segkit import __version__
from segkit.cli import ending, process, terminal
from segkit.cli.terminal import complain
from segkit.errors import SegkitError, SegkitWarning, UsageError, cause_of, follows_interruption

COMMANDS = {
    "segment": "Find the objects in images.",
    "superpixels": "Cut images into small, compact regions.",
    "kmeans": "Cluster colours into k groups.",
    "meanshift": "Cluster colours, without choosing how many groups.",
    "cutout": "Cut a subject out, with a box, a few clicks or no hint.",
    "count": "Count and measure many small objects.",
    "measure": "Measure the objects of a label map from any tool.",
    "view": "See results in the browser, and correct them by pointing.",
    "fit": "Learn one set of classes from many images.",
    "name": "Name the classes of a model.",
    "apply": "Measure a model's classes in images or a video.",
    "elbow": "Suggest k for an image or a table of points.",
    "crosscheck": "Compare this k-means with OpenCV's.",
    "figures": "Draw the figures that explain the methods.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"segkit.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def main(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Run a command. Errors take one line: status 1 is bad input, and 2 is bad usage."""
        try:
            with warnings.catch_warnings(action="always", category=SegkitWarning):
                warnings.showwarning = lambda message, *_, **__: complain("warning", message)
                status = super().main(*args, **{**kwargs, "standalone_mode": False})
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            status = 2
        except click.ClickException as error:
            complain("error", " ".join(error.format_message().split()))
            status = error.exit_code
        except SegkitError as error:
            complain("error", error)
            status = 2 if isinstance(error, UsageError) else 1
        except (ImportError, MemoryError, OSError) as error:
            complain("error", cause_of(error))
            status = 1
        except Exception as error:
            if not (isinstance(error, click.Abort) or follows_interruption(error)):
                raise
            ending.announce_interruption()
            status = ending.INTERRUPTED
        if failure := terminal.failure_of_stdout():
            complain("error", f"cannot print the results: {failure.strerror}".lower())
            status = status or 1
        sys.exit(status)


@click.group(
    "segkit",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Segment, count and measure what is in images.

    Start with `segkit segment photo.jpg`. Every command has its own --help.
    """


def main() -> None:
    """Run the command line as this process's only job."""
    process.prepare()
    cli(prog_name="segkit", obj=process.MAY_FORK if sys.platform == "linux" else None)
