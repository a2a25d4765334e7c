import pytest
from music21 import pitch

BARS = (
    "C3 G3 E4",
    "F3 A3 C4",
    "G2 B3 D4 F4",
    "C3 G3 E4",
    "A2 C4 E4",
    "F3 A3 D4",
    "G2 B3 F4",
    "C3 C4 E4",
)
FIGURES = "I IV V7 I vi ii6 V7 I"
KEYS = {"C": "P1", "D": "M2", "E": "M3", "F": "P4", "G": "P5"}


def kern_chord(names, interval):
    def token(name):
        moved = pitch.Pitch(name).transpose(interval)
        letter = moved.step.lower() * (moved.octave - 3) or moved.step * (4 - moved.octave)
        return f"1{letter}{moved.name[1:]}"

    return " ".join(map(token, names.split()))


@pytest.fixture(scope="session")
def make_folder(tmp_path_factory):
    """Eight bars in five keys, each as a kern score and a RomanText analysis."""

    def make(figures=FIGURES, keys=KEYS):
        folder = tmp_path_factory.mktemp("pieces")
        for key in keys:
            bars = "".join(f"={n}\n{kern_chord(x, KEYS[key])}\n" for n, x in enumerate(BARS, 1))
            (folder / f"in-{key}.krn").write_text(f"**kern\n*M4/4\n{bars}==\n*-\n")
            labels = "".join(f"m{n} {x}\n" for n, x in enumerate(figures.split(), 1))
            text = f"Analyst: Example\nTime Signature: 4/4\n{labels.replace('m1', f'm1 {key}:')}"
            (folder / f"in-{key}.rntxt").write_text(text)
        return folder

    return make


@pytest.fixture(scope="session")
def pieces(make_folder):
    return make_folder()
