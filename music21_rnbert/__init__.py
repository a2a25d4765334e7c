"""Automatic Roman numeral analysis for music21.

Importing the package teaches music21 `score.analyze('rnbert')`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from music21_rnbert import music21_hook
from music21_rnbert.annotate.elements import KeyChange
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import RnbertError, RnbertWarning
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label, Variant
from music21_rnbert.core.timeline import Span

if TYPE_CHECKING:
    from music21_rnbert.batch import analyze_folder
    from music21_rnbert.converters.base import Format
    from music21_rnbert.evaluation.rules import Rule
    from music21_rnbert.hookspecs import hookimpl
    from music21_rnbert.model.base import ModelSource
    from music21_rnbert.pipeline.analyze import analyze
    from music21_rnbert.pipeline.annotate import analyses_in, insert
    from music21_rnbert.pipeline.check import check
    from music21_rnbert.pipeline.convert import read, read_all, write
    from music21_rnbert.pipeline.measuring.agreement import agreement
    from music21_rnbert.pipeline.measuring.benchmark import benchmark
    from music21_rnbert.pipeline.measuring.evaluate import evaluate
    from music21_rnbert.pipeline.measuring.outputs import write_agreement_report
    from music21_rnbert.pipeline.models import load_model
    from music21_rnbert.pipeline.querying.search import search
    from music21_rnbert.pipeline.querying.search_report import search_report
    from music21_rnbert.pipeline.querying.summary import summary
    from music21_rnbert.pipeline.querying.table import table
    from music21_rnbert.pipeline.report import report

# Imported on first use, to keep `import music21_rnbert` quick.
_HOMES = {
    "Format": "converters.base",
    "ModelSource": "model.base",
    "Rule": "evaluation.rules",
    "agreement": "pipeline.measuring.agreement",
    "analyses_in": "pipeline.annotate",
    "analyze": "pipeline.analyze",
    "analyze_folder": "batch",
    "benchmark": "pipeline.measuring.benchmark",
    "check": "pipeline.check",
    "evaluate": "pipeline.measuring.evaluate",
    "hookimpl": "hookspecs",
    "insert": "pipeline.annotate",
    "load_model": "pipeline.models",
    "read": "pipeline.convert",
    "read_all": "pipeline.convert",
    "report": "pipeline.report",
    "search": "pipeline.querying.search",
    "search_report": "pipeline.querying.search_report",
    "summary": "pipeline.querying.summary",
    "table": "pipeline.querying.table",
    "write": "pipeline.convert",
    "write_agreement_report": "pipeline.measuring.outputs",
}

__all__ = [
    "Analysis",
    "Annotator",
    "Author",
    "Chord",
    "Format",
    "Harmony",
    "Key",
    "KeyChange",
    "Label",
    "ModelSource",
    "Quality",
    "RnbertError",
    "RnbertWarning",
    "Rule",
    "Span",
    "Variant",
    "agreement",
    "analyses_in",
    "analyze",
    "analyze_folder",
    "benchmark",
    "check",
    "evaluate",
    "hookimpl",
    "insert",
    "load_model",
    "read",
    "read_all",
    "report",
    "search",
    "search_report",
    "summary",
    "table",
    "write",
    "write_agreement_report",
]


def __getattr__(name: str) -> Any:
    if name in ("evaluation", "training"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


music21_hook.install()
