"""Read an aligned corpus, or a collection of scores without analyses.

See docs/formats/corpus.md.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from music21_rnbert.adapters.corpus_version import check_version
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError, OptionError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import TICKS_PER_QUARTER, Notes
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline

if TYPE_CHECKING:
    import pandas as pd

CORPUS_TICKS = 10080
INDEX_FILE = "analyses.tsv"
COLUMNS = {
    "analyses": "analysis score work corpus annotator primary split benchmark fit",
    "notes": "score onset duration pitch tpc tied part",
    "measures": "score onset duration bar_offset number numerator denominator key_signature",
    "harmonies": "analysis onset duration key key_minor tonicized tonicized_minor root quality "
    "inversion cadential64 label cadence phrase",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """One analysis of one score: a row of a corpus's `analyses.tsv`.

    Attributes
    ----------
    analysis
        The analysis's name.
    score
        The name of its score.
    work
        The work that the score belongs to. All of a work lies in one split.
    corpus
        The collection that it came from.
    annotator
        Who made it.
    primary
        False for a second source's copy of an analysis.
    split
        `train`, `valid` or `test`.
    benchmark
        The published test sets that it is in, with spaces between them.
    fit
        The share of the note time that lies in its chords.

    Examples
    --------
    >>> entry = Corpus("measuring/corpus").entries[0]
    >>> entry.score, entry.split
    ('cadence', 'test')
    """

    analysis: str
    score: str
    work: str
    corpus: str
    annotator: str
    primary: bool
    split: str
    benchmark: str
    fit: float


def is_corpus(path: Path) -> bool:
    """Whether the folder `path` is an aligned corpus."""
    return (path / INDEX_FILE).is_file()


def is_collection(path: Path) -> bool:
    """Whether a folder holds scores without analyses, as a corpus does not.

    Parameters
    ----------
    path
        The folder.

    Examples
    --------
    >>> is_collection(Path("measuring/corpus"))
    False
    """
    return (path / "notes.parquet").is_file() and not is_corpus(path)


class _Tables:
    """A folder of tables, of which each is read when it is first needed."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        check_version(self.folder)
        self._tables: dict[str, tuple[dict[str, np.ndarray], dict[str, np.ndarray]]] = {}

    def timeline(self, score: str) -> Timeline:
        """The written measures of the score that is named `score`."""
        columns = (column.tolist() for column in self._rows("measures", score).values())
        return Timeline(tuple(_measure(*row) for row in zip(*columns, strict=True)))

    def notes(self, score: str) -> Notes:
        """The notes of one score, with its measures.

        Parameters
        ----------
        score
            Its name: an entry's `score`, or one of a collection's `names`.

        Examples
        --------
        >>> Corpus("measuring/corpus").notes("cadence").title
        'cadence'
        """
        rows = self._rows("notes", score)
        columns = {name: column.astype(np.int64) for name, column in rows.items()}
        scale = TICKS_PER_QUARTER // CORPUS_TICKS
        notes = Notes(
            onset=columns["onset"] * scale,
            duration=columns["duration"] * scale,
            pitch=columns["pitch"],
            tpc=columns["tpc"],
            tied=rows["tied"],
            part=columns["part"],
            timeline=self.timeline(score),
            title=score,
        )
        return notes.where(np.argsort(notes.onset, kind="stable"))

    def _rows(self, table: str, name: str) -> dict[str, np.ndarray]:
        """The columns of a table, less the first, in the rows where that first one is `name`."""
        if table not in self._tables:
            frame = self._read(table)
            first, *others = frame.columns
            groups = frame.groupby(first, observed=True).indices
            self._tables[table] = {other: frame[other].to_numpy() for other in others}, groups
        columns, groups = self._tables[table]
        if name not in groups:
            raise FormatError(f"{self.folder / table}.parquet has no rows for {name}")
        return {key: column[groups[name]] for key, column in columns.items()}

    def _read(self, table: str) -> "pd.DataFrame":
        import pandas as pd

        path = self.folder / (INDEX_FILE if table == "analyses" else f"{table}.parquet")
        names = COLUMNS[table].split()
        try:
            if table != "analyses":
                return pd.read_parquet(path)[names]
            types: dict[str, Any] = dict.fromkeys(names, str) | {"primary": bool, "fit": float}
            return pd.read_csv(path, sep="\t", keep_default_na=False, dtype=types)[names]
        except (OSError, KeyError, ValueError) as error:
            raise FormatError(
                f"{path}: cannot be read; expected a table with the columns {', '.join(names)}"
            ) from error


class ScoreCollection(_Tables):
    """A folder of scores without analyses. A corpus is refused: it has held-out scores too.

    Parameters
    ----------
    folder
        A folder that `converters/collect_scores.py` made.

    Examples
    --------
    >>> from music21_rnbert.adapters.corpus_writer import write_collection
    >>> write_collection(Path("bare"), {"cadence": Corpus("measuring/corpus").notes("cadence")})
    >>> ScoreCollection("bare").names
    ['cadence']
    """

    def __init__(self, folder: str | Path) -> None:
        if not is_collection(Path(folder)):
            raise FormatError(
                f"{folder} is not a score collection; expected a folder with notes.parquet "
                f"and no {INDEX_FILE}, as converters/collect_scores.py makes from score files"
            )
        super().__init__(folder)

    @cached_property
    def names(self) -> list[str]:
        """The name of each score, for `notes`."""
        return list(self._read("measures")["score"].unique())


class Corpus(_Tables):
    """A folder of scores and their analyses.

    Parameters
    ----------
    folder
        An aligned corpus: the folder with `analyses.tsv`.

    Examples
    --------
    >>> Corpus("measuring/corpus").held_out
    ['cadence']
    """

    def __init__(self, folder: str | Path) -> None:
        if not is_corpus(Path(folder)):
            raise FormatError(f"{folder} is not a corpus; expected a folder with {INDEX_FILE}")
        super().__init__(folder)

    @cached_property
    def entries(self) -> list[Entry]:
        """An `Entry` for each analysis."""
        return [Entry(*row) for row in self._read("analyses").itertuples(index=False)]

    @property
    def subsets(self) -> list[str]:
        """The names of the splits, then those of the published test sets."""
        published = {name for entry in self.entries for name in entry.benchmark.split()}
        return sorted({entry.split for entry in self.entries}) + sorted(published)

    @property
    def held_out(self) -> list[str]:
        """The scores outside `train`."""
        return list(dict.fromkeys(entry.score for entry in self.entries if entry.split != "train"))

    def select(self, subset: str) -> list[Entry]:
        """The primary analyses of a split, or all those of a published test set.

        Parameters
        ----------
        subset
            One of `subsets`, such as `"train"`.

        Examples
        --------
        >>> [entry.analysis for entry in Corpus("measuring/corpus").select("test")]
        ['cadence@a']
        """
        if subset not in self.subsets:
            raise OptionError(
                f"{self.folder} has no set {subset!r}; expected one of {', '.join(self.subsets)}"
            )
        return [
            entry
            for entry in self.entries
            if (entry.split == subset and entry.primary) or subset in entry.benchmark.split()
        ]

    def analysis(self, entry: Entry) -> Analysis:
        """One analysis, on its score's timeline. Rows without a usable label become gaps.

        Parameters
        ----------
        entry
            One of `entries`.

        Examples
        --------
        >>> corpus = Corpus("measuring/corpus")
        >>> corpus.analysis(corpus.entries[0])
        <Analysis: cadence: ... labels by a>
        """
        timeline = self.timeline(entry.score)
        columns = (column.tolist() for column in self._rows("harmonies", entry.analysis).values())
        labels = []
        for onset, duration, *parts, text, cadence, phrase in zip(*columns, strict=True):
            if duration > 0 and (harmony := _harmony(*parts)):
                span = Span(_quarters(onset), _quarters(onset + duration))
                labels.append(
                    Label(span, harmony, text, cadence=cadence, phrase=phrase, timeline=timeline)
                )
        annotator = Annotator(entry.annotator)
        return Analysis(labels, timeline, annotator, title=entry.score, source=entry.analysis)


def _quarters(ticks: int) -> Fraction:
    return Fraction(ticks, CORPUS_TICKS)


_metre = cache(Metre)


def _measure(
    onset: int, duration: int, lead: int, number: int, beats: int, unit: int, signature: int
) -> Measure:
    start, length, metre = _quarters(onset), _quarters(duration), _metre(beats, unit)
    return Measure(start, length, number, metre, _quarters(lead), key_signature=signature)


@cache
def _harmony(
    tonic: int,
    minor: bool,
    target_tonic: int,
    target_minor: bool,
    root: int,
    quality: str,
    inversion: int,
    cadential: bool,
) -> Harmony | None:
    if not quality or not 0 <= inversion < len(Quality(quality).members):
        return None
    key, target = Key(tonic, minor), Key(target_tonic, target_minor)
    chord = Chord(root, Quality(quality), inversion)
    return Harmony(key, chord, () if target == key else (target,), cadential)
