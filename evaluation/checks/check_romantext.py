"""Read every RomanText file in a folder, and compare its chords and positions with music21's.

    python evaluation/checks/check_romantext.py FOLDER [--cache FOLDER] [--show KIND]

music21 needs several minutes for When-in-Rome, so its answers are kept in the cache.
Each difference is put down to a known fault of music21 or to a mistake in the file that our reader
warns of; the exit status is 1 if any is left unexplained.
"""

import argparse
import hashlib
import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from tempfile import gettempdir
from typing import Any, NamedTuple
from unittest.mock import patch

import music21
from music21.romanText.translate import romanTextToStreamScore

from music21_rnbert.converters.romantext import FORMAT
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.files import read_text
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.pitch import parse_note

SAME = "the same"
UNEXPLAINED = "unexplained"
ROUNDING = Fraction(1, 40)
"""In quarter notes: the most that two decimals of a beat can be out."""
FIGURE_FAULTS = (
    (r"M\d|maj", "music21 ignores the M or maj in VM7 and V7M9"),
    (r"9\[b9|[IV]b[79]", "music21 lowers a minor ninth or seventh again in V9[b9] and Vb7"),
    (r"\[b9\]|7b9", "music21 drops the ninth of V7[b9], or the third and fifth of V7b9"),
    (r"\d\+", "music21 ignores the + in III6+"),
    (r"o62", "music21 finds another root for digits that are no stack of thirds"),
    (r"[IViv][oø+]?\d*[b#]\d", "music21 spoils another tone beside a digit with an accidental"),
)


class Numeral(NamedTuple):
    """One of music21's numerals. `pitches` starts with the bass."""

    figure: str
    key: str
    pitches: list[str]


def ask_music21(text: str) -> list[Any] | None:
    """A row for each numeral: measure index, bar number, position, and one or two readings."""
    part = music21.stream.Part
    try:
        # Beams, accidentals and copies of keys change no chord, and take most of the time.
        with (
            patch.object(part, "makeBeams"),
            patch.object(part, "makeAccidentals"),
            patch.object(music21.key.Key, "__deepcopy__", lambda key, memo=None: key),
        ):
            score = romanTextToStreamScore(text)
    except music21.exceptions21.Music21Exception:
        return None
    return [
        [
            index,
            measure.number,
            str(Fraction(chord.offset) + Fraction(measure.paddingLeft)),
            [
                describe(each)
                for each in (chord, getattr(chord, "pivotChord", None))
                if each is not None
            ],
        ]
        for index, measure in enumerate(score.parts[0].getElementsByClass("Measure"))
        for chord in measure.getElementsByClass("Harmony")
    ]


def describe(chord: Any) -> Numeral:
    key = chord.key.tonicPitchNameWithCase if getattr(chord, "key", None) else ""
    pitches = [pitch.name for pitch in (chord.bass(), *chord.pitches)] if chord.pitches else []
    return Numeral(chord.figure, key, pitches)


def cached_answer(text: str, cache: Path) -> list[Any] | None:
    path = cache / f"{hashlib.sha256((music21.__version__ + text).encode()).hexdigest()}.json"
    if not path.exists():
        path.write_text(json.dumps(ask_music21(text)))
    return json.loads(path.read_text())


def their_bars(rows: list[Any]) -> dict[tuple[int, int], dict[Fraction, list[Numeral]]]:
    """Numerals by bar number, count of earlier bars with that number, and position."""
    indices: dict[int, list[int]] = defaultdict(list)
    bars: dict[tuple[int, int], dict[Fraction, list[Numeral]]] = defaultdict(dict)
    for index, number, position, readings in rows:
        if index not in indices[number]:
            indices[number].append(index)
        place = bars[number, len(indices[number]) - 1]
        place[Fraction(position)] = [Numeral(*reading) for reading in readings]
    return bars


def compare(analysis: Analysis, rows: list[Any], lines: list[str]) -> Iterator[tuple[str, str]]:
    """A verdict and a description for each label, and for what only music21 has."""
    theirs = their_bars(rows)
    ours: dict[Fraction, list[Label]] = defaultdict(list)
    for label in analysis:
        ours[label.start - label.position.since_downbeat].append(label)
    seen: Counter[int] = Counter()
    for measure in analysis.timeline.measures:
        if measure.lead and measure.start:
            continue
        downbeat = measure.start - measure.lead
        numerals = theirs.pop((measure.number, seen[measure.number]), {})
        seen[measure.number] += 1
        for label in ours[downbeat]:
            position = label.start - downbeat
            near = min(numerals, key=lambda other: abs(other - position), default=None)
            close = near is not None and abs(near - position) < ROUNDING
            found = numerals.pop(near) if close else []
            verdict = judge(label, found, lines)
            if verdict == SAME and near != position:
                verdict = "music21 takes a rounded beat such as b1.88 at face value"
            yield verdict, f"line {label.line}: {label} {label.pitch_names}; music21 {found}"
        # music21 repeats a held chord on each later downbeat.
        for position, found in numerals.items():
            held = analysis.at_time(downbeat + position)
            if position or not held or judge(held, found, lines) == UNEXPLAINED:
                yield UNEXPLAINED, f"m{measure.name} at {position}: we hold {held}; music21 {found}"
    for (number, _), numerals in theirs.items():
        yield UNEXPLAINED, f"m{number}: only music21 has the bar, with {numerals}"


def judge(label: Label, found: list[Numeral], lines: list[str]) -> str:
    verdict = judge_chord(label, found)
    line = lines[label.line - 1]
    if verdict == UNEXPLAINED and "=" in line:
        return "music21 loses a pivot, a key, the rule for vi and vii or a bar in a copy"
    if verdict == UNEXPLAINED and re.match(r"m\d+:", line):
        return "music21 takes the colon of m13: for a chord"
    return verdict


def judge_chord(label: Label, found: list[Numeral]) -> str:
    if not found:
        return UNEXPLAINED
    # Of a pivot's two readings, music21 puts the old key's first and we the new key's.
    numeral = (
        found[-1] if label.pivot or found[-1].figure == label.text.replace("/o", "ø") else found[0]
    )
    chord, pitches = label.chord, [parse_note(name) for name in numeral.pitches]
    if chord is None or not pitches:
        return SAME if chord is None and not pitches else UNEXPLAINED
    if Key.parse(numeral.key) != label.key:
        return UNEXPLAINED
    if set(pitches) != set(chord.tones):
        faults = (fault for pattern, fault in FIGURE_FAULTS if re.search(pattern, label.text))
        return next(faults, UNEXPLAINED)
    if pitches[0] == chord.bass:
        return SAME
    if chord.other_bass:
        return "music21 puts a tone that replaces the bass from below on top"
    return UNEXPLAINED


def blame_file(warned: list[warnings.WarningMessage]) -> str:
    """Where we corrected a bar or beat that music21 took as it stood, positions must differ."""
    if any(re.search("bar number|past the end|counted in", str(each.message)) for each in warned):
        return "the file has a wrong bar number or beat, of which we warn"
    return UNEXPLAINED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, default=Path(gettempdir(), "music21-romantext"))
    parser.add_argument("--show", default=UNEXPLAINED, help="list the verdicts with these words")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    files: Counter[str] = Counter()
    verdicts: Counter[str] = Counter()
    for path in sorted(options.folder.rglob("analysis*txt")):
        text = read_text(path)
        rows = cached_answer(text, options.cache)
        files.update({"in all": 1, "read by music21": rows is not None})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                analysis = FORMAT.read(path)[0]
            except FormatError as error:
                print(f"refused: {error}")
                continue
        files.update({"read by us": 1, "read by us with a warning": bool(caught)})
        for verdict, detail in compare(analysis, rows, text.split("\n")) if rows else ():
            verdict = blame_file(caught) if verdict == UNEXPLAINED else verdict
            verdicts[verdict] += 1
            if options.show in verdict:
                print(f"{verdict}: {path}: {detail}")
    for name, count in files.items():
        print(f"{count:>8,} files {name}")
    for verdict, count in verdicts.most_common():
        print(f"{count:>8,} {verdict}")
    raise SystemExit(bool(verdicts[UNEXPLAINED]))


if __name__ == "__main__":
    main()
