"""CSV as people, spreadsheets and loggers save it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError, listing
from .files import check_input

MAX_MEGABYTES = 1000
_TITLE_ROWS = 60
_SEPARATORS = ",;\t| "
_UNIT = re.compile(r"(.*?)\s*[(\[]([^(\[]*)[)\]]")
_NO_VALUE = {"", "na", "n/a", "#n/a", "none", "null"}
_FORMULA = ("=", "+", "-", "@")


class Line(NamedTuple):
    """One of a file's first lines, split at one separator."""

    number: int
    separator: str
    cells: list[str]


def first_lines(path: Path) -> Iterator[Line]:
    """Each line that may be the header, split at each separator in it. The mark of a comment is taken off."""
    check_input(path, MAX_MEGABYTES)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for number in range(1, _TITLE_ROWS + 1):
            if (text := file.readline(100_000).replace("\0", "").lstrip("#% ")).strip():
                for separator in [separator for separator in _SEPARATORS if separator in text] or ",":
                    yield Line(number, separator, _split(text, separator))


def _split(text: str, separator: str) -> list[str]:
    if separator == " ":  # "x [m]" is one name
        text = re.sub(r"(?<=\w) (?=[(\[])", "", " ".join(text.split()))
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])]


def name_and_unit(cell: str) -> tuple[str, str]:
    """From "x (mm)" or "x [mm]". A number in the brackets is an index, and stays in the name."""
    match = _UNIT.fullmatch(cell := cell.strip())
    return (match[1], match[2].strip()) if match and not match[2].isdigit() else (cell, "")


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", name_and_unit(cell)[0].lower())


class Table:
    """Some columns of the rows below a header. Empty rows, comments and repeats of the header are passed over."""

    def __init__(self, path: Path, header: Line, places: Mapping[str, int], first_row: int = 0) -> None:
        """`places` has each wanted column's index by its name. The rows begin at `first_row`, or below `header`."""
        self._path, self._header, self._skipped = path, header, (first_row or header.number + 1) - 1
        self.columns, self._places, self._marks = list(places), list(places.values()), set[str]()
        self._last_name = "" if self._skipped < header.number else header.cells[self._places[-1]]

    @classmethod
    def named(cls, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
        """With the columns of these names, in any letter case."""
        lines = list(first_lines(path)) or [Line(0, ",", [])]
        header = max(lines, key=lambda line: len({*map(column_name, line.cells)} & {*required}))
        names = list(map(column_name, header.cells))
        if not {*required} <= {*names}:
            found = listing(name[:30] for name in names)
            raise InputError(f"needs a header with the columns {listing(required)}; found {found}")
        wanted = [name for name in (*required, *optional) if name in names]
        if twice := [name for name in wanted if names.count(name) > 1]:
            raise InputError(f"there are two columns named '{twice[0]}'")
        return cls(path, header, {name: names.index(name) for name in wanted})

    def __iter__(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Each row's line number, and its cells in the order of `columns`."""
        pick, width, separator = itemgetter(*self._places), len(self._header.cells), self._header.separator
        with self._path.open(encoding="utf-8-sig", newline="") as file:
            lines: Iterable[str] = islice(file, self._skipped, None)
            if separator == " ":
                lines = (" ".join(text.split()) for text in lines)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            try:
                for row in reader:
                    line, text = self._skipped + reader.line_num, "".join(row).strip()
                    if not text or (text[0] in "#%" and _is_comment(row, separator)):
                        continue
                    if self._last_name and self._last_name in text and self._repeats_header(row):
                        continue
                    if len(row) != width:
                        if "".join(row[width:]).strip():
                            raise InputError(f"line {line} has {len(row)} cells, but the header has {width}")
                        row += [""] * (width - len(row))
                    yield line, pick(row)
            except csv.Error as error:
                raise InputError(f"line {self._skipped + reader.line_num}: {error}") from error

    def _repeats_header(self, row: list[str]) -> bool:
        return re.sub(r"\W", "", "".join(row)) == re.sub(r"\W", "", "".join(self._header.cells))

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        for line, cells in self:
            yield line, {name: _text(cell) for name, cell in zip(self.columns, cells)}

    def extended(self, rows: Sequence[Mapping[str, object]]) -> str:
        """The file's text with these rows at its end, and with the columns that they need. Nothing in it is lost."""
        lines, (at, separator, _) = self._path.read_text("utf-8-sig").splitlines(keepends=True), self._header
        header, *old = csv.reader(lines[at - 1 :], delimiter=separator, skipinitialspace=True)
        roles = dict(zip(self._places, self.columns))
        names = [roles.get(place, column_name(cell.lstrip("#% "))) for place, cell in enumerate(header)]
        added = [name for name in rows[0] if name not in names and any(row[name] != "" for row in rows)]
        comma = separator != "," and any(re.fullmatch(r"-?\d+,\d+", cell) for row in old for cell in row)
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        writer.writerows([[*header, *added], *old])
        for row in rows:
            cells = [row.get(name, "") for name in (*names, *added)]
            writer.writerow(str(c).replace(".", ",") if comma and isinstance(c, float) else _as_text(c) for c in cells)
        return "".join(lines[: at - 1]) + text.getvalue()

    def number(self, cell: str, line: int, column: str, empty: float | None = None) -> float:
        """A decimal comma serves too, unless the file has decimal points as well."""
        if cell.strip().lower() in _NO_VALUE and empty is not None:
            return empty
        self._marks.update(mark for mark in ".," if mark in cell)
        if len(self._marks) > 1:
            raise InputError(
                f"line {line}: {column} is '{cell}', in a file with both '.' and ',' in its numbers; "
                "save it without thousands separators"
            )
        try:
            return _float(cell)
        except ValueError:
            raise InputError(f"line {line}: {column} is '{cell[:40]}', which is not a number") from None

    def numbers(self, line: int, cells: Sequence[str]) -> list[float]:
        """A whole row; empty cells are NaN."""
        if "," not in self._marks:
            try:
                values = list(map(float, cells))
                if not self._marks and "." in "".join(cells):
                    self._marks.add(".")
                return values
            except ValueError:
                pass
        return [self.number(cell, line, column, math.nan) for cell, column in zip(cells, self.columns)]


def _is_comment(row: list[str], separator: str) -> bool:
    """Of a row that begins with a comment's mark, as a label such as #1 does too."""
    words = separator == " " or row[0].strip()[1:2] in ("", " ", "#", "%") or not "".join(row[1:]).strip()
    return words and not all(map(is_number, row[1:4] or "?"))


def _float(cell: str) -> float:
    return float(cell.strip().lstrip("'").replace("\N{MINUS SIGN}", "-").replace(",", "."))


def is_number(cell: str) -> bool:
    try:
        _float(cell)
    except ValueError:
        return False
    return True


def _text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA) else cell


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip("'").startswith(_FORMULA) else cell


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `Table` takes off again."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_as_text, row) for row in rows)
    return text.getvalue()
