"""Tell by its contents whether `x_tag.rntxt` is a reading of `x`, or another piece."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.timeline import Metre, Timeline
from music21_rnbert.pipeline.convert import is_analysis_file, read_all
from music21_rnbert.pipeline.scores import is_midi, load_scores

_INITIALS = re.compile(r"[^\W\d]{1,2}")
_SPARE_BARS = 1  # for an upbeat, or a last bar without a new chord


class _Outline(NamedTuple):
    """The words of a file's title and annotators, and its bars if it is one piece in bars."""

    title: frozenset[str] = frozenset()
    annotators: frozenset[str] = frozenset()
    timeline: Timeline | None = None
    is_score: bool = False


def is_reading(analysis: Path, tag: str, namesakes: Sequence[Path]) -> bool | None:
    """Whether it is of the piece in `namesakes`, whose name it bears before `tag`.

    None if the contents cannot tell. The namesakes are read in order, and only until one does.
    """
    ours = _outline(analysis)
    if ours is None or _words(tag) <= ours.annotators:
        return True  # an unreadable file is named when it is used
    verdicts = (_is_same(ours, _words(tag), _outline(each) or _Outline()) for each in namesakes)
    verdict = next((each for each in verdicts if each is not None), None)
    if _INITIALS.fullmatch(tag):  # the usual way to name a second reading
        return None if verdict is False else True
    return verdict


def _is_same(ours: _Outline, tag: frozenset[str], theirs: _Outline) -> bool | None:
    if tag <= ours.title and not tag <= theirs.title:
        is_alike = _is_same(ours._replace(title=frozenset()), tag, theirs)
        return None if is_alike and not theirs.title else False
    same_title = bool(ours.title) and ours.title == theirs.title
    other_title = bool(ours.title and theirs.title) and ours.title.isdisjoint(theirs.title)
    if not (ours.timeline and theirs.timeline):
        return same_title or None
    metre, their_metre = (each.measures[0].metre for each in (ours.timeline, theirs.timeline))
    more_bars = ours.timeline.measures[-1].number - theirs.timeline.measures[-1].number
    other_length = abs(more_bars) > _SPARE_BARS
    # An analysis may stop early, and one that names no metre is in 4/4.
    may_be_partial = more_bars < 0 or not theirs.is_score
    if metre.bar_length != their_metre.bar_length:
        may_be_unstated = metre == Metre() or (their_metre == Metre() and not theirs.is_score)
        is_other = other_title or (other_length and not (may_be_partial and may_be_unstated))
        return False if is_other else None
    if not other_length:
        return None if other_title else True
    if may_be_partial:
        return same_title or None
    return False if other_title else None


def _outline(path: Path) -> _Outline | None:
    with warnings.catch_warnings(action="ignore"), suppress(RnbertError), file_errors():
        if is_analysis_file(path):
            first, *others = analyses = read_all(path)
            names = _words(" ".join(each.annotator.name for each in analyses))
            is_one_piece = all(each.timeline == first.timeline for each in others)
            return _Outline(_words(first.title), names, first.timeline if is_one_piece else None)
        if not is_midi(path) and len(pieces := load_scores(path)) == 1:
            return _Outline(_words(pieces[0].title), timeline=pieces[0].timeline, is_score=True)
    return None


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", normalize("NFC", text).casefold()))
