"""A row of labels that are printed in a score, read as one analysis."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice

from music21_rnbert.annotate.marks import cadence_texts, with_edited_cadences
from music21_rnbert.converters.dcml.typed import read_typed
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.authorship import revised
from music21_rnbert.core.errors import RnbertWarning, listed
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Author
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.printed_label import EDITED_TEXT, MODELS_TEXT, TEXT, PrintedLabel
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.labelled_scores.changed_music import FollowedRow
from music21_rnbert.labelled_scores.opening_key import likeliest_key
from music21_rnbert.labelled_scores.record import RecordedRow
from music21_rnbert.labelled_scores.shared_moments import where_they_fit
from music21_rnbert.labelled_scores.texts import KEY, read_texts, write_texts

Texts = dict[Fraction, list[str]]

_EARLIER_MODEL = Annotator("music21_rnbert", automatic=True)
_DCML_KEY = re.compile(r"\.?[A-Ga-g][#b]*\.")
_LABELS_THAT_TELL_THE_KEY = 12


@dataclass(eq=False)
class PrintedRow:
    """`recorded` is what we wrote into this row, if we did, and `written` is that in today's bars.

    Its texts are read only when they are needed.
    """

    name: str
    printed: dict[PrintedLabel, Fraction]
    timeline: Timeline
    notes: Callable[[], Notes]
    recorded: RecordedRow | None = None
    written: FollowedRow | None = None
    is_alone: bool = True

    @property
    def annotator(self) -> Annotator:
        if self.recorded:
            return self.recorded.analysis.annotator
        if any(each.kind in (MODELS_TEXT, EDITED_TEXT) for each in self.printed):
            return _EARLIER_MODEL
        return Annotator(
            "" if self.is_alone else f"row {self.name}" if self.name.isdecimal() else self.name
        )

    @property
    def is_plain_text(self) -> bool:
        """As releases 0.1 and 0.2 printed their drafts, once a program had saved them again."""
        return not self.recorded and all(each.kind == TEXT for each in self.printed)

    @cached_property
    def texts(self) -> Texts:
        texts: Texts = {}
        for label, time in sorted(self.printed.items(), key=lambda pair: pair[1]):
            texts.setdefault(time, []).append(self.meaning(label))
        return {time: list(dict.fromkeys(together)) for time, together in texts.items()}

    def meaning(self, label: PrintedLabel) -> str:
        """Its text, with the key that it should have now that the music has changed."""
        return self.written.meaning(label.text, self.printed[label]) if self.written else label.text

    @cached_property
    def analysis(self) -> Analysis:
        if self.recorded and self.written:
            return self._as_revised(self.written, cadences=self.recorded.cadences)
        analysis = replace(self._as_typed(), annotator=self.annotator)
        made = {time for label, time in self.printed.items() if label.kind == MODELS_TEXT}
        made -= {time for label, time in self.printed.items() if label.kind != MODELS_TEXT}
        labels = [replace(e, author=Author.MODEL) if e.start in made else e for e in analysis]
        return replace(analysis, labels=labels)

    def _as_revised(self, row: FollowedRow, *, cadences: bool) -> Analysis:
        written, was = row.analysis, write_texts(row.analysis, cadences=cadences)
        if row.fifths and any(self.meaning(label) != label.text for label in self.printed):
            warnings.warn(
                "the score has been transposed since it was labelled, so its labels are read in "
                f"the new keys, starting in {written[0].key}; `rnbert analyze` prints them so",
                RnbertWarning,
                stacklevel=2,
            )
        # What was typed on top of one of our labels takes its place.
        texts = {
            time: together
            if all(KEY.fullmatch(text) for text in together if text != was.get(time))
            else [text for text in together if text != was.get(time)]
            for time, together in self.texts.items()
        }
        first = written.at_time(min(texts)) or next(iter(written), None)
        opening_key = (first.pivot or first).key if first else None
        found, marks = read_texts(texts, self.timeline, opening_key)
        analysis = revised(written, found, keys_carry_on=True)
        shown = cadence_texts(written) if cadences else {}
        return with_edited_cadences(analysis, shown, marks)

    def _as_typed(self) -> Analysis:
        every = [text for together in self.texts.values() for text in together]
        is_dcml = bool(_DCML_KEY.match(every[0])) or (
            all(each.kind == "chord symbol" for each in self.printed)
            and not any(map(KEY.search, every))
        )
        opening = self.texts[min(self.texts)]
        if any(map((_DCML_KEY if is_dcml else KEY).match, opening)):
            return self._read(self.texts, None, is_dcml=is_dcml)
        times = list(islice(self.texts, _LABELS_THAT_TELL_THE_KEY + 1))
        start = {time: self.texts[time] for time in times}
        with warnings.catch_warnings(action="ignore"):
            key = likeliest_key(
                lambda key: self._read(start, key, is_dcml=is_dcml)[:_LABELS_THAT_TELL_THE_KEY],
                self.notes(),
            )
        typed = f"{key}." if is_dcml else f"{key}: "
        warnings.warn(
            f"the numerals in the score name no opening key, so {key} is taken from the signature "
            f"and the notes; to be sure, start the first label with {typed!r}",
            RnbertWarning,
            stacklevel=2,
        )
        return self._read(self.texts, key, is_dcml=is_dcml)

    def _read(self, texts: Texts, key: Key | None, *, is_dcml: bool) -> Analysis:
        if is_dcml and key:
            time = next(time for time in texts if any(map(str.isalpha, texts[time][0])))
            texts = texts | {time: [f"{key}.{texts[time][0].lstrip('.')}", *texts[time][1:]]}

        def read(texts: Texts) -> Analysis:
            if is_dcml:
                return read_typed(texts, self.timeline)
            labels, marks = read_texts(texts, self.timeline, key)
            return with_edited_cadences(Analysis(labels, self.timeline), {}, marks)

        if any(len(together) > 1 for together in texts.values()):
            with warnings.catch_warnings(action="ignore"):
                as_printed = read(texts)
            moves = where_they_fit(as_printed, self.notes(), last_counts=is_dcml)
            texts = self._spread(texts, moves)
        return read(texts)

    def _spread(self, texts: Texts, moves: Mapping[Fraction, Sequence[Fraction]]) -> Texts:
        """Chords that share a moment get onsets of their own, where the notes ask for that."""
        spread, moved = dict(texts), []
        for time, times in moves.items():
            keys = [text for text in texts[time] if KEY.fullmatch(text)]
            figures = [text for text in texts[time] if text not in keys]
            if len(figures) == len(times) and texts.keys() & set(times) == {time}:
                spread |= {own: [text] for own, text in zip(times, figures, strict=True)}
                spread[times[0]] += keys
                moved += [
                    f"{text} on {self.timeline.locate(own)}"
                    for own, text in zip(times, figures, strict=True)
                    if own != time
                ]
        if moved:
            message = f"labels that share a beat are read where they fit: {listed(moved)}"
            warnings.warn(message, RnbertWarning, stacklevel=2)
        return spread
