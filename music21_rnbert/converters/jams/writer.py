"""Write JAMS that any tool can load, with the exact analysis in the sandbox."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.jams import sandbox, values
from music21_rnbert.converters.jams.sandbox import Json
from music21_rnbert.converters.jams.tracks import to_tracks
from music21_rnbert.converters.timed import Segment
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.limits import MAX_SECONDS

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d{1,9})?")


def write(analyses: Sequence[Analysis], losses: Losses) -> str:
    import jams

    about: dict[str, Any] = {
        "title": next((analysis.title for analysis in analyses if analysis.title), ""),
        "artist": next((analysis.composer for analysis in analyses if analysis.composer), ""),
        "duration": max(map(_duration, analyses)),
        "jams_version": jams.__version__,
    }
    MAX_SECONDS.check(about["duration"] + 1, FormatError)
    # The library turns sandbox keys into attributes, so it cannot hold these.
    reserved = {*dir(jams.Sandbox), "self", sandbox.NAME}
    annotations = [
        annotation
        for number, analysis in enumerate(analyses, 1)
        for annotation in _annotations(analysis, number, about, reserved)
    ]
    document = {"file_metadata": about, "annotations": annotations, "sandbox": {}}
    try:
        jams.JAMS(**document).validate()
    except jams.JamsError as error:
        raise FormatError(f"not valid as JAMS: {str(error).splitlines()[0][:120]}") from error

    if count := sum(_simplified(label.harmony) for analysis in analyses for label in analysis):
        losses["numerals simplified in chord_roman (the sandbox keeps them whole)"] += count
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def _duration(analysis: Analysis) -> float:
    ends = [label.end for label in analysis[-1:]]
    if analysis.timeline:
        ends.append(analysis.timeline.end)
    stated = _typed(analysis.metadata.get("duration", ""))
    return max([0.0 if isinstance(stated, str) else stated, 0.0, *map(analysis.seconds, ends)])


def _annotations(
    analysis: Analysis, number: int, about: Json, reserved: set[str]
) -> Iterator[Json]:
    """One annotation a namespace. The first carries the metadata and the exact form."""
    tag = {"version": sandbox.VERSION, "analysis": number}
    private = {k: v for k, v in analysis.metadata.items() if k in reserved or k.startswith("_")}
    public = {k: _typed(v) for k, v in analysis.metadata.items() if k not in private}
    whole: dict[str, Any] = tag | {"metadata": private, "exact": sandbox.dump(analysis)}
    if analysis.title != about["title"]:
        whole["title"] = analysis.title
    if analysis.composer != about["artist"]:
        whole["composer"] = analysis.composer

    for index, (namespace, track) in enumerate(to_tracks(analysis).items()):
        start, end = (track[0].start, track[-1].end) if track else (0.0, 0.0)
        yield {
            "namespace": namespace,
            "annotation_metadata": {
                "annotator": {"name": analysis.annotator.name},
                "data_source": "program" if analysis.annotator.automatic else "",
            },
            "time": start,
            "duration": end - start,
            "data": [_observation(segment) for segment in track],
            "sandbox": {sandbox.NAME: tag} if index else public | {sandbox.NAME: whole},
        }


def _observation(segment: Segment) -> Json:
    duration = segment.end - segment.start
    # Readers add the duration to the time, and mir_eval refuses an overlap of even one bit.
    while segment.start + duration > segment.end:
        duration = math.nextafter(duration, 0)
    return {
        "time": segment.start,
        "duration": duration,
        "value": segment.value,
        "confidence": segment.confidence,
    }


def _typed(text: str) -> str | float:
    """A number, if the text would come back from it unchanged."""
    if _PLAIN_NUMBER.fullmatch(text) and str(number := json.loads(text)) == text:
        return number
    return text


def _simplified(harmony: Harmony) -> bool:
    """Whether the `chord_roman` figure alone would be read as other tones."""
    figure = values.write_roman(harmony)
    if figure is None or harmony.key is None:
        return False
    return values.parse_roman(figure, harmony.key).chord != harmony.chord
