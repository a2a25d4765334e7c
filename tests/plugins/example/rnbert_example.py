"""An example plugin: a format, a model and a rule."""

from music21_rnbert import Format, ModelSource, Rule, hookimpl, load_model


def write_figures(analyses, losses):
    [analysis] = analyses
    losses["keys left out"] += len(analysis.key_changes)
    return " ".join(label.figure for label in analysis) + "\n"


@hookimpl
def rnbert_formats():
    return [Format("figures", (".figures",), write=write_figures, description="Numerals alone")]


@hookimpl
def rnbert_models():
    return [ModelSource("house", lambda device: load_model("compact", device), "Our own model")]


@hookimpl
def rnbert_rules():
    return [Rule("mode", lambda harmony: harmony.key and harmony.key.minor, "Major or minor key")]
