"""Values worked out independently from CASD and from the aligned corpus."""

import json
import tarfile
from itertools import permutations

import mir_eval
import numpy as np
import pytest

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.evaluation import pairwise
from music21_rnbert.evaluation.averaging import average
from music21_rnbert.pipeline.measuring.agreement import agreement

# Mean and sd of the 300 pairs, mean of the 600 ordered pairs, mean and sd of alpha.
CASD = {
    "root": (0.757, 0.186, 0.757, 0.667, 0.159),
    "majmin": (0.734, 0.201, 0.732, 0.622, 0.177),
    "majmin_inv": (0.669, 0.238, 0.668, 0.557, 0.180),
    "mirex": (0.744, 0.184, 0.743, 0.466, 0.189),
    "thirds": (0.741, 0.189, 0.741, 0.630, 0.165),
    "thirds_inv": (0.668, 0.237, 0.668, 0.556, 0.180),
    "triads": (0.710, 0.208, 0.710, 0.619, 0.177),
    "triads_inv": (0.648, 0.241, 0.648, 0.555, 0.181),
    "tetrads": (0.572, 0.236, 0.572, 0.466, 0.189),
    "tetrads_inv": (0.523, 0.246, 0.523, 0.419, 0.174),
    "sevenths": (0.592, 0.237, 0.591, 0.469, 0.189),
    "sevenths_inv": (0.541, 0.248, 0.540, 0.422, 0.175),
}


@pytest.fixture(scope="module")
def folder(shared, tmp_path_factory):
    place = tmp_path_factory.mktemp("casd")
    with tarfile.open(shared / "casd.tar.xz") as archive:
        archive.extractall(place, filter="data")
    return place / "casd" / "jams"


@pytest.fixture(scope="module")
def casd(folder):
    return agreement(folder)


@pytest.fixture(scope="module")
def both_ways(casd):
    return pairwise(casd.pieces, both_ways=True)


@pytest.mark.parametrize("measure", CASD)
def test_agreement_alpha_and_ceiling_on_casd(casd, both_ways, measure):
    mean, sd, ordered, alpha, alpha_sd = CASD[measure]
    scores = casd.pairs.score[casd.pairs.measure == measure]
    alphas = casd.alphas.alpha[casd.alphas.measure == measure]
    found = [
        *casd.summary.loc[measure, ["pairwise", "ceiling", "alpha"]],
        scores.std(ddof=0),
        alphas.std(ddof=0),
        both_ways.score[both_ways.measure == measure].mean(),
    ]
    assert len(scores) == 300
    assert found == pytest.approx([mean, mean, alpha, sd, alpha_sd, ordered], abs=0.001)


def test_the_extremes_and_the_interval_on_casd(casd):
    roots = casd.pairs[casd.pairs.measure == "root"]
    lowest = roots.loc[roots.score.idxmin()]
    assert (lowest.piece, lowest.score) == ("99", pytest.approx(0.006, abs=0.001))
    songs = casd.pairs[casd.pairs.measure.isin(CASD)].groupby("piece").score.mean().sort_values()
    assert [*songs.index[:4], songs.index[-1]] == ["99", "736", "78", "709", "503"]
    assert casd.summary.loc["root", ["low", "high"]].tolist() == pytest.approx(
        [0.72, 0.79], abs=0.01
    )


@pytest.mark.parametrize("song", ["92", "332", "709"])
def test_casd_scores_equal_those_of_mir_eval(folder, both_ways, song):
    tracks = {}
    for annotation in json.loads((folder / f"{song}.jams").read_text())["annotations"]:
        data = annotation["data"]
        times = np.array(
            [*(each["time"] for each in data), data[-1]["time"] + data[-1]["duration"]]
        )
        name = annotation["annotation_metadata"]["annotator"]["id"]
        tracks[name] = np.c_[times[:-1], times[1:]], [each["value"] for each in data]
    table = both_ways[both_ways.piece == song].set_index(["reference", "estimate", "measure"]).score
    for one, other in permutations(tracks, 2):
        expected = mir_eval.chord.evaluate(*tracks[one], *tracks[other])
        found = {measure: table[one, other, measure] for measure in expected}
        assert found == pytest.approx(expected, abs=1e-9)


def test_the_agreement_table_of_the_corpus(shared):
    result = agreement(shared / "corpus")
    table = result.by_annotators.set_index(["annotator", "other", "measure"])
    for one, other, pairs, key, numeral in [
        ("bps", "dcml", 17, 0.698, 0.542),
        ("dcml", "when-in-rome", 11, 0.835, 0.622),
        ("bps", "tymoczko", 7, 0.836, 0.696),
        ("dcml", "tymoczko", 117, 0.860, 0.734),
        ("tavern-a", "tavern-b", 25, 0.998, 0.881),
        ("bcmh", "tymoczko", 95, 0.976, 0.907),
    ]:
        rows = table.loc[[(one, other, "key"), (one, other, "numeral")]]
        assert rows.pieces.tolist() == [pairs, pairs]
        assert rows.score.tolist() == pytest.approx([key, numeral], abs=0.01)
    assert (len(result.near_copies), result.summary.pairs["numeral"]) == (16, 256)
    assert result.summary.ceiling[["key", "numeral"]].tolist() == pytest.approx(
        [0.862, 0.725], abs=0.01
    )
    held_out = {each.score for each in Corpus(shared / "corpus").entries if each.split != "train"}
    outside = result.pairs.query("measure == 'numeral' and not near_copy")
    outside = outside[outside.piece.isin(held_out)]
    assert len(outside) == 49
    assert average(outside, pooled=True)["numeral"] == pytest.approx(0.710, abs=0.01)
