"""Turn the tokens of one ABC voice into a Part."""

from collections.abc import Sequence
from statistics import median

from music21 import stream

from music21_rnbert.adapters.reading_warnings import LineWarnings
from music21_rnbert.adapters.score_files.abc.bars import assemble
from music21_rnbert.adapters.score_files.abc.broken_rhythm import keep_bar_lines
from music21_rnbert.adapters.score_files.abc.lines import Token
from music21_rnbert.adapters.score_files.abc.voices import BARLINES, AbcVoiceReader


def part_of(header: Sequence[Token], tokens: Sequence[Token], found: LineWarnings) -> stream.Part:
    is_barred = _has_bar_lines([*header, *tokens])
    reader = AbcVoiceReader(found, is_barred=is_barred)
    bars = reader.read([*header, *tokens])
    if not is_barred and all(each.metre and each.missing >= 0 for each in bars):
        reader = AbcVoiceReader(found, is_barred=True)  # double bars and repeat signs were enough
        bars = reader.read([*header, *tokens])
    # Older programs took the letters in a bass clef to mean notes two octaves lower.
    for line, heads in reader.in_bass_clef.items():
        if median(head.octave for head in heads) >= 5:
            found.add(
                line, "this bass clef is taken to lower its notes two octaves; octave=0 stops that"
            )
            for head in heads:
                head.octave -= 2
    keep_bar_lines(bars)
    part = assemble(bars, is_barred=reader.is_barred)
    part.partName = reader.name
    if reader.transposes:
        part.atSoundingPitch = False
    return part


def _has_bar_lines(tokens: list[Token]) -> bool:
    """Music that says it has none may still close with one."""
    if any((found := BARLINES.match(each.text)) and found[1] for each in tokens):
        tokens = tokens[: max(index for index, each in enumerate(tokens) if each.is_event)]
    return any(each.kind == "bar" and each.text == "|" for each in tokens)
