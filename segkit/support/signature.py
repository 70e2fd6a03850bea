"""The mark in segkit's own files, by which a later run knows that they are no inputs."""

from pathlib import Path

SIGNATURE = "Written by segkit"
LEDGER = ".made-by-segkit"
"""The name of the file that says how the outputs around it were made."""


def is_signed(path: Path) -> bool:
    """Whether segkit wrote this file."""
    try:
        with path.open("rb") as file:
            return SIGNATURE.encode() in file.read(512)
    except OSError:  # Reading it as an image will say what is wrong.
        return False
