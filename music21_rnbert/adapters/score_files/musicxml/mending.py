"""Rewrite a score in the plainest MusicXML that says the same, and warn of what that leaves out."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.reading_warnings import warn_of_bars
from music21_rnbert.adapters.score_files.musicxml import silent_notes
from music21_rnbert.adapters.score_files.musicxml.rhythm import mend_bar_rests, mend_rhythm
from music21_rnbert.adapters.score_files.musicxml.shorthand import (
    write_out_long_rests,
    write_out_repeats,
)
from music21_rnbert.adapters.score_files.musicxml.timing import TimedMeasure, timed_measures
from music21_rnbert.adapters.score_files.musicxml.transposing import simplify_transpositions
from music21_rnbert.adapters.score_files.xml_files import check_numbers
from music21_rnbert.core.limits import MAX_BARS, MAX_METRE, MAX_NOTES, MAX_STAVES

_OLD_MUSESCORE = re.compile(r"MuseScore [0-3]\.")


class MendedScore:
    """`parts` has the measures of each part. `is_changed` is False if music21 needed no help."""

    def __init__(self, root: Element) -> None:
        check_limits(root)
        self.root = root
        self.is_changed = False
        self._count = len(root.findall("part/measure/note"))
        self._list_every_part()
        self.parts = [self._mended(part) for part in root.iterfind("part")]
        for measures in zip(*self.parts, strict=False):
            mend_bar_rests(measures)
        self.is_changed |= any(each.is_changed for part in self.parts for each in part)

    def warn(self) -> None:
        bars: dict[str, dict[int, str]] = defaultdict(dict)
        for part in self.parts:
            for index, measure in enumerate(part):
                for remark in measure.remarks:
                    bars[remark][index] = measure.number
        for remark, numbers in bars.items():
            warn_of_bars([numbers[index] for index in sorted(numbers)], remark)

    def _list_every_part(self) -> None:
        """music21 skips a part that is missing from the <part-list>."""
        listing = self.root.find("part-list")
        listing = SubElement(self.root, "part-list") if listing is None else listing
        listed = [each.get("id", "") for each in listing.iterfind("score-part")]
        for part in self.root.iterfind("part"):
            name = part.attrib.setdefault("id", listed[0] if listed else "")
            if name not in listed:
                SubElement(listing, "score-part", id=name)
                self.is_changed = True

    def _mended(self, part: Element) -> list[TimedMeasure]:
        tags = {each.tag for each in part.iter()}
        if "multiple-rest" in tags and (added := write_out_long_rests(part)):
            self._count, self.is_changed = self._count + added, True
            MAX_NOTES.check(self._count)
        measures = timed_measures(part)
        for measure in measures:
            mend_rhythm(measure)
        if "cue" in tags:
            silent_notes.silence_cues(measures, means_small=is_from_old_musescore(self.root))
        if "measure-style" in tags:
            self._count = write_out_repeats(measures, self._count)
            silent_notes.mark_slashes(measures)
            tags.add("notehead")
        if "staff-type" in tags:
            silent_notes.silence_ossias(measures)
        if "transpose" in tags:
            simplify_transpositions(measures)
        silent_notes.remark_on_pitches(part, measures, tags)
        return measures


def is_from_old_musescore(root: Element) -> bool:
    """Version 3 or earlier."""
    programs = (each.text or "" for each in root.iterfind("identification/encoding/software"))
    return any(map(_OLD_MUSESCORE.match, programs))


def check_limits(root: Element) -> None:
    parts = root.findall("part")
    MAX_STAVES.check(len(parts))
    MAX_BARS.check(max(map(len, parts), default=0))
    settings = root.findall("part/measure/attributes")
    for tag, limit in (("staves", MAX_STAVES), ("beats", MAX_METRE), ("beat-type", MAX_METRE)):
        check_numbers((each.text for setting in settings for each in setting.iter(tag)), limit)
    endings = root.iterfind("part/measure/barline/ending")
    check_numbers((each.get("number") for each in endings), MAX_BARS)
