"""The rows of a DCML table, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from music21_rnbert.adapters.rows import read_table_text
from music21_rnbert.converters.cells import from_text_cell
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.limits import MAX_QUARTERS, in_file
from music21_rnbert.core.timeline import Metre

_DELIMITERS = "\t;,"
_FINEST_DIVISION = 960
_NUMBER = re.compile(r"-?[0-9]{1,18}(/[1-9][0-9]{0,17}|([.,][0-9]{1,20})?([eE][-+]?[0-9]{1,2})?)")
_METRE = re.compile(r"([1-9][0-9]{0,2}) */ *([1-9][0-9]{0,2})")
# As spreadsheets show `1/2`: `2-Jan`, `Jan-32`, `02. janv.`, `1月2日`, `01.02.2027`, `2027-01-02`.
_DATE = re.compile(
    r"\d{1,2}[-./ ]+[^\W\d]{3,9}\.?([-./ ]+\d{2,4})?|[^\W\d]{3,9}[-./ ]+\d{1,4}(,? \d{4})?"
    r"|.*\d[月월].*|\d{1,4}([-./] ?\d{1,4}){2}\.?([ T][\d:.]+( ?[AP]M)?)?|\d\d?\. ?\d\d?\."
)
_DAY_NUMBERS = range(10_000, 80_000)  # how they store dates from 1927 on
_FRACTION_COLUMNS = ("mc_", "mn_", "quarterbeats", "timesig", "act_dur", "duration")
_TRUTH = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}


@dataclass(frozen=True, slots=True)
class TableRow:
    """Cells by column name. An absent column reads as an empty cell."""

    cells: Mapping[str, str]
    path: Path
    line: int

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def refuse(self, column: str, expected: str) -> FormatError:
        found = repr(self[column]) if self[column] else "empty"
        is_date = _DATE.fullmatch(self[column]) or self._is_day_number(column)
        if is_date and column.startswith(_FRACTION_COLUMNS):
            return FormatError(
                f"{self}: {column} is {found}; a spreadsheet seems to have turned this table's "
                "fractions into dates. Open the original again, and import its columns as text"
            )
        return FormatError(f"{self}: {column} is {found}; expected {expected}")

    def _is_day_number(self, column: str) -> bool:
        """Only an offset from the start of a piece with very many bars can truly be so large."""
        value = _fraction(self[column])
        if value is None or value.denominator > 1 or value.numerator not in _DAY_NUMBERS:
            return False
        if column.startswith("quarterbeats"):
            return value > 100 * (_fraction(self["mc"] or self["mn"]) or 1)
        return column in ("mc_onset", "mn_onset", "timesig")

    def text(self, column: str) -> str:
        return from_text_cell(self[column])

    def fraction(self, column: str) -> Fraction:
        value = _fraction(self[column])
        if value is None or value < 0 or self._is_day_number(column):
            raise self.refuse(column, "a number such as 0 or 3/8")
        return value

    def quarters(self, column: str) -> Fraction:
        """A cell that counts whole notes, in quarter notes."""
        MAX_QUARTERS.check(quarters := 4 * self.fraction(column), in_file(self))
        return quarters

    def integer(self, column: str) -> int:
        value = _fraction(self[column])
        if value is None or value.denominator > 1:
            raise self.refuse(column, "a whole number")
        return value.numerator

    def optional_integer(self, column: str) -> int | None:
        return self.integer(column) if self[column] else None

    def flag(self, column: str) -> bool:
        if self[column].lower() not in _TRUTH:
            raise self.refuse(column, "1 or 0")
        return _TRUTH[self[column].lower()]

    def metre(self) -> Metre:
        metre = _metre(self["timesig"], self.flag("slow"))
        if metre is None:
            raise self.refuse("timesig", "a time signature such as 3/4")
        return metre


def read_rows(path: Path, *, needed: str) -> list[TableRow]:
    """The rows below the header, which is the first line that has the column `needed`."""
    lines = read_table_text(path).split("\n")
    try:
        for index, line in enumerate(lines):
            for delimiter in _DELIMITERS if needed in line.lower() else "":
                names = _column_names(next(csv.reader([line], delimiter=delimiter)))
                if needed in names and len(names) > 1:
                    return list(_rows(path, lines, index + 1, names, delimiter))
    except csv.Error as error:
        raise FormatError(f"{path}: this is not a table; {error}") from error
    raise FormatError(f"{path}: expected a DCML table, with a header that has a {needed} column")


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]


def _rows(
    path: Path, lines: list[str], first: int, names: list[str], delimiter: str
) -> Iterator[TableRow]:
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise FormatError(f"{path}:{first}: the header has two columns called {min(repeated)}")
    reader = csv.reader(io.StringIO("\n".join(lines[first:])), delimiter=delimiter, strict=True)
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        line = first + reader.line_num
        if any(cells[len(names) :]):
            raise FormatError(f"{path}:{line}: this row has more cells than the header has columns")
        if any(cells) and cells != names:
            yield TableRow(dict(zip_longest(names, cells[: len(names)], fillvalue="")), path, line)


@lru_cache(maxsize=1 << 12)
def _fraction(cell: str) -> Fraction | None:
    if not _NUMBER.fullmatch(cell):
        return None
    value = Fraction(cell.replace(",", "."))
    return value if "/" in cell else value.limit_denominator(_FINEST_DIVISION)


@lru_cache
def _metre(cell: str, slow: bool) -> Metre | None:
    match = _METRE.fullmatch(cell)
    return match and Metre(int(match[1]), int(match[2]), slow)
