"""Recipes: TOML files that list the stages of a training. Ours lie beside this module.

Top-level settings hold for every stage, and each `[[stage]]` has a `name` and its own settings.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import read_text
from music21_rnbert.training.settings import Schedule, parse_settings, setting_names

_FOLDER = Path(__file__).parent
_STAGE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")


@dataclass(frozen=True)
class Stage:
    """One network's training. `objective` is a module, and `settings` one of its `Settings`.

    `place` is its number in the recipe, which seeds it whether or not the others are run.
    """

    name: str
    place: int
    objective: ModuleType
    schedule: Schedule
    settings: Any

    @property
    def needs(self) -> list[str]:
        """The weights that it will load, so that a mistyped name is found before any training."""
        return [
            name for name in (self.schedule.start, *getattr(self.settings, "needs", ())) if name
        ]

    def as_data(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self.schedule), **asdict(self.settings)}


def recipe_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}


def describe_recipes() -> dict[str, str]:
    return {name: _read(path)["description"] for name, path in recipe_files().items()}


def load_recipe(
    recipe: str | Path, overrides: Mapping[str, Any] | None = None, start: str | None = None
) -> list[Stage]:
    """The stages of a named recipe or of a file, with every setting checked.

    An override called `steps` holds for each stage that has such a setting, and `student.steps`
    for one stage. `start` goes to each stage that does not start from an earlier one.
    """
    path = recipe_files().get(str(recipe), Path(recipe))
    if not path.is_file():
        names = ", ".join(recipe_files())
        raise OptionError(f"there is no recipe {str(recipe)!r}; expected {names}, or a TOML file")
    shared = _read(path)
    shared.pop("description", None)
    tables = shared.pop("stage", None)
    if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
        raise OptionError(f"{path}: expected at least one [[stage]] table")

    overrides = dict(overrides or {})
    stages: list[Stage] = []
    for table in tables:
        values, earlier = shared | table, [stage.name for stage in stages]
        name = values.pop("name", None)
        if not isinstance(name, str) or not _STAGE_NAME.fullmatch(name) or name in earlier:
            raise OptionError(f"{path}: each stage needs a name of its own, such as student-2")
        if start is not None and values.get("start") not in earlier:
            values["start"] = start
        prefix = f"{name}."
        own = {k.removeprefix(prefix): v for k, v in overrides.items() if k.startswith(prefix)}
        objective = _objective(path, values.pop("objective", None))
        _refuse_unknown(table | own, {"name", "objective", *_names(objective)})
        values |= overrides | own
        schedule = parse_settings(Schedule, values)
        settings = parse_settings(objective.Settings, values)
        stages.append(Stage(name, len(stages), objective, schedule, settings))

    plain = {name for stage in stages for name in _names(stage.objective)}
    dotted = {f"{stage.name}.{name}" for stage in stages for name in _names(stage.objective)}
    _refuse_unknown(shared, {"objective", *plain})
    _refuse_unknown(overrides, plain | dotted)
    return stages


def pick_stage(stages: Sequence[Stage], name: str, start: str | None) -> Stage:
    """One stage to run alone, from `start` if that is given. Those that it needs are folders."""
    by_name = {each.name: each for each in stages}
    if name not in by_name:
        raise OptionError(f"this recipe has no stage {name!r}; expected {', '.join(by_name)}")
    stage = by_name[name]
    if start is not None:
        stage = replace(stage, schedule=replace(stage.schedule, start=start))
    earlier = [each.name for each in stages[: stage.place]]
    if missing := [x for x in stage.needs if x in earlier and not Path(x).exists()]:
        raise OptionError(
            f"{name} needs the stage {missing[0]}; train that first, with `stage={missing[0]!r}` "
            f"`output={missing[0]!r}`"
        )
    return stage


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{path}: this is not a TOML recipe: {error}") from error


def _objective(path: Path, name: object) -> ModuleType:
    """Only our own modules, so that a recipe runs nobody's code."""
    module = f"music21_rnbert.training.{name}"
    try:
        if hasattr(objective := import_module(module), "build"):
            return objective
    except ModuleNotFoundError as error:
        if not module.startswith(error.name or ""):
            raise
    raise OptionError(f"{path}: there is no objective {name!r}; expected one such as compact")


def _names(objective: ModuleType) -> list[str]:
    return setting_names(Schedule) + setting_names(objective.Settings)


def _refuse_unknown(values: Mapping[str, Any], known: set[str]) -> None:
    for name in values:
        if name not in known:
            guess = "".join(f" (did you mean {n}?)" for n in get_close_matches(name, known, n=1))
            choices = ", ".join(sorted(each for each in known if "." not in each))
            raise OptionError(f"this recipe has no setting {name!r}{guess}; expected {choices}")
