"""Rebuild the reference page from the docstrings and the commands' help: `./run docs`.

The page's head, down to MARKER, is written by hand and kept.
"""

import inspect
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

import griffe
import typer

import music21_rnbert
from music21_rnbert import evaluation, training
from music21_rnbert.cli.main import app
from music21_rnbert.pipeline.analyze import analyze_stream

PAGE = Path(__file__).parent / "guide" / "reference.md"
MARKER = "<!-- The rest is built from the docstrings by `./run docs`. Edit those instead. -->"


def public_objects() -> dict[str, Any]:
    """Each public function and class, by its name within `music21_rnbert`."""
    found = {name: getattr(music21_rnbert, name) for name in music21_rnbert.__all__}
    for name in sorted(set(evaluation.__all__) - set(found)):
        found[f"evaluation.{name}"] = getattr(evaluation, name)
    found["training.train"] = training.train
    return {name: each for name, each in found.items() if _is_ours(each)}


def _is_ours(value: Any) -> bool:
    """A class or function that the package defines, which constants and pluggy's marker are not."""
    return callable(value) and str(getattr(value, "__module__", "")).startswith("music21_rnbert")


def sections_of(documented: Any) -> list[griffe.DocstringSection]:
    """Read at run time, since a decorator adds the shared options to some docstrings."""
    return griffe.Docstring(documented.__doc__ or "").parse("numpy", warnings=False)


def parameters_of(documented: Any) -> list[inspect.Parameter]:
    """What a caller may pass. Enumerations and exceptions take nothing of ours."""
    if inspect.isclass(documented) and issubclass(documented, Enum | BaseException):
        return []
    return [
        each.replace(annotation=each.empty)
        for each in inspect.signature(documented).parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]


def _signature(name: str, parameters: list[inspect.Parameter]) -> str:
    """Without types, which the entries say in words, and without defaults that print at length."""
    text = str(inspect.Signature([_with_plain_default(each) for each in parameters]))
    return name + text.replace("=Ellipsis", "=...")


def _with_plain_default(parameter: inspect.Parameter) -> inspect.Parameter:
    shown = repr(parameter.default)
    if parameter.default is parameter.empty or (len(shown) < 30 and "<" not in shown):
        return parameter
    return parameter.replace(default=...)


def _table(headings: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [" | ".join(headings), "--- | ---"]
    for name, text in rows:
        lines.append(f"`{name}` | " + " ".join(text.split()).replace("|", r"\|"))
    return "\n".join(f"| {line} |" for line in lines)


def _blocks(section: griffe.DocstringSection) -> Iterator[str]:
    kind = section.kind.value
    if kind == "text":
        yield section.value
    elif kind in ("parameters", "other parameters", "attributes"):
        heading = "Attribute" if kind == "attributes" else "Parameter"
        yield _table((heading, "Meaning"), [(e.name, e.description) for e in section.value])
    elif kind == "examples":
        for part, text in section.value:
            yield text if part.value == "text" else f"```pycon\n{text}\n```"
    elif kind == "admonition":
        yield f"**{section.title}.** {section.value.contents}"
    else:
        for each in section.value:
            what = getattr(each, "name", "") or each.annotation
            yield f"**{kind.capitalize()}** `{what}`. {each.description}".strip()


def _members(owner: type) -> Iterator[tuple[str, str]]:
    """The methods and properties that are ours and have a docstring."""
    for name in (name for name in dir(owner) if not name.startswith("_")):
        member = inspect.getattr_static(owner, name)
        is_property = isinstance(member, property | cached_property)
        function = getattr(member, "fget", getattr(member, "func", getattr(owner, name, None)))
        if _is_ours(function) and function.__doc__:
            shown = name if is_property else _signature(name, parameters_of(function))
            yield shown, sections_of(function)[0].value


def _entry(documented: Any, call: str) -> Iterator[str]:
    if call:
        yield f"`{call}`"
    for section in sections_of(documented):
        yield from _blocks(section)
    if inspect.isclass(documented) and (members := list(_members(documented))):
        yield _table(("Member", "Meaning"), members)


def _body() -> Iterator[str]:
    yield "## Commands"
    commands = typer.main.get_command(app).commands
    yield _table(("Command", "Does"), [(n, c.help.split("\n\n")[0]) for n, c in commands.items()])
    yield "## In music21"
    options = _signature("", parameters_of(analyze_stream)[1:]).removeprefix("(*")
    yield from _entry(analyze_stream, f'score.analyze("rnbert"{options}')
    groups: dict[str, list[str]] = {"Functions": [], "Classes": [], "Measures": []}
    for name, each in public_objects().items():
        group = "Classes" if inspect.isclass(each) else "Functions"
        groups["Measures" if name.startswith("evaluation.") else group].append(name)
    for title, names in groups.items():
        yield f"## {title}"
        yield ", ".join(f"[`{name}`](#{name.lower().replace('.', '')})" for name in names)
        for name in names:
            documented = public_objects()[name]
            parameters = parameters_of(documented)
            yield f"### `{name}`"
            yield from _entry(documented, _signature(name, parameters) if parameters else "")


def page_text() -> str:
    head = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return head + "\n\n".join([MARKER, *_body()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8", newline="\n")
