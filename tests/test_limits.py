"""Input past a limit is refused, in a process whose memory is capped."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import mido
import pytest
from music21 import note, stream

from music21_rnbert.core import limits
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.pipeline.scores import load_score

READ_EACH = """
import json, resource, sys
from pathlib import Path
from music21_rnbert import RnbertError, read
from music21_rnbert.pipeline.scores import is_score_file, load_score

in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 600 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
messages = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        messages[path.name] = repr((load_score if is_score_file(path) else read)(path))[:99]
    except (RnbertError, MemoryError) as error:
        messages[path.name] = repr(error)
print(json.dumps(messages))
"""
NOTE = "<note><pitch><step>C</step><octave>4</octave></pitch><duration>{}</duration></note>"
C = NOTE.format(1)
REPEAT = '<measure-style><measure-repeat type="start">1</measure-repeat></measure-style>'
MEI = '<mei xmlns="http://www.music-encoding.org/ns/mei">{}</mei>'
MEI_BAR = '<measure><staff n="1"><layer>{}</layer></staff></measure>'
DCML = "mc\tmn\tmc_onset\ttimesig\tlabel\n"


def musicxml(first=C, attributes="", later="", number=1):
    return (
        '<score-partwise><part-list><score-part id="P"><part-name/></score-part></part-list>'
        f'<part id="P"><measure number="{number}"><attributes><divisions>1</divisions>{attributes}'
        f"</attributes>{first}</measure>{later}</part></score-partwise>"
    )


def sparse(megabytes):
    def write(path):
        with path.open("wb") as file:
            file.truncate(megabytes * 10**6 + 1)

    return write


def packed(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("score.xml", "w") as member,
    ):
        for _ in range(limits.MAX_XML_SIZE + 1):
            member.write(b" " * 10**6)


def midi(strikes, last_tick, tempo=500_000):
    """Notes struck one after another, on several keys, and never let go."""
    track = [mido.MetaMessage("set_tempo", tempo=tempo)]
    for index in range(strikes):
        track.append(mido.Message("note_on", note=40 + index % 40, time=1))
    for index in range(strikes):
        track.append(mido.Message("note_off", note=40 + index % 40, time=0 if index else last_tick))
    return mido.MidiFile(ticks_per_beat=4, tracks=[mido.MidiTrack(track)]).save


CASES = {
    "packed.mxl": (packed, limits.MAX_XML_SIZE),
    "large.musicxml": (sparse(200), limits.MAX_XML_SIZE),
    "elements.musicxml": (lambda: musicxml("<a/>" * 8_000_000), limits.MAX_XML_ELEMENTS),
    "notes.musicxml": (lambda: musicxml("<note></note>" * 500_001), limits.MAX_NOTES),
    "bars.musicxml": (lambda: musicxml(later="<measure/>" * 50_000), limits.MAX_BARS),
    "repeats.musicxml": (
        lambda: musicxml(
            C * 1000, later=f"<measure><attributes>{REPEAT}</attributes></measure>" * 999
        ),
        limits.MAX_NOTES,
    ),
    "long.musicxml": (lambda: musicxml(NOTE.format(10**15)), limits.MAX_QUARTERS),
    "number.musicxml": (lambda: musicxml(number=10**9), limits.MAX_BAR_NUMBER),
    "staves.musicxml": (lambda: musicxml(C, "<staves>9999999</staves>"), limits.MAX_STAVES),
    "metre.musicxml": (
        lambda: musicxml(C, "<time><beats>9999999</beats><beat-type>4</beat-type></time>"),
        limits.MAX_METRE,
    ),
    "repeats.mei": (
        lambda: MEI.format(MEI_BAR.format("<note/>" * 1000) + MEI_BAR.format("<mRpt/>") * 999),
        limits.MAX_NOTES,
    ),
    "large.krn": (sparse(10), limits.MAX_TEXT_SCORE_SIZE),
    "notes.krn": (lambda: "**kern\n" + "4c 4e 4g\n" * 170_000 + "*-", limits.MAX_NOTES),
    "metre.krn": (lambda: "**kern\n*M9999999/4\n4c\n*-", limits.MAX_METRE),
    "rests.abc": (lambda: "X:1\nK:C\nC|Z999999999|", limits.MAX_NOTES),
    "book.abc": (lambda: "X:1\nK:C\nC|\n" * 10_001, limits.MAX_PIECES),
    "large.mid": (sparse(5), limits.MAX_MIDI_SIZE),
    "slow.mid": (midi(1, 200_000), limits.MAX_HOURS),
    "quick.mid": (midi(1, 10**8, tempo=1), limits.MAX_QUARTERS),
    "overlapping.mid": (midi(5000, 1), limits.MAX_SLICED_NOTES),
    "large.rntxt": (sparse(5), limits.MAX_ROMANTEXT_SIZE),
    "number.rntxt": (lambda: "m1 C: I\nm999999999 V", limits.MAX_BAR_NUMBER),
    "copies.rntxt": (lambda: "m1 C:" + " b1 I" * 500 + "\nm2-9999 = m1-9998", limits.MAX_WORDS),
    "large.tsv": (sparse(50), limits.MAX_DATA_SIZE),
    "rows.tsv": (lambda: DCML + "1\t1\t0\t4/4\tC.I\n" * 500_001, limits.MAX_LINES),
    "large.jams": (sparse(50), limits.MAX_DATA_SIZE),
    "rows.lab": (lambda: "0 1 C\n" * 500_001, limits.MAX_LINES),
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the cap on memory needs Linux")
    folder = tmp_path_factory.mktemp("limits")
    for name, (make, _) in CASES.items():
        if make.__name__ == "<lambda>":
            (folder / name).write_text(make())
        else:
            make(folder / name)
    command = [sys.executable, "-c", READ_EACH, folder]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("name", CASES)
def test_a_file_past_a_limit_is_refused_by_name(messages, name):
    limit = CASES[name][1]
    assert re.search(f"{name}.*past the limit of {limit:,} {limit.unit}", messages[name])


@pytest.mark.parametrize("in_a_measure", [False, True])
def test_a_stream_is_held_to_the_limits_too(in_a_measure):
    endless = note.Note("C4", quarterLength=2**40)
    with pytest.raises(ScoreError, match="past the limit"):
        load_score(stream.Part([stream.Measure([endless]) if in_a_measure else endless]))


def test_the_manual_lists_every_limit():
    page = (Path(__file__).parent.parent / "docs/guide/limits.md").read_text(encoding="utf-8")
    stated = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
    assert [each.unit for each in stated if f"| {each:,} {each.unit} |" not in page] == []
