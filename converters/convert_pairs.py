"""Turn a table that names a score for each analysis into a corpus for training and testing."""

from music21_rnbert.cli.corpus_script import convert
from music21_rnbert.corpus_building.pairs import paired_pieces

if __name__ == "__main__":
    convert(paired_pieces, __doc__)
