"""rnbert benchmark"""

import json
from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options


def command(
    corpus: Annotated[Path, typer.Argument(help="An aligned corpus: a folder with analyses.tsv.")],
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            help="A split or published test set; repeat it for more.",
            show_default="augnet-v1, rnbert and test",
        ),
    ] = None,
    model: options.Model = "compact",
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Measure a model's accuracy on the test sets of a corpus."""
    from music21_rnbert.evaluation.results import JSON_VERSION, as_text, nested
    from music21_rnbert.pipeline.measuring.benchmark import benchmark

    table = benchmark(corpus, sets or (), model=model, device=device)
    records = {each.pop("set"): each for each in nested(table, ["set", "analyses"], scores="score")}
    if as_json:
        print(json.dumps({"version": JSON_VERSION, "model": model, "sets": records}, indent=2))
        return
    sizes = ", ".join(f"{name} ({each['analyses']} analyses)" for name, each in records.items())
    wide = table.pivot_table("score", "measure", "set", sort=False)
    print(as_text([f"{model} on {sizes}, by time unless per slice.", wide]))
