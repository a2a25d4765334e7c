"""The pieces of a When-in-Rome checkout or a DCML corpus, under their names in a corpus."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from music21_rnbert.converters.dcml.notes import read_score_of
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Notes
from music21_rnbert.pipeline.discovery import find_pieces
from music21_rnbert.pipeline.scores import is_score_file, load_score, load_scores

_NOTES_TABLE = ".notes.tsv"
# Words on an `Analyst:` line or in a file's name, and what the corpus calls that analyst.
_ANALYSTS = {
    "dcml|tsv": "dcml",
    "tymoczko|analysis-dt": "tymoczko",
    "bcmh": "bcmh",
    "bps": "bps",
    "encoder-a": "tavern-a",
    "encoder-b": "tavern-b",
    "napoles": "napoles",
}


@dataclass(frozen=True, slots=True)
class SourcePiece:
    """A piece to convert. `read_score` is None where the source has no score for it."""

    name: str
    corpus: str
    read_score: Callable[[], Notes] | None
    analyses: tuple[Path, ...]
    name_annotator: Callable[[Analysis], str]


def when_in_rome_pieces(checkout: Path) -> list[SourcePiece]:
    """`checkout` is the repository, its `Corpus` folder, or any folder in that."""
    folder = checkout / "Corpus" if (checkout / "Corpus").is_dir() else checkout
    parts = folder.resolve().parts[::-1]
    above = parts[: parts.index("Corpus")][::-1] if "Corpus" in parts else ()
    pieces = []
    for piece in find_pieces(folder):
        is_the_folder = any(path.parent == folder for path in piece.analyses)
        own = [] if above and is_the_folder and piece.name == above[-1] else piece.name.split("/")
        path = [slug for part in (*above, *own) if (slug := _slug(part))]
        name, corpus = "/".join(["wir", *path]), "-".join(["wir", *path[:1]])
        read_score = partial(load_score, piece.score) if piece.score else None
        pieces.append(SourcePiece(name, corpus, read_score, piece.analyses, _when_in_rome_analyst))
    return pieces


def dcml_pieces(folder: Path) -> list[SourcePiece]:
    """`folder` is one corpus, with `harmonies/` in it, or holds several."""
    pieces = []
    for piece in find_pieces(folder):
        for table in (path for path in piece.analyses if path.suffix.lower() == ".tsv"):
            place = table.resolve().parent
            corpus = (place.parent if place.name == "harmonies" else place).name
            name = f"dlc/{corpus}/{table.stem.removesuffix('.harmonies')}"
            read_score = partial(read_score_of, table)
            pieces.append(SourcePiece(name, corpus, read_score, (table,), lambda _: "dcml"))
    return pieces


def holds_notes(path: Path) -> bool:
    return is_score_file(path) or path.name.endswith(_NOTES_TABLE)


def read_notes(path: Path) -> list[Notes]:
    """The pieces of a score file, or the one of a DCML notes table."""
    if not path.name.endswith(_NOTES_TABLE):
        return load_scores(path)
    return [read_score_of(path.with_name(path.name.replace(_NOTES_TABLE, ".harmonies.tsv")))]


def _when_in_rome_analyst(analysis: Analysis) -> str:
    analyst = _slug(f"{analysis.annotator.name} {Path(analysis.source).name}")
    known = (name for words, name in _ANALYSTS.items() if re.search(rf"\b({words})\b", analyst))
    return next(known, "textbook" if "Textbooks" in analysis.source else "when-in-rome")


def _slug(text: str) -> str:
    plain = re.sub("[\u0300-\u036f’]", "", unicodedata.normalize("NFKD", text))
    return re.sub(r"(?:[^\w.]|_)+", "-", plain.lower()).strip("-")
