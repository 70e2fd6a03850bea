"""The options that outputs were made with, which a resumed run must share."""

import json
from collections.abc import Mapping
from typing import Any

from segkit.errors import SegkitError
from segkit.support.text import printable

Recipe = Mapping[str, Any]
"""Plain JSON values by an option's name, with the "command", the "model" and the "version"."""

_CHOSEN_LABELS = {"mask", "cutout", "geojson", "table", "coco", "counts"}
# Every other option bears on every kind of output.
_ONLY_FOR = {
    "--label": _CHOSEN_LABELS,
    "--at": _CHOSEN_LABELS,
    "--simplify": {"geojson", "coco"},
    "--crop": {"subject"},
    "--background": {"subject"},
    "--numbers": {"overlay"},
}


def recipe_for(kind: str, recipe: Recipe) -> Recipe:
    """Return the part of a run's recipe that bears on one kind of output."""
    return {name: value for name, value in recipe.items() if kind in _ONLY_FOR.get(name, [kind])}


def other_recipe(earlier: Recipe, now: Recipe) -> SegkitError:
    """Return the refusal to resume, which names the first difference."""
    name = next(name for name in {**now, **earlier} if earlier.get(name) != now.get(name))
    if name == "model":
        difference = "another model"
    elif name in ("command", "version"):
        difference = f"segkit {earlier.get(name)}, not {now.get(name)}"
    else:
        difference = f"{_spelled(name, earlier)}, but this run has {_spelled(name, now)}"
    return SegkitError(
        f"this was made with {printable(difference)}; "
        "resume as before, start again with --force, or choose another name"
    )


def _spelled(name: str, recipe: Recipe) -> str:
    if name not in recipe:
        return f"no {name}"
    if recipe[name] is True:
        return name
    value = json.dumps(recipe[name], separators=(",", ":"), ensure_ascii=False).strip('[]"')
    return f"{name} {value}"
