"""Score an estimate against references, given as files, folders or analyses."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from music21 import stream

from music21_rnbert import plugins
from music21_rnbert.adapters.corpus import is_corpus
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, OptionError, RnbertWarning
from music21_rnbert.core.files import file_errors
from music21_rnbert.evaluation.pieces import Piece
from music21_rnbert.evaluation.rules import Rule
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.pipeline import discovery
from music21_rnbert.pipeline.measuring import inputs
from music21_rnbert.pipeline.measuring.inputs import Loader, Source
from music21_rnbert.pipeline.measuring.matching import match_pieces
from music21_rnbert.pipeline.options import DEFAULT_MODEL, ModelChoice
from music21_rnbert.pipeline.scores import ScoreSource, is_score_file, load_score
from music21_rnbert.pipeline.selection import pick_one

if TYPE_CHECKING:
    from music21_rnbert.evaluation.estimate_against_references import Evaluation

File = Path | Analysis


@file_errors()
def evaluate(
    estimate: Source | stream.Stream,
    *references: Source | Iterable[Source],
    score: ScoreSource | None = None,
    annotator: str | None = None,
    model: ModelChoice | None = None,
    device: str = "auto",
    partial: bool = False,
    pooled: bool | None = None,
    include_trained: bool = False,
    check: bool = True,
    rules: Sequence[Rule] | None = None,
) -> "Evaluation":
    """Score an analysis, or a model's analysis of a score, against each reference.

    The estimate comes first, as in `rnbert evaluate`, since any number of references may follow.
    Folders are matched piece by piece, by name.

    Parameters
    ----------
    estimate
        What is judged: an analysis or its file, a score for the model to analyse, or a folder of
        either. Of a score that we labelled, the labels are judged as they now stand, unless `model`
        is given.
    *references
        The analyses that are taken to be right, or their files or folders. Without any, the other
        analyses in the estimate's file serve.
    score
        The music, or a folder of scores. Each analysis is checked against its notes, rests are left
        out, and the per-slice measures are added.
    annotator
        Whose analysis is the estimate, in a file that holds several.
    model
        The model that analyses a score: a name, a checkpoint or a loaded model. By default,
        "compact".
    device
        Where the model runs: "auto", "cpu", "cuda" or "mps".
    partial
        Score only the part that the estimate labels. Otherwise the rest counts as wrong.
    pooled
        Whether long pieces weigh more. By default they do for scores, and not for recordings.
    include_trained
        Also count the pieces that the model trained on, which flatter it.
    check
        Refuse analyses whose chords suggest different music. False trusts the bar numbers.
    rules
        Measures of your own, in place of the built-in ones and those of plugins.

    Returns
    -------
    Evaluation
        It prints as the command does, and holds the tables `scores`, `summary`, `pairs` and
        `disagreements`.

    Examples
    --------
    >>> result = evaluate("minor-six-seven.rntxt", "minor-six-seven.harmonies.tsv")
    >>> float(result.scores["numeral"])
    1.0
    """
    from music21_rnbert.evaluation.estimate_against_references import Evaluation

    given = inputs.as_sources(references)
    finder = _PieceFinder(
        annotator, check, wants_model=model is not None, has_references=bool(given)
    )
    source = estimate if isinstance(estimate, stream.Stream) else inputs.as_sources([estimate])[0]
    for each in (source, *given):
        if isinstance(each, Path) and is_corpus(each):
            raise OptionError(f"{each} is a corpus; score a model on it with `rnbert benchmark`")
    if isinstance(source, Path) and source.is_dir():
        loaders = list(finder.of_folders(source, given or [source], score))
    else:
        loaders = [finder.of_one_piece(source, given, score)]
    pieces, skipped = inputs.load_each(loaders)

    if run := finder.to_analyse:
        trained = {
            each.name for each in pieces if each.name in run and inputs.seen_in_training(each)
        }
        pieces = inputs.with_model(pieces, model or DEFAULT_MODEL, device, run=run, trained=trained)
    seen = [piece for piece in pieces if piece.annotators[-1] in piece.trained]
    if seen and not include_trained and len(seen) < len(pieces):
        skipped |= {piece.name: "the model trained on it" for piece in seen}
        pieces = [piece for piece in pieces if piece not in seen]
        message = (
            f"left out {len(seen)} pieces that the model trained on; see `include_trained=True`"
        )
        warnings.warn(message, RnbertWarning, stacklevel=2)
    elif seen and not include_trained:
        message = "the model trained on this music, so it will do worse on new pieces"
        warnings.warn(message, RnbertWarning, stacklevel=2)
    printed = (
        bool(run) and isinstance(source, Path) and given in ([], [source]) and source.is_file()
    )
    rules = rules or plugins.rules()
    return Evaluation(pieces, rules, pooled, partial, bool(run), printed, skipped=skipped)


@dataclass
class _PieceFinder:
    """Finds each piece's estimate and references. A piece in `to_analyse` lacks its estimate."""

    annotator: str | None
    check: bool
    wants_model: bool
    has_references: bool
    to_analyse: set[str] = field(default_factory=set)

    def of_one_piece(
        self, estimate: File | stream.Stream, references: list[File], score: ScoreSource | None
    ) -> Loader:
        is_score = isinstance(estimate, stream.Stream) or (
            isinstance(estimate, Path) and is_score_file(estimate)
        )
        if isinstance(estimate, Path) and format_of(estimate.suffix) and not self.wants_model:
            is_asked = score is not None or self.annotator is not None
            if is_asked or (references and inputs.was_labelled_by_us(estimate)):
                is_score, score = False, estimate if score is None else score
        if is_score and score is not None:
            raise OptionError("the estimate is a score already, so leave out `score=`")
        if self.wants_model and not is_score:
            raise OptionError("a model analyses a score, but the estimate is an analysis already")
        name = inputs.name_of(estimate) if isinstance(estimate, Path) else "piece"
        files: list[File] = []
        for reference in references:
            if isinstance(reference, Path) and reference.is_dir():
                found = inputs.piece_in(reference, name)
                files += found.analyses or found.automatic
                score = found.score if score is None else score
            else:
                files.append(reference)
        if isinstance(estimate, stream.Stream) or (is_score and isinstance(estimate, Path)):
            if not references and isinstance(estimate, Path) and format_of(estimate.suffix):
                files = [estimate]  # the numerals in it
            return name, partial(self._load, [], files, estimate)
        return name, partial(
            self._load, [estimate], files or [estimate], inputs.score_for(name, score)
        )

    def of_folders(
        self, estimates: Path, references: list[File], score: ScoreSource | None
    ) -> Iterator[Loader]:
        ours = discovery.find_pieces(estimates)
        if not ours:
            raise AnalysisError(f"found no analyses or scores in {estimates}")
        places = [each for each in references if isinstance(each, Path) and each.is_dir()]
        loose = [each for each in references if each not in places]
        scores = inputs.as_folder(score)
        if len(ours) > 1 and (loose or (score is not None and not scores)):
            raise OptionError(
                f"{estimates} holds {len(ours)} pieces, so references and scores must be folders"
            )
        theirs = [
            *map(discovery.find_pieces, places),
            *([discovery.find_pieces(scores)] if scores else []),
        ]
        rows = match_pieces([ours, *theirs])
        if not loose and not any(row[0] and any(row[1 : 1 + len(places)]) for row in rows):
            raise AnalysisError(
                f"no piece in {estimates}, such as {ours[0].name!r}, has a reference of the same "
                f"name in {', '.join(map(str, places))}"
            )
        for own, *others in rows:
            found = [each for each in others[: len(places)] if each]
            files = [*loose, *(path for each in found for path in each.analyses or each.automatic)]
            if own or files:
                holders = [*others[len(places) :], own, *found]
                notes = next((each.score for each in holders if each and each.score), None)
                load = partial(
                    self._load_found, own, files, notes if scores or score is None else score
                )
                yield (own or found[0]).name, load

    def _load_found(
        self,
        own: discovery.PieceFiles | None,
        references: list[File],
        score: ScoreSource | None,
        name: str,
    ) -> Piece:
        if own is None:
            raise AnalysisError("it has no estimate")
        if self.wants_model:
            if score is None:
                raise AnalysisError(f"{name} has no score for the model to analyse")
            return self._load([], references, score, name)
        taken = {each.resolve() for each in references if isinstance(each, Path)}
        fresh = [path for path in (*own.automatic, *own.analyses) if path.resolve() not in taken]
        if self.annotator is not None or not (fresh or own.score):
            fresh = [*own.automatic, *own.analyses]
        return self._load(fresh, references, score, name)

    def _load(
        self,
        estimates: Sequence[File],
        references: Sequence[File],
        score: ScoreSource | None,
        name: str,
    ) -> Piece:
        """Without `estimates`, the score is left for the model to analyse."""
        theirs = [analysis for each in references for analysis in inputs.read_source(each)]
        ours = [self._pick(estimates)] if estimates else []
        others = [each for each in theirs if not any(_is_same(each, own) for own in ours)]
        if not others and self.has_references:
            others = theirs
        if not others:
            raise AnalysisError(f"there is no reference to compare {name} with")
        people = [each for each in others if not each.annotator.automatic]
        notes = None if score is None else load_score(score)
        piece = Piece(name, inputs.named_apart([*(people or others), *ours]), notes)
        piece = inputs.mark_saved_analyses(piece.aligned(check=self.check))
        if not ours:
            self.to_analyse.add(name)
        return replace(
            piece, trained=piece.trained & {piece.annotators[-1]} if ours else frozenset()
        )

    def _pick(self, files: Sequence[File]) -> Analysis:
        analyses = [analysis for each in files for analysis in inputs.read_source(each)]
        return pick_one(analyses, self.annotator, prefer="model")


def _is_same(one: Analysis, other: Analysis) -> bool:
    """Whether both are the one analysis, read from the one file."""
    same_file = bool(one.source) and Path(one.source).resolve() == Path(other.source).resolve()
    return same_file and one == other
