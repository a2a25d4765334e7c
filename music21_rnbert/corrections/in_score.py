"""The corrections that stand in a score."""

from collections.abc import Sequence
from dataclasses import replace

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.label import Author
from music21_rnbert.corrections.kept import Corrections


def own_numerals(analyses: Sequence[Analysis]) -> Corrections:
    """A numeral in a score does not say how long it lasts, so the notes decide."""
    if not any(label.author is Author.PERSON for each in analyses for label in each):
        raise OptionError("`pins='score'` takes your own numerals in the score, and there are none")
    own = Corrections.joined(
        Corrections.pinning(each) for each in analyses if not each.annotator.automatic
    )
    return replace(own, constraints=tuple(replace(each, end=None) for each in own.constraints))
