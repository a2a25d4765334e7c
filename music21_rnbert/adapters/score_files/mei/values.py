"""What an MEI file is read into. Times are in quarter notes."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import XML_ID, id_in, stamp_of
from music21_rnbert.adapters.score_files.mei.settings import Setting
from music21_rnbert.core.limits import MAX_NOTES

ZERO = Fraction(0)
ONE = Fraction(1)
STAMP_ROUNDING = Fraction(1, 50)  # time stamps are decimals, such as 1.33
_MOST_PLACES = 8  # that a warning lists for one remark


@dataclass(slots=True, eq=False)
class Head:
    """One notehead. `step` counts the white keys from C0, before any transposition."""

    element: Element
    step: int | None = None
    alter: float = 0
    is_pitched: bool = True
    opens_tie: bool = False
    closes_tie: bool = False
    tied_from: "Head | None" = None
    tied_to: "Head | None" = None
    octaves: int = 0  # from an octave line


@dataclass(slots=True, eq=False)
class Event:
    """A note, chord, rest or sign in a layer. `start` counts from the barline.

    `value` is the length of the plain note, before `dots` and the tuplet's `ratio`. What a repeat
    sign stands for shares its heads with the model, and `repeats` has all the heads repeated.
    """

    element: Element
    value: Fraction = ZERO
    dots: int = 0
    length: Fraction = ZERO
    start: Fraction = ZERO
    ratio: tuple[int, int] = (1, 1)  # so many notes in the time of so many
    heads: list[Head] = field(default_factory=list)
    is_grace: bool = False
    is_cue: bool = False
    fills_bar: bool = False
    is_unmeasured: bool = False  # the file gives no length
    repeats: frozenset[Head] | None = None
    bracket: str = ""  # "start" or "stop", of a tuplet
    tremolo: tuple[str, int] | None = None  # MusicXML's type, and the strokes
    beam: Element | None = None
    marks: list[Element] = field(default_factory=list)  # MusicXML, to go inside its <note>
    before: list[Element] = field(default_factory=list)  # and directions, to go around it
    after: list[Element] = field(default_factory=list)

    @property
    def end(self) -> Fraction:
        return self.start + self.length


@dataclass(slots=True)
class StaffBar:
    """One staff in one bar. `changes` are the settings that start within it."""

    setting: Setting
    layers: dict[str, list[Event]] = field(default_factory=dict)
    changes: list[tuple[Fraction, Setting]] = field(default_factory=list)
    directions: list[tuple[Fraction, Element]] = field(default_factory=list)

    def setting_at(self, time: Fraction) -> Setting:
        return next((each for start, each in self.changes[::-1] if start <= time), self.setting)


@dataclass(slots=True)
class MeiBar:
    """A bar. `controls` are the slurs, ties and so on that MEI keeps beside its staves."""

    number: str
    staves: dict[str, StaffBar]
    controls: list[Element]
    left: str = ""
    right: str = ""
    ending: Element | None = None
    start: Fraction = ZERO
    length: Fraction = ZERO


class Located(NamedTuple):
    """An event, where it stands, and when it starts in the piece."""

    time: Fraction
    bar: MeiBar
    staff: str
    layer: str
    event: Event


@dataclass
class MeiPiece:
    """`staves` has the last setting of each, from the top down, and `groups` their brackets."""

    credits: dict[str, str]
    place: str
    staves: dict[str, Setting] = field(default_factory=dict)
    groups: list[tuple[Element, list[str]]] = field(default_factory=list)
    bars: list[MeiBar] = field(default_factory=list)
    events: list[Located] = field(default_factory=list)  # in order, without repeated ones
    by_id: dict[str, Located] = field(default_factory=dict)
    has_pitches: bool = False

    def index(self) -> None:
        """Fill `events` and `by_id`, once the bars are complete."""
        for bar in self.bars:
            here = [
                Located(bar.start + event.start, bar, staff, layer, event)
                for staff, content in bar.staves.items()
                for layer, events in content.layers.items()
                for event in events
                if event.repeats is None
            ]
            self.events += sorted(here, key=lambda each: (each.time, not each.event.is_grace))
        for each in self.events:
            for element in (each.event.element, *(head.element for head in each.event.heads)):
                if name := element.get(XML_ID):
                    self.by_id.setdefault(name, each)

    def time_of(self, index: int, control: Element, *, end: bool = False) -> Fraction | None:
        """When a control of the bar at `index` starts, or when the last note under it does."""
        if found := self.by_id.get(id_in(control, "endid" if end else "startid")):
            return found.time
        stamp = stamp_of(control.get("tstamp2" if end else "tstamp"))
        if stamp is None or index + stamp[0] >= len(self.bars):
            return None
        bar = self.bars[index + stamp[0]]
        content = bar.staves.get(self.staves_of(control)[0])
        return bar.start + min(
            stamp[1] * (content.setting.stamp_unit if content else 1), bar.length
        )

    def staves_of(self, control: Element) -> list[str]:
        found = self.by_id.get(id_in(control, "startid"))
        named = [each for each in control.get("staff", "").split() if each in self.staves]
        return named or [found.staff if found else next(iter(self.staves))]

    def between(self, control: Element, first: Fraction, last: Fraction) -> list[Located]:
        """The events on a control's staves and layers that start from `first` to `last`."""
        staves, layers = self.staves_of(control), control.get("layer", "").split()
        begin = bisect_left(self.events, first - STAMP_ROUNDING, key=lambda each: each.time)
        end = bisect_right(self.events, last + STAMP_ROUNDING, key=lambda each: each.time)
        return [
            each
            for each in self.events[begin:end]
            if each.event.element.get("staff", each.staff) in staves
            and (not layers or each.layer in layers)
        ]

    def ends_of(self, index: int, control: Element, *, end: bool = False) -> list[Located]:
        """The events on which a control starts or ends."""
        if found := self.by_id.get(id_in(control, "endid" if end else "startid")):
            return [found]
        time = self.time_of(index, control, end=end)
        return [] if time is None else self.between(control, time, time)


class Tally:
    """The notes and rests of a file so far, with repeat signs written out."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, count: int) -> None:
        self._count += count
        MAX_NOTES.check(self._count)


class Remarks:
    """What the user must be told, each thing once, with the bars that it concerns."""

    def __init__(self) -> None:
        self.piece = self.bar = ""
        self._places: dict[str, dict[tuple[str, str], None]] = {}

    def add(self, remark: str) -> None:
        self._places.setdefault(remark, {})[self.piece, self.bar] = None

    def __bool__(self) -> bool:
        return bool(self._places)

    def __str__(self) -> str:
        return "; ".join(remark + _listed(list(places)) for remark, places in self._places.items())


def place_name(piece: str, bar: str) -> str:
    return f"{piece} bar {bar}".strip() if bar else piece


def _listed(places: list[tuple[str, str]]) -> str:
    names = [place_name(*each) for each in places[:_MOST_PLACES]]
    more = f" and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
    return f" ({', '.join(filter(None, names))}{more})" if any(names) else ""
