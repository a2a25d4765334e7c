import mido
import pytest

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.corpus_building.pop909 import build_song_corpus, find_songs, name_chord

BAR = 4 * 480
CHORDS = ([48, 52, 55], [47, 50, 55], [45, 48, 52], [50, 54, 57])


def track_of(chords, channel):
    track = mido.MidiTrack()
    for pitches in chords:
        track += [mido.Message("note_on", note=each, channel=channel) for each in pitches]
        track += [
            mido.Message("note_off", note=each, channel=channel, time=0 if index else BAR)
            for index, each in enumerate(pitches)
        ]
    return track


def write_song(path, chords=CHORDS):
    keys = mido.MidiTrack(
        mido.MetaMessage("key_signature", key=key, time=time)
        for key, time in (("C", 0), ("Em", 2 * BAR))
    )
    music = track_of([[pitch + 12 for pitch in each] for each in CHORDS], 0)
    path.parent.mkdir(exist_ok=True)
    mido.MidiFile(tracks=[keys, music, track_of(chords, 1)]).save(path)


@pytest.mark.parametrize(
    ("pitches", "key", "figure", "symbol"),
    [
        ([47, 50, 53, 55], "C", "V65", "G:7/3"),
        ([52, 56, 59], "C", "V/vi", "E:maj"),
        ([48, 52, 55, 58], "C", "V7/IV", "C:7"),
        ([54, 57, 60], "C", "viio/V", "F#:dim"),
        ([44, 48, 51], "C", "bVI", "Ab:maj"),
        ([50, 55, 57], "C", "ii", "D:sus4"),
        ([52, 57, 59], "a", "V", "E:sus4"),
        ([45, 49, 52], "a", "I", "A:maj"),
    ],
)
def test_a_chord_gets_its_numeral_in_the_key(pitches, key, figure, symbol):
    harmony, text = name_chord(pitches, Key.parse(key))
    assert (write_figure(harmony), text) == (figure, symbol)


def test_a_song_is_its_music_without_the_chord_track(tmp_path):
    write_song(tmp_path / "POP909_processed" / "001.mid")
    build_song_corpus(find_songs(tmp_path), tmp_path / "songs")
    corpus = Corpus(tmp_path / "songs")
    (entry,) = corpus.entries
    assert (entry.score, entry.annotator, entry.fit) == ("pop909/001", "pop", 1)
    assert corpus.notes(entry.score).pitch.tolist() == [p + 12 for each in CHORDS for p in each]
    labels = [f"{label.key}: {label.figure}" for label in corpus.analysis(entry)]
    assert labels == ["C: I", "C: V6", "e: iv", "e: VII"]


@pytest.mark.parametrize(
    ("name", "chords", "reason"),
    [
        ("002", [[49, 53, 56]] * 4, "do not fit"),
        ("002", [], "a track of chords"),
        ("518", CHORDS, "misaligned"),
    ],
)
def test_a_song_that_cannot_be_used_is_named_and_left_out(tmp_path, name, chords, reason):
    write_song(tmp_path / f"{name}.mid", chords)
    with (
        pytest.warns(RnbertWarning, match=f"left out .*{name}.mid: .*{reason}"),
        pytest.raises(FormatError, match="no song to write"),
    ):
        build_song_corpus(find_songs(tmp_path), tmp_path / "songs")
