"""Every change that we make to music21. Each acts only on our own method name or objects."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from music21 import converter, expressions, roman, stream
from music21.analysis import discrete
from music21.converter import subConverters
from music21.midi import translate
from music21.musicxml.m21ToXml import MeasureExporter

from music21_rnbert.annotate.elements import Numeral
from music21_rnbert.annotate.insert import find_inserted, place_under_staff, remove
from music21_rnbert.core.errors import OptionError

METHODS = {
    "rnbert": ("annotate", "analyze_stream"),
    "rnbert.check": ("check", "check"),
    "rnbert.report": ("report", "report"),
}


def install() -> None:
    if hasattr(discrete.analyzeStream, "rnbert_original"):
        return
    _wrap(discrete, "analyzeStream", _analyze)
    _wrap(translate, "prepareStreamForMidi", _prepare_for_midi)
    _wrap(MeasureExporter, "romanNumeralToXml", _numeral_to_xml)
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
    several = options.pop("analyses", ())
    return job(streamObj, *(several if isinstance(several, list | tuple) else [several]), **options)


def _check_options(options: dict[str, Any], known: list[str]) -> None:
    for name in options.keys() - known:
        raise OptionError(f"there is no option {name!r}; expected {', '.join(known)}")


def _numerals_in(music: Any) -> list[tuple[stream.Stream, Any]]:
    inserted = find_inserted(music) if isinstance(music, stream.Stream) else []
    return [pair for pair in inserted if isinstance(pair[1], Numeral)]


def _prepare_for_midi(original: Any, s: stream.Stream) -> stream.Stream:
    """music21 would play the numerals."""
    if _numerals_in(s):
        s = deepcopy(s)
        remove(_numerals_in(s))
    return original(s)


def _numeral_to_xml(original: Any, exporter: MeasureExporter, rn: roman.RomanNumeral) -> Element:
    """Write text: music21's <numeral> cuts V7/IV to V7, and music21 cannot read it back."""
    if not isinstance(rn, Numeral) or rn.writeAsChord:
        return original(exporter, rn)
    text = expressions.TextExpression(rn.figure)
    text.offset = rn.offset
    place_under_staff(text, rn.origin)
    direction = exporter.textExpressionToXml(text)
    if rn.followsKeyChange and len(exporter.xmlRoot) > 1:
        _join_to_key(exporter.xmlRoot)
    return direction


def _join_to_key(measure: Element) -> None:
    """Print `G:` and the numeral after it as one line, where they would be stacked."""
    key_words = measure[-2].find("direction-type/words")
    numeral_type = measure[-1].find("direction-type")
    assert numeral_type is not None
    if key_words is not None and (key_words.text or "").endswith(":"):
        key_words.text = f"{key_words.text} "
        key_words.set("xml:space", "preserve")
        numeral_type.insert(0, key_words)
        del measure[-2]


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
    from music21_rnbert.pipeline.annotate import analyses_in, one_of
    from music21_rnbert.pipeline.convert import find_format, to_text, write

    _check_options(options, ["annotator", "overwrite", "variants"])
    chosen = find_format(None, name, "write")
    analyses = analyses_in(score, options.get("annotator"))
    if not chosen.several:
        analyses = [one_of(analyses)]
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
