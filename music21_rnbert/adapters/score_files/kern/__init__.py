"""Humdrum's kern.

music21 loses the notes of a spine that is split twice, and moves those after them. So it is given
only the first voice of each spine, and the others are added to what it makes.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from music21 import common, stream
from music21.humdrum.spineParser import (
    GlobalReference,
    GlobalReferenceLine,
    HumdrumDataCollection,
)

from music21_rnbert.adapters.score_files.kern.notes_only import import_notes
from music21_rnbert.adapters.score_files.kern.spines import Inner, Spines, event_of
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS, MAX_NOTES, MAX_PIECES


def parse(text: str, notes_only: bool = False) -> stream.Stream:
    lines = [line.strip() for line in text.split("\n")]
    records = [line for line in lines if line and not line.startswith("!")]
    if not records or set(records[-1].split()) != {"*-"}:
        raise ScoreError("the file is cut off or is not kern; expected a last line of *- signs")
    MAX_PIECES.check(sum(line.startswith("**") for line in records))
    MAX_BARS.check(sum(line.startswith("=") for line in records))
    data = " ".join(line for line in records if line[0] not in "*=").split()
    MAX_NOTES.check(max(len(data) - data.count("."), len(records)))

    pieces = [Spines()]
    for number, line in enumerate(lines, 1):
        if line.startswith("**") and pieces[-1].is_over:
            pieces.append(Spines())
        try:
            if line:
                pieces[-1].add(line)
        except ScoreError as error:
            raise ScoreError(f"line {number}: {error}") from None
    scores = [_score_of(piece, notes_only) for piece in pieces]
    return stream.Opus(scores) if len(scores) > 1 else scores[0]


class _Collection(HumdrumDataCollection):
    def insertGlobalEvents(self) -> None:
        """Only the references, for the metadata. Placing comments takes a sixth of the time."""
        for event in self.eventList:
            if isinstance(event, GlobalReferenceLine):
                self.stream.insert(0, GlobalReference(event.code, event.value))


def _first_voices(piece: Spines, notes_only: bool) -> stream.Stream:
    if notes_only:
        with suppress(Exception):  # music21's own parser says which token it cannot read
            return import_notes(piece)
    return _Collection(piece.plain_lines()).parse()


def _score_of(piece: Spines, notes_only: bool) -> stream.Stream:
    score = _first_voices(piece, notes_only)
    by_spine = defaultdict(list)
    for each in piece.inner:
        by_spine[f"spine_{each.spine}"].append(each)
    for part in score.getElementsByClass(stream.Part):
        _add_voices(part, by_spine[str(part.id)])
    return score


def _add_voices(part: stream.Part, tokens: Sequence[Inner]) -> None:
    homes: list[stream.Stream] = [*part.getElementsByClass(stream.Measure)] or [part]
    lines = [home.priority for home in homes]  # where music21 keeps the line of each bar line
    voices: dict[int, dict[int, stream.Voice]] = defaultdict(lambda: defaultdict(stream.Voice))
    for each in tokens:
        index = max(bisect_right(lines, each.row + 2) - 1, 0)
        voices[index][each.voice].insert(common.opFrac(each.offset), event_of(each.token))
    for index, others in voices.items():
        home, first = homes[index], stream.Voice()
        events = list(home.notesAndRests)
        for event in events:
            first.insert(home.elementOffset(event), event)
        home.remove(events)
        for number, voice in sorted({0: first, **others}.items()):
            voice.id = number + 1
            home.insert(0, voice)
