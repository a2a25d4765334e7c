"""A short piece in block chords, and an editor that serves it on loopback."""

from threading import Thread

import pytest
from music21 import chord, meter, stream

from music21_rnbert.pipeline.options import Options

TONIC, DOMINANT = "C3 G3 C4 E4", "G2 G3 B3 F4 D4"
# C: I IV V7 I, vi V7/V V V7, I IV V7 I
BARS = (
    *(TONIC, "F3 A3 C4 F4", DOMINANT, TONIC),
    *("A2 A3 C4 E4", "D3 A3 C4 F#4", "G2 B3 D4 G4", DOMINANT),
    *(TONIC, "F3 A3 C4 F4", DOMINANT, TONIC),
)


@pytest.fixture(scope="session")
def song_bytes(tmp_path_factory):
    """Each bar strikes its chord four times."""
    pytest.importorskip("verovio", reason="needs the `report` extra")
    part = stream.Part()
    for number, pitches in enumerate(BARS, 1):
        measure = stream.Measure([meter.TimeSignature("4/4")][: number == 1], number=number)
        measure.repeatAppend(chord.Chord(pitches), 4)
        part.append(measure)
    path = tmp_path_factory.mktemp("song") / "song.musicxml"
    return stream.Score([part]).write("musicxml", path).read_bytes()


@pytest.fixture
def song(song_bytes, tmp_path):
    path = tmp_path / "song.musicxml"
    path.write_bytes(song_bytes)
    return path


@pytest.fixture
def saved(song):
    return song.with_suffix(".rntxt")


@pytest.fixture
def open_song(song):
    """`open_song(*analyses)` gives an `Editor`."""
    from music21_rnbert.editor.opening import open_editor

    return lambda *analyses, score=song: open_editor(score, analyses, Options())


@pytest.fixture
def serve(open_song):
    """`serve(*analyses)` starts a server, and gives its address."""
    pytest.importorskip("uvicorn", reason="needs the `report` extra")
    from music21_rnbert.editor.server import EditorServer

    running = []

    def start(*analyses, **score):
        server = EditorServer(open_song(*analyses, **score))
        running.append((server, Thread(target=server.run)))
        running[-1][1].start()
        return server.address

    yield start
    for server, thread in running:
        server.stop()
        thread.join()
