"""How well keys and numerals are found from chords alone, in a corpus with Harte's labels.

    python evaluation/studies/study_chord_lists.py ../shared/pop valid

Each song's chords are given as a timed list, spelled with sharps so that they betray no key. The
baseline is the one key whose scale and tonic chord hold most of the song.
"""

import argparse
from dataclasses import replace

import numpy as np

from music21_rnbert import Analysis, analyze
from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.harte import parse_harte, write_harte
from music21_rnbert.core.pitch import pitch_class, pitch_class_bits

KEYS = [Key(tonic, minor) for minor in (False, True) for tonic in range(12)]


def chords_alone(truth: Analysis) -> Analysis:
    labels = []
    for label in truth:
        chord = parse_harte(label.text).chord
        assert chord is not None
        harmony = Harmony(None, replace(chord, root=(chord.root + 1) % 12 - 1))
        labels.append(Label(label.span, harmony, write_harte(harmony)))
    return Analysis(labels, None)


def baseline(chords: Analysis) -> Key:
    def support(key: Key) -> float:
        scale = pitch_class_bits(range(key.signature - 1, key.signature + 6))
        tonic = pitch_class_bits([key.tonic, key.tonic + 1, key.tonic + (-3 if key.minor else 4)])
        return sum(
            float(label.span.length) * ((not tones & ~scale) + (tones & tonic == tonic))
            for label in chords
            if label.chord and (tones := pitch_class_bits(label.chord.tones))
        )

    return max(KEYS, key=support)


def _keys(label: Label) -> tuple[Key, Key]:
    """Its key, and the one that its numeral counts from."""
    assert label.key is not None
    return label.key, label.harmony.tonicized or label.key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("split")
    given = parser.parse_args()
    corpus, rows = Corpus(given.corpus), []
    entries = [each for each in corpus.entries if each.split == given.split]
    for entry in entries:
        truth = corpus.analysis(entry)
        chords = chords_alone(truth)
        found, one_key = analyze(chords), baseline(chords)
        assert isinstance(found, Analysis)
        for true, label in zip(truth, found, strict=True):
            (home, target), (key, heard) = _keys(true), _keys(label)
            same = home.index == key.index
            signature = not pitch_class(home.signature - key.signature)
            numeral = same and not pitch_class(target.tonic - heard.tonic)
            hits = same, signature, numeral, home.index == one_key.index
            rows.append((float(true.span.length), *hits, label.confidence or 0))
    table = np.array(rows)
    names = "key", "key or its relative", "numeral", "baseline key", "mean confidence"
    print(f"{len(entries)} songs, by time:")
    for name, value in zip(names, np.average(table[:, 1:], 0, table[:, 0]), strict=True):
        print(f"  {name}: {value:.3f}")


if __name__ == "__main__":
    main()
