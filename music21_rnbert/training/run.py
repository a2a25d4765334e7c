"""Take a recipe through its stages."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from music21_rnbert.adapters.corpus import ScoreCollection, is_corpus
from music21_rnbert.core.errors import ModelError, OptionError, RnbertWarning
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.lists import as_list
from music21_rnbert.model import compact
from music21_rnbert.model.checkpoints import read_checkpoint
from music21_rnbert.model.inference import choose_device
from music21_rnbert.model.training_scores import was_trained_on
from music21_rnbert.pipeline.options import PathName
from music21_rnbert.training.data import Dataset, load_dataset, with_further, with_unlabelled
from music21_rnbert.training.journal import Journal, StageResult
from music21_rnbert.training.loop import Loop, seeded
from music21_rnbert.training.objective import TrainingJob
from music21_rnbert.training.progress import Display
from music21_rnbert.training.recipes import Stage, load_recipe, pick_stage


@dataclass(frozen=True)
class TrainingReport:
    """`model` is the folder to give to `model=`; `held_out` names the pieces not learnt from."""

    model: Path
    stages: Sequence[StageResult]
    held_out: Sequence[str]

    @property
    def before(self) -> float | None:
        """The last stage's held-out accuracy at its start; None if it started from nothing."""
        return self.stages[-1].before

    @property
    def after(self) -> float | None:
        return self.stages[-1].best

    def __str__(self) -> str:
        pieces = f"{len(self.held_out)} held-out piece{'s' * (len(self.held_out) != 1)}"
        lines = [
            f"{stage.name}: {stage.measure} on {pieces}: "
            + ("" if stage.before is None else f"{stage.before:.3f} before, ")
            + f"{stage.best:.3f} after {stage.best_step} steps"
            for stage in self.stages
        ]
        return "\n".join([*lines, f"The model is in {self.model}"])


@file_errors()
def train(
    data: PathName,
    output: PathName,
    *,
    recipe: PathName | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: PathName | None = None,
    valid: PathName | None = None,
    further: PathName | Sequence[PathName] = (),
    unlabelled: PathName | None = None,
    stage: str | None = None,
    device: str = "auto",
    seed: int = 0,
    minutes: float | None = None,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> TrainingReport:
    """Fine-tune a model on your own analyses, or train one from nothing.

    Parameters
    ----------
    data
        A folder of scores and their analyses, or an aligned corpus, whose `test` is never used.
    output
        The folder for the model.
    recipe
        A recipe's name or a TOML file. By default a folder fine-tunes `compact`, and a corpus
        trains it from nothing.
    settings
        Changes to the recipe, for every stage or for one: `{"steps": 500, "student.batch": 32}`.
    start_from
        The weights to start from: `"compact"`, its network for chorales
        (`"compact-chordal"`), or a checkpoint.
    valid
        The pieces to hold out. By default a fifth of a folder, or a corpus's `valid` split.
    further
        Other corpora or folders to learn from, which get the recipe's `further_share`.
    unlabelled
        A score collection, for the recipe's teachers to label.
    stage
        Train only this stage of the recipe.
    device
        `"auto"`, `"cpu"`, `"cuda"` or `"mps"`.
    seed
        On one CPU, without `minutes`, the same seed gives the same weights.
    minutes
        The most time that all the stages' steps may take together.
    resume
        Go on after an interruption, with the same data and settings.
    overwrite
        Replace a model in `output`, or give up an unfinished training there.
    quiet
        Show no progress.

    Returns
    -------
    TrainingReport
        The `model`'s folder, the `held_out` pieces, and the accuracy on them `before` and `after`.

    Examples
    --------
    Two tiny pieces, and almost no training:

    >>> import shutil
    >>> Path("pieces").mkdir()
    >>> for name in ("triplet-voices", "pickup-numbered-1"):
    ...     for suffix in (".musicxml", ".rntxt"):
    ...         _ = shutil.copy(name + suffix, "pieces")
    >>> report = train("pieces", "mine", settings={"steps": 1, "window": 16}, quiet=True)
    >>> report.model.name, len(report.held_out)
    ('mine', 1)
    """
    source, chosen = Path(data).expanduser(), choose_device(device)
    if seed < 0:
        raise OptionError(f"seed is {seed}; expected a whole number, 0 or more")
    if minutes is not None and not minutes > 0:
        raise OptionError(f"minutes is {minutes}; expected more than 0")
    start = None if start_from is None else str(start_from)
    recipe = str(recipe or _default_recipe(source, chosen, start))
    stages = load_recipe(recipe, settings, start)
    if stage is not None:
        stages = [pick_stage(stages, stage, start)]
    others = _further(further, stages)
    collection = None if unlabelled is None else _collection(Path(unlabelled).expanduser(), stages)
    journal = Journal(Path(output).expanduser(), resume=resume, overwrite=overwrite)
    display = Display(quiet=quiet)
    for index, each in enumerate(stages):
        for name in each.needs:
            _locate(name, stages[:index], journal)

    display.say(f"Reading {source}")
    sources = [source] if valid is None else [source, Path(valid).expanduser()]
    dataset = load_dataset(*sources)
    if others:
        dataset = with_further(dataset, others, sources)
    if collection is not None:
        dataset = with_unlabelled(dataset, collection, sources + others)
    plan = {
        f"{each.name}.{name}": value for each in stages for name, value in each.as_data().items()
    }
    outline = {"the seed": seed, "the list of stages": [each.name for each in stages]}
    journal.follow(outline | {"the training data": dataset.fingerprint(), **plan})
    bare = f", {len(dataset.unlabelled)} scores without labels" if dataset.unlabelled else ""
    analyses = len(dataset.train) + len(dataset.further)
    display.say(
        f"Recipe {recipe} on {chosen}: {analyses} analyses to learn from, "
        f"{len(dataset.valid)} held out{bare}"
    )
    if any(compact.NETWORKS.keys() & each.needs for each in stages):
        _warn_of_seen_pieces(dataset)
    seconds = math.inf if minutes is None else 60 * minutes
    try:
        for index in range(sum(result.finished for result in journal.results), len(stages)):
            _run_stage(stages, index, dataset, chosen, journal, display, seed, seconds)
    except KeyboardInterrupt:
        advice = "To go on, repeat this with --resume (in Python, resume=True)."
        display.say(f"Interrupted. {advice if journal.can_resume else 'Nothing was saved yet.'}")
        raise

    results = [asdict(result) for result in journal.results]
    about = {"recipe": Path(recipe).stem, "seed": seed, "results": results}
    journal.finish(replace(read_checkpoint(journal.stage_file(stages[-1].name)), about=about))
    held_out = list(dict.fromkeys(example.notes.title for example in dataset.valid))
    report = TrainingReport(journal.folder, journal.results, held_out)
    if (report.after or 0) < (report.before or 0):
        message = "the new model does worse on the held-out pieces than the one it started from"
        warnings.warn(message, RnbertWarning, stacklevel=2)
    return report


def _default_recipe(source: Path, device: torch.device, start: str | None) -> str:
    if start is not None or not is_corpus(source):
        return "fine-tune"
    return "compact" if device.type == "cuda" else "compact-cpu"


def _further(given: object, stages: Sequence[Stage]) -> list[Path]:
    folders = [Path(each).expanduser() for each in as_list(given)]
    if folders and not any(getattr(each.settings, "further_share", 0) for each in stages):
        raise OptionError(
            f"no stage that is to run would learn from {folders[0]}; expected the objective "
            "compact, with a further_share above 0"
        )
    return folders


def _collection(folder: Path, stages: Sequence[Stage]) -> ScoreCollection:
    if not any(getattr(each.settings, "labels_scores", False) for each in stages):
        raise OptionError(
            f"no stage that is to run would label {folder}; expected teachers in `settings=`, "
            "such as compact, and an unlabelled_share above 0"
        )
    return ScoreCollection(folder)


def _warn_of_seen_pieces(dataset: Dataset) -> None:
    if seen := sorted({each.notes.title for each in dataset.valid if was_trained_on(each.notes)}):
        message = (
            f"compact was trained on {len(seen)} of the held-out pieces, such as {seen[0]}, so the "
            "accuracy on them flatters it; `valid=` can hold out others"
        )
        warnings.warn(message, RnbertWarning, stacklevel=3)


def _run_stage(
    stages: Sequence[Stage],
    index: int,
    dataset: Dataset,
    device: torch.device,
    journal: Journal,
    display: Display,
    seed: int,
    seconds: float,
) -> None:
    def locate(name: str) -> Path:
        return _locate(name, stages[:index], journal)

    stage = stages[index]
    start = locate(stage.schedule.start) if stage.schedule.start else None
    with seeded(device, seed, stage.place):
        job = TrainingJob(stage.settings, dataset, device, start, locate, display.track)
        objective = stage.objective.build(job)
    if len(journal.results) == index:
        journal.results.append(StageResult(stage.name, objective.measure))
    # The stages to come share the time that is left, by their numbers of steps.
    left = max(seconds - sum(result.seconds for result in journal.results[:index]), 1e-9)
    share = stage.schedule.steps / sum(each.schedule.steps for each in stages[index:])
    loop = Loop(objective, stage.schedule, device, journal, display)
    loop.run((seed, stage.place, 1), left * share)


def _locate(name: str, earlier: Sequence[Stage], journal: Journal) -> Path:
    if name in (stage.name for stage in earlier):
        return journal.stage_file(name)
    path = compact.NETWORKS.get(name) or Path(name).expanduser()
    if not path.exists():
        raise ModelError(
            f"there are no weights {name!r}; expected {', '.join(compact.NETWORKS)}, an earlier "
            "stage, or the path of a checkpoint"
        )
    return path
