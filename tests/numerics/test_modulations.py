import numpy as np
import pytest

from music21_rnbert.core.harmony import Numeral
from music21_rnbert.numerics.decoding.candidates import Vocabulary
from music21_rnbert.numerics.decoding.modulations import begin_keys_early
from tests.test_exercises import read_answers


@pytest.mark.parametrize(
    ("before", "pinned", "after"),
    [
        ("C:I V I Cad64/V G:V7 I", [], "C:I V I G:Cad64 V7 I"),
        ("C:I V I iio6/vi V/vi a:i", [], "C:I V I a:iio6 V i"),
        ("C:I V I iio6/vi V/vi a:i", [3], "C:I V I iio6/vi a:V i"),
        ("C:I V I V/ii G:V I", [], "C:I V I V/ii G:V I"),
        ("C:I V/V G:I", [], "C:I V/V G:I"),
    ],
)
def test_a_new_key_begins_with_the_chords_applied_to_it(before, pinned, after):
    given, wanted = ([first for (first,) in read_answers(each)] for each in (before, after))
    vocabulary = Vocabulary([*dict.fromkeys(map(Numeral.of, given + wanted))])

    def rows(harmonies):
        return [
            [x.key.index for x in harmonies],
            [vocabulary.index[Numeral.of(x)] for x in harmonies],
        ]

    free = ~np.isin(np.arange(len(given)), pinned)
    moved = begin_keys_early(vocabulary, *np.array(rows(given)), free)
    assert np.array(moved).tolist() == rows(wanted)
