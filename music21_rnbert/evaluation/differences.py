"""Name the way in which two harmonies differ."""

from music21_rnbert.core.harmony import Harmony
from music21_rnbert.evaluation.rules import RULE_NAMED, sound


def difference(one: Harmony, other: Harmony) -> str:
    """How two harmonies differ; empty if they do not."""
    if not (one.key and other.key and one.chord and other.chord):
        return _chord_difference(one, other)
    if _agree("numeral", one, other):
        return ""
    if _agree("numeral_lenient", one, other):
        return "tonicization"
    if not _agree("key", one, other):
        return "key"
    if not (_agree("degree", one, other) or _agree("root", one, other)):
        return "root"
    if not _agree("quality", one, other):
        return "quality"
    return "tonicization" if _agree("inversion", one, other) else "inversion"


def _chord_difference(one: Harmony, other: Harmony) -> str:
    first, second = sound(one), sound(other)
    if first == second:
        return ""
    if first.root != second.root:
        return "root"
    only_the_bass = first.semitones ^ second.semitones <= {first.bass, second.bass}
    return "inversion" if only_the_bass and first.bass != second.bass else "quality"


def _agree(name: str, one: Harmony, other: Harmony) -> bool:
    rule = RULE_NAMED[name]
    return rule.match(rule.feature(one), rule.feature(other))
