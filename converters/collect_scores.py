"""Gather scores without analyses into a collection, leaving out the music of a corpus."""

from music21_rnbert.cli.corpus_script import collect

if __name__ == "__main__":
    collect(__doc__)
