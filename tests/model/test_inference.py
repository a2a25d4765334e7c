from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.model.inference import choose_device, cross_fade, encode_pieces, window_spans

CPU = torch.device("cpu")


def pretend(monkeypatch, *, cuda, mps):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(1, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_auto_takes_cuda_then_mps_then_the_cpu(monkeypatch, cuda, mps, expected):
    pretend(monkeypatch, cuda=cuda, mps=mps)
    assert choose_device("auto").type == expected
    assert choose_device("CPU") == CPU


@pytest.mark.parametrize(
    ("name", "problem"),
    [("cuda:1", "not available"), ("mps", "not available"), ("gpu", "unknown"), ("", "unknown")],
)
def test_a_bad_device_is_an_error_that_lists_the_good_ones(monkeypatch, name, problem):
    pretend(monkeypatch, cuda=1, mps=False)
    with pytest.raises(OptionError, match=f"{problem}.*auto, cuda, cuda:0, cpu"):
        choose_device(name)


@given(st.integers(1, 200), st.integers(2, 40))
def test_windows_cover_a_piece_and_fading_gives_back_what_they_agree_on(length, size):
    spans = window_spans(length, size, size // 4)
    (rows,) = {span.stop - span.start for span in spans}
    assert rows <= 1.25 * size
    assert all(one.stop - after.start >= size // 4 for one, after in pairwise(spans))
    whole = torch.arange(length * 2.0).reshape(length, 2)
    torch.testing.assert_close(cross_fade(spans, (whole[span] for span in spans)), whole)


def test_a_piece_just_over_a_window_is_read_at_once_and_a_longer_one_in_equal_shares():
    assert window_spans(400, 384, 96) == [slice(0, 400)]
    assert window_spans(500, 384, 96) == [slice(0, 298), slice(202, 500)]


def test_a_window_counts_most_at_its_centre():
    joined = cross_fade([slice(0, 4), slice(2, 6)], [torch.zeros(4, 1), torch.ones(4, 1)])
    assert joined.flatten().tolist() == pytest.approx([0, 0, 1 / 3, 2 / 3, 1, 1])


def double(windows):
    return [2 * window for window in windows]


def test_pieces_are_read_only_as_they_are_needed():
    pieces = iter([(name, [torch.ones(3)]) for name in "abc"])
    assert next(encode_pieces(pieces, double, CPU))[0] == "a"
    assert len(list(pieces)) == 2


@pytest.mark.filterwarnings("ignore:.*CUDA is not available")
def test_on_a_gpu_batches_mix_pieces_and_results_keep_their_order():
    pieces = [
        (n, [torch.full((size,), n) for size in sizes]) for n, sizes in enumerate([[2], [5, 3]])
    ]
    batches = []

    def encode(windows):
        batches.append([len(window) for window in windows])
        return double(windows)

    results = list(encode_pieces(pieces, encode, torch.device("cuda"), batch_rows=10))
    assert batches == [[5, 3], [2]]
    assert [(n, [each.tolist() for each in outputs]) for n, outputs in results] == [
        (0, [[0, 0]]),
        (1, [[2] * 5, [2] * 3]),
    ]


def with_room_for(most, sizes):
    def encode(windows):
        sizes.append(len(windows))
        if len(windows) > most:
            raise torch.OutOfMemoryError
        return double(windows)

    return encode


def test_the_batch_shrinks_for_good_when_memory_runs_out():
    sizes, windows = [], [torch.tensor([n]) for n in range(8)]
    ((_, outputs),) = encode_pieces([("a", windows)], with_room_for(3, sizes), CPU)
    assert sizes == [8, 4, 2, 2, 2, 2]
    assert torch.cat(outputs).tolist() == list(range(0, 16, 2))


def test_no_room_for_one_window_is_a_clear_error():
    with pytest.raises(ModelError, match="too little free memory"):
        list(encode_pieces([("a", [torch.ones(1)])], with_room_for(0, []), CPU))
