"""Every change that we make to music21. Each acts only on our own method name or objects."""

import inspect
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

from music21 import converter, stream
from music21.analysis import discrete
from music21.braille import translate as braille
from music21.converter import subConverters
from music21.lily.translate import LilypondConverter
from music21.midi import translate
from music21.musicxml.m21ToXml import GeneralObjectExporter

from music21_rnbert.annotate.elements import (
    Anchor,
    InsertedNumeral,
    InsertedSignature,
    find_inserted,
    unlabel,
)
from music21_rnbert.annotate.signatures import show_needed_accidentals
from music21_rnbert.core.errors import OptionError, RnbertWarning
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.packing import RECORD_NAME

METHODS = {
    "rnbert": ("analyze", "analyze_stream"),
    "rnbert.check": ("check", "check"),
    "rnbert.report": ("report", "report"),
}
_PREPARING_MIDI = ContextVar("preparing_midi", default=False)


def install() -> None:
    if hasattr(discrete.analyzeStream, "rnbert_original"):
        return
    _wrap(discrete, "analyzeStream", _analyze)
    _wrap(translate, "prepareStreamForMidi", _prepare_for_midi)
    _wrap(stream.core.StreamCore, "coreCopyAsDerivation", _copy_stream)
    _wrap(braille, "objectToBraille", _without_labels)
    _wrap(LilypondConverter, "loadFromMusic21Object", _without_labels)
    _wrap(GeneralObjectExporter, "fromGeneralObject", _ready_for_export)
    _wrap(GeneralObjectExporter, "fromScore", _keeping_long_bars)
    _wrap(GeneralObjectExporter, "parseWellformedObject", _with_labels)
    _wrap(converter.Converter, "parseFile", _with_live_labels)
    _wrap(converter.Converter, "parseData", _with_live_labels)
    _wrap(subConverters.ConverterRomanText, "write", _write_romantext)
    converter.registerSubConverter(DcmlWriter)
    converter.registerSubConverter(JamsWriter)


def _wrap(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return replacement(original, *arguments, **keywords)

    wrapper.rnbert_original = original  # type: ignore[attr-defined]
    setattr(owner, name, wrapper)


def _analyze(original: Any, streamObj: stream.Stream, method: str, **options: Any) -> Any:
    """music21 has no registry of analysis methods."""
    if method not in METHODS:
        return original(streamObj, method, **options)
    module, name = METHODS[method]
    job = getattr(import_module(f"music21_rnbert.pipeline.{module}"), name)
    _check_options(options, list(inspect.signature(job).parameters)[1:])
    analyses = as_list(options.pop("analyses", ()))
    return job(streamObj, *analyses, **options)


def _check_options(options: dict[str, Any], known: list[str]) -> None:
    for name in options.keys() - known:
        raise OptionError(f"there is no option {name!r}; expected {', '.join(known)}")


def _numerals_in(music: Any) -> list[tuple[stream.Stream, Any]]:
    inserted = find_inserted(music) if isinstance(music, stream.Stream) else []
    return [pair for pair in inserted if isinstance(pair[1], InsertedNumeral | Anchor)]


def _prepare_for_midi(original: Any, s: stream.Stream) -> stream.Stream:
    """music21 starts with a copy of its own, so the labels are taken out of that one."""
    if not _numerals_in(s):
        return original(s)
    token = _PREPARING_MIDI.set(True)
    try:
        return unlabel(original(s))  # a label outside the measures is copied by itself
    finally:
        _PREPARING_MIDI.reset(token)


def _copy_stream(original: Any, *arguments: Any, **keywords: Any) -> stream.Stream:
    """Labels go before repeats are written out: one after a bar's last note would lengthen it."""
    copy = original(*arguments, **keywords)
    return unlabel(copy) if _PREPARING_MIDI.get() else copy


def _without_labels(original: Any, *arguments: Any, **keywords: Any) -> Any:
    """These exports would take the numerals for chords, to be printed."""

    def bare(value: Any) -> Any:
        return unlabel(deepcopy(value)) if _numerals_in(value) else value

    return original(*map(bare, arguments), **{name: bare(each) for name, each in keywords.items()})


def _ready_for_export(original: Any, exporter: GeneralObjectExporter, obj: Any) -> Any:
    """Short bars stay short, and notes show the accidentals that our signatures call for."""
    inserted = find_inserted(obj) if isinstance(obj, stream.Stream) else []
    if not inserted:
        return original(exporter, obj)
    from music21_rnbert.labelled_scores.export import with_short_bars_declared

    copy = original(exporter, with_short_bars_declared(obj))
    if any(isinstance(each, InsertedSignature) for _, each in inserted):
        show_needed_accidentals(copy)
    return copy


def _keeping_long_bars(original: Any, exporter: GeneralObjectExporter, sc: stream.Score) -> Any:
    if not (exporter.makeNotation and _numerals_in(sc)):
        return original(exporter, sc)
    from music21_rnbert.labelled_scores.export import notated_in_its_bars

    return notated_in_its_bars(sc) or original(exporter, sc)


def _with_labels(original: Any, exporter: GeneralObjectExporter, sc: stream.Score) -> bytes:
    """music21 would cut V7/IV to V7, in a form that it cannot read back."""
    if not _numerals_in(sc):
        return original(exporter, sc)
    from music21_rnbert.labelled_scores.files import printed_into
    from music21_rnbert.labelled_scores.streams import take_analyses_out

    sc = sc if exporter.makeNotation else deepcopy(sc)  # only then is it a copy already
    analyses = take_analyses_out(sc)
    return printed_into(original(exporter, sc), analyses)


def _with_live_labels(original: Any, parser: Any, *arguments: Any, **keywords: Any) -> None:
    """A file that we labelled gives numerals again, after music21 has cached its own parse."""
    original(parser, *arguments, **keywords)
    about = getattr(parser.stream, "metadata", None)
    if about and any(each.role == RECORD_NAME for each in about.contributors):
        from music21_rnbert.labelled_scores.streams import revive

        revive(parser.stream)


def _write_romantext(
    original: Any,
    writer: Any,
    obj: Any,
    fmt: str,
    fp: Any = None,
    subformats: Any = (),
    **options: Any,
) -> Any:
    """music21's writer looks only at the top staff."""
    if _numerals_in(obj):
        return _write_analysis(writer, obj, "romantext", fp, options)
    return original(writer, obj, fmt, fp, subformats, **options)


def _write_analysis(writer: Any, score: Any, name: str, fp: Any, options: dict[str, Any]) -> Any:
    from music21_rnbert.pipeline.annotate import analyses_in
    from music21_rnbert.pipeline.convert import find_format, to_text, write
    from music21_rnbert.pipeline.selection import annotator_names, pick_one

    _check_options(options, ["annotator", "overwrite", "variants"])
    chosen = find_format(None, name, "write")
    analyses = analyses_in(score, options.get("annotator"))
    if not chosen.several:
        one = pick_one(analyses, prefer="model")
        if others := [each for each in analyses if each is not one]:
            named = [each for each in others if each.annotator.name]
            whose = f"by {annotator_names(named)}" if named else "of your own"
            remedy = "choose with annotator=" if named else "to work them in, give pins='score'"
            left_out = f"{sum(map(len, others))} {whose}"
            message = f"writing the model's labels, without the {left_out}; {remedy}"
            warnings.warn(message, RnbertWarning, stacklevel=2)
        analyses = [one]
    variants = options.get("variants", False)
    if hasattr(fp, "write"):
        fp.write(to_text(analyses, chosen, variants=variants))
        return fp
    path = writer.getTemporaryFile() if fp is None else Path(fp)
    return write(
        analyses, path, format=name, overwrite=options.get("overwrite", False), variants=variants
    )


class _Writer(subConverters.SubConverter):
    def write(
        self, obj: Any, fmt: Any, fp: Any = None, subformats: Any = (), **options: Any
    ) -> Any:
        return _write_analysis(self, obj, self.registerFormats[0], fp, options)


class DcmlWriter(_Writer):
    registerFormats = ("dcml",)
    registerOutputExtensions = ("tsv",)


class JamsWriter(_Writer):
    registerFormats = ("jams",)
    registerOutputExtensions = ("jams",)
