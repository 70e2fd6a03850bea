"""Options that several commands share, shown under a heading and passed as one argument."""

import functools
import math
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from typing import Any

import click

from segkit.cli.process import announce_compiling

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]


class Option(click.Option):
    heading = "Options"


class Command(click.Command):
    """Lists its options under their groups' headings, and explains a slow first run."""

    def invoke(self, ctx: click.Context) -> Any:
        if not ctx.params.get("quiet"):
            announce_compiling()
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        def heading_of(option: click.Parameter) -> str:
            return getattr(option, "heading", Option.heading)

        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        options.sort(key=lambda option: heading_of(option) != Option.heading)
        for heading, members in groupby(options, heading_of):
            with formatter.section(heading):
                formatter.write_dl([row for one in members if (row := one.get_help_record(ctx))])


def option(*names: str, **settings: Any) -> Option:
    return Option(names, **settings)


def option_group(heading: str, argument: str, build: Callback, *options: Option) -> Decorator:
    """Return a decorator that adds `options`, and passes `build(**their values)` as `argument`."""

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def gathered(**values: Any) -> Any:
            own = {str(member.name): values.pop(str(member.name)) for member in options}
            return callback(**values, **{argument: build(**own)})

        earlier = getattr(callback, "__click_params__", [])
        gathered.__click_params__ = [*earlier, *reversed(options)]  # type: ignore[attr-defined]
        return gathered

    for member in options:
        member.heading = heading
    return decorate


class Number(click.ParamType):  # type: ignore[type-arg]
    """A finite number that passes a test. click's own ranges let NaN through."""

    def __init__(self, name: str, kind: type, test: Callable[[float], bool]) -> None:
        self.name, self._kind, self._test = name, kind, test

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with suppress(ValueError):
            number = self._kind(value)
            if -math.inf < number < math.inf and self._test(number):
                return number
        return self.fail(f"expected {self.name}, not {value!r}", param, ctx)


class Numbers(click.ParamType):  # type: ignore[type-arg]
    """Numbers with commas between them, as in `--at 120,45`."""

    def __init__(self, name: str, kind: type, count: int | None = None) -> None:
        self.name, self._kind, self._count = name, kind, count

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            numbers = tuple(map(self._kind, value.split(",")))
        except ValueError:
            numbers = ()
        if not numbers or self._count not in (None, len(numbers)):
            what = "whole numbers" if self._kind is int else "numbers"
            self.fail(f"expected {what} as {self.name}, not {value!r}", param, ctx)
        return numbers
