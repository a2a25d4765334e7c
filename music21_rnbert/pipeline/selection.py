"""Choose among the analyses of a file or a score."""

from collections.abc import Sequence
from typing import Literal

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError

Preference = Literal["person", "model"] | None


def by_annotator(analyses: Sequence[Analysis], name: str | None) -> list[Analysis]:
    """Those with this annotator's name, or all of them if none is given."""
    chosen = [each for each in analyses if name in (None, each.annotator.name)]
    if not chosen:
        raise OptionError(f"there is no analysis by {name!r}; expected {annotator_names(analyses)}")
    return chosen


def pick_one(
    analyses: Sequence[Analysis], annotator: str | None = None, *, prefer: Preference = None
) -> Analysis:
    """The one that is named, or else the only one of the kind preferred, or else the only one."""

    def rank(analysis: Analysis) -> int:
        machine = analysis.annotator.automatic + analysis.annotator.is_our_model
        return {"person": -bool(machine), "model": machine, None: 0}[prefer]

    named = by_annotator(analyses, annotator)
    best = max(map(rank, named))
    chosen = [each for each in named if rank(each) == best]
    if len(chosen) > 1:
        where = ", ".join(dict.fromkeys(each.source or "the score" for each in chosen))
        has_several = len({each.annotator.name for each in chosen}) > 1
        remedy = "choose one with `annotator=`" if has_several else "read_all gives each of them"
        raise OptionError(
            f"{where} holds {len(chosen)} analyses, by {annotator_names(chosen)}; {remedy}"
        )
    return chosen[0]


def annotator_names(analyses: Sequence[Analysis]) -> str:
    return ", ".join(dict.fromkeys(repr(each.annotator.name) for each in analyses))
