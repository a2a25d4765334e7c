"""Turn DCML's notes, measures and harmonies tables into a corpus for training and testing."""

from music21_rnbert.cli.corpus_script import convert
from music21_rnbert.corpus_building.sources import dcml_pieces

if __name__ == "__main__":
    convert(dcml_pieces, __doc__)
