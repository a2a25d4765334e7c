"""The bars of an ABC voice as plain data, and the music21 Part that they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby

from music21 import (
    articulations,
    bar,
    base,
    chord,
    clef,
    common,
    duration,
    expressions,
    note,
    pitch,
    spanner,
    stream,
    tie,
)

from music21_rnbert.adapters.score_files.typed_symbols import TypedSymbol
from music21_rnbert.core.timeline import Metre

_TIES = {(True, False): "start", (True, True): "continue", (False, True): "stop"}
_LONGEST_OPEN_ENDING = 4  # bars; a last ending need not be closed


@dataclass(slots=True)
class AbcNotehead:
    step: str
    alteration: int
    octave: int
    wants_tie: bool = False
    starts_tie: bool = False
    ends_tie: bool = False


@dataclass(slots=True)
class AbcEvent:
    """A note, chord or rest. `layer` counts the overlays (`&`) before it in its bar."""

    heads: list[AbcNotehead] = field(default_factory=list)
    offset: Fraction = Fraction(0)
    length: Fraction = Fraction(0)
    layer: int = 0
    is_grace: bool = False
    words: list[str] = field(default_factory=list)
    symbol: TypedSymbol | None = None
    signs: list[type] = field(default_factory=list)
    slurs_opened: int = 0
    slurs_closed: int = 0


@dataclass(slots=True)
class AbcBar:
    """What lies between two bar lines. `time` is where the next event goes.

    `gain` is the time that its last note takes from the next bar, in a broken rhythm.
    """

    ending: int | None = None
    metre: Metre | None = None
    events: list[AbcEvent] = field(default_factory=list)
    settings: dict[tuple[Fraction, type], base.Music21Object] = field(default_factory=dict)
    time: Fraction = Fraction(0)
    layer_ends: list[Fraction] = field(default_factory=list)
    gain: Fraction = Fraction(0)
    starts_section: bool = False
    starts_repeat: bool = False
    ends_repeat: bool = False

    @property
    def length(self) -> Fraction:
        return max([self.time, *self.layer_ends])

    @property
    def missing(self) -> Fraction:
        return self.metre.bar_length - self.length if self.metre else Fraction(0)

    def set(self, setting: base.Music21Object) -> None:
        kind = clef.Clef if isinstance(setting, clef.Clef) else type(setting)
        self.settings[self.time, kind] = setting

    def add(self, event: AbcEvent, metre: Metre | None) -> None:
        event.offset, event.layer = self.time, len(self.layer_ends)
        self.events.append(event)
        self.metre = self.metre or metre
        if not event.is_grace:
            self.time += event.length

    def stretch(self, event: AbcEvent, factor: Fraction) -> None:
        """Change the length of the latest event that takes time."""
        event.length *= factor
        self.time = event.offset + event.length

    def start_layer(self) -> None:
        if self.time:
            self.layer_ends.append(self.time)
            self.time = Fraction(0)


def assemble(bars: Sequence[AbcBar], *, is_barred: bool) -> stream.Part:
    part = stream.Part()
    homes = [stream.Measure() if is_barred else part for _ in bars]
    slurs: list[note.GeneralNote] = []
    start = Fraction(0)
    for each, home in zip(bars, homes, strict=True):
        for slur in _fill(home, each, Fraction(0) if is_barred else start, slurs):
            part.coreInsert(0.0, slur)
        if is_barred:
            part.coreInsert(common.opFrac(start), home)
        start += each.length
    if is_barred:
        _number(bars, homes)
        _mark_repeats(bars, homes, part)
    part.coreElementsChanged()
    if not bars or (Fraction(0), clef.Clef) not in bars[0].settings:
        octaves = [head.octave for each in bars for event in each.events for head in event.heads]
        by_range = clef.BassClef if sum(octaves) < 3.5 * len(octaves) else clef.TrebleClef
        (homes[0] if homes else part).insert(0, by_range())
    return part


def _fill(
    home: stream.Stream, written: AbcBar, start: Fraction, slurs: list[note.GeneralNote]
) -> Iterator[spanner.Slur]:
    """Put in the bar's contents, and give the slurs that end there; `slurs` has the open ones."""
    layers = [stream.Voice() for _ in range(written.events[-1].layer + 1) if written.layer_ends]
    for (time, _), setting in written.settings.items():
        home.coreInsert(common.opFrac(start + time), setting)
    for event in written.events:
        offset, element = common.opFrac(start + event.offset), _element(event)
        (layers[event.layer] if layers else home).coreInsert(offset, element)
        if event.symbol:
            home.coreInsert(offset, event.symbol.element())
        for words in event.words:
            home.coreInsert(offset, expressions.TextExpression(words))
        slurs += [element] * event.slurs_opened
        for _ in range(min(event.slurs_closed, len(slurs))):
            if (first := slurs.pop()) is not element:
                yield spanner.Slur(first, element)
    for layer in layers:
        layer.coreElementsChanged()
        home.coreInsert(0.0, layer)
    home.coreElementsChanged()


def _element(event: AbcEvent) -> note.GeneralNote:
    length = duration.Duration(common.opFrac(event.length))
    notes = [_note(head, length) for head in event.heads]
    element: note.GeneralNote
    if len(notes) > 1:
        element = chord.Chord(notes, duration=length)
    else:
        element = notes[0] if notes else note.Rest(duration=length)
    for sign in (kind() for kind in event.signs):
        is_articulation = isinstance(sign, articulations.Articulation)
        (element.articulations if is_articulation else element.expressions).append(sign)
    return element.getGrace() if event.is_grace else element


def _note(head: AbcNotehead, length: duration.Duration) -> note.Note:
    written = pitch.Pitch(step=head.step, octave=head.octave, accidental=head.alteration or None)  # type: ignore[arg-type]
    made = note.Note(written, duration=length)
    if kind := _TIES.get((head.starts_tie, head.ends_tie)):
        made.tie = tie.Tie(kind)
    return made


def _number(bars: Sequence[AbcBar], measures: Sequence[stream.Stream]) -> None:
    """Count from the first full bar. Upbeats to later sections are left out of the count."""
    number = 0
    for index, (each, measure) in enumerate(zip(bars, measures, strict=True)):
        assert isinstance(measure, stream.Measure)
        lead = _lead(each, bars[max(index - 2, 0) : index]) if len(bars) > 1 else 0
        number += not lead
        measure.number, measure.paddingLeft = number, common.opFrac(lead)
        if lead and index:
            measure.numberSuffix = "X1"


def _lead(written: AbcBar, earlier: Sequence[AbcBar]) -> Fraction:
    """The time since the downbeat at which a bar begins, going by the two bars before it."""
    if written.missing <= 0:
        return Fraction(0)
    if not earlier:
        return written.missing
    before = earlier[-1]
    if before.ending and written.ending not in (None, before.ending):
        return Fraction(0)
    opens_section = written.starts_section and not written.ends_repeat
    # Where bar after bar is half as long as it should be, the unit length is wrong.
    fills_up = before.missing == written.length and earlier[0].missing <= 0
    return written.missing if opens_section or fills_up else Fraction(0)


def _mark_repeats(
    bars: Sequence[AbcBar], measures: Sequence[stream.Stream], part: stream.Part
) -> None:
    for index, (each, measure) in enumerate(zip(bars, measures, strict=True)):
        assert isinstance(measure, stream.Measure)
        if each.starts_repeat:
            measure.leftBarline = bar.Repeat(direction="start")
        if each.ends_repeat:
            measure.rightBarline = bar.Repeat(direction="end")
        elif index + 1 == len(bars) or bars[index + 1].starts_section:
            measure.rightBarline = bar.Barline("final" if index + 1 == len(bars) else "double")
    for ending, run in groupby(zip(bars, measures, strict=True), lambda pair: pair[0].ending):
        under = list(run)
        if len(under) > _LONGEST_OPEN_ENDING and not under[-1][0].ends_repeat:
            del under[1:]
        if ending:
            part.coreInsert(0.0, spanner.RepeatBracket([m for _, m in under], number=ending))
