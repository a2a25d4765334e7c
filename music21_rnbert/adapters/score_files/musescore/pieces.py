"""A MuseScore file as MusicXML, which is then read as any other."""

from itertools import groupby
from math import lcm
from pathlib import Path
from xml.etree.ElementTree import Element

from music21 import stream

from music21_rnbert.adapters.reading_warnings import warn_of_places
from music21_rnbert.adapters.score_files import musicxml
from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.adapters.score_files.mei.writing_notes import add
from music21_rnbert.adapters.score_files.musescore.archive import KIND, open_file
from music21_rnbert.adapters.score_files.musescore.parts import PartWriter
from music21_rnbert.adapters.score_files.musescore.signs import Barlines
from music21_rnbert.adapters.score_files.musescore.staves import Translation
from music21_rnbert.adapters.score_files.musescore.values import frame_texts, plain_text
from music21_rnbert.adapters.score_files.musescore.walk import (
    FINEST_DIVISION,
    WalkedStaves,
    naming_bar,
    walk,
)
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.packing import RECORD_NAME


def parse(path: Path) -> stream.Stream:
    """A Score, or an Opus if the file holds several pieces."""
    scores = [musicxml.stream_of(tree) for tree in trees_of(path)]
    return stream.Opus(scores) if len(scores) > 1 else scores[0]


def trees_of(path: Path) -> list[Element]:
    """Translate a MuseScore file into a MusicXML <score-partwise> for each piece in it.

    The trees are at concert pitch, and their measures, one tree after another, are those that
    `PrintedLabel.measure` counts.

    Parameters
    ----------
    path
        A .mscz or .mscx file from MuseScore 3 or 4.

    Examples
    --------
    >>> [tree.findtext("work/work-title") for tree in trees_of(Path("cadence.mscx"))]
    ['Cadence']
    """
    with reporting_damage(KIND):
        file = open_file(path)
        walked = walk(file.score)
        barlines = Barlines(walked.staves[0])
        shared = Translation(walked.measures, barlines, _divisions(walked), file.in_concert_pitch)
        originals = (staff for staff in walked.staves if not staff.is_copy)
        parts = {part: list(own) for part, own in groupby(originals, lambda staff: staff.part)}
        writers = [PartWriter(staves, shared) for staves in parts.values()]
        credits, trees, uncounted = _credits(file.score), [], 0
        for index, measure in enumerate(walked.measures):
            if measure.opens_piece:
                own = {"movementTitle": measure.title} if measure.title else {}
                trees.append(_empty_tree(credits | own, list(parts)))
            if measure.counted or measure.opens_piece:
                name = {"number": str(max(measure.number - (not measure.counted), 0))}
            else:
                name = {"number": f"X{(uncounted := uncounted + 1)}"}
            name |= {} if measure.counted else {"implicit": "yes"}
            with naming_bar(measure):
                for part, writer in zip(trees[-1].iterfind("part"), writers, strict=True):
                    add(part, "measure", **name).extend(writer.contents(index))
    for what, bars in shared.left_out.items():
        warn_of_places("bar", list(dict.fromkeys(bars)), f"{what} is left out", path)
    return trees


def _divisions(walked: WalkedStaves) -> int:
    denominators = {measure.length.denominator for measure in walked.measures}
    for staff in walked.staves:
        for measure in staff.measures:
            for event in measure.events():
                denominators |= {event.time.denominator, event.duration.denominator}
    divisions = 1
    for denominator in denominators:
        if (divisions := lcm(divisions, denominator)) > FINEST_DIVISION:
            raise ScoreError("the score's time is divided too finely; it may be damaged")
    return divisions


def _credits(score: Element) -> dict[str, str]:
    """From the score's properties, or else from its first page."""
    credits = {each.get("name", ""): plain_text(each) for each in score.iterfind("metaTag")}
    on_page = frame_texts(next(score.iterfind("Staff[1]/VBox"), Element("VBox")))
    # A new score in MuseScore 4 has these until they are changed in the properties too.
    if credits.get("workTitle", "") in ("", "Untitled score") and not credits.get("movementTitle"):
        credits["workTitle"] = on_page.get("title", "")
    if credits.get("composer", "") in ("", "Composer / arranger"):
        credits["composer"] = on_page.get("composer", "")
    return credits


def _empty_tree(credits: dict[str, str], parts: list[Element]) -> Element:
    tree = Element("score-partwise", version="4.0")
    if title := credits.get("workTitle"):
        add(add(tree, "work"), "work-title", title)
    if title := credits.get("movementTitle"):
        add(tree, "movement-title", title)
    about = add(tree, "identification")
    for role in ("composer", RECORD_NAME):
        if name := credits.get(role):
            add(about, "creator", name, type=role)
    part_list = add(tree, "part-list")
    for number, part in enumerate(parts, 1):
        entry = add(part_list, "score-part", id=f"P{number}")
        add(entry, "part-name", plain_text(part.find("Instrument/longName")))
        if short_name := plain_text(part.find("Instrument/shortName")):
            add(entry, "part-abbreviation", short_name)
        add(tree, "part", id=f"P{number}")
    return tree
