"""Humdrum's kern.

music21 loses the notes of a spine that is split twice, and moves those after them. So it is given
only the first voice of each spine, and the others are added to what it makes.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import groupby
from pathlib import Path

from music21 import common, instrument, spanner, stream
from music21.humdrum.spineParser import (
    GlobalReference,
    GlobalReferenceLine,
    HumdrumDataCollection,
)

from music21_rnbert.adapters.reading_warnings import LineWarnings
from music21_rnbert.adapters.score_files.kern.columns import TimedToken
from music21_rnbert.adapters.score_files.kern.notes_only import import_notes
from music21_rnbert.adapters.score_files.kern.signs import Signs
from music21_rnbert.adapters.score_files.kern.spines import Spines
from music21_rnbert.adapters.score_files.kern.tokens import event_of
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS, MAX_NOTES, MAX_PIECES


def parse(text: str, notes_only: bool = False, path: Path | None = None) -> stream.Stream:
    lines = [line.strip() for line in text.split("\n")]
    records = [line for line in lines if line and not line.startswith("!")]
    if not records or set(records[-1].split()) != {"*-"}:
        raise ScoreError("the file is cut off or is not kern; expected a last line of *- signs")
    MAX_PIECES.check(sum(line.startswith("**") for line in records))
    MAX_BARS.check(sum(line.startswith("=") for line in records))
    data = " ".join(line for line in records if line[0] not in "*=").split()
    MAX_NOTES.check(max(len(data) - data.count("."), len(records)))

    found = LineWarnings()
    pieces = [Spines(Signs(found))]
    end = max(number for number, line in enumerate(lines, 1) if line.startswith("*-"))
    for number, line in enumerate(lines, 1):
        if pieces[-1].is_over and number < end and _starts_piece(line, pieces[-1]):
            pieces.append(Spines(Signs(found)))
        try:
            if line:
                pieces[-1].add(line, number)
        except ScoreError as error:
            raise ScoreError(f"line {number}: {error}") from None
    if not any("**kern" in piece.kinds for piece in pieces):
        raise ScoreError(f"found {' '.join(pieces[0].kinds)[:80]}; expected a **kern spine")
    scores = [_score_of(piece, notes_only) for piece in pieces if "**kern" in piece.kinds]
    found.issue(path)
    return stream.Opus(scores) if len(scores) > 1 else scores[0]


def _starts_piece(line: str, before: Spines) -> bool:
    """References may follow their piece, but a second title or composer heads the next one."""
    if line.startswith(("!!!OTL", "!!!COM")):
        code = line.partition(":")[0] + ":"
        return any(isinstance(row, str) and row.startswith(code) for row in before.rows)
    return line.startswith(("**", "!!!!SEGMENT"))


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
        by_spine[each.spine].append(each)
    for part in score.getElementsByClass(stream.Part):
        spine, measures = int(str(part.id).removeprefix("spine_")), _MeasuresByRow(part)
        _add_voices(measures, by_spine[spine])
        _add_endings(part, measures, piece)
        if not notes_only or spine in piece.signs.transpositions:
            _set_transpositions(part, measures, piece.signs, spine)
    return score


class _MeasuresByRow:
    def __init__(self, part: stream.Part) -> None:
        self._homes: list[stream.Stream] = [*part.getElementsByClass(stream.Measure)] or [part]
        # music21 keeps the line of each bar line as the measure's priority.
        self._lines = [home.priority for home in self._homes]

    def __getitem__(self, row: int) -> stream.Stream:
        return self._homes[max(bisect_right(self._lines, row + 2) - 1, 0)]


def _add_voices(measures: _MeasuresByRow, tokens: Sequence[TimedToken]) -> None:
    for _, run in groupby(tokens, lambda each: id(measures[each.row])):
        in_bar = list(run)
        home = measures[in_bar[0].row]
        voices: dict[int, stream.Voice] = defaultdict(stream.Voice, {0: stream.Voice()})
        for each in in_bar:
            voices[each.voice].insert(common.opFrac(each.offset), event_of(each.token))
        events = list(home.notesAndRests)
        for event in events:
            voices[0].insert(home.elementOffset(event), event)
        home.remove(events)
        for number, place in enumerate(sorted(voices), 1):
            voices[place].id = number
            home.insert(0, voices[place])


def _add_endings(part: stream.Part, measures: _MeasuresByRow, piece: Spines) -> None:
    for ending, bars in groupby(piece.endings, lambda each: each[1]):
        if ending and measures[0] is not part:
            part.insert(0, spanner.RepeatBracket([measures[row] for row, _ in bars], number=ending))


def _set_transpositions(
    part: stream.Part, measures: _MeasuresByRow, signs: Signs, spine: int
) -> None:
    """Only `*Tr` transposes. music21 would have every clarinet do so when it is exported."""
    players = list(part[instrument.Instrument])
    for player in players:
        player.transposition = None
    if spine in signs.transpositions:
        part.remove(players, recurse=True)
        part.atSoundingPitch = False
        for row, offset, interval in signs.transpositions[spine]:
            player = deepcopy(players[0]) if players else instrument.Instrument()
            player.transposition = interval
            measures[row].insert(common.opFrac(offset), player)
