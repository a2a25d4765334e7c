"""Small MuseScore scores, written out as the program saves them."""

import os
import shutil
import subprocess

import pytest

from music21_rnbert.core.pitch import parse_note, pitch_class


def tag(name, content="", /, **attributes):
    listed = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{listed}>{content}</{name}>"


def tags(**contents):
    return "".join(tag(name, content) for name, content in contents.items())


def chord(names, value="quarter", more="", on_notes=""):
    """Such as `C4 Eb4`."""
    notes = ""
    for name in names.split():
        fifths = parse_note(name[:-1])
        midi = 12 * (int(name[-1]) + 1) + pitch_class(parse_note(name[0])) + (fifths + 1) // 7
        notes += tag("Note", tags(pitch=midi, tpc=fifths + 14) + on_notes)
    return tag("Chord", tags(durationType=value) + more + notes)


def rest(value="quarter"):
    return tag("Rest", tags(durationType=value))


def step(whole_notes):
    return tag("location", tags(fractions=whole_notes))


def metre(beats, unit, more=""):
    return tag("TimeSig", tags(sigN=beats, sigD=unit) + more)


def tuplet(actual, normal, value, content):
    start = tag("Tuplet", tags(normalNotes=normal, actualNotes=actual, baseNote=value))
    return f"{start}{content}<endTuplet/>"


def line(kind, content, **until):
    return tag(
        "Spanner", tag(kind, content) + tag("next", tag("location", tags(**until))), type=kind
    )


def bar(*voices, more="", **attributes):
    return tag("Measure", more + "".join(tag("voice", each) for each in voices), **attributes)


def score(*staves, version="3.01", instrument="", settings=(), before="", after=""):
    """One instrument. Each staff is its measures, and `settings` has the start of each's entry."""
    settings = [*settings, *[""] * len(staves)]
    entries = "".join(tag("Staff", settings[n], id=n + 1) for n in range(len(staves)))
    part = tag("Part", entries + tag("Instrument", instrument))
    music = "".join(tag("Staff", each, id=n) for n, each in enumerate(staves, 1))
    content = tag("Score", tags(Division=480) + before + part + music + after)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tag("museScore", content, version=version)


def saved_by_musescore(source, target):
    program = shutil.which("musescore3")
    if program is None:
        pytest.skip("MuseScore 3 is not installed; on Debian: apt-get install musescore3")
    home = str(target.parent)
    folders = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), home)
    environment = os.environ | folders | {"QT_QPA_PLATFORM": "offscreen"}
    command = [program, str(source), "-o", str(target)]
    subprocess.run(command, env=environment, check=True, capture_output=True, timeout=120)
    return target
