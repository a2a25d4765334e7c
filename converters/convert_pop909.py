"""Turn the songs of POP909-CL into a corpus for training and testing."""

from music21_rnbert.cli.corpus_script import convert_songs

if __name__ == "__main__":
    convert_songs(__doc__)
