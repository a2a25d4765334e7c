"""Find the pieces under a folder, each with its score and its analyses."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.files import file_errors, list_folder
from music21_rnbert.pipeline.convert import is_analysis_file
from music21_rnbert.pipeline.scores import MIDI_SUFFIXES, is_score_file

_AUTOMATIC = re.compile(r"[_. -]automatic\.", re.IGNORECASE)
FOLDERS_ANALYSIS = re.compile(r"analysis($|[_. -])", re.IGNORECASE)
_TAG_SEPARATOR = re.compile(r"[_. -]")
# A DCML corpus holds the labels again in these folders, and When-in-Rome keeps the table that an
# analysis was converted from.
_DCML_COPIES = {"labels", "reviewed", "chords"}
_WHEN_IN_ROME_COPY = "dcml_analysis.tsv"
# These suffixes are also those of READMEs, beat files and note tables, so the content decides.
_LABEL_COLUMN = re.compile(rb'(?i)(^|[\t,;\r"]) *(label|chord|figure) *([\t,;\r"]|$)', re.MULTILINE)
_SIGNS_OF_LABELS = {
    ".txt": re.compile(rb"(?i)(^|\r)[ \t]*m\d+[a-z]?[ \t][^\r\n]*\b[a-g][#b-]*:", re.MULTILINE),
    ".tsv": _LABEL_COLUMN,
    ".csv": _LABEL_COLUMN,
}
_HEAD_BYTES = 20_000


@dataclass(frozen=True, slots=True)
class PieceFiles:
    """The files of one piece. `name` is its path under the folder, without any suffix.

    `automatic` holds the analyses whose names say that a machine made them. One in `analyses` may
    still say so itself, in `Analysis.annotator`.
    """

    name: str
    score: Path | None = None
    analyses: tuple[Path, ...] = ()
    automatic: tuple[Path, ...] = ()


@file_errors(FormatError)
def find_pieces(folder: str | Path) -> list[PieceFiles]:
    """Every piece that has a score or an analysis under `folder`, in order of name.

    A piece is a folder with `score.*` or `analysis*.txt`, or else the files that share a name:
    `x.mxl`, `x.rntxt`, `x_B.txt`, `harmonies/x.harmonies.tsv`.
    """
    root = Path(folder)
    if not root.is_dir():
        raise FormatError(f"{root} is not a folder")
    files: dict[str, list[Path]] = defaultdict(list)
    for place, paths in _walk(root):
        parts = [part for part in place.relative_to(root).parts if part.lower() != "harmonies"]
        for stem, group in _group(paths).items():
            files["/".join([*parts, stem] if stem else parts) or root.resolve().name] += group
    _join_across_folders(files)
    return [_piece(name, files[name]) for name in sorted(files)]


def match_pieces(
    collections: Sequence[Sequence[PieceFiles]],
) -> list[tuple[PieceFiles | None, ...]]:
    """One row a piece, with a column for each collection and None where that one lacks it.

    Names match whatever their letter case, and a name matches a longer path that ends in it if
    there is only one. Collections of one piece each always match.
    """
    if all(len(pieces) == 1 for pieces in collections):
        return [tuple(pieces[0] for pieces in collections)]
    rows: dict[str, list[PieceFiles | None]] = {}
    for column, pieces in enumerate(collections):
        partners = _partners([piece.name for piece in pieces], list(rows))
        for piece in pieces:
            name = partners.get(piece.name, piece.name)
            rows.setdefault(name, [None] * len(collections))[column] = piece
    return [tuple(rows[name]) for name in sorted(rows)]


def is_automatic(path: Path) -> bool:
    """Whether a file's name says that a machine made it, as `analysis_automatic.rntxt` does."""
    return bool(_AUTOMATIC.search(path.name))


def _walk(folder: Path, seen: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its scores and analyses. Links are followed, but not in circles."""
    try:
        entries = list_folder(folder)
    except OSError as error:
        raise FormatError(f"{folder}: cannot be read: {error.strerror}") from error
    yield folder, [path for path in entries if path.is_file() and _belongs_to_a_piece(path)]
    seen |= {folder.resolve()}
    copies = _DCML_COPIES if (folder / "harmonies").is_dir() else ()
    for path in entries:
        if path.is_dir() and path.name not in copies and path.resolve() not in seen:
            yield from _walk(path, seen)


def _belongs_to_a_piece(path: Path) -> bool:
    if not is_analysis_file(path):
        return is_score_file(path)
    name = path.name.lower()
    signs = _SIGNS_OF_LABELS.get(path.suffix.lower())
    if not signs or name == "analysis.txt" or name.endswith(".harmonies.tsv"):
        return True
    try:
        with path.open("rb") as file:
            # Without its NULs a UTF-16 file is found too, so that its reader can say what is wrong.
            head = file.read(_HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror}") from error
    return name != _WHEN_IN_ROME_COPY and bool(signs.search(head))


def _is_score(path: Path) -> bool:
    return not is_analysis_file(path)


def _stem(path: Path) -> str:
    return re.sub(r"(?i)([_. -]automatic)?(\.harmonies)?$", "", path.stem)


def _group(paths: list[Path]) -> dict[str, list[Path]]:
    """One folder's files by the name of their piece; "" is the piece that is the folder itself."""
    stems = {_stem(path).casefold(): _stem(path) for path in sorted(paths, key=_is_score)}
    scored = {_stem(path).casefold() for path in paths if _is_score(path)}
    groups: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        stem = _stem(path).casefold()
        if stem == "score" or FOLDERS_ANALYSIS.match(stem):
            groups[""].append(path)
            continue
        owner = stem if stem in scored else _without_tag(stem, stems, scored)
        groups["" if "score" in scored and owner not in scored else stems[owner]].append(path)
    if "" in groups and len(scored) == 1:
        return {"": paths}
    return groups


def _without_tag(stem: str, stems: Container[str], scored: set[str]) -> str:
    """`x_B` is a reading of `x`, if there is one. `x_2` is another piece unless `x` is a score."""
    for separator in reversed(list(_TAG_SEPARATOR.finditer(stem))):
        name, tag = stem[: separator.start()], stem[separator.end() :]
        if name in scored or (name in stems and tag.isalpha()):
            return name
    return stem


def _join_across_folders(files: dict[str, list[Path]]) -> None:
    """Give `analyses/x.rntxt` and `analyses/x_B.txt` to the one score called `x`."""
    scored: dict[str, list[str]] = defaultdict(list)
    scored_folders = set()
    for name, paths in files.items():
        for score in filter(_is_score, paths):
            scored_folders.add(score.parent)
            scored[_last_part(name)].append(name)
    score_names = set(scored)
    for name, paths in list(files.items()):
        if any(
            path.parent in scored_folders or FOLDERS_ANALYSIS.match(path.name) for path in paths
        ):
            continue
        stem = _last_part(name)
        owners = scored.get(stem) or scored.get(_without_tag(stem, score_names, score_names), [])
        if len(set(owners)) == 1 and owners[0] != name:
            files[owners[0]] += files.pop(name)


def _last_part(name: str) -> str:
    return name.rpartition("/")[2].casefold()


def _piece(name: str, paths: list[Path]) -> PieceFiles:
    def rank(score: Path) -> tuple[bool, bool]:
        return score.suffix.lower() in MIDI_SUFFIXES, score.stem.lower().startswith("analysis")

    analyses = [path for path in paths if not _is_score(path)]
    return PieceFiles(
        name,
        min(filter(_is_score, paths), key=rank, default=None),
        tuple(path for path in analyses if not is_automatic(path)),
        tuple(path for path in analyses if is_automatic(path)),
    )


def _partners(names: list[str], others: list[str]) -> dict[str, str]:
    """Pair names of which one ends in the whole of the other, where no third does."""
    partners: dict[str, str] = {}
    for depth in range(max((name.count("/") + 1 for name in names + others), default=0), 0, -1):
        taken = set(partners.values())
        ours = _by_ending([name for name in names if name not in partners], depth)
        theirs = _by_ending([name for name in others if name not in taken], depth)
        for ending, (name, *rivals) in ours.items():
            if not rivals and len(theirs.get(ending, ())) == 1:
                other = theirs[ending][0]
                if depth > min(name.count("/"), other.count("/")):
                    partners[name] = other
    return partners


def _by_ending(names: list[str], depth: int) -> dict[str, list[str]]:
    endings: dict[str, list[str]] = defaultdict(list)
    for name in names:
        endings["/".join(name.casefold().split("/")[-depth:])].append(name)
    return endings
