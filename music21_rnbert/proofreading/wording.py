"""Findings in a theorist's words."""

from collections.abc import Callable, Sequence

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.harte import write_harte
from music21_rnbert.core.notes import Floats
from music21_rnbert.core.pitch import note_name, pitch_class
from music21_rnbert.proofreading.findings import Finding, Kind

_INVERSIONS = ("root position", "first inversion", "second inversion", "third inversion")


Dialect = Callable[[Harmony], str]
"""Writes the figure of a harmony that has a key."""


def wrong_chord(
    kind: Kind,
    label: Label,
    read: Harmony,
    meant: Harmony,
    shares: Floats,
    probability: float,
    dialect: Dialect,
) -> Finding:
    """`read` is the label in its right key, and `shares` the note time by pitch class."""
    assert label.position
    assert read.chord
    assert meant.chord
    write = dialect if read.key else write_harte
    written, suggestion = label.text or write(label.harmony), write(meant)
    subject = f"{written} in {_key_name(read.key)}" if read.key else written
    if kind == "inversion":
        position = _INVERSIONS[meant.chord.inversion]
        message = (
            f"{subject} has {note_name(read.chord.bass)} in the bass, but the bass here is "
            f"{note_name(meant.chord.bass)}; try {suggestion} ({position})"
        )
    else:
        message = (
            f"{subject} is {_spelled(read.chord)}, but {_misfit(read.chord, meant.chord, shares)}; "
            f"try {suggestion} ({_spelled(meant.chord)})"
        )
    return Finding(
        kind, label.position, message, (label,), written, suggestion, probability, label.line
    )


def wrong_key(
    labels: Sequence[Label], key: Key, probability: float, *, opens: bool, resumes: Label | None
) -> Finding:
    """`opens` says that the analyst names a key here; at `resumes`, theirs holds again."""
    first, last = labels[0], labels[-1]
    assert first.position
    assert first.key
    written, suggestion = f"{first.key}:", f"{key}:"
    advice = f"write {suggestion} for {written} here" if opens else "add a key change here"
    message = (
        f"the {len(labels)} figures from here to {last.position} fit the notes in "
        f"{_key_name(key)}, not in {_key_name(first.key)}; {advice}"
    )
    if resumes:
        message += f", and return to {_key_name(first.key)} at {resumes.position}"
    return Finding(
        "key", first.position, message, tuple(labels), written, suggestion, probability, first.line
    )


def _misfit(written: Chord, meant: Chord, shares: Floats) -> str:
    def only_in(one: Chord, other: Chord) -> list[int]:
        others = set(map(pitch_class, other.tones))
        return [tone for tone in one.tones if pitch_class(tone) not in others]

    absent = [note_name(t) for t in only_in(written, meant) if not shares[pitch_class(t)]]
    present = [note_name(t) for t in only_in(meant, written) if shares[pitch_class(t)]]
    if present and absent:
        return f"the music has {_series(present, 'and')}, and no {_series(absent, 'or')}"
    if absent:
        return f"the music has no {_series(absent, 'or')}"
    if present:
        return f"that leaves out {_series(present, 'and')}"
    return "another chord suits the bass and the context better"


def _series(names: Sequence[str], word: str) -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]


def _spelled(chord: Chord) -> str:
    """Stacked from the root, as one spells a chord."""
    tones = " ".join(note_name(chord.root + interval.fifths) for interval in chord.intervals)
    return tones if chord.bass == chord.root else f"{tones} over {note_name(chord.bass)}"


def _key_name(key: Key) -> str:
    return f"{note_name(key.tonic)} {'minor' if key.minor else 'major'}"
