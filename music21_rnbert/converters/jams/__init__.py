"""JAMS: numerals, chord symbols and keys in seconds, by any number of annotators."""

from music21_rnbert.converters.base import Format
from music21_rnbert.converters.jams.reader import read
from music21_rnbert.converters.jams.writer import write

FORMAT = Format(
    "jams",
    (".jams",),
    read,
    write,
    several=True,
    rankings=True,
    cadences=True,
    description="JSON with numerals, chord symbols and keys in seconds",
)
