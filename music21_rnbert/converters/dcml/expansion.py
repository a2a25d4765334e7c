"""From a DCML figure to its tones, and to the harmony that they make."""

from dataclasses import dataclass
from functools import lru_cache

from music21_rnbert.converters.dcml.degrees import read_chain, read_degree
from music21_rnbert.converters.dcml.grammar import NO_CHORD, Figure, ToneChange
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.figures import AUGMENTED_SIXTH_ROOTS, diatonic_interval
from music21_rnbert.core.pitch import Interval, alteration_of

FORMS = {
    Quality.MAJOR: "",
    Quality.MINOR: "",
    Quality.DIMINISHED: "o",
    Quality.AUGMENTED: "+",
    Quality.DOMINANT_SEVENTH: "",
    Quality.MINOR_SEVENTH: "",
    Quality.MAJOR_SEVENTH: "M",
    Quality.MINOR_MAJOR_SEVENTH: "M",
    Quality.HALF_DIMINISHED_SEVENTH: "%",
    Quality.DIMINISHED_SEVENTH: "o",
    Quality.AUGMENTED_SEVENTH: "+",
    Quality.AUGMENTED_MAJOR_SEVENTH: "+M",
}
SPECIALS = {
    "Ger": Figure("vii", "o", "65", "b3", "V"),
    "It": Figure("vii", "o", "6", "b3", "V"),
    "Fr": Figure("V", "", "43", "b5", "V"),
}
"""What each augmented sixth is short for."""
DOMINANT = 1
"""In fifths above the tonic."""
OCTAVE = 8

_TRIAD_FIGURES = ("", "6", "64")
_SEVENTH_FIGURES = ("7", "65", "43", "2")
_QUALITY_OF_MEMBERS = {quality.members: quality for quality in Quality}


@dataclass(frozen=True, slots=True)
class Expansion:
    """What a figure means. Tones are in fifths above the local tonic, as the table has them.

    `figure` has any augmented sixth written out. `chord_tones` starts from the bass, with
    suspensions in the places of the tones that they replace. `doubts` says what was passed over.
    """

    harmony: Harmony
    figure: Figure
    chord_type: str = ""
    chord_tones: tuple[int, ...] = ()
    added_tones: tuple[int, ...] = ()
    root: int | None = None
    doubts: tuple[str, ...] = ()


class _Stack:
    """A chord's members with the changes made so far, as intervals above its root."""

    def __init__(self, chord: Chord, key: Key) -> None:
        self._chord, self._key = chord, key
        self._plain = {member.number: member for member in chord.quality.members}
        self._altered: dict[int, Interval] = {}
        self.replaced: dict[int, list[Interval]] = {}
        self._removed: set[int] = set()
        self.added: list[Interval] = []

    def apply(self, change: ToneChange) -> bool:
        """False if the change, though well formed, has no meaning for this chord."""
        operation, signs, number = change
        if operation == "-":
            self._removed.add(number)
            return number in self._plain
        if not 0 < number <= 14:
            return False
        is_root = number == 1 or (number == OCTAVE and operation != "+")
        if is_root or (operation == "v" and number in (3, 5, 7)):
            return not signs  # as in (6v5), these only name the tone that is resolved to
        natural = unaltered((number - 1) % 7 + 1, self._chord, self._key)
        size = number - 7 if number in (OCTAVE, 14) else number
        tone = Interval(size, natural.alteration + alteration_of(signs))
        member = affected_member(change, self._chord)
        if member is None:
            self.added.append(tone)
        elif member == number:
            self._altered[number] = tone
            self._removed.discard(number)
        else:
            self._removed.add(member)
            self.replaced.setdefault(member, []).insert(0, tone)
        return True

    @property
    def members(self) -> tuple[Interval, ...]:
        return tuple((self._plain | self._altered).values())

    def sounding(self) -> list[Interval]:
        """From the bass upwards, without the added tones."""
        numbers, inversion = list(self._plain), self._chord.inversion
        tones = []
        for number in numbers[inversion:] + numbers[:inversion]:
            if number not in self._removed:
                tones.append(self._altered.get(number, self._plain[number]))
            tones += self.replaced.get(number, [])
        return tones


def affected_member(change: ToneChange, chord: Chord) -> int | None:
    """The number of the member that a change alters or stands in for; None for an added tone."""
    operation, signs, number = change
    members = [member.number for member in chord.quality.members]
    upwards = operation == "^" or ("#" in signs and operation != "v")
    if operation == "+" or number > 7:
        return None
    if number == 7 and chord.inversion and (7 not in members or "#" in signs):
        return 1  # above the bass, a seventh is heard as delaying the root
    member = number if number % 2 else number + 1 if upwards else number - 1
    return member if member in members else None


def inversion_figures(quality: Quality) -> tuple[str, ...]:
    return _TRIAD_FIGURES if len(quality.members) == 3 else _SEVENTH_FIGURES


def unaltered(number: int, chord: Chord, key: Key) -> Interval:
    """What a change's accidental counts from: the chord's third, fifth or seventh, or the scale."""
    own = (member for member in chord.quality.members[1:] if member.number == number)
    return next(own, None) or diatonic_interval(chord.root, number, key)


@lru_cache(maxsize=1 << 14)
def expand(figure: Figure, key: Key) -> Expansion:
    if figure.numeral == NO_CHORD:
        if figure != Figure(NO_CHORD):
            raise FormatError(f"'{figure}' is no chord, and so takes no figures; expected @none")
        return Expansion(Harmony(key, None), figure)
    full = _written_out(figure)
    keys = read_chain(full.relative_root, key)
    doubts = []
    numeral = full.numeral
    if numeral.lower() == "#vii" and not keys[-1].minor:
        # The published corpora slip into this, and their tables read it as the leading note.
        numeral = numeral[1:]
        doubts.append(f"{full.numeral} in a major key was read as {numeral}")
    root, quality = read_degree(numeral, keys[-1]).tonic, written_quality(full)
    inversion = inversion_figures(quality).index(full.figbass)
    stack = _Stack(Chord(root, quality, inversion), keys[-1])
    ignored = [change for change in full.each_change() if not stack.apply(change)]
    doubts += [f"({change}) names no change to the chord and was ignored" for change in ignored]
    sounding = stack.sounding()
    if not sounding:
        raise FormatError(f"'{figure}' leaves out every tone of its chord; expected @none")
    named = _QUALITY_OF_MEMBERS.get(stack.members, quality)
    chord = _chord(root, named, inversion, [*sounding, *stack.added])
    return Expansion(
        _harmony(chord, keys, stack),
        full,
        figure.numeral if figure.numeral in SPECIALS else quality.value,
        tuple(root - key.tonic + tone.fifths for tone in sounding),
        tuple(root - key.tonic + tone.fifths for tone in stack.added),
        root - key.tonic,
        tuple(doubts),
    )


def _written_out(figure: Figure) -> Figure:
    figure = figure._replace(figbass="2") if figure.figbass == "42" else figure
    special = SPECIALS.get(figure.numeral)
    if not special:
        return figure
    figbass = special.figbass if figure.figbass in ("", "6") else figure.figbass
    if figure.form not in ("", special.form):
        raise FormatError(f"'{figure}': an augmented sixth takes no {figure.form}")
    changes = [*figure.each_change(), *special.each_change()]
    return special._replace(
        figbass=figbass,
        changes="".join(map(str, sorted(changes, key=lambda change: -change.number))),
        relative_root=f"{special.relative_root}/{figure.relative_root}".rstrip("/"),
    )


def written_quality(figure: Figure) -> Quality:
    """The quality that numeral, form and figbass give, before any changes."""
    size = 3 if figure.figbass in _TRIAD_FIGURES else 4
    named = [q for q, form in FORMS.items() if form == figure.form and len(q.members) == size]
    if not named:
        raise FormatError(
            f"'{figure}': {figure.form} marks a seventh chord; expected 7, 65, 43 or 2 after it"
        )
    minor = figure.numeral.islower()
    return max(named, key=lambda quality: (quality.members[1].alteration < 0) == minor)


def _chord(root: int, quality: Quality, inversion: int, tones: list[Interval]) -> Chord:
    """The first of `tones` is the bass."""
    members = quality.members
    return Chord(
        root,
        quality,
        inversion,
        added=frozenset(tones).difference(members),
        omitted=frozenset(member.number for member in members if member not in tones),
        other_bass=None if tones[0] == members[inversion] else tones[0],
    )


def _harmony(chord: Chord, keys: tuple[Key, ...], stack: _Stack) -> Harmony:
    key, *applied_to = keys
    if tonic_chord := _as_cadential(chord, keys[-1], stack):
        return Harmony(key, tonic_chord, tuple(applied_to), cadential=True)
    if applied_to and AUGMENTED_SIXTH_ROOTS.get(chord.quality) == chord.root - keys[-2].tonic:
        applied_to.pop()  # an augmented sixth belongs to the key whose dominant it leads to
    return Harmony(key, chord, tuple(applied_to))


def _as_cadential(chord: Chord, key: Key, stack: _Stack) -> Chord | None:
    """The tonic six-four, if this is a dominant with a fourth and sixth for its third and fifth."""
    sixths = chord.added & {Interval(6), Interval(6, -1)}
    if (
        chord.plain() != Chord(key.tonic + DOMINANT, Quality.MAJOR)
        or chord.omitted != {3, 5}
        or stack.replaced.get(3) != [Interval(4)]
        or len(sixths) != 1
    ):
        return None
    quality = Quality.MAJOR if Interval(6) in sixths else Quality.MINOR
    tones = [Interval.from_fifths(tone - key.tonic) for tone in chord.tones]
    return _chord(key.tonic, quality, 2, tones)
