"""Short exercises in block chords, voiced afresh from the progressions of an analysis."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise, product
from math import ceil

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony, Numeral
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Note, Notes, to_ticks
from music21_rnbert.core.pitch import pitch_from
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline
from music21_rnbert.training.data import Example

Progression = tuple[Harmony, ...]
# The pitches of a chord from the bass up, each with its spelling.
Voicing = list[tuple[int, int]]

_SHORTEST, _SHORTEST_LOOP, _LONGEST, _LEAST_IN_A_KEY = 3, 8, 14, 3
_TRIES, _MOST, _MOST_MODULATING = 150, 6, 2
_MOST_ACCIDENTALS = 4
# Metres and chord lengths in quarter notes, each as often as it is listed.
_RHYTHMS = [(Metre(3, 4), 1), (Metre(3, 4), 3), *((Metre(), n) for n in (1, 1, 2, 2, 4) * 2)]
_CLOSE_POSITION, _LAST_CHORD_HELD, _SIGNED = 0.25, 0.6, 0.85
_BASS_CENTRE, _UPPER_CENTRES = 48, (60, 65, 70)


def stands_alone(progression: Progression) -> bool:
    """Whether it shows each of its one or two keys, and ends with a cadence."""
    if not all(each.key and each.chord for each in progression):
        return False
    passages = [list(map(_function, run)) for _, run in groupby(progression, lambda x: x.key)]
    if _is_picardy_third(progression[-1]):
        passages[-1][-1] = "I"
    if len(passages) > 2 or not all(
        len(each) >= _LEAST_IN_A_KEY and {"I", "I6"} & {*each} and {"V", "V other"} & {*each}
        for each in passages
    ):
        return False
    opens_on_tonic = passages[0][0] in ("I", "I6")
    before, last = passages[-1][-2:]
    after_dominant = before in ("V", "V other")
    if len(passages) == 2:
        return opens_on_tonic and after_dominant and last == "I"
    if last == "I":
        return opens_on_tonic or after_dominant
    return opens_on_tonic and (last == "V" or (after_dominant and last == "VI"))


def stays_in_its_key(progression: Progression) -> bool:
    """For songs, which go round without a cadence: many chords in one key, with its tonic."""
    return (
        len(progression) >= _SHORTEST_LOOP
        and all(each.key and each.chord and each.key == progression[0].key for each in progression)
        and "I" in map(_function, progression)
    )


def make_exercises(
    analysis: Analysis,
    random: np.random.Generator,
    will_do: Callable[[Progression], bool] = stands_alone,
) -> list[Example]:
    """A few stretches that will do, some of which modulate, each with its answer."""
    harmonies = [harmony for harmony, _ in groupby(label.harmony for label in analysis)]
    sizes = random.integers(_SHORTEST, _LONGEST + 1, _TRIES)
    sizes = sizes[sizes <= len(harmonies)]
    starts = random.integers(len(harmonies) - sizes + 1)
    tried = (tuple(harmonies[at : at + size]) for at, size in zip(starts, sizes, strict=True))
    found = list(dict.fromkeys(filter(will_do, tried)))
    modulating = [each for each in found if each[0].key != each[-1].key][:_MOST_MODULATING]
    in_one_key = [each for each in found if each[0].key == each[-1].key]
    return [_exercise(each, random) for each in (modulating + in_one_key)[:_MOST]]


def _is_picardy_third(harmony: Harmony) -> bool:
    key = harmony.key
    return bool(key and key.minor and harmony == Harmony(key, Chord(key.tonic, Quality.MAJOR)))


def _function(harmony: Harmony) -> str:
    """The few kinds of chord by which a phrase begins and ends; the rest have no name."""
    numeral = Numeral.of(harmony)
    if numeral is None or harmony.applied_to:
        return ""
    minor, root, quality = numeral.tonicized_minor, numeral.root, numeral.quality
    if root == 0 and quality == (Quality.MINOR if minor else Quality.MAJOR):
        return ("I", "I6", "")[numeral.inversion]
    if root == 1 and quality in (Quality.MAJOR, Quality.DOMINANT_SEVENTH):
        return "V" if quality == Quality.MAJOR and not numeral.inversion else "V other"
    return "VI" if root == (-4 if minor else 3) and not numeral.inversion else ""


def _exercise(progression: Progression, random: np.random.Generator) -> Example:
    assert progression[0].key
    signature = int(random.integers(-_MOST_ACCIDENTALS, _MOST_ACCIDENTALS + 1))
    harmonies = [each.transposed(signature - progression[0].key.signature) for each in progression]
    metre, length = _RHYTHMS[random.integers(len(_RHYTHMS))]
    times = [Fraction(length * index) for index in range(len(harmonies) + 1)]
    bar, bars = metre.bar_length, ceil(times[-1] / metre.bar_length)
    if random.random() < _LAST_CHORD_HELD:
        times[-1] = bars * bar
    # Students often write accidentals and no signature.
    signature *= random.random() < _SIGNED
    timeline = Timeline(
        tuple(Measure(i * bar, bar, i + 1, metre, key_signature=signature) for i in range(bars))
    )

    chords = [each.chord.plain() for each in harmonies if each.chord]
    is_close = random.random() < _CLOSE_POSITION
    voicings = map(_close_position, chords) if is_close else _four_parts(chords, random)
    spans = [Span(*each) for each in pairwise(times)]
    rows = [
        Note(to_ticks(span.start), to_ticks(span.length), pitch, tpc, part=part)
        for span, voicing in zip(spans, voicings, strict=True)
        for part, (pitch, tpc) in enumerate(reversed(voicing))
    ]
    labels = [Label(*each) for each in zip(spans, harmonies, strict=True)]
    return Example(Notes.from_rows(rows, timeline), Analysis(labels, timeline))


def _from(lowest: int, tpc: int) -> tuple[int, int]:
    return pitch_from(lowest, tpc), tpc


def _close_position(chord: Chord) -> Voicing:
    bass = _from(56, chord.bass)[0]
    return sorted(_from(bass, tpc) for tpc in chord.tones)


def _four_parts(chords: Sequence[Chord], random: np.random.Generator) -> Iterator[Voicing]:
    """Each part moves little, and is drawn back to its register. Only a fifth may be missing."""
    centres = np.array([_BASS_CENTRE, *_UPPER_CENTRES])
    previous = centres + random.integers(-4, 5, len(centres))
    for chord in chords:
        aims = ((2 * previous + centres) // 3).tolist()
        bass = _from(aims[0] - 6, chord.bass)
        choices = [[_from(max(aim - 6, bass[0] + 1), x) for x in chord.tones] for aim in aims[1:]]
        options = []
        for upper in product(*choices):
            missing = set(chord.tones) - {tpc for _, tpc in (bass, *upper)}
            if missing <= {chord.root + 1}:
                motion = sum(abs(note[0] - aim) for note, aim in zip(upper, aims[1:], strict=True))
                flaws = len(missing) + len(upper) - len(set(upper))
                options.append((motion + 4 * flaws + 3 * random.random(), sorted(upper)))
        voicing = [bass, *min(options)[1]]
        previous = np.array([pitch for pitch, _ in voicing])
        yield voicing
