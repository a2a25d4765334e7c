"""MuseScore 3 and 4 files, without the program. docs/formats/musescore.md describes the format."""

from music21_rnbert.adapters.score_files.musescore.colours import with_colours
from music21_rnbert.adapters.score_files.musescore.labels import read_labels
from music21_rnbert.adapters.score_files.musescore.pieces import parse, trees_of
from music21_rnbert.adapters.score_files.musescore.splicing import with_labels

MUSESCORE_SUFFIXES = (".mscz", ".mscx")

__all__ = ["MUSESCORE_SUFFIXES", "parse", "read_labels", "trees_of", "with_colours", "with_labels"]
