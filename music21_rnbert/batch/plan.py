"""Find the scores under a folder, and give each a name of its own for its output."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePosixPath

from music21_rnbert.adapters.score_files import NOTATION_SUFFIXES
from music21_rnbert.batch.ledger import recorded_outputs
from music21_rnbert.batch.summary import Outcome
from music21_rnbert.pipeline.convert import is_analysis_file
from music21_rnbert.pipeline.discovery import FOLDERS_ANALYSIS, walk
from music21_rnbert.pipeline.outputs import piece_numbers
from music21_rnbert.pipeline.scores import MIDI_SUFFIXES, is_score_file

_NUMBERED = re.compile(r"-\d+$")


@dataclass(frozen=True, slots=True)
class PlannedScore:
    """A score and where its output goes, under the output folder.

    If the file turns out to hold several pieces, each one's number goes between the two halves of
    `numbered`.
    """

    score: Path
    target: str
    numbered: tuple[str, str]

    def outputs(self, pieces: int) -> list[str]:
        if pieces == 1:
            return [self.target]
        return [number.join(self.numbered) for number in piece_numbers(pieces)]


def find_scores(folder: Path, output: Path) -> tuple[list[Path], list[Outcome]]:
    """The scores, and a failure for each subfolder that cannot be read.

    Hidden files, the output folder, and what earlier runs wrote are left out. Links are followed,
    but not in circles.
    """
    scores: list[Path] = []
    failures = []
    written = recorded_outputs(output)
    real_output = output.resolve()

    def fail(place: Path, error: OSError) -> None:
        failures.append(Outcome(place, "failed", error=f"cannot be read: {error.strerror}"))

    for place, files in walk(
        folder, skip=lambda path: path.resolve() == real_output, on_error=fail
    ):
        written |= recorded_outputs(place)
        here = place.resolve()
        scores += _scores_among([path for path in files if here / path.name not in written])
    return sorted(scores), failures


def _scores_among(files: list[Path]) -> list[Path]:
    scores = [path for path in files if is_score_file(path) and not is_analysis_file(path)]
    if any(path.stem.lower() == "score" for path in scores):
        # When-in-Rome's analysis_on_score.mxl is the same music again.
        return [path for path in scores if not FOLDERS_ANALYSIS.match(path.stem)]
    return scores


def plan(
    scores: Sequence[Path], folder: Path, suffix: str, *, when_in_rome: bool
) -> list[PlannedScore]:
    """Names differ by more than letter case, since many file systems ignore that."""
    by_folder = defaultdict(list)
    for score in scores:
        by_folder[score.parent].append(score)
    taken: set[str] = set()

    def claim(place: PurePosixPath, names: Iterator[str]) -> PurePosixPath:
        paths = (place / f"{name}{suffix}" for name in names)
        path = next(each for each in paths if str(each).casefold() not in taken)
        taken.add(str(path).casefold())
        return path

    name_all = _as_when_in_rome if when_in_rome else _after_scores
    return [
        entry
        for parent, group in by_folder.items()
        for entry in name_all(
            group, PurePosixPath(*parent.relative_to(folder).parts), claim, suffix
        )
    ]


_Claim = Callable[[PurePosixPath, Iterator[str]], PurePosixPath]


def _after_scores(
    scores: list[Path], place: PurePosixPath, claim: _Claim, suffix: str
) -> Iterator[PlannedScore]:
    """`a.krn` gives `a.rntxt`, or `a.krn.rntxt` if `a.mxl` is there too."""
    by_stem = defaultdict(list)
    for score in scores:
        by_stem[score.stem.casefold()].append(score)
    numbered = {_NUMBERED.sub("", stem) for stem in by_stem if _NUMBERED.search(stem)}
    for stem, namesakes in sorted(by_stem.items(), key=lambda item: len(item[1])):
        for score in namesakes:
            plain = [score.stem] if len(namesakes) == 1 else []
            target = claim(place, chain(plain, _variations(score.name)))
            head = str(target).removesuffix(suffix)
            if plain and stem in numbered:  # the pieces of a.abc must not take a-1.krn's name
                head += score.suffix
            yield PlannedScore(score, str(target), (f"{head}-", suffix))


def _as_when_in_rome(
    scores: list[Path], place: PurePosixPath, claim: _Claim, suffix: str
) -> Iterator[PlannedScore]:
    """A piece is a folder: that of `score.*` or of a lone analysed score, or else a new one."""
    is_one_piece = len(scores) == 1 and any(scores[0].parent.glob("analysis*txt"))
    kinds = NOTATION_SUFFIXES + MIDI_SUFFIXES
    for score in sorted(scores, key=lambda path: kinds.index(path.suffix.lower())):
        home = place if is_one_piece or score.stem.lower() == "score" else place / score.stem
        tags = chain([""], _variations(f"_{score.suffix[1:].lower()}"))
        target = claim(home, (f"analysis{tag}_automatic" for tag in tags))
        yield PlannedScore(
            score, str(target), (f"{home}/" if home.parts else "", f"/{target.name}")
        )


def _variations(name: str) -> Iterator[str]:
    return chain([name], (f"{name}_{number}" for number in count(2)))
