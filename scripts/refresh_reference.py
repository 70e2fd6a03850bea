"""Write docs/cli.md from the commands' --help, and docs/api.md from the docstrings."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click

import segkit
from segkit.cli import COMMANDS, cli

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOTE = "<!-- Written by scripts/refresh_reference.py. -->"
_SECTIONS = {
    "Images": "segment SpatialMeanShift Particles Superpixels Segmentation mean_shift_filter "
    "read_image Image pixel_features correct_objects",
    "Cut-outs": "Cutout Cutter",
    "Points": "KMeans MeanShift Whitener BayesClassifier elbow crosscheck matrix_power distances",
    "Models": "fit Model paint_strokes",
    "Plots": "plot",
    "Errors and threads": "SegkitError SegkitWarning threads",
}
# Members that other modules of segkit need, and users do not.
_INTERNAL = {
    *("checked_n_clusters", "classes", "classifiers", "climb_for", "cluster_pixels", "extents"),
    *(
        "landmarks",
        "n_valid",
        "row_labels",
        "rows",
        "runs",
        "segment",
        "segment_tiles",
        "shapes",
        "reach",
        "spread",
    ),
    *("masked", "require_pixels", "samples", "valid_in"),
}


def cli_page() -> str:
    root = click.Context(cli, info_name="segkit", terminal_width=100, **cli.context_settings)
    parts = ["# Command line", NOTE, f"```text\n{root.get_help()}\n```"]
    first_users: dict[str, str] = {}
    for name in COMMANDS:
        text = click.Context(cli.get_command(root, name), root, name).get_help()
        own, shared = [], []
        for block in text.split("\n\n"):
            owner = first_users.setdefault(block, name)
            if owner != name and re.match(r"(?!Options)\S.*:\n", block):
                shared.append(f"{re.split(r':| [(]', block)[0]}: as in [{owner}](#{owner}).")
            else:
                own.append(block)
        parts += [f"## {name}", "```text\n" + "\n\n".join(own) + "\n```"]
        parts += [" ".join(shared)] if shared else []
    return "\n\n".join(parts) + "\n"


def api_page() -> str:
    listed = [name for names in _SECTIONS.values() for name in names.split()]
    assert sorted(listed) == sorted(segkit.__all__), "give every public name a section"
    parts = ["# Python API", NOTE, "Every name is reached from `import segkit`."]
    for title, names in _SECTIONS.items():
        parts.append(f"## {title}")
        for name in names.split():
            parts += _described(name, getattr(segkit, name))
    return "\n\n".join(parts) + "\n"


def _described(name: str, thing: Any) -> Iterator[str]:
    yield f"### {name}"
    is_made_by_users = callable(thing) and thing not in (segkit.Segmentation, segkit.Model)
    is_error = isinstance(thing, type) and issubclass(thing, Exception)
    yield _entry(name, thing) if is_made_by_users and not is_error else _prose(thing)
    if inspect.ismodule(thing):
        yield from (_entry(f"{name}.{n}", getattr(thing, n)) for n in thing.__all__)
    elif isinstance(thing, type) and not is_error:
        rows = [
            f"- `{_call(member_name, member)}` {_prose(member, inline=True)}".rstrip()
            for member_name, member in inspect.getmembers(thing)
            if not member_name.startswith("_")
            and member_name not in _INTERNAL
            and (callable(member) or isinstance(member, property | cached_property))
        ]
        yield from ["\n".join(rows)] if rows else []


def _entry(name: str, thing: Any) -> str:
    return f"`{_call(name, thing)}`\n\n{_prose(thing)}".rstrip()


def _call(name: str, thing: Any) -> str:
    if not callable(thing):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def _prose(thing: Any, inline: bool = False) -> str:
    """Return a docstring as Markdown, with its arguments and attributes as lists."""
    text = re.sub(r"\n {8}", " ", inspect.getdoc(thing) or "")
    example = re.search(r"\n\nExample:\n((?: {4}.*\n?)+)", text)
    text = text.replace(example[0], "\n\nEXAMPLE\n") if example else text
    text = re.sub(
        r"(?m)^(Returns|References):((?:\n {4}.*)+)", lambda m: " ".join(m[0].split()), text
    )
    text = re.sub(r"^Args:\n", "", text, flags=re.MULTILINE)
    text = re.sub(r"^ {4}([\w, ]+):", r"- `\1`:", text, flags=re.MULTILINE)
    text = re.sub(r":\n {4}", ": ", text).replace(":\n- ", ":\n\n- ")
    if example:
        text = text.replace("EXAMPLE", f"```pycon\n{textwrap.dedent(example[1]).strip()}\n```")
    text = text.strip()
    return re.sub(r"\n+", "\n  ", text) if inline else text


PAGES = {"cli.md": cli_page, "api.md": api_page}

if __name__ == "__main__":
    for file_name, page in PAGES.items():
        (DOCS / file_name).write_text(page(), "utf-8")
