"""rnbert train"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options
from music21_rnbert.core.errors import OptionError


def _list_recipes(asked: bool) -> None:
    if asked:
        from music21_rnbert.training.recipes import describe_recipes

        recipes = describe_recipes()
        for name, description in recipes.items():
            print(f"{name:{max(map(len, recipes))}}  {description}")
        raise typer.Exit


def command(
    data: Annotated[
        Path, typer.Argument(help="A folder of scores and their analyses, or an aligned corpus.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the model.")],
    recipe: Annotated[
        str | None,
        typer.Option(
            help="A name from --recipes, or a TOML file. By default a folder fine-tunes compact, "
            "and a corpus trains it from nothing."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change a setting: steps=500, or student.steps=500."
        ),
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(help="Start from these weights: compact, or a checkpoint.")
    ] = None,
    valid: Annotated[
        Path | None, typer.Option(help="Hold out the pieces in this folder, not a fifth of DATA.")
    ] = None,
    further: Annotated[
        list[Path] | None,
        typer.Option(
            help="Another corpus or folder to learn from, such as songs. May be repeated."
        ),
    ] = None,
    unlabelled: Annotated[
        Path | None, typer.Option(help="A score collection, for the recipe's teachers to label.")
    ] = None,
    stage: Annotated[str | None, typer.Option(help="Train only this stage of the recipe.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Fit the training into this time.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.")] = 0,
    device: options.Device = "auto",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with a training that was interrupted.")
    ] = False,
    force: options.Force = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    recipes: Annotated[
        bool, typer.Option("--recipes", callback=_list_recipes, help="List the recipes.")
    ] = False,
) -> None:
    """Fine-tune a model on your own analyses, or train one from nothing."""
    from music21_rnbert.training import train

    report = train(
        data,
        output,
        recipe=recipe,
        settings=dict(map(_name_and_value, settings or ())),
        start_from=start_from,
        valid=valid,
        further=further or (),
        unlabelled=unlabelled,
        stage=stage,
        device=device,
        seed=seed,
        minutes=minutes,
        resume=resume,
        overwrite=force,
        quiet=quiet,
    )
    print(report)


def _name_and_value(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise OptionError(f"--set {setting}: expected NAME=VALUE, such as steps=500")
    return name.strip(), value
