"""Telling what a model holds."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from segkit.cli.report import percent, swatch
from segkit.cli.terminal import has_color, say
from segkit.features.bank import FOR_TEACHING
from segkit.model.model import Model
from segkit.support.text import printable


def describe(model: Model, written: Sequence[Path], *, quiet: bool, as_json: bool) -> None:
    labels = model.classes.of_cluster.tolist()
    rows = [
        {"cluster": number, "label": label, "name": c.name, "hex": c.mean_color, "share": c.share}
        for number, (c, label) in enumerate(zip(model.clusters, labels, strict=True), 1)
    ]
    if as_json:
        record = {"pictures": str(model.kind), "space": model.space.space, "clusters": rows}
        validation = model.validation and model.validation._asdict()
        say(json.dumps(record | {"features": _features(model), "validation": validation}))
    elif not quiet:
        say(f"Clusters of {model.kind} images, by {_features(model)} in {model.space.space}:")
        for number, cluster in enumerate(model.clusters, 1):
            red, green, blue = bytes.fromhex(cluster.mean_color[1:])
            look = swatch((red, green, blue), 4) + " " if has_color(sys.stdout) else ""
            say(
                f"{number:>4}  {look}{cluster.mean_color}  {percent(cluster.share):>6}  "
                f"marked {cluster.color}  {printable(cluster.name)}"
            )
        if scores := model.validation:
            alone = f"; by colour alone, {scores.by_color:.1%}" * (_features(model) != "colour")
            say(f"Of strokes that were left out in turn, {scores.chosen:.1%} are right{alone}.")
    if written and not quiet:
        say(f"Wrote {', '.join(map(printable, written))}", err=True)


def _features(model: Model) -> str:
    texture = model.context.texture if model.context else model.space.texture
    names = {(): "colour"} | {filters: name for name, filters in FOR_TEACHING.items()}
    return names.get(texture, "texture")
