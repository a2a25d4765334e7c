import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from music21 import corpus

from music21_rnbert.model.compact import WEIGHTS
from music21_rnbert.model.compact.equivariant import inputs
from music21_rnbert.model.compact.equivariant.circulant import Circulant
from music21_rnbert.model.compact.features import STEPS, Context, Voice, describe
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.scores import load_score
from tests.scores import notes_from


def test_a_circulant_layer_can_be_any_convolution_round_the_circle_and_nothing_else():
    layer, matrices = Circulant(1, 1), []
    for weight in torch.eye(12):
        layer.weight.data = weight[:, None]
        matrix = layer(torch.eye(12)[..., None])[0][..., 0].detach()
        torch.testing.assert_close(matrix.roll((1, 1), (0, 1)), matrix)
        matrices.append(matrix[0])
    assert torch.linalg.matrix_rank(torch.stack(matrices)) == 12


@pytest.mark.parametrize("fifths", [1, -4, 6])
def test_the_outputs_turn_with_the_pitch_classes(fifths):
    """Register is an input too, so it is taken out of the weights."""
    shipped = load_model(WEIGHTS, "cpu")
    model = type(shipped)(copy.deepcopy(shipped.network))
    first = sum(inputs._NOTE_SIZES[:4])
    model.network.embedding.notes.data[first : first + 2 * inputs._REGISTERS] = 0
    piece = describe(load_score(corpus.parse("bach/bwv66.6")))
    voices, context, semitones = piece.voices.copy(), piece.context.copy(), 7 * fifths % 12
    voices[..., Voice.PITCH] += np.int16(semitones) * (voices[..., Voice.PITCH] > 0)
    voices[..., Voice.SPELLING] += fifths
    context[:, [Context.SIGNATURE, Context.CENTRE]] += fifths

    plain, moved = model.predict_features([piece, replace(piece, voices=voices, context=context)])
    turned = np.roll(plain.keys.reshape(-1, 2, 12), semitones, -1).reshape(-1, 24)
    np.testing.assert_allclose(moved.keys, turned, atol=1e-3)
    in_c = np.zeros(len(piece), dtype=int)
    np.testing.assert_allclose(moved.numerals(in_c + semitones), plain.numerals(in_c), atol=1e-3)


def test_a_passing_note_is_approached_and_left_by_step():
    # C, D, E, then a leap to G, over a held bass.
    line = [(beat, 1, pitch) for beat, pitch in enumerate((60, 62, 64, 67))]
    tune = describe(notes_from((0, 4, 48), *line)).voices[:, 1]
    tone_below, tone_above = 1 << STEPS.index(-2), 1 << STEPS.index(2)
    assert tune[:, Voice.APPROACH].tolist() == [0, tone_below, tone_below, 0]
    assert tune[:, Voice.DEPARTURE].tolist() == [tone_above, tone_above, 0, 0]


def test_beats_and_bars_begin_where_the_metre_says():
    eighths = [(half / 2, 0.5, 60) for half in range(10)]
    begins = describe(notes_from(*eighths)).context[:, Context.BEGINS]
    assert begins.tolist() == [2, 0, 1, 0, 1, 0, 1, 0, 2, 0]
