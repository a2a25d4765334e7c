"""The output folder of a training, and what is kept there so that it can be resumed."""

import pickle
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from music21_rnbert.core.errors import ModelError, OutputError, RnbertWarning
from music21_rnbert.core.files import atomic_path
from music21_rnbert.model.checkpoints import MODEL_FILE, RESUME_FILE, Checkpoint, save_checkpoint

_VERSION = 1


@dataclass
class StageResult:
    """How far a stage has come. `before` is its measure at the start, if it had weights then."""

    name: str
    measure: str
    steps: int = 0
    seconds: float = 0.0
    before: float | None = None
    best: float | None = None
    best_step: int = 0
    finished: bool = False


class Journal:
    """The model appears in the folder only when it is complete, so an old one lasts until then.

    `results` has the stages begun so far, and `state` the tensors of one that is unfinished.
    """

    def __init__(self, folder: Path, *, resume: bool, overwrite: bool) -> None:
        self.folder, self.model_file = folder, folder / MODEL_FILE
        self._state_file = folder / RESUME_FILE
        self._plan: Mapping[str, Any] = {}
        self.results: list[StageResult] = []
        self.state: dict[str, Any] = {}
        if folder.exists() and not folder.is_dir():
            raise OutputError(f"{folder} is a file; expected a folder for the model")
        if not folder.parent.is_dir():
            raise OutputError(f"{folder}: the folder {folder.parent} does not exist")
        self.can_resume = resume and self._state_file.exists()
        if self.can_resume:
            self._load()
        elif not overwrite:
            self._refuse_to_overwrite()
        if resume and not self.can_resume:
            message = f"{folder} holds no training to resume, so this one starts from the beginning"
            warnings.warn(message, RnbertWarning, stacklevel=3)

    def follow(self, plan: Mapping[str, Any]) -> None:
        """Note what is to be done. A resumed training must have had the same plan.

        An entry that is new since the release that began the training is not compared.
        """
        for name, value in plan.items():
            if self._plan.get(name, value) != value:
                raise ModelError(
                    f"{self.folder} cannot be resumed, because {name} has changed; repeat the "
                    "first run with `resume=True`, or start again with `overwrite=True` instead"
                )
        self._plan = plan

    def stage_file(self, name: str) -> Path:
        return self._state_file.with_name(f"{name}.safetensors")

    def keep(self, name: str, checkpoint: Checkpoint) -> None:
        self._make_folders()
        save_checkpoint(checkpoint, self.stage_file(name), overwrite=True)

    def save(self, state: dict[str, Any]) -> None:
        self._make_folders()
        results = [asdict(each) for each in self.results]
        record = {"version": _VERSION, "plan": self._plan, "results": results, "state": state}
        with atomic_path(self._state_file, overwrite=True) as draft, draft.open("wb") as file:
            try:
                torch.save(record, file)
            except RuntimeError as error:  # torch hides a full disk behind an error of its own
                if isinstance(error.__context__, OSError):
                    raise error.__context__ from None
                raise
        self.can_resume = True

    def finish(self, checkpoint: Checkpoint) -> None:
        """Write the model. The checkpoints of the stages before the last one stay."""
        save_checkpoint(checkpoint, self.model_file, overwrite=True)
        self._state_file.unlink()
        self.stage_file(self.results[-1].name).unlink()
        if not any(self._state_file.parent.iterdir()):
            self._state_file.parent.rmdir()

    def _refuse_to_overwrite(self) -> None:
        replace = "or replace it with `overwrite=True`"
        if self._state_file.exists():
            raise OutputError(
                f"{self.folder} holds an unfinished training; go on with `resume=True`, {replace}"
            )
        if self.model_file.exists() or any(self._state_file.parent.glob("*.safetensors")):
            raise OutputError(
                f"{self.folder} already holds a model; choose another name, {replace}"
            )

    def _make_folders(self) -> None:
        try:
            self._state_file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{self.folder}: cannot be written: {error.strerror}") from error

    def _load(self) -> None:
        try:
            record = torch.load(self._state_file, map_location="cpu", weights_only=True)
            if record["version"] > _VERSION:
                raise ModelError(f"{self.folder} is from a newer release; upgrade to resume it")
            self._plan, self.state = record["plan"], record["state"]
            self.results = [StageResult(**each) for each in record["results"]]
        except (
            EOFError,
            LookupError,
            OSError,
            RuntimeError,
            TypeError,
            pickle.PickleError,
        ) as error:
            raise ModelError(
                f"{self._state_file} is damaged; start again with `overwrite=True` "
                "instead of `resume=True`"
            ) from error
