"""ABC, read by its standard (2.1).

music21's own reader changes the notes: it forgets an accidental within the bar, sets named and
interleaved voices one after another, ignores inline fields, and drops notes under a fermata.
"""

import re
import warnings
from pathlib import Path

from music21 import expressions, metadata, stream

from music21_rnbert.adapters.reading_warnings import LineWarnings
from music21_rnbert.adapters.score_files.abc.parts import part_of
from music21_rnbert.adapters.score_files.abc.tunes import Tune, split_tunes
from music21_rnbert.adapters.score_files.typed_symbols import may_be_symbol, read_symbol
from music21_rnbert.core.errors import RnbertWarning, ScoreError, listed
from music21_rnbert.core.limits import MAX_STAVES


def parse(text: str, path: Path) -> stream.Stream:
    """A Score, or an Opus for a book, which is not refused for the sake of a few bad tunes."""
    found = LineWarnings()
    tunes = split_tunes(text, found)
    scores, failures = [], []
    for tune in tunes:
        try:
            scores.append(_score_of(tune))
        except ScoreError as error:
            failures.append(f"tune X:{tune.number}: {error}")
    if not scores:
        raise ScoreError(failures[0] if failures else "this is not ABC; expected X: and K: lines")
    found.issue(path)
    if failures:
        message = f"{path}: {len(failures)} of {len(tunes)} tunes left out; " + "; ".join(
            failures[:5]
        )
        warnings.warn(message, RnbertWarning, stacklevel=2)
    return stream.Opus(scores) if len(tunes) > 1 else scores[0]


def _score_of(tune: Tune) -> stream.Score:
    voices = [tokens for tokens in tune.voices.values() if any(t.is_event for t in tokens)]
    every = (token for tokens in voices for token in tokens)
    if not any(t.kind == "note" or (t.kind == "text" and read_symbol(t.text)) for t in every):
        raise ScoreError(f"line {tune.line}: expected a K: line and then notes")
    MAX_STAVES.check(len(voices))
    score = stream.Score()
    score.metadata = metadata.Metadata(number=tune.number, **tune.credits)
    for tokens in voices:
        score.insert(0, part_of(tune.header, tokens, tune.found))
    texts = {t.text.strip(): t.line for tokens in voices for t in tokens if t.kind == "text"}
    _name_doubtful_symbols(score, texts, tune.found)
    return score


def _name_doubtful_symbols(score: stream.Score, texts: dict[str, int], found: LineWarnings) -> None:
    """`texts` has a line for each thing in quotes."""
    symbols = [text for text in texts if read_symbol(text)]
    unread = [text for text in texts if may_be_symbol(text)]
    if unread and len(symbols) + len(unread) > 1:  # one letter alone is a mark, such as forte
        words = (each for each in score[expressions.TextExpression] if each.content in unread)
        places = [f'"{each.content}" in bar {each.measureNumber}' for each in words]
        found.add(
            min(texts[each] for each in unread),
            f"{listed(places, 8)}: taken as words, so any chord before holds; "
            "write a chord with a capital, such as C, Cm or F#",
        )
    plain_b = [text for text in symbols if re.match(r"B(?![b♭])", text)]
    if plain_b and any(text.startswith("H") for text in symbols):
        found.add(texts[plain_b[0]], "both H and B are read as B natural; write B flat as Bb")
