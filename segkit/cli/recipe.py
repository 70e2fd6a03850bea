"""A run's recipe, taken from the command line so that no option can be forgotten."""

import json
from pathlib import Path

import click

from segkit import __version__
from segkit.batch.recipe import Recipe
from segkit.batch.stamps import digest_of
from segkit.cli.options import Running

_NO_BEARING_ON_CONTENT = {
    *Running._fields,
    *("force", "skip_existing", "max_pixels", "image_format", "labels_format"),
}


def recipe_of(context: click.Context) -> Recipe:
    values = context.params
    recipe = {"version": __version__, "command": context.command.name}
    if model := values.get("model_path"):
        recipe["model"] = digest_of(model)
    if mask := values.get("mask"):  # A change to its content counts as one to the inputs.
        recipe["--mask"] = Path(mask).resolve().name
    for option in context.command.params:
        value = values.get(str(option.name))
        is_given = value is not None and value is not False and value != ()
        names_files = isinstance(option.type, click.Path)
        if is_given and not names_files and option.name not in _NO_BEARING_ON_CONTENT:
            recipe[max(option.opts, key=len)] = value
    # As text, NaN equals itself.
    return json.loads(json.dumps(recipe, default=str), parse_constant=str)
