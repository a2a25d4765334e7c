"""RomanText, the format of the When-in-Rome corpus."""

from music21_rnbert.converters.base import Format
from music21_rnbert.converters.romantext.reader import read
from music21_rnbert.converters.romantext.writer import write

FORMAT = Format(
    "romantext",
    suffixes=(".rntxt", ".txt"),
    read=read,
    write=write,
    description="RomanText, as in When-in-Rome and music21",
)
