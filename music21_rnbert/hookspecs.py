"""The hooks that a plugin may implement. Each returns values and does no work."""

import pluggy

from music21_rnbert.converters.base import Format
from music21_rnbert.evaluation.rules import Rule
from music21_rnbert.model.base import ModelSource

PROJECT = "music21_rnbert"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a plugin's function as one of the hooks below, whose name it must have."""


@hookspec
def rnbert_formats() -> list[Format]:
    """Offer file formats for analyses, which every command and function then knows.

    Examples
    --------
    >>> @hookimpl
    ... def rnbert_formats():
    ...     def count(analyses, losses):
    ...         return f"{len(analyses[0])} labels"
    ...
    ...     return [Format("count", (".count",), write=count)]
    """
    raise NotImplementedError


@hookspec
def rnbert_models() -> list[ModelSource]:
    """Offer models, which users then choose by name.

    Examples
    --------
    >>> @hookimpl
    ... def rnbert_models():
    ...     return [ModelSource("house", lambda device: music21_rnbert.load_model("mine", device))]
    """
    raise NotImplementedError


@hookspec
def rnbert_rules() -> list[Rule]:
    """Offer ways to compare two harmonies, each reported as one more measure.

    Examples
    --------
    >>> @hookimpl
    ... def rnbert_rules():
    ...     return [Rule("mode", lambda harmony: harmony.key and harmony.key.minor)]
    """
    raise NotImplementedError
