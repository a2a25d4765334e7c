"""The rows of labels that are printed in a score, each read as one analysis."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice

from music21_rnbert.annotate.marks import cadence_texts, with_edited_cadences
from music21_rnbert.converters.dcml.typed import read_typed
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.authorship import revised
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Author
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.printed_label import EDITED_TEXT, MODELS_TEXT, TEXT, PrintedLabel
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.labelled_scores.opening_key import likeliest_key
from music21_rnbert.labelled_scores.record import RecordedRow
from music21_rnbert.labelled_scores.texts import KEY, read_texts, write_texts

Texts = dict[Fraction, list[str]]

_EARLIER_MODEL = Annotator("music21_rnbert", automatic=True)
_DCML_KEY = re.compile(r"\.?[A-Ga-g][#b]*\.")
_LABELS_THAT_TELL_THE_KEY = 12


@dataclass
class PrintedRow:
    """`recorded` is what we wrote into this row, if we did. Its texts are read only when needed."""

    name: str
    printed: dict[PrintedLabel, Fraction]
    timeline: Timeline
    notes: Callable[[], Notes]
    recorded: RecordedRow | None = None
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
            texts.setdefault(time, []).append(label.text)
        return texts

    @cached_property
    def analysis(self) -> Analysis:
        if self.recorded:
            return self._as_revised(self.recorded)
        analysis = replace(self._as_typed(), annotator=self.annotator)
        made = {time for label, time in self.printed.items() if label.kind == MODELS_TEXT}
        made -= {time for label, time in self.printed.items() if label.kind != MODELS_TEXT}
        labels = [replace(e, author=Author.MODEL) if e.start in made else e for e in analysis]
        return replace(analysis, labels=labels)

    def _as_revised(self, recorded: RecordedRow) -> Analysis:
        written, was = recorded.analysis, write_texts(recorded.analysis, cadences=recorded.cadences)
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
        shown = cadence_texts(written) if recorded.cadences else {}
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
        if is_dcml:
            return read_typed(texts, self.timeline)
        labels, marks = read_texts(texts, self.timeline, key)
        return with_edited_cadences(Analysis(labels, self.timeline), {}, marks)


def printed_rows(
    labels: Iterable[tuple[PrintedLabel, Fraction]],
    record: Sequence[RecordedRow],
    timeline: Timeline,
    notes: Callable[[], Notes],
) -> list[PrintedRow]:
    """Sort labels, each with its time, into rows, and find the row of each entry of the record.

    Programs forget a label's row, so an entry goes to the one that has most of its texts.
    """
    rows: dict[str, PrintedRow] = {}
    for label, time in labels:
        row = rows.setdefault(label.row, PrintedRow(label.row, {}, timeline, notes))
        row.printed[label] = min(time, timeline.end - Fraction(1, 64))
    likeness = []
    for number, entry in enumerate(record):
        was = write_texts(entry.analysis, cadences=entry.cadences)
        for row in rows.values():
            shared = sum(was.get(time) == label.text for label, time in row.printed.items())
            likeness.append((shared, row.name == entry.name, number, row.name))
    placed = set()
    for shared, has_its_name, number, name in sorted(likeness, reverse=True):
        is_free = number not in placed and rows[name].recorded is None
        if is_free and (has_its_name or 2 * shared > len(rows[name].printed)):
            rows[name].recorded = record[number]
            placed.add(number)
    for row in rows.values():
        row.is_alone = len(rows) == 1
    return sorted(rows.values(), key=lambda row: row.name)
