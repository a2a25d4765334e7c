"""Set a model beside human analysts, on the scores of a corpus that several people analysed.

python evaluation/studies/study_analysts.py CORPUS REPORT [--model compact] [--force]
"""

import argparse
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.files import check_writable, write_text
from music21_rnbert.evaluation import Agreement, Piece
from music21_rnbert.evaluation.disagreement_tables import list_disagreements
from music21_rnbert.evaluation.model_against_annotators import model_gap
from music21_rnbert.evaluation.subjectivity import save_figure
from music21_rnbert.pipeline.measuring.agreement import agreement

MEASURES = ["numeral", "numeral_lenient", "key", "degree", "quality", "inversion", "root", "seg"]
PEOPLE, MODEL = "#0072b2", "#d55e00"
# Independent analysts do not agree on keys this well.
SUSPECT_KEY_AGREEMENT = 0.97

REPORT = """\
# `{model}` among human analysts

Written by `python evaluation/studies/study_analysts.py CORPUS REPORT`.
The corpus has {scores} scores that
two or more people analysed (DCML, BPS-FH, TAVERN, BCMH, Tymoczko and When in Rome; CC BY-NC-SA
4.0). Figures are shares of labelled, sounding time, pooled over scores. Intervals are 95%, from
drawing the scores again.

## The ceiling

Two people agree on the whole numeral for **{ceiling.ceiling:.3f}** of the time
({ceiling.low:.3f} to {ceiling.high:.3f}), over {ceiling.pairs:.0f} pairs. {copies} more pairs agree
above .97; they count as near-copies and are left out.

{by_analysts}

The last three columns cover only scores outside `train`, and give the analysts' numeral agreement
with each other beside the model's with them. Near-copies are included in this table alone.

## The model against the people

The model trained on {trained} of the scores, which are left out from here on. On the
{numeral.pieces:.0f} others that have two opinions, it agrees with an analyst for
**{numeral.score:.3f}** of the time, and they with each other for **{numeral.people:.3f}**.
The gap is {overall}.

{by_measure}

`any` is the share on which the model agrees with at least one analyst.

![The gap for each measure](gaps.png)

Agreement on keys above {suspect_keys} ({suspects}) suggests analyses that were not made
independently. Without those pairs the gap is {independent}.
The model was chosen on `valid`; on `test` alone the gap is {test}.

Each dot is one pair of analysts on one score; above the line, the model does better.

![Each pair of analysts](pairs.png)

## How they differ

The time that two analyses dispute, by kind, as a share of all the time that they cover.

![Kinds of disagreement](kinds.png)

## Limits

- The scores are few, by a handful of composers, and long ones weigh most.
- The model trained on other scores by the same analysts, so it knows their habits, as they do not
  know each other's.
- The ceiling is no true bound: a reading midway between two people agrees with each better than
  they agree with each other.
"""


def markdown(table: pd.DataFrame) -> str:
    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    rows = [[table.index.name, *table.columns], ["---"] * (1 + len(table.columns))]
    rows += [[*map(cell, row)] for row in table.itertuples()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def couple(one: pd.Series, other: pd.Series) -> list[str]:
    return [", ".join(sorted(pair)) for pair in zip(one, other, strict=True)]


def by_analysts(result: Agreement, numerals: pd.DataFrame) -> pd.DataFrame:
    rows = result.by_annotators
    rows = rows.assign(analysts=couple(rows.annotator, rows.other)).set_index("analysts")
    key, numeral = (rows[rows.measure == name] for name in ("key", "numeral"))
    held_out = model_gap(numerals, ["analysts"], pooled=True)
    columns = {
        "pairs": key.pieces,
        "key": key.score,
        "numeral": numeral.score,
        "pairs outside `train`": held_out.pieces.astype(object),
        "people": held_out.people,
        "model": held_out.score,
    }
    return pd.DataFrame(columns).sort_values("numeral")


def gap(numerals: pd.DataFrame) -> str:
    if numerals.empty:
        return "not known"
    row = model_gap(numerals, ["measure"], pooled=True).iloc[0]
    return f"{row.gap:+.3f} ({row.low:+.3f} to {row.high:+.3f}; {row.pieces:.0f} scores)"


def kinds(pieces: list[Piece]) -> pd.DataFrame:
    choices = {
        "person and person": [(p, [*combinations(p.people, 2)]) for p in pieces],
        "person and model": [(p, [*product(p.people, p.models)]) for p in pieces],
    }
    shares = {}
    for name, chosen in choices.items():
        covered = sum(
            np.diff(piece.segments.edges) @ (piece.segments.codes[[*pair]] >= 0).all(axis=0)
            for piece, pairs in chosen
            for pair in pairs
        )
        shares[name] = list_disagreements(chosen).groupby("kind").length.sum() / covered
    return pd.DataFrame(shares).sort_values("person and person")


def plot_gaps(table: pd.DataFrame) -> Figure:
    figure = Figure((6, 3), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="grey", linewidth=1)
    axes.hlines(table.index, table.low, table.high, color=MODEL)
    axes.plot(table.gap, table.index, "o", color=MODEL)
    axes.invert_yaxis()
    axes.set_xlabel("model with a person, less person with person (95% interval)")
    return figure


def plot_pairs(numerals: pd.DataFrame) -> Figure:
    figure = Figure((6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    for name, rows in numerals.groupby("analysts"):
        means = rows.groupby("piece")[["people", "score"]].mean()
        axes.scatter(means.people, means.score, s=28, alpha=0.8, label=name)
    lowest = min(axes.get_xlim()[0], axes.get_ylim()[0])
    axes.axline((1, 1), slope=1, color="grey", linewidth=1, zorder=0)
    axes.set(xlim=(lowest, 1), ylim=(lowest, 1))
    axes.set(xlabel="numeral: the two analysts", ylabel="numeral: the model against each")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def plot_kinds(shares: pd.DataFrame) -> Figure:
    figure = Figure((6, 3), layout="constrained")
    axes = shares.plot.barh(ax=figure.subplots(), color=[PEOPLE, MODEL], width=0.8)
    axes.set(xlabel="share of the time", ylabel="")
    axes.legend(frameon=False, reverse=True)
    return figure


def study(corpus: Path, folder: Path, model: str, *, overwrite: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("README.md", "gaps.png", "pairs.png", "kinds.png"):
        check_writable(folder / name, overwrite=overwrite)
    splits = {entry.score: entry.split for entry in Corpus(corpus).entries}
    result = agreement(corpus, model=model)
    if result.models.empty:
        raise RnbertError(f"{corpus} has no score outside `train` that two people analysed")
    numerals = result.model_pairs.query("measure == 'numeral'")
    numerals = numerals.assign(analysts=couple(numerals.reference, numerals.estimate))
    analysts = by_analysts(result, numerals)
    numerals = numerals[~numerals.near_copy]
    suspects = analysts.index[analysts.key > SUSPECT_KEY_AGREEMENT]
    measures = result.models.set_index("measure").loc[MEASURES]
    shown = measures.drop(columns=["model", "pieces"]).rename(columns={"score": "model"})
    text = REPORT.format(
        model=measures.model.iloc[0],
        scores=len(result.pieces),
        ceiling=result.summary.loc["numeral"],
        copies=len(result.near_copies),
        by_analysts=markdown(analysts),
        trained=sum(bool(piece.trained) for piece in result.pieces),
        numeral=measures.loc["numeral"],
        overall=gap(numerals),
        by_measure=markdown(shown),
        suspect_keys=SUSPECT_KEY_AGREEMENT,
        suspects="; ".join(suspects) or "none here",
        independent=gap(numerals[~numerals.analysts.isin(suspects)]),
        test=gap(numerals[numerals.piece.map(splits) == "test"]),
    )
    compared = [piece for piece in result.pieces if piece.name in set(numerals.piece)]
    figures = {
        "gaps": plot_gaps(measures),
        "pairs": plot_pairs(numerals),
        "kinds": plot_kinds(kinds(compared)),
    }
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.png", overwrite=overwrite)
    write_text(folder / "README.md", text, overwrite=overwrite)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("report", type=Path)
    parser.add_argument("--model", default="compact")
    parser.add_argument("--force", action="store_true", help="replace an earlier report")
    given = parser.parse_args()
    try:
        study(given.corpus, given.report, given.model, overwrite=given.force)
    except RnbertError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
