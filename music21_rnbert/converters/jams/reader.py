"""Read JAMS with plain `json`, since the jams library is slow to import and to load."""

import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from music21_rnbert.converters.jams import sandbox
from music21_rnbert.converters.jams.edits import with_edits
from music21_rnbert.converters.jams.sandbox import Json
from music21_rnbert.converters.jams.tracks import CHORD, KEY, ROMAN, Tracks, to_labels
from music21_rnbert.converters.timed import Segment, mend
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import FormatError, RnbertError, RnbertWarning
from music21_rnbert.core.files import read_text
from music21_rnbert.core.limits import MAX_DATA_SIZE, MAX_LINES, in_file

_NAMESPACES = {ROMAN: ROMAN, CHORD: CHORD, "chord_harte": CHORD, KEY: KEY}
# The rest of JAMS's own namespaces, none of which is about harmony.
_OTHER_NAMESPACES = re.compile(
    r"beat(_position)?|blob|lyrics(_bow)?|mood_thayer|multi_segment|note_(hz|midi)|onset"
    r"|pattern_jku|pitch_(class|contour|hz|midi)|scaper|(segment|tag)_\w+|tempo|vector"
)
_BY_PROGRAM = re.compile(r"program|automatic|algorithm|machine", re.IGNORECASE)
_BY_PERSON = re.compile(r"human|manual|expert|crowd|semi", re.IGNORECASE)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_MISSHAPEN = (AttributeError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError)

Group = dict[str, Json]
"""The annotations that make up one analysis, by namespace."""


def read(path: Path) -> list[Analysis]:
    """One analysis for each annotator of chords or numerals, in the file's order."""
    document = _document(path)
    try:
        groups = _groups(document["annotations"], path)
        about = document.get("file_metadata") or {}
        analyses = [
            _analysis(group, name, about, path)
            for group, name in zip(groups, _names(groups), strict=True)
        ]
    except _MISSHAPEN as error:
        raise FormatError(
            f"{path}: this is not laid out as JAMS; expected annotations that each have a "
            "namespace and a list of data"
        ) from error
    if not analyses:
        raise FormatError(f"{path}: has no chord_roman, chord or chord_harte annotation")
    return analyses


def _document(path: Path) -> Any:
    MAX_DATA_SIZE.check_size(path)
    text = read_text(path)
    MAX_LINES.check(text.count('"value"'), in_file(path))
    try:
        document = json.loads(text)
        if _SURROGATE.search(text):
            json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise FormatError(
            f"{path}:{error.lineno}: this is not JSON, as a JAMS file must be: {error.msg}"
        ) from error
    except UnicodeEncodeError as error:
        raise FormatError(f"{path}: a \\u escape holds only half of a character") from error
    except (RecursionError, ValueError) as error:
        raise FormatError(f"{path}: holds numbers or nesting too large for JAMS") from error
    return document


def _namespace(annotation: Json, path: Path) -> str | None:
    """The one that we read an annotation as. A name that JAMS does not have draws a warning."""
    given = annotation["namespace"].strip().lower()
    if given in _NAMESPACES or _OTHER_NAMESPACES.fullmatch(given):
        return _NAMESPACES.get(given)
    close = get_close_matches(given[:60], _NAMESPACES, n=1, cutoff=0.8)
    outcome = f"read as {close[0]}" if close else f"left out; expected {', '.join(_NAMESPACES)}"
    whose = f"annotator {name}" if (name := _author(annotation)) else "an unnamed annotator"
    message = f"{path}: the unknown namespace {given[:60]!r} of {whose} is {outcome}"
    warnings.warn(message, RnbertWarning, stacklevel=2)
    return _NAMESPACES[close[0]] if close else None


def _groups(annotations: list[Json], path: Path) -> list[Group]:
    """An annotator's first annotation in each namespace goes together, then their second."""
    groups: defaultdict[tuple[str, int], Group] = defaultdict(dict)
    seen: Counter[tuple[str, str]] = Counter()
    for annotation in annotations:
        if namespace := _namespace(annotation, path):
            ours = _ours(annotation)
            author = f"#{ours.get('analysis')}" if ours else _author(annotation)
            groups[author, seen[author, namespace]][namespace] = annotation
            seen[author, namespace] += 1
    # One foreign key annotation serves all the chord annotations beside it.
    keys = [group[KEY] for group in groups.values() if KEY in group]
    common = {KEY: keys[0]} if len(keys) == 1 and not _ours(keys[0]) else {}
    for group in groups.values():
        if group.keys() == {KEY} and not common:
            whose = _author(group[KEY]) or "an unnamed annotator"
            message = f"{path}: the keys by {whose} go with no chords, and are left out"
            warnings.warn(message, RnbertWarning, stacklevel=2)
    return [common | group for group in groups.values() if group.keys() != {KEY}]


def _lead(group: Group) -> Json:
    return group.get(ROMAN) or group[CHORD]


def _ours(annotation: Json) -> Json:
    return (annotation.get("sandbox") or {}).get(sandbox.NAME, {})


def _credit(annotation: Json) -> Json:
    return annotation.get("annotation_metadata") or {}


def _author(annotation: Json) -> str:
    annotator = _credit(annotation).get("annotator") or {}
    if not isinstance(annotator, Mapping):
        return str(annotator)
    return str(annotator.get("name") or annotator.get("id", "")).strip()


def _names(groups: list[Group]) -> list[str]:
    """Number the foreign annotators who share a name, or have none, so that each can be chosen."""
    names = [_author(_lead(group)) for group in groups]
    counts = Counter(names)
    return [
        f"{name or 'annotator'} {place}" if counts[name] > 1 and not _ours(_lead(group)) else name
        for place, (name, group) in enumerate(zip(names, groups, strict=True), 1)
    ]


def _analysis(group: Group, name: str, about: Json, path: Path) -> Analysis:
    lead = _lead(group)
    ours = _ours(lead)
    source = f"{path}, annotator {name}" if name else str(path)
    tracks = {
        namespace: _track(annotation["data"], f"{source}, {namespace}", roman=namespace == ROMAN)
        for namespace, annotation in group.items()
    }
    origin = str(_credit(lead).get("data_source") or "")
    annotator = Annotator(name, bool(_BY_PROGRAM.search(origin) and not _BY_PERSON.search(origin)))
    try:
        analysis = _restored(ours, tracks, annotator, source)
    except FormatError as error:
        raise FormatError(f"{source}: {error}") from error

    fields = {} if ours else {"duration": about.get("duration")}
    fields |= ours.get("metadata", {}) | (lead.get("sandbox") or {})
    return replace(
        analysis,
        annotator=annotator,
        title=str(ours.get("title", about.get("title") or "")),
        composer=str(ours.get("composer", about.get("artist") or "")),
        metadata={k: str(v) for k, v in fields.items() if isinstance(v, str | int | float)},
        source=str(path),
    )


def _restored(ours: Json, tracks: Tracks, annotator: Annotator, source: str) -> Analysis:
    if ours.get("version", 0) > sandbox.VERSION:
        raise FormatError(
            f"was written by a newer music21_rnbert (sandbox version {ours['version']}; this one "
            f"reads {sandbox.VERSION}); upgrade the package"
        )
    if "exact" not in ours:
        return Analysis(to_labels(tracks), None)
    try:
        exact = sandbox.load(ours["exact"])
    except (RnbertError, *_MISSHAPEN) as error:
        raise FormatError(
            f"the sandbox entry {sandbox.NAME} is damaged; delete its part 'exact' to read the "
            "file in seconds"
        ) from error
    if ours.get("version") == 1 and annotator.is_our_model:
        exact = sandbox.with_authors_of_version_1(exact)
    return with_edits(exact, tracks, source)


def _track(data: Any, source: str, *, roman: bool) -> list[Segment]:
    if isinstance(data, Mapping):  # the dense layout has a list for each field
        data = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    segments = []
    for place, observation in enumerate(data, 1):
        try:
            segments.append(_segment(observation, place, roman=roman))
        except _MISSHAPEN as error:
            value = "a value with a tonic and a chord" if roman else "a value in text"
            raise FormatError(
                f"{source}: observation {place} is {json.dumps(observation)[:120]}; expected a "
                f"time and a duration in seconds, and {value}"
            ) from error
    return mend(segments, source, "observation")


def _segment(observation: Json, place: int, *, roman: bool) -> Segment:
    start, value = float(observation["time"]), observation["value"]
    if not all(
        isinstance(t, str) for t in ((value["tonic"], value["chord"]) if roman else [value])
    ):
        raise TypeError(value)
    confidence = observation.get("confidence")
    if not (isinstance(confidence, int | float) and abs(confidence) < 1e18):
        confidence = None
    return Segment(start, start + float(observation["duration"]), value, place, confidence)
