"""A person's labels as constraints on decoding, and their way back into the result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self

from music21_rnbert.core.analysis import CAUTION, GLOBAL_KEY, Analysis
from music21_rnbert.core.authorship import is_persons
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.core.variants import persons_variants, with_offers, without_offers
from music21_rnbert.numerics.decoding import Constraint

HOW_TO_DROP = "`keep_edits=False` drops all edits"
CORRECTED_BY = "Corrected by"


@dataclass(frozen=True)
class Corrections:
    """`constraints` bind decoding. Each of `writings` gives what one source says, once it is told
    the result: a pin without a key needs that.
    """

    constraints: tuple[Constraint, ...] = ()
    writings: tuple[Callable[[Analysis], Analysis], ...] = ()

    @classmethod
    def edits_in(cls, draft: Analysis) -> Self:
        """What is a person's in the model's earlier analysis. These give way to pins."""
        edits = [label for label in draft if label.key and label.author is not Author.MODEL]
        constraints = [replace(_constraint(label), yields=True) for label in edits]
        return cls(tuple(constraints), (partial(_given, draft),))

    @classmethod
    def pinning(cls, analysis: Analysis) -> Self:
        """Every label of an analysis, whoever wrote it."""
        marks = tuple(mark for mark in analysis.marks if is_persons(mark, analysis))
        labels = [
            each if each.author is Author.PERSON else replace(each, cadence="", phrase="")
            for each in analysis
        ]
        theirs = replace(analysis, labels=[each.taken_over() for each in labels], marks=marks)
        return cls(tuple(map(_constraint, theirs)), (partial(_given, theirs),))

    @classmethod
    def in_one_key(cls, key: Key, timeline: Timeline) -> Self:
        """A key for the whole piece. It gives way to pins, and replaces edits in other keys."""
        start, name = timeline.measures[0].start, f"the key {key}"
        return cls((Constraint(start, timeline.end, key, name=name, yields=True),))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        constraints = [constraint for part in parts for constraint in part.constraints]
        pinned = {
            constraint.start
            for constraint in constraints
            if constraint.chord and not constraint.yields
        }
        kept = (
            constraint
            for constraint in constraints
            if not (constraint.yields and constraint.chord and constraint.start in pinned)
        )
        return cls(tuple(kept), tuple(each for part in parts for each in part.writings))

    def in_keys_of(self, draft: Callable[[Self], Analysis]) -> Self:
        """Give each chord without a key the one that the user sees there, in the finished `draft`.

        Decoding alone cannot tell, since a pivot or a cadence may yet move the change of key.
        """
        keyed = tuple(constraint for constraint in self.constraints if constraint.key)
        if len(keyed) == len(self.constraints):
            return self
        seen = draft(type(self)(keyed))
        constraints = (
            each if each.key else replace(each, key=_key_meant(each, seen.at_time(each.start)))
            for each in self.constraints
        )
        return replace(self, constraints=tuple(constraints))

    def restore(self, decoded: Analysis) -> Analysis:
        """Put back all that decoding has no place for: pivots, pedals, marks, variants, notes."""
        for writing in self.writings:
            decoded = _with(without_offers(writing(decoded)), decoded)
        return with_offers(decoded)


def _key_meant(pin: Constraint, there: Label | None) -> Key | None:
    """At a pivot it is the old key only if the figure names the pivot's root in that key."""
    if there and there.pivot and there.pivot.key and there.chord and pin.chord:
        chord = pin.chord(there.pivot.key).chord
        if chord and chord.root == there.chord.root:
            return there.pivot.key
    return there.key if there else None


def _given(analysis: Analysis, _: Analysis) -> Analysis:
    return analysis


def _as_it_is(harmony: Harmony, _: Key) -> Harmony:
    return harmony


def _constraint(label: Label) -> Constraint:
    if label.key is None:
        raise OptionError(f"the pin {label} has no key; expected a Roman numeral")
    chord = partial(_as_it_is, label.harmony) if label.author is Author.PERSON else None
    return Constraint(label.start, label.end, label.key, chord, str(label))


def _with_person(people: str, person: str) -> str:
    """The list is not split, since a name may be "Lee, Ann"."""
    if f", {person}, " in f", {people}, ":
        return people
    return person if f", {people}, " in f", {person}, " or not people else f"{people}, {person}"


def _with(theirs: Analysis, decoded: Analysis) -> Analysis:
    written = {label.start: label for label in theirs if label.author is Author.PERSON}
    labels = [
        replace(was, span=label.span, pedal=label.pedal if was.pedal is None else was.pedal)
        if (was := written.get(label.start)) and was.harmony == label.harmony
        else label
        for label in decoded
    ]
    marks = {mark.time: mark for mark in decoded.marks}
    marks |= {mark.time: mark for mark in theirs.marks if is_persons(mark, theirs)}
    notes = {
        name: text for name, text in theirs.metadata.items() if name not in (CAUTION, GLOBAL_KEY)
    }
    if theirs.annotator.name and not theirs.annotator.automatic:
        notes[CORRECTED_BY] = theirs.annotator.name
    for name, text in decoded.metadata.items():
        lines = [*text.splitlines(), *notes.get(name, "").splitlines()]
        if name == CORRECTED_BY:
            notes[name] = reduce(_with_person, lines, "")
        else:
            notes[name] = "\n".join(dict.fromkeys(lines))
    variants = persons_variants(theirs)
    places = {(each.name, each.labels[0].start) for each in variants}
    earlier = (each for each in decoded.variants if (each.name, each.labels[0].start) not in places)
    return replace(
        decoded,
        labels=labels,
        title=theirs.title or decoded.title,
        composer=theirs.composer or decoded.composer,
        marks=tuple(sorted(marks.values())),
        metadata=notes,
        variants=tuple(sorted((*earlier, *variants), key=lambda each: each.labels[0].start)),
    )
