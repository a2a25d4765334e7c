"""Through any chain of edits, music21 operations, exports and analyses, whose is whose stays so."""

import copy
import random
import warnings
from fractions import Fraction

import pytest
from music21 import converter, key, roman

import music21_rnbert
from music21_rnbert import Author, KeyChange, RnbertWarning
from tests.scores import part_of

# I IV V7 I in C, and then vi as ii of G, with a cadence there.
BARS = (
    *("C3 G3 C4 E4", "F3 A3 C4 F4", "G3 B3 D4 F4", "C3 G3 C4 E4"),
    *("A2 A3 C4 E4", "D3 A3 C4 F#4", "G2 G3 B3 D4", "D3 A3 C4 F#4", "G2 G3 B3 D4"),
)
FIGURES = ("ii65", "V43/V", "N6", "Ger65", "I64", "V9")
INTERVALS = {"M2": 2, "-M2": -2, "P4": -1, "-P4": 1}


class Session:
    """`edits` is what the user has set, by time and key before any stretching or transposition."""

    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.music, self.stretch, self.fifths = part_of(*BARS), Fraction(1), 0
        self.edits, self.held = {}, {}
        self.analyse()

    def labels(self):
        [analysis] = music21_rnbert.analyses_in(self.music)
        return analysis

    def check(self):
        labels = self.labels()
        theirs = {
            each.start / self.stretch: (each.key.transposed(-self.fifths), each.figure)
            for each in labels
            if each.author is Author.PERSON
        }
        assert theirs == self.edits
        assert all(each.confidence is None for each in labels if each.author is Author.PERSON)
        for time, held in self.held.items():
            label = labels.at_time(time * self.stretch)
            assert label.author is not Author.MODEL
            assert label.author is Author.PERSON or label.key == held.transposed(self.fifths)
        assert self.held or all(each.author is not Author.MODEL_IN_PERSONS_KEY for each in labels)

    def _objects(self, label):
        return [
            each
            for each in self.music[roman.RomanNumeral]
            if each.getOffsetInHierarchy(self.music) == label.start
        ]

    def _note(self, label, *, start=None, in_key=None, figure=None):
        time = (label.start if start is None else start) / self.stretch
        self.edits[time] = ((in_key or label.key).transposed(-self.fifths), figure or label.figure)

    def _pick(self, first=0):
        labels = self.labels()
        index = self.random.randrange(first, len(labels))
        return labels[index - 1], labels[index]

    def retype(self):
        _, label = self._pick()
        figure = self.random.choice([each for each in FIGURES if each != label.figure])
        for numeral in self._objects(label):
            numeral.figure = figure
        self._note(label, figure=figure)

    def change_its_key(self):
        _, label = self._pick()
        new = label.key.transposed(self.random.choice([-1, 1]))
        for numeral in self._objects(label):
            numeral.key = key.Key(str(new)[0] + str(new)[1:].replace("b", "-"))
        self._note(label, in_key=new)

    def delete(self):
        before, label = self._pick(first=1)
        self.music.remove(self._objects(label), recurse=True)
        self.edits.pop(label.start / self.stretch, None)
        self._note(before)

    def move(self):
        before, label = self._pick(first=1)
        step = min(label.span.length / 2, self.stretch)
        for numeral in self._objects(label):
            numeral.activeSite.setElementOffset(numeral, numeral.offset + step)
        self.edits.pop(label.start / self.stretch, None)
        self._note(before)
        self._note(label, start=label.start + step)

    def add(self):
        _, label = self._pick()
        step = min(label.span.length / 2, self.stretch)
        beside = self._objects(label)[0]
        numeral = roman.RomanNumeral("V7", beside.key, writeAsChord=False, quarterLength=0)
        beside.activeSite.insert(beside.offset + step, numeral)
        self._note(label, start=label.start + step, figure="V7")

    def change_a_key(self):
        """Only in a fresh draft, where the passage is plain to see."""
        if not (self.edits or self.held):
            labels = self.labels()
            new = labels[0].key.transposed(-1)
            end = next((each.start for each in labels.key_changes[1:]), labels[-1].end)
            self.music[KeyChange].first().key = key.Key(
                str(new)[0] + str(new)[1:].replace("b", "-")
            )
            passage = [each.start / self.stretch for each in labels if each.start < end]
            self.held = dict.fromkeys(passage, new.transposed(-self.fifths))
            self.check()
            self.analyse()

    def deep_copy(self):
        self.music = copy.deepcopy(self.music)

    def freeze(self):
        self.music = converter.thawStr(converter.freezeStr(self.music))

    def flatten(self):
        self.music = self.music.flatten()

    def augment(self):
        self.music = self.music.flatten().augmentOrDiminish(2)
        self.stretch *= 2

    def transpose(self):
        interval = self.random.choice([i for i, n in INTERVALS.items() if abs(self.fifths + n) < 3])
        self.music = self.music.transpose(interval)
        self.fifths += INTERVALS[interval]

    def through_musicxml(self):
        path = self.music.write("musicxml", self.folder / "a.musicxml")
        self.music = converter.parse(path, forceSource=True)

    def through_an_analysis_file(self):
        name = self.random.choice(["romantext", "dcml", "jams"])
        path = self.music.write(name, self.folder / f"a.{name}", overwrite=True)
        self.music = copy.deepcopy(self.music)
        labels = [
            *self.music[roman.RomanNumeral],
            *self.music.recurse().getElementsByGroup("rnbert"),
        ]
        self.music.remove(list({id(each): each for each in labels}.values()), recurse=True)
        music21_rnbert.insert(music21_rnbert.read(path, format=name), self.music)

    def analyse(self):
        self.music.analyze("rnbert")


EDITS = ["retype", "change_its_key", "delete", "move", "add", "change_a_key"]
OPERATIONS = ["deep_copy", "freeze", "flatten", "augment", "transpose"]
EXPORTS = ["through_musicxml", "through_an_analysis_file"]


@pytest.mark.parametrize("seed", [*range(24), 81])
def test_every_edit_survives_and_no_untouched_label_becomes_one(seed, tmp_path):
    session, done = Session(seed, tmp_path), []
    with warnings.catch_warnings():
        # Random figures do not fit the notes.
        warnings.filterwarnings("ignore", "pinned as asked|.*fit|every label", RnbertWarning)
        # An edited pivot is a person's, and DCML has no place for it.
        warnings.filterwarnings("ignore", "dcml .*: pivot chords", RnbertWarning)
        for _ in range(9):
            kind = session.random.choice([EDITS, OPERATIONS, EXPORTS, ["analyse"]])
            done.append(session.random.choice(kind))
            print(done)
            getattr(session, done[-1])()
            session.check()
        session.analyse()
        session.check()
