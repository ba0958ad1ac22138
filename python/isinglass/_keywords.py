"""Turns keywords into the command's options, and options in its messages back into keywords.

The command checks the values, so nothing is checked here.
"""

import difflib
import functools
import inspect
import numbers
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _native

Function = TypeVar("Function", bound=Callable[..., Any])

# What joins the items of a sequence, and then those of each item.
SEPARATORS = {"size": "x", "sizes": ",x", "shard": "/"}
USUAL_SEPARATORS = ",:"


class Keyword(NamedTuple):
    names: list[str]
    is_flag: bool
    stands_alone: bool
    help: str
    choices: list[str]

    @property
    def option(self) -> str:
        return f"--{self.names[0]}"


class UnknownKeyword(TypeError, ValueError):
    """Python calls that a TypeError, and it is bad input like any other."""


@functools.cache
def keywords_of(command: str) -> dict[str, Keyword]:
    """With the aliases, such as `colors`."""
    known = (Keyword(**own) for own in _native.keywords(command))
    return {name.replace("-", "_"): own for own in known for name in own.names}


def text_of(value: Any, separators: str) -> str:
    """A value as one would type it. A float keeps every bit."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        is_schedule = all(isinstance(key, numbers.Real) for key in value)
        value = sorted(value.items()) if is_schedule else list(value.items())
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, Iterable) and not isinstance(value, str) and separators:
        return separators[0].join(text_of(item, separators[1:]) for item in value)
    return str(value)


def option_of(name: str, keyword: Keyword, value: Any) -> list[str]:
    is_truth = isinstance(value, bool | np.bool_)
    is_bit = isinstance(value, int) and value in (0, 1)
    if (keyword.stands_alone and is_truth) or (keyword.is_flag and is_bit):
        return [keyword.option] if value else []
    if keyword.is_flag:
        raise ValueError(f"`{name}` must be True or False, not {value!r}")
    if is_truth:
        raise ValueError(f"`{name}` takes a value, and not {value}")
    text = text_of(value, SEPARATORS.get(name, USUAL_SEPARATORS))
    if name == "beta" and not isinstance(value, str) and ":" not in text:
        # A pair of numbers is one range.
        text = text.replace(",", ":")
    if keyword.choices or name == "disorder":
        text = re.sub(r"(?<=[a-zA-Z])_", "-", text)
    return [f"{keyword.option}={text}"]


def options_of(command: str, values: Mapping[str, Any]) -> list[str]:
    """The options that these keywords stand for. None leaves one out."""
    known, options = keywords_of(command), []
    for name, value in values.items():
        if name not in known:
            alike = difflib.get_close_matches({"T": "temperature"}.get(name, name), known, 1)
            advice = f"; did you mean `{alike[0]}`?" if alike else ""
            raise UnknownKeyword(f"{command} has no keyword `{name}`{advice}")
        if value is not None:
            options += option_of(name, known[name], value)
    return options


def literal(text: str) -> str:
    return text if re.fullmatch(r"-?[\d.]+(e-?\d+)?|[A-Z]", text) else f'"{text}"'


@functools.cache
def flags() -> set[str]:
    commands = ("run", "quench", "scan", "exact", "anneal", "tsp", "analyze", "render")
    known = [own for command in commands for own in keywords_of(command).values()]
    return {own.option for own in known} - {own.option for own in known if not own.is_flag}


def as_keywords(text: str) -> str:
    """`--burn-in 100` becomes `burn_in=100`, and `isinglass resume x` a call."""

    def keyword(option: str, value: str | None) -> str:
        name = option[2:].replace("-", "_")
        if value is None:
            return f"{name}=True" if option in flags() else name
        return f"{name}={literal(value)}"

    def quoted(term: re.Match[str]) -> str:
        if call := re.fullmatch(r"isinglass (\w+)(?: (.+))?", term[1]):
            return f"`isinglass.{call[1]}({repr(call[2]) if call[2] else ''})`"
        if term[1] == "--json":
            return "`summary`"
        options = re.findall(r"(?:^| )(--[a-z][a-z0-9-]*)(?: (?!--)(\S+))?", term[1])
        spelled = (keyword(option, value or None) for option, value in options)
        return f"`{', '.join(spelled)}`" if term[1].startswith("--") and options else term[0]

    return re.sub(r"`([^`]*)`", quoted, text)


@contextmanager
def reworded(scratch: Path | None = None, given: Mapping[str, Any] = {}) -> Iterator[None]:
    """Has the library's errors speak of keywords, and not of our temporary folder."""
    try:
        yield
    except (ValueError, OSError, RuntimeError) as error:
        if len(error.args) == 1 and isinstance(text := error.args[0], str):
            text = as_keywords(text.replace(f"{scratch}{os.sep}", "") if scratch else text)
            # The library names a file by its path, and one of several sizes as the size.
            for name, value in given.items():
                is_file = isinstance(value, str | os.PathLike)
                subject = os.fspath(value) if is_file else "the size " if name == "sizes" else ""
                if subject and text.startswith(subject) and name not in text:
                    text = f"`{name}`: {text}"
            error.args = (text,)
        raise


def description_of(command: str, values: Mapping[str, Any]) -> str:
    """The call, for a report. An array or a graph only gives its type."""

    def shown(value: Any) -> str:
        is_small = isinstance(value, np.ndarray) and value.ndim == 1 and value.size <= 200
        if is_small or isinstance(value, np.generic):
            value = value.tolist()
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        is_plain = isinstance(value, str | numbers.Number | range) or (
            isinstance(value, list | tuple | dict) and len(value) <= 200
        )
        return repr(value) if is_plain else f"<{type(value).__name__}>"

    given = (f"{name}={shown(value)}" for name, value in values.items() if value is not None)
    return f"isinglass.{command}({', '.join(given)})"


def documented(command: str) -> Callable[[Function], Function]:
    """Puts the command's options into a function's docstring and signature."""

    def document(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = list(signature.parameters.values())[:-1]
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keywords", "--------"]
        for name, own in keywords_of(command).items():
            if own.option != f"--{name.replace('_', '-')}":
                continue
            only = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, only, default=None))
            kind = "bool" if own.is_flag else ", ".join(map(repr, own.choices))
            text = as_keywords(re.sub(r"(?<!`)--[a-z][a-z-]*", r"`\g<0>`", own.help))
            lines.append(f"{name} : {kind}" if kind else name)
            lines += textwrap.wrap(text, 88, initial_indent="    ", subsequent_indent="    ")
        function.__doc__ = "\n".join(lines)
        function.__dict__["__signature__"] = signature.replace(parameters=parameters)
        return function

    return document
