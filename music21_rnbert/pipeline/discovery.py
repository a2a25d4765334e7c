"""Find the pieces under a folder, each with its score and its analyses."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn
from unicodedata import normalize

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError, RnbertWarning, listed
from music21_rnbert.core.files import file_errors, list_folder
from music21_rnbert.pipeline.convert import is_analysis_file
from music21_rnbert.pipeline.scores import MIDI_SUFFIXES, is_score_file
from music21_rnbert.pipeline.similar_names import is_reading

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
_MOST_ASSUMED = 10
_COMPOSERS_FOLDER = re.compile(r"([^\W\d][^,\d]*),_([^,\d]+)")
OnError = Callable[[Path, FormatError], None]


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
    return _pieces(_by_name(root, _files_under(root, _raise)))


def find_pieces_among(paths: Sequence[Path], on_error: OnError) -> list[PieceFiles]:
    """The pieces that these files and folders hold together, named from the folder above them all.

    What cannot be read is given to `on_error`. A file that is reached twice counts once.
    Unlike `find_pieces`, it reads `x_tag.rntxt` to see whether that is another piece than `x`.
    """
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _files_under(path, on_error) if path.is_dir() else [path]:
            files.setdefault(file.resolve() if len(paths) > 1 else file, file)
    folders = [_absolute(path if path.is_dir() else path.parent) for path in paths]
    if not files:
        return []
    root = Path(os.path.commonpath(folders))
    return _pieces(_told_apart(root, _by_name(root, files.values())))


def composer_in_path(path: Path) -> str:
    """From When in Rome's `Schubert,_Franz/SET/PIECE/analysis.txt`. Empty in any other layout."""
    if FOLDERS_ANALYSIS.match(path.stem) or path.stem.lower() == "score":
        for folder in _absolute(path).parts[-5:-3]:
            if name := _COMPOSERS_FOLDER.fullmatch(normalize("NFC", folder)):
                return f"{name[2]} {name[1]}".replace("_", " ")
    return ""


def _files_under(folder: Path, on_error: OnError) -> Iterator[Path]:
    def refuse(path: Path, error: OSError) -> None:
        on_error(path, FormatError(f"{path}: cannot be read: {error.strerror}"))

    for _, entries in walk(folder, skip=_is_dcml_copy, on_error=refuse):
        for path in entries:
            try:
                if path.is_file() and _belongs_to_a_piece(path):
                    yield path
            except OSError as error:
                refuse(path, error)


def _by_name(root: Path, found: Iterable[Path]) -> dict[str, list[Path]]:
    listings = defaultdict(list)
    for path in found:
        listings[_place(root, path)].append(path)
    files: dict[str, list[Path]] = defaultdict(list)
    for place, paths in listings.items():
        for stem, group in _group(paths).items():
            files[_name(root, place, stem)] += group
    _join_across_folders(files)
    return files


def _place(root: Path, path: Path) -> tuple[str, ...]:
    return _absolute(path).parts[len(_absolute(root).parts) : -1]


def _name(root: Path, place: tuple[str, ...], stem: str) -> str:
    parts = [part for part in place if part.lower() != "harmonies"]
    return "/".join([*parts, stem] if stem else parts) or root.resolve().name


def _told_apart(root: Path, files: dict[str, list[Path]]) -> dict[str, list[Path]]:
    """Make a piece of each analysis whose name merely begins with that of other music."""
    pieces: dict[str, list[Path]] = defaultdict(list)
    assumed = []
    for name, paths in files.items():
        by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(paths, key=_is_score):  # an analysis is quicker to read
            by_stem[_stem(path).casefold()].append(path)
        owners: dict[str, str] = {}
        for stem in sorted(by_stem, key=len):
            first, base = by_stem[stem][0], _without_tag(stem, by_stem, set(by_stem))
            owners[stem] = owners.get(base, name)
            if base != stem and not (FOLDERS_ANALYSIS.match(stem) or _is_score(by_stem[stem][-1])):
                verdict = is_reading(first, stem[len(base) + 1 :], by_stem[base])
                if verdict is None:
                    assumed.append(f"{first} is taken as a reading of {owners[stem]}")
                elif not verdict:
                    owners[stem] = _name(root, _place(root, first), _stem(first))
        for path in paths:
            pieces[owners[_stem(path).casefold()]].append(path)
    if assumed:
        warnings.warn(
            f"{listed(assumed, _MOST_ASSUMED)}: the name says so, but title, bars and metre do not "
            "confirm it; rename a file that is of another piece",
            RnbertWarning,
            stacklevel=3,
        )
    return pieces


def _pieces(files: dict[str, list[Path]]) -> list[PieceFiles]:
    return [_piece(name, files[name]) for name in sorted(files)]


def _absolute(path: Path) -> Path:
    """Without `..`, but with the names of links, which are what the user sees."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def is_automatic(path: Path) -> bool:
    """Whether a file's name says that a machine made it, as `analysis_automatic.rntxt` does."""
    return bool(_AUTOMATIC.search(path.name))


def marked_automatic(analyses: list[Analysis], path: Path) -> list[Analysis]:
    """A file's analyses, as a machine's if its name says so."""
    if not is_automatic(path):
        return analyses
    return [replace(each, annotator=replace(each.annotator, automatic=True)) for each in analyses]


def walk(
    folder: Path,
    *,
    skip: Callable[[Path], bool],
    on_error: Callable[[Path, OSError], None] | None = None,
) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its files, in order of name and a folder before those in it.

    Hidden names are left out, as are the subfolders to `skip`. Links are followed, but not in
    circles. A folder that cannot be read is given to `on_error`, or else raises `OSError`.
    """
    waiting = [(folder, frozenset([folder.resolve()]))]
    while waiting:
        place, above = waiting.pop()
        try:
            entries = list_folder(place)
            folders = {path: path.resolve() for path in entries if path.is_dir()}
        except OSError as error:
            if on_error is None:
                raise
            on_error(place, error)
            continue
        yield place, [path for path in entries if path not in folders]
        for path, real in reversed(folders.items()):
            if real not in above and not skip(path):
                waiting.append((path, above | {real}))


def _is_dcml_copy(folder: Path) -> bool:
    return folder.name in _DCML_COPIES and (folder.parent / "harmonies").is_dir()


def _raise(path: Path, error: FormatError) -> NoReturn:
    raise error


def _belongs_to_a_piece(path: Path) -> bool:
    if not is_analysis_file(path):
        return is_score_file(path)
    name = path.name.lower()
    signs = _SIGNS_OF_LABELS.get(path.suffix.lower())
    if not signs or name == "analysis.txt" or name.endswith(".harmonies.tsv"):
        return True
    with path.open("rb") as file:
        # Without its NULs a UTF-16 file is found too, so that its reader can say what is wrong.
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return name != _WHEN_IN_ROME_COPY and bool(signs.search(head))


def _is_score(path: Path) -> bool:
    return is_score_file(path) and not is_analysis_file(path)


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
