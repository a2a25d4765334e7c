"""Recompute Koops et al., "Harmonic Subjectivity in Popular Music", and report both sets of values.

    python evaluation/studies/study_koops.py CASD REPORT [--force]

CASD holds `jams/ID.jams` (github.com/chordify/CASD) and `billboard/ID.lab` (McGill Billboard).
The paper's values are in study_koops.toml.
"""

import argparse
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from koops_data import Casd

from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.files import check_writable, read_text, write_text
from music21_rnbert.evaluation import subjectivity as sj

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Values = dict[str, Iterable[float]]
Section = tuple[Values, dict[str, pd.DataFrame]]
"""Our side of the paper's values, and further tables by their captions."""

PEOPLE = ["A1", "A2", "A3", "A4"]
FINAL_MODEL = "equal slope"
INTRODUCTION = """\
# Koops et al. (2017), recomputed

Koops, de Haas, Burgoyne, Bransen and Volk, *Harmonic Subjectivity in Popular Music* (Utrecht
University, UU-CS-2017-018), beside our values from its data: the Chordify Annotator Subjectivity
Dataset (CC BY-NC-SA 4.0; 50 songs, annotators A1 to A4) and the McGill Billboard labels (CC0).
Written by `python evaluation/studies/study_koops.py CASD REPORT`.

A value of ours is **bold** where it differs: by more than one unit of the paper's last digit, or
by more than the tolerance below. Counts must be equal. A part reproduces with exceptions if four
fifths of its values agree, and in part if a third do.
"""
SHOWN = "Figure {number}, {caption}:\n\n![{caption}](figure-{number}.png)"
NOT_KEPT = (
    "Figure {number}, {caption}, is written as `figure-{number}.png`. It shows CASD's labels beat "
    "by beat, so the repository does not keep it."
)


def effort(casd: Casd) -> Section:
    summary = sj.effort_summary(casd.effort).set_index(["quantity", "annotator"])
    r = sj.effort_correlations(casd.effort).groupby(["x", "y"])["r"].agg(list)
    billboard = sj.effort({name: [each] for name, each in casd.billboard.items()})
    return {
        "minutes: mean, A1 to A4": summary["mean"]["minutes"][PEOPLE],
        "minutes: sd": summary["sd"]["minutes"][PEOPLE],
        "difficulty: mean": summary["mean"]["difficulty"][PEOPLE],
        "difficulty: sd": summary["sd"]["difficulty"][PEOPLE],
        "labels: mean": summary["mean"]["labels"][PEOPLE],
        "labels a song in Billboard": [billboard["labels"].mean()],
        "r of difficulty and minutes: song means, A1 to A4": r["difficulty", "minutes"],
        "r of difficulty and labels": r["difficulty", "labels"],
    }, {}


def vocabulary(casd: Casd) -> Section:
    table = sj.vocabularies(casd.use)
    return {
        "labels: A1 to A4, union, shared": table["labels"],
        "largest overlap of two": [np.triu(sj.vocabulary_overlap(casd.use), 1).max()],
        "inverted share of beats: A1 to A4, all": table["inverted_beat_share"][[*PEOPLE, "union"]],
        "inverted share of labels": table["inverted_label_share"][PEOPLE],
        "shared labels that are inverted": [table["inverted_labels"]["shared"]],
        "without the bass: union, shared": table["without_bass"][["union", "shared"]],
    }, {}


def pairs(casd: Casd) -> Section:
    drops = sj.inversion_tests(casd.pairs).set_index("measure")
    r = sj.difficulty_correlation(casd.pairs, casd.effort)
    return {
        **_means_and_sds(casd.pairs, "score"),
        "lowest root score": [casd.pairs.query("measure == 'root'")["score"].min()],
        "r of a song's agreement and difficulty": [r],
        "drop with inversions: mean": [drops["mean_drop"].mean()],
        "drop with inversions: largest for a song": [drops["largest_piece_drop"].max()],
    }, {"Wilcoxon tests of each measure against its `_inv` form": drops.drop(columns="count")}


def billboard(casd: Casd) -> Section:
    scores = casd.against_billboard
    drops, tests = sj.inversion_tests(scores), sj.reference_tests(scores, casd.pairs)
    passing = tests[tests["p"] < 0.05].set_index("measure")[["effect_size", "p", "p_holm"]]
    return {
        **_means_and_sds(scores, "score"),
        "lowest root score": [scores.query("measure == 'root'")["score"].min()],
        "drop with inversions: mean, largest": [
            drops["mean_drop"].mean(),
            drops["largest_drop"].max(),
        ],
        "effect size against the pairs: least, most": tests["effect_size"].agg(["min", "max"]),
        "measures with Mann-Whitney p below .05": [len(passing)],
    }, {"Those measures, with p corrected for twelve tests": passing}


def alpha(casd: Casd) -> Section:
    return _means_and_sds(casd.alphas, "alpha"), {}


def ceiling(casd: Casd) -> Section:
    systems = sj.mirex_2017(casd.ceiling)
    gaps = systems.pivot_table("gap", "data_set", "measure", sort=False)
    five = list(gaps.columns)
    levels = pd.concat([casd.ceiling[["ceiling", "low", "high"]].T, casd.personalised])[five]
    levels = levels.rename({"own": "vote, own vocabulary", "others": "control, others' vocabulary"})
    return {
        ", ".join(five): levels.loc["ceiling"],
        "mean gap of the best system on Billboard2012": [gaps.loc["Billboard2012"].mean()],
    }, {
        "The ceiling with its 95% interval, and personalisation": levels,
        "The best MIREX 2017 score on each data set, less the ceiling": gaps,
    }


def exploratory(casd: Casd) -> Section:
    matrix = sj.indicator_correlations(casd.indicators)
    solutions = {count: sj.principal_factors(matrix, count) for count in (3, 4, 5)}
    four, annotation = solutions[4], ["difficulty", "minutes", "labels"]
    between = four.factor_correlations.to_numpy()[np.triu_indices(4, 1)]
    markers = {
        "factor 1": ["root", "thirds", "triads"],
        "factor 2": ["sevenths", "tetrads_inv"],
        "factor 3": annotation,
        "factor 4": ["majmin_inv", "thirds_inv", "triads_inv"],
    }
    sizes = {
        count: (each.variance_shares.sum(), each.communalities.max())
        for count, each in solutions.items()
    }
    others = pd.DataFrame(sizes, index=["variance explained", "largest communality"])
    return {
        "factors by parallel analysis, by MAP": casd.factor_counts(),
        "the same, ours without the outlying songs 170 and 709": casd.factor_counts(("170", "709")),
        **{f"{f}: {', '.join(names)}": four.loadings[f][names] for f, names in markers.items()},
        "communality: difficulty, minutes, labels": four.communalities[annotation],
        "variance shares": four.variance_shares,
        "factor correlations 12, 13, 14, 23, 24, 34": between,
    }, {"By number of factors; a communality above 1 means too many": others}


def confirmatory(casd: Casd) -> Section:
    table = casd.fit_table
    alone = [f"first order, {name}" for name in PEOPLE]
    trouble = table.drop(alone)[["rmsea", "p_close", "cfi", "tli", "p_gap"]].assign(
        converged=table["converged"],
        identified=table["identified"],
        negative_variances={n: len(f.negative_variances()) for n, f in casd.models.fits.items()},
    )
    paths = casd.models.fits[FINAL_MODEL].parameters().query("kind == 'path'")
    slope = paths.set_index("source").loc[["length"], ["estimate", "error"]].head(1)
    released = casd.models.fits["equal first-order means"].modification_indices().head(3)
    return {
        "chi² of the first order, A1 to A4": table["chi2"][alone],
        **dict(table[["chi2", "df", "srmr", "p_gap"]].iterrows()),
    }, {
        "Our fits; `p_close` tests RMSEA ≤ .05, and `p_gap` a model against the one that it "
        "constrains. The groups share their songs, so every p is rough": trouble,
        "The slope of General on log2 length, with its standard error": slope,
        "The largest modification indices with equal first-order means": released.set_index(
            "group"
        ),
    }


def schmid_leiman(casd: Casd) -> Section:
    table = sj.schmid_leiman(casd.models.fits[FINAL_MODEL]).melt(["annotator", "indicator"])
    cells = table.groupby(["indicator", "variable"])["value"]
    return {f"{indicator} on {factor}": values for (indicator, factor), values in cells}, {}


SECTIONS = (
    *(effort, vocabulary, pairs, billboard, alpha, ceiling),
    *(exploratory, confirmatory, schmid_leiman),
)


def figures(casd: Casd) -> dict[int, "Figure"]:
    lines = sj.effort_correlations(casd.effort)
    difficulty = casd.effort.groupby("piece")["difficulty"].mean()

    def heat_map(values: pd.DataFrame, column: str, label: str) -> "Figure":
        table = sj.by_piece(values, column)
        return sj.plot_heat_map(table, table.mean(axis=1), label, difficulty)

    return {
        1: sj.plot_effort(casd.effort, lines, "difficulty", "minutes"),
        2: sj.plot_overlap(sj.vocabulary_overlap(casd.use)),
        3: sj.plot_effort(casd.effort, lines, "difficulty", "labels"),
        4: sj.plot_effort(casd.effort, lines, "minutes", "labels"),
        5: sj.plot_paths(casd.models.fits[FINAL_MODEL].parameters()),
        6: sj.plot_chroma(sj.chroma([piece for piece in casd.pieces if piece.name == "92"])),
        7: heat_map(casd.pairs, "score", "mean pairwise agreement"),
        8: sj.plot_boxes(casd.pairs, "agreement between two annotators"),
        9: sj.plot_boxes(casd.against_billboard, "agreement with Billboard"),
        10: heat_map(casd.alphas, "alpha", "Krippendorff's alpha"),
    }


def report(casd: Casd) -> str:
    paper = tomllib.loads(read_text(Path(__file__).with_suffix(".toml")))
    overview, body = [], []
    for section in SECTIONS:
        printed, (ours, tables) = paper[section.__name__], section(casd)
        rows, agreeing = [], []
        for name, text in printed["values"].items():
            cells = [
                _beside(*pair, printed) for pair in zip(text.split(), ours[name], strict=False)
            ]
            rows.append((name, ", ".join(text.split()), ", ".join(cell for cell, _ in cells)))
            agreeing += [agrees for _, agrees in cells]
        share = f"{sum(agreeing)} of {len(agreeing)}"
        overview.append((printed["title"], share, _tolerance(printed), _verdict(agreeing)))
        body += [f"## {printed['title']}", printed["note"], _table(["", "Paper", "Ours"], rows)]
        for caption, table in tables.items():
            body += [f"{caption}:", _table(["", *table.columns], table.itertuples())]
        body += [
            (NOT_KEPT if number == "6" else SHOWN).format(number=number, caption=caption)
            for number, caption in printed.get("figures", {}).items()
        ]
    summary = _table(["Part", "Values that agree", "Tolerance", "Verdict"], overview)
    return "\n\n".join([INTRODUCTION.rstrip(), summary, *body]) + "\n"


def clocks(casd: Casd) -> str:
    """The fitted map of each song, with the shift of each annotator in a column of their own."""
    fitted = casd.against_billboard.pivot_table(
        "shift", ["piece", "stretch", "offset"], "estimate", sort=False
    )
    return fitted.astype(int).add_prefix("shift_").to_csv(lineterminator="\n")


def write_study(casd: Casd, folder: Path, *, overwrite: bool) -> None:
    texts = {folder / "README.md": report(casd), folder / "clocks.csv": clocks(casd)}
    pictures = {folder / f"figure-{n}.png": figure for n, figure in figures(casd).items()}
    for path in (*texts, *pictures):
        check_writable(path, overwrite=overwrite)
    for path, text in texts.items():
        write_text(path, text, overwrite=overwrite)
    for path, figure in pictures.items():
        sj.save_figure(figure, path, overwrite=overwrite)


def _means_and_sds(table: pd.DataFrame, column: str) -> Values:
    return {
        name: (each.mean(), each.std(ddof=0)) for name, each in table.groupby("measure")[column]
    }


def _beside(printed: str, ours: float, section: dict[str, Any]) -> tuple[str, bool]:
    """Our value at the paper's precision, and whether the two agree."""
    places, theirs = len(printed.partition(".")[2]), float(printed)
    allowed = max(10**-places, section.get("tolerance", 0), section.get("relative", 0) * theirs)
    agrees = abs(round(ours, places) - theirs) <= (allowed if places else 0) + 1e-9
    text = f"{ours:.{places}f}"
    if printed.lstrip("-").startswith("."):
        text = text.replace("0.", ".", 1)
    return text if agrees else f"**{text}**", agrees


def _tolerance(section: dict[str, Any]) -> str:
    forms = {"tolerance": "g", "relative": ".0%"}
    parts = [f"{section[key]:{form}}" for key, form in forms.items() if key in section]
    return " or ".join(parts) or "last digit"


def _verdict(agreeing: Sequence[bool]) -> str:
    share = np.mean(agreeing)
    if share == 1:
        return "reproduces"
    if share >= 0.8:
        return "reproduces, with exceptions"
    return "reproduces **only in part**" if share >= 1 / 3 else "**does not reproduce**"


def _table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "**no**"
        if not isinstance(value, float):
            return str(value)
        return "" if np.isnan(value) else f"{value:.0e}" if 0 < value < 5e-4 else f"{value:.3f}"

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("casd", type=Path, help="folder with jams/ and billboard/")
    parser.add_argument("report", type=Path, help="folder to write into")
    parser.add_argument("--force", action="store_true", help="replace an earlier report")
    options = parser.parse_args()
    try:
        options.report.mkdir(parents=True, exist_ok=True)
        check_writable(options.report / "README.md", overwrite=options.force)
        write_study(Casd(options.casd), options.report, overwrite=options.force)
    except (RnbertError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
