"""Compare numeral accuracy from MIDI with that from notation, against the same human analysis.

    python evaluation/checks/check_midi.py SAMPLES

SAMPLES/midi/PIECE holds ASAP's `midi_score.mid`, performances, and `NAME_annotations.txt` for
each. SAMPLES/scores/PIECE holds `score.mxl` and `analysis.txt`. Every result is carried over to
the notation's time and scored there, so all figures of a piece count the same spans.
"""

import argparse
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

import numpy as np

from music21_rnbert.adapters.midi.beat_files import read_beats
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Floats, Ints, Notes, to_quarters
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation import NUMERAL_RULES, compare
from music21_rnbert.numerics.slicing import merge_ties
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.convert import read
from music21_rnbert.pipeline.scores import load_score

SCORE_MIDI = "midi_score.mid"


def beat_file(midi: Path) -> Path:
    return midi.with_name(f"{midi.stem}_annotations.txt")


def chords(notes: Notes) -> tuple[Ints, list[frozenset[int]]]:
    """Each onset, and the pitches struck there."""
    notes = merge_ties(notes.where(notes.duration > 0))
    onsets, firsts = np.unique(notes.onset, return_index=True)
    return onsets, [frozenset(group.tolist()) for group in np.split(notes.pitch, firsts[1:])]


class Bridge:
    """The notation's spans between onsets, and when each sounds in the MIDI files of a piece."""

    def __init__(self, notation: Notes, folder: Path) -> None:
        self.notation, self.folder = notation, folder
        midi = load_score(folder / SCORE_MIDI)
        (onsets, written), (midi_onsets, sounded) = chords(notation), chords(midi)
        # Matching runs of chords skip any repeats and ornaments that the MIDI file plays out.
        blocks = SequenceMatcher(None, written, sounded, autojunk=False).get_matching_blocks()
        here, there = np.array([block[:2] for block in blocks if block.size >= 4]).T
        block = np.maximum(np.searchsorted(here, np.arange(len(onsets)), "right") - 1, 0)
        shifts = (midi_onsets[there] - onsets[here])[block]
        bounds = [*map(to_quarters, onsets), notation.timeline.end]
        self.spans = list(map(Span, bounds, bounds[1:]))
        self.seconds = np.array(
            [
                midi.timeline.tempo.to_seconds(span.start + span.length / 2 + to_quarters(shift))
                for span, shift in zip(self.spans, shifts, strict=True)
            ]
        )

    def seconds_in(self, midi: Path) -> Floats:
        """ASAP marks the same beats in the score's MIDI file and in each performance."""
        if midi.name == SCORE_MIDI:
            return self.seconds
        written, played = (
            [beat.time for beat in read_beats(beat_file(path))]
            for path in (self.folder / SCORE_MIDI, midi)
        )
        return np.interp(self.seconds, written, played)

    def carried(self, estimate: Analysis, midi: Path) -> Analysis:
        starts = [estimate.seconds(label.start) for label in estimate]
        chosen = np.maximum(np.searchsorted(starts, self.seconds_in(midi), "right") - 1, 0)
        labels = []
        for index, run in groupby(zip(chosen, self.spans, strict=True), lambda pair: pair[0]):
            spans = [span for _, span in run]
            labels.append(Label(Span(spans[0].start, spans[-1].end), estimate[index].harmony))
        return Analysis(labels, self.notation.timeline)


def accuracy(reference: Analysis, estimate: Analysis, notation: Notes) -> float:
    return float(compare(reference, estimate, notation, rules=NUMERAL_RULES).score["numeral"])


def results(midis: Path, scores: Path, model: str) -> Iterator[tuple[str, float]]:
    """The accuracy from notation, and then from each way of reading each MIDI file."""
    notation = load_score(scores / "score.mxl")
    reference = read(scores / "analysis.txt", score=scores / "score.mxl")
    (estimate,) = analyze_notes([notation], model=model)
    yield "notation", accuracy(reference, estimate, notation)

    bridge = Bridge(notation, midis)
    readings: list[tuple[str, Path, Path | None]] = [("score MIDI", midis / SCORE_MIDI, None)]
    for midi in sorted(set(midis.glob("*.mid")) - {midis / SCORE_MIDI}):
        readings.append((f"{midi.stem}, with beats", midi, beat_file(midi)))
        readings.append((f"{midi.stem}, without", midi, None))
    for name, midi, beats in readings:
        (estimate,) = analyze_notes([load_score(midi, beats)], model=model)
        yield name, accuracy(reference, bridge.carried(estimate, midi), notation)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--model", default="compact")
    options = parser.parse_args()
    print("| Piece | Input | Numeral | Against notation |\n|---|---|---|---|")
    for midis in sorted((options.samples / "midi").iterdir()):
        scores = dict(results(midis, options.samples / "scores" / midis.name, options.model))
        for name, score in scores.items():
            print(f"| {midis.name} | {name} | {score:.3f} | {score - scores['notation']:+.3f} |")


if __name__ == "__main__":
    main()
