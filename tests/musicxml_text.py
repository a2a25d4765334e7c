"""Small MusicXML scores, with one division to a quarter note."""

import re
from pathlib import Path

from music21.musicxml import lilypondTestSuite

from music21_rnbert.core.notes import to_quarters

TEST_SUITE = sorted(Path(lilypondTestSuite.__file__).parent.glob("*.[xm][mx]l"))
_NOTE = re.compile(r"(\+?)([A-Gr])([#b]?)(\d?):([\d.]+)")


def notes(text, extra="", attributes=""):
    """`C4:2 +E4:2 r:2` is a chord and a rest. `extra` goes at the end of each <note>."""

    def element(match):
        chord, step, sign, octave, length = match.groups()
        alter = f"<alter>{'b #'.index(sign) - 1}</alter>" if sign else ""
        pitch = f"<pitch><step>{step}</step>{alter}<octave>{octave}</octave></pitch>"
        head = ("<chord/>" if chord else "") + ("<rest/>" if step == "r" else pitch)
        return f"<note{attributes}>{head}<duration>{length}</duration>{extra}</note>"

    return _NOTE.sub(element, text)


def setting(text):
    return f"<attributes>{text}</attributes>"


def time(beats, unit, attributes=""):
    return f"<time{attributes}><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"


def backup(length):
    return f"<backup><duration>{length}</duration></backup>"


def score(*parts, header=""):
    """Each part is a list of measures, and starts in 4/4 unless it has a <time>."""
    text = "".join(f'<score-part id="P{n}"><part-name/></score-part>' for n in range(len(parts)))
    text = f'<score-partwise version="4.0">{header}<part-list>{text}</part-list>'
    for n, (first, *others) in enumerate(parts):
        opening = setting("<divisions>1</divisions>" + ("" if "<time" in first else time(4, 4)))
        bars = enumerate(map(notes, [opening + first, *others]), 1)
        measures = "".join(f'<measure number="{k}">{bar}</measure>' for k, bar in bars)
        text += f'<part id="P{n}">{measures}</part>'
    return text + "</score-partwise>"


def heard(found):
    """`onset:pitch` for each note."""
    rows = sorted(zip(found.onset.tolist(), found.pitch.tolist(), strict=True))
    return " ".join(f"{to_quarters(onset)}:{pitch}" for onset, pitch in rows)
