"""The hooks that a plugin may implement. Each returns values and does no work."""

import pluggy

from music21_rnbert.converters.base import Format
from music21_rnbert.evaluation.rules import Rule
from music21_rnbert.model.base import ModelSource

PROJECT = "music21_rnbert"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def rnbert_formats() -> list[Format]:
    """File formats for analyses."""
    raise NotImplementedError


@hookspec
def rnbert_models() -> list[ModelSource]:
    """Models for `model=`."""
    raise NotImplementedError


@hookspec
def rnbert_rules() -> list[Rule]:
    """Ways to compare two harmonies, each reported as one more measure."""
    raise NotImplementedError
