"""Measure agreement among the annotators in files, folders and corpora."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from music21_rnbert import plugins
from music21_rnbert.adapters.corpus import Corpus, Entry, is_corpus
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, OptionError, RnbertWarning
from music21_rnbert.core.files import file_errors
from music21_rnbert.evaluation.pieces import Piece, TooFewPeopleError
from music21_rnbert.evaluation.rules import Rule
from music21_rnbert.pipeline import discovery
from music21_rnbert.pipeline.convert import read_all
from music21_rnbert.pipeline.measuring import inputs
from music21_rnbert.pipeline.measuring.inputs import Loader, Source
from music21_rnbert.pipeline.measuring.matching import match_pieces
from music21_rnbert.pipeline.options import ModelChoice
from music21_rnbert.pipeline.remote_scores import score_of
from music21_rnbert.pipeline.scores import ScoreSource, is_score_file, load_score

if TYPE_CHECKING:
    from music21_rnbert.evaluation.annotator_agreement import Agreement


@file_errors()
def agreement(
    *sources: Source | Iterable[Source],
    score: ScoreSource | None = None,
    model: ModelChoice | None = None,
    device: str = "auto",
    pooled: bool | None = None,
    include_trained: bool = False,
    check: bool = True,
    rules: Sequence[Rule] | None = None,
    all_measures: bool = False,
) -> "Agreement":
    """Measure how far people agree, and how a model does as one more annotator.

    Parameters
    ----------
    *sources
        Analyses, their files, folders or an aligned corpus. A file with several annotators is a
        piece, and so are all the other files together. Folders are searched for pieces and matched
        by name.
    score
        The music of a single piece, or a folder of scores.
    model
        A model, such as "compact", to analyse each score and be set beside the people.
    device
        Where the model runs: "auto", "cpu", "cuda" or "mps".
    pooled
        Whether long pieces weigh more. By default they do for scores, and not for recordings.
    include_trained
        Also count the pieces that the model trained on, which flatter it.
    check
        Refuse analyses whose chords suggest different music. False trusts the bar numbers.
    rules
        Measures of your own, in place of the built-in ones and those of plugins.
    all_measures
        Print every measure, and not only the five main ones. The tables always hold them all.

    Returns
    -------
    Agreement
        It prints as the command does, and holds tables such as `summary` and `disagreements`.

    Examples
    --------
    Three people label four chords. All agree on the roots, except that one hears D minor for F.

    >>> result = agreement("measuring/songs/song-1.jams")
    >>> print(f"{result.summary.pairwise['root']:.2f}")
    0.83
    """
    from music21_rnbert.evaluation.annotator_agreement import Agreement

    given = inputs.as_sources(sources)
    places = [each for each in given if isinstance(each, Path) and each.is_dir()]
    corpora = [Corpus(place) for place in places if is_corpus(place)]
    loaders = [
        *_of_files([each for each in given if each not in places], score, check),
        *_of_folders([place for place in places if not is_corpus(place)], score, check),
        *(loader for corpus in corpora for loader in _of_corpus(corpus)),
    ]
    if not loaders:
        raise AnalysisError(
            f"found no analyses in {', '.join(map(str, places)) or 'what was given'}"
        )
    if score is not None and (corpora or (len(loaders) > 1 and not inputs.as_folder(score))):
        raise OptionError(
            f"a score goes with one piece, and there are {len(loaders)}; give a folder of scores"
        )
    # In one folder, most pieces may well have one analysis; among several, a name failed to match.
    pieces, skipped = inputs.load_each(loaders, expect_lone=len(places) - len(corpora) < 2)
    if model is not None:
        splits = {entry.score: entry.split for corpus in corpora for entry in corpus.entries}
        pieces = _with_model(pieces, model, device, splits, include_trained)
    rules, all_measures = rules or plugins.rules(), all_measures or bool(rules)
    return Agreement(pieces, rules, pooled, include_trained, all_measures, skipped=skipped)


def _with_model(
    pieces: list[Piece],
    model: ModelChoice,
    device: str,
    splits: dict[str, str],
    include_trained: bool,
) -> list[Piece]:
    scored = [piece for piece in pieces if piece.notes is not None]
    if not scored:
        raise OptionError(
            "a model needs the notes, and no score was found; put one in each piece's folder, "
            "or give it with `score=`"
        )
    if unscored := len(pieces) - len(scored):
        message = f"the model is not run on {unscored} of {len(pieces)} pieces, which have no score"
        warnings.warn(message, RnbertWarning, stacklevel=3)

    def is_trained(piece: Piece) -> bool:
        split = splits.get(piece.name)
        return split == "train" if split else inputs.seen_in_training(piece)

    trained = {piece.name for piece in scored if is_trained(piece)}
    run = {piece.name for piece in scored if include_trained or piece.name not in trained}
    return inputs.with_model(pieces, model, device, run=run, trained=trained)


def _of_files(
    sources: Sequence[Path | Analysis], score: ScoreSource | None, check: bool
) -> Iterator[Loader]:
    scores = [each for each in sources if isinstance(each, Path) and is_score_file(each)]
    labelled = [each for each in scores if len(sources) == 1 or inputs.was_labelled_by_us(each)]
    unlabelled = [each for each in scores if each not in labelled]
    scores = unlabelled or labelled[: score is None]
    if len(scores) + (score is not None) > 1:
        raise OptionError("several scores were given; put each piece's files in its own folder")
    files = [inputs.read_source(each) for each in sources if each not in unlabelled]
    groups = [file for file in files if len(file) > 1]
    singles = [file[0] for file in files if len(file) == 1]
    if len(groups) == 1:
        groups = [[analysis for file in files for analysis in file]]
    elif len(groups) > 1:
        groups += [[analysis] for analysis in singles]
    elif singles:
        groups = [singles]
    if scores and len(groups) != 1:
        raise OptionError(f"{scores[0]} is a score, which goes with the analyses of one piece")
    for analyses in groups:
        name = inputs.piece_name(analyses)
        own_score = inputs.score_for(inputs.name_of(Path(analyses[0].source)), score)
        yield name, partial(_piece, analyses, scores[0] if scores else own_score, check)


def _of_folders(places: Sequence[Path], score: ScoreSource | None, check: bool) -> Iterator[Loader]:
    def load(group: list[discovery.PieceFiles], given: ScoreSource | None, name: str) -> Piece:
        paths = [path for each in group for path in (*each.analyses, *each.automatic)]
        if len(paths) == 1 and not inputs.may_hold_several_people(paths[0]):
            with warnings.catch_warnings(action="ignore"):  # only a fault matters in an unused file
                read_all(paths[0])
            raise TooFewPeopleError(name, [paths[0].name])
        analyses = [analysis for path in paths for analysis in inputs.read_source(path)]
        if given is None:
            owners = sorted(group, key=lambda each: each.score is None)
            given = next(filter(None, map(score_of, owners)), None)
        return _piece(analyses, given, check, name)

    scores = inputs.as_folder(score)
    searched = [*places, scores] if scores else places
    for row in match_pieces([*map(discovery.find_pieces, searched)]) if places else ():
        members = [(place, each) for place, each in zip(places, row, strict=False) if each]
        given = getattr(row[-1], "score", None) if scores else score
        # Two works may each have a movement "1". A piece with a score and a reading is complete.
        if sum(len(each.analyses) + bool(each.score) > 1 for _, each in members) > 1:
            for place, each in members:
                prefix = "" if each.name == place.resolve().name else f"{place.resolve().name}/"
                yield prefix + each.name, partial(load, [each], given)
        elif any(each.analyses or each.automatic for _, each in members):
            yield members[0][1].name, partial(load, [each for _, each in members], given)


def _of_corpus(corpus: Corpus) -> Iterator[Loader]:
    def load(entries: list[Entry], name: str) -> Piece:
        if len(entries) < 2:
            raise TooFewPeopleError(name, [entries[0].annotator])
        return Piece(name, [*map(corpus.analysis, entries)], corpus.notes(entries[0].score))

    by_score: dict[str, list[Entry]] = defaultdict(list)
    for entry in corpus.entries:
        by_score[entry.score].append(entry)
    return ((name, partial(load, entries)) for name, entries in by_score.items())


def _piece(analyses: list[Analysis], score: ScoreSource | None, check: bool, name: str) -> Piece:
    analyses = inputs.named_apart(analyses)
    Piece(name, analyses).require_two_people()
    notes = None if score is None else load_score(score)
    return inputs.mark_saved_analyses(Piece(name, analyses, notes).aligned(check=check))
