"""Pages that several browser tests read."""

from dataclasses import replace

import pytest

from music21_rnbert import report
from music21_rnbert.core.label import Alternative, Author
from tests.pages import as_draft, romantext, tune


@pytest.fixture(scope="session")
def three_rows(tmp_path_factory):
    """Forty bars of I and V in C, with one chord each.

    Ben differs from Ann in bars 3 and 31, and the model from both in bars 12 and 20. It doubts
    half of bar 20 and all of bar 37, has a pedal in bars 5-6, and a person has had bar 8 in hand.
    """
    folder = tmp_path_factory.mktemp("three-rows")

    def analysis(name, changed):
        bars = {bar: "I" if bar % 2 else "V" for bar in range(1, 41)} | {1: "C: I"} | changed
        return romantext(folder, "\n".join(f"m{bar} {text}" for bar, text in bars.items()), name)

    ann, ben = analysis("Ann", {}), analysis("Ben", {3: "I6 b2 I6 b3 I6", 31: "vi7"})
    draft = as_draft(analysis("", {12: "V7", 20: "V b3 V6"}))
    others = tuple(Alternative(ben.at(bar).harmony, 0.04) for bar in (3, 31, 3))
    changes = {
        (5, 1): {"pedal": 0},
        (6, 1): {"pedal": 0},
        (8, 1): {"author": Author.PERSON},
        (20, 3): {"confidence": 0.3},
        (37, 1): {"confidence": 0.497},
    }
    labels = [
        replace(each, alternatives=others, **changes.get((each.bar, each.beat), {}))
        for each in draft
    ]
    draft = replace(draft, labels=labels, metadata={"Caution": "this piece is hardly tonal"})
    score = tune("4/4 " + "c4 d8 e g4 e B4 d g d " * 20)
    return report(score, ann, ben, draft, model=None).write(folder / "page.html")
