"""Look up what is installed, whether built in or offered by a plugin."""

import warnings
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from music21_rnbert import hookspecs
from music21_rnbert.converters.base import Format
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.evaluation.rules import RULES, Rule
from music21_rnbert.hookspecs import hookimpl
from music21_rnbert.model.base import ModelSource


class _BuiltIn:
    @hookimpl
    def rnbert_formats(self) -> list[Format]:
        from music21_rnbert.converters import dcml, jams, lab, romantext, table

        return [each.FORMAT for each in (romantext, dcml, jams, lab, table)]

    @hookimpl
    def rnbert_models(self) -> list[ModelSource]:
        from music21_rnbert.model import compact, musicbert

        return [compact.SOURCE, musicbert.SOURCE]

    @hookimpl
    def rnbert_rules(self) -> list[Rule]:
        return list(RULES)


def formats() -> dict[str, Format]:
    return _offered("rnbert_formats", Format)


def models() -> dict[str, ModelSource]:
    return _offered("rnbert_models", ModelSource)


def rules() -> list[Rule]:
    return list(_offered("rnbert_rules", Rule).values())


@cache
def _manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager(hookspecs.PROJECT)
    manager.add_hookspecs(hookspecs)
    manager.register(_BuiltIn(), "built-in")
    for entry in sorted(entry_points(group=hookspecs.PROJECT), key=lambda each: each.name):
        try:
            manager.register(entry.load(), entry.name)
            manager.check_pending()
        except Exception as error:  # a plugin may fail in any way, and must not stop the rest
            manager.unregister(name=entry.name)
            _report(entry.name, f"{type(error).__name__}: {error}")
    return manager


@cache
def _offered(hook: str, kind: type) -> dict[str, Any]:
    """By name. The first offer of a name wins, so no plugin changes what a built-in name does."""
    offered: dict[str, Any] = {}
    for implementation in getattr(_manager().hook, hook).get_hookimpls():
        try:
            values = list(implementation.function())
            if not all(isinstance(value, kind) for value in values):
                raise TypeError(f"expected a list of {kind.__name__}")
        except Exception as error:
            _report(implementation.plugin_name, f"{hook}: {type(error).__name__}: {error}")
            continue
        for value in values:
            if offered.setdefault(value.name, value) is not value:
                _report(implementation.plugin_name, f"the name {value.name!r} is already taken")
    return offered


def _report(plugin: str, reason: str) -> None:
    warnings.warn(f"plugin {plugin!r} is left out: {reason}", RnbertWarning, stacklevel=2)
