"""DCML's tables of harmony labels."""

from music21_rnbert.converters.base import Format
from music21_rnbert.converters.dcml.reader import read
from music21_rnbert.converters.dcml.writer import write

FORMAT = Format(
    "dcml",
    (".tsv",),
    read=read,
    write=write,
    cadences=True,
    description="DCML table of harmony labels, with the expanded columns",
)
