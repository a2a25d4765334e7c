import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from music21_rnbert.model.threads import side_by_side
from music21_rnbert.pipeline.models import load_model
from tests.scores import notes_from


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


pytestmark = pytest.mark.usefixtures("three_threads")


def test_the_work_has_one_thread_while_the_caller_and_new_threads_keep_theirs():
    assert side_by_side(lambda _: torch.get_num_threads(), range(20)) == [1] * 20
    with ThreadPoolExecutor(1) as new:
        assert torch.get_num_threads() == new.submit(torch.get_num_threads).result() == 3


def test_work_that_shares_out_more_work_finishes_in_order():
    table = side_by_side(lambda a: side_by_side(lambda b: a * b, range(9)), range(9))
    assert table == np.outer(range(9), range(9)).tolist()


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda n: 1 / n, [2, 1, 0, 3])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_starts_threads_of_its_own():
    side_by_side(abs, range(9))
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply_async(side_by_side, (abs, [-1, -2])).get(60) == [1, 2]


def test_a_prediction_does_not_depend_on_the_number_of_threads():
    notes = notes_from(*((n, 1, 48 + n * 7 % 24) for n in range(800)), bars=200)
    (several,) = load_model("compact", "cpu").predict([notes])
    torch.set_num_threads(1)
    (one,) = load_model("compact", "cpu").predict([notes])
    np.testing.assert_allclose(several.keys, one.keys, atol=1e-4)
