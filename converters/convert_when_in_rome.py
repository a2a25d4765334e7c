"""Turn a When-in-Rome checkout, or a folder in it, into a corpus for training and testing."""

from music21_rnbert.cli.corpus_script import convert
from music21_rnbert.corpus_building.sources import when_in_rome_pieces

if __name__ == "__main__":
    convert(when_in_rome_pieces, __doc__)
