"""Match the pieces of several folders by their names."""

from collections import defaultdict
from collections.abc import Sequence

from music21_rnbert.pipeline.discovery import PieceFiles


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
