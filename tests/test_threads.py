"""Calls from several threads agree with calls from one, and leave the caller's state alone."""

import random
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import torch
from music21 import converter, roman

from music21_rnbert import analyze, read, write
from music21_rnbert.model.prediction_cache import forget

pytestmark = pytest.mark.filterwarnings("ignore::music21_rnbert.core.errors.RnbertWarning")


@pytest.fixture
def quick_switching():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


def summary(analysis):
    return [(str(each), pytest.approx(each.confidence, abs=1e-4)) for each in analysis]


@pytest.mark.usefixtures("quick_switching")
def test_threads_give_the_results_of_one(awkward, tmp_path):
    names = count()

    def analysing(name, *pins, **options):
        return lambda: summary(analyze(awkward / name, pins=pins, **options))

    def converting(name, suffix):
        def job():
            path = write(read(awkward / name), tmp_path / f"{next(names)}{suffix}")
            return path.read_text(encoding="utf-8"), read(path)

        return job

    def in_music21(name):
        def job():
            score = converter.parse(awkward / name, forceSource=True)
            score.analyze("rnbert")
            numerals = score[roman.RomanNumeral]
            return [(each.measureNumber, each.offset, each.figure, each.key) for each in numerals]

        return job

    jobs = [
        # These share what the model has said of one piece.
        analysing("voltas.musicxml"),
        analysing("voltas.musicxml", "m2 d: VI"),
        analysing("voltas.musicxml", "m1-2 Bb:", grain="fine"),
        analysing("split-bar.krn"),
        analysing("no-metre.mid"),
        converting("minor-six-seven.rntxt", ".tsv"),
        converting("voltas.harmonies.tsv", ".jams"),
        converting("voltas.harmonies.tsv", ".rntxt"),
        in_music21("voltas.musicxml"),
        in_music21("transposing.musicxml"),
    ] * 3
    random.Random(0).shuffle(jobs)
    forget()
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda job: job(), jobs))
    forget()
    alone = {job: job() for job in set(jobs)}
    assert together == [alone[job] for job in jobs]


def test_the_callers_autocast_does_not_reach_the_model(awkward):
    forget()
    with torch.autocast("cpu", torch.bfloat16):
        inside = analyze(awkward / "voltas.musicxml")
        assert torch.is_autocast_enabled("cpu")
    forget()
    assert summary(inside) == summary(analyze(awkward / "voltas.musicxml"))


def test_a_first_use_from_threads_leaves_settings_and_random_state(awkward, tmp_path):
    """In a fresh process, so that importing and loading the model are covered."""
    script = """
        import pickle, random, sys
        from concurrent.futures import ThreadPoolExecutor
        import numpy, torch

        def state():
            return (
                random.getstate(), pickle.dumps(numpy.random.get_state()), numpy.geterr(),
                torch.get_rng_state().tolist(), torch.get_num_threads(), torch.get_default_dtype(),
                torch.get_default_device(), torch.is_grad_enabled(), torch.backends.mkldnn.enabled,
                torch.is_inference_mode_enabled(), torch.get_float32_matmul_precision(),
                torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.benchmark,
                torch.backends.quantized.engine,
            )

        torch.set_num_threads(1)
        torch.set_default_dtype(torch.float64)
        before = state()
        import music21, music21_rnbert

        def job(suffix):
            analysis = music21.converter.parse(sys.argv[1], forceSource=True).analyze("rnbert")
            return len(music21_rnbert.read(music21_rnbert.write(analysis, f"out{suffix}")))

        with ThreadPoolExecutor(3) as pool:
            assert all(pool.map(job, (".rntxt", ".tsv", ".jams")))
        music21_rnbert.analyze(sys.argv[1], pins="m2 d: VI")
        print([index for index, (a, b) in enumerate(zip(before, state())) if a != b])
    """
    command = [sys.executable, "-c", textwrap.dedent(script), awkward / "voltas.musicxml"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout == "[]\n", done.stderr
