"""POP909-CL as an aligned corpus. A file's last track has its chords; its signatures are keys."""

import hashlib
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import mido
import numpy as np

from music21_rnbert.adapters.corpus import Entry
from music21_rnbert.adapters.corpus_writer import CORPUS, check_folder_writable, write_corpus
from music21_rnbert.adapters.midi import read_midi
from music21_rnbert.adapters.midi.events import Recording, read_recording
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import AnalysisError, FormatError, RnbertError, RnbertWarning
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.pitch import note_name, parse_note, pitch_class
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.tonicization import applied_to, triad_on
from music21_rnbert.corpus_building.aligned import SourceResult, leave_out
from music21_rnbert.numerics.alignment import fit

_ANNOTATOR = "pop"
_MISALIGNED = ("518", "620")  # as the data set's README says
_LEAST_FIT = 0.6
# The splits of the shipped weights, as upper limits of a hash of the song's number.
_SPLITS = {"test": 0.11, "valid": 0.18, "train": 1.0}
_PARTS_OF_A_QUARTER = 12
_QUALITIES = {
    "maj": Quality.MAJOR,
    "min": Quality.MINOR,
    "dim": Quality.DIMINISHED,
    "aug": Quality.AUGMENTED,
    "7": Quality.DOMINANT_SEVENTH,
    "maj7": Quality.MAJOR_SEVENTH,
    "min7": Quality.MINOR_SEVENTH,
    "hdim7": Quality.HALF_DIMINISHED_SEVENTH,
    "dim7": Quality.DIMINISHED_SEVENTH,
    "minmaj7": Quality.MINOR_MAJOR_SEVENTH,
    "aug7": Quality.AUGMENTED_SEVENTH,
}
_SEMITONES = {
    name: [pitch_class(member.fifths) for member in quality.members]
    for name, quality in _QUALITIES.items()
} | {"sus4": [0, 5, 7], "sus2": [0, 2, 7]}


def find_songs(checkout: Path) -> list[Path]:
    """`checkout` is the repository, or its folder `POP909_processed`."""
    processed = checkout / "POP909_processed"
    return sorted((processed if processed.is_dir() else checkout).glob("*.mid"))


def build_song_corpus(
    files: Iterable[Path], folder: Path, *, overwrite: bool = False
) -> SourceResult:
    """A song that cannot be read, or whose chords do not fit it, is left out with a warning."""
    check_folder_writable(folder, CORPUS, overwrite=overwrite)
    scores, analyses, left_out = {}, [], []
    for path in files:
        try:
            notes, analysis = _read_song(path)
            if not (share := round(fit(analysis, notes), 3)) >= _LEAST_FIT:
                raise AnalysisError("its chords do not fit its notes")
        except RnbertError as error:
            left_out.append(leave_out(path, error))
            continue
        name, lot = f"pop909/{path.stem}", hashlib.sha256(path.stem.encode()).digest()[0] / 256
        split = next(split for split, limit in _SPLITS.items() if lot < limit)
        entry = Entry(name, name, name, "pop909-cl", _ANNOTATOR, True, split, "", share)
        scores[name] = notes
        analyses.append((entry, analysis))
    if not analyses:
        raise FormatError(
            f"there is no song to write to {folder}; expected the MIDI files of POP909_processed"
        )
    write_corpus(folder, scores, analyses, overwrite=overwrite)
    return SourceResult([entry for entry, _ in analyses], left_out)


def _read_song(path: Path) -> tuple[Notes, Analysis]:
    if path.stem in _MISALIGNED:
        raise AnalysisError("its hands are known to be misaligned")
    recording, file = read_recording(path), mido.MidiFile(path)
    keys = sorted(_keys(file), key=lambda each: each[0])
    if recording.part.max() != 1 or not keys:
        raise FormatError("expected a track of music, a track of chords and a key signature")
    file.tracks.pop()
    with TemporaryDirectory() as scratch:
        file.save(without_chords := Path(scratch, path.name))
        with warnings.catch_warnings(action="ignore", category=RnbertWarning):
            notes = read_midi(without_chords)
    if not notes.metred:
        raise AnalysisError("its notes do not keep to its beat")

    labels = []
    for span, pitches in _chords(recording, notes.timeline.end):
        key = keys[max(bisect_right(keys, span.start, key=lambda each: each[0]) - 1, 0)][1]
        if named := name_chord(pitches, key):
            labels.append(Label(span, *named))
    return notes, Analysis(labels, notes.timeline, Annotator(_ANNOTATOR))


def _keys(file: mido.MidiFile) -> Iterator[tuple[Fraction, Key]]:
    for track in file.tracks:
        for tick, event in zip(accumulate(event.time for event in track), track, strict=True):
            if event.type == "key_signature":
                key = Key(parse_note(event.key.removesuffix("m")), event.key.endswith("m"))
                yield Fraction(tick, file.ticks_per_beat), key


def _chords(recording: Recording, end: Fraction) -> Iterator[tuple[Span, list[int]]]:
    own = recording.part == 1
    onset, release = (
        np.rint(each[own] * _PARTS_OF_A_QUARTER).astype(int)
        for each in (recording.onset, recording.release)
    )
    starts = np.unique(onset).tolist()
    for first, following in zip(starts, [*starts[1:], release.max()], strict=True):
        last = int(min(release[onset == first].max(), following))
        start, stop = (min(Fraction(each, _PARTS_OF_A_QUARTER), end) for each in (first, last))
        if stop > start:
            yield Span(start, stop), recording.pitch[own][onset == first].tolist()


def name_chord(pitches: list[int], key: Key) -> tuple[Harmony, str] | None:
    """The numeral and the chord symbol. A suspended chord is the key's triad on its root."""
    bass, classes = min(pitches) % 12, {pitch % 12 for pitch in pitches}
    readings = (
        (root, name)
        for root in (bass, *sorted(classes))
        for name, semitones in _SEMITONES.items()
        if {(root + each) % 12 for each in semitones} == classes
    )
    if (reading := next(readings, None)) is None:
        return None
    root_class, name = reading
    # A diminished chord stands on a leading tone, so its root is spelled further to the sharp side.
    flattest = key.signature - (3 if "dim" in name else 5)
    root = flattest + (7 * root_class - flattest) % 12
    inversion = _SEMITONES[name].index((bass - root_class) % 12)
    chord = Chord(root, _QUALITIES.get(name) or triad_on(root, key), inversion)
    over = ("", "/3", "/5", "/7")[inversion] if name in _QUALITIES else ""
    return Harmony(key, chord, applied_to(chord, key)), f"{note_name(root)}:{name}{over}"
