"""CSV as people and spreadsheets save it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from ..core.errors import InputError, listing
from .files import check_input

MAX_MEGABYTES = 1000
_TITLE_ROWS = 20
_UNIT = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
_FORMULA = ("=", "+", "-", "@")


class Table:
    """The named columns of a file, under any separator and letter case, below any title."""

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> None:
        check_input(path, MAX_MEGABYTES)
        self._path, self._marks = path, set[str]()
        self._header_line, self._separator, header = self._find_header(required)
        names = [_column_name(cell) for cell in header]
        self.columns = [name for name in (*required, *optional) if name in names]
        for name in self.columns:
            if names.count(name) > 1:
                raise InputError(f"there are two columns named '{name}'")
            unit = _UNIT.fullmatch(header[names.index(name)].strip().lower())
            if unit and unit[2] not in ("m", "s", "sec", "seconds", "metres", "meters", "-"):
                raise InputError(f"column '{unit[0]}' must be in metres or seconds")
        self._places, self._width = [names.index(name) for name in self.columns], len(header)

    def __iter__(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Each row's line number, and its cells in the order of `columns`."""
        pick = itemgetter(*self._places)
        with self._path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(islice(file, self._header_line, None), delimiter=self._separator, skipinitialspace=True)
            try:
                for row in reader:
                    line = self._header_line + reader.line_num
                    if not "".join(row).strip() or (row[0].startswith("#") and not "".join(row[1:]).strip()):
                        continue
                    if len(row) != self._width:
                        if "".join(row[self._width :]).strip():
                            raise InputError(f"line {line} has {len(row)} cells, but the header has {self._width}")
                        row += [""] * (self._width - len(row))
                    yield line, pick(row)
            except csv.Error as error:
                raise InputError(f"line {self._header_line + reader.line_num}: {error}") from error

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        for line, cells in self:
            yield line, {name: _text(cell) for name, cell in zip(self.columns, cells)}

    def extended(self, rows: Sequence[Mapping[str, object]]) -> str:
        """The file's text with these rows at its end, and with the columns that they need. Nothing in it is lost."""
        lines = self._path.read_text("utf-8-sig").splitlines(keepends=True)
        header, *old = csv.reader(lines[self._header_line - 1 :], delimiter=self._separator, skipinitialspace=True)
        names = [_column_name(cell.lstrip("# ")) for cell in header]
        added = [name for name in rows[0] if name not in names and any(row[name] != "" for row in rows)]
        comma = self._separator != "," and any(re.fullmatch(r"-?\d+,\d+", cell) for row in old for cell in row)
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._separator, lineterminator="\n")
        writer.writerows([[*header, *added], *old])
        for row in rows:
            cells = [row.get(name, "") for name in (*names, *added)]
            writer.writerow(str(c).replace(".", ",") if comma and isinstance(c, float) else _as_text(c) for c in cells)
        return "".join(lines[: self._header_line - 1]) + text.getvalue()

    def number(self, cell: str, line: int, column: str, empty: float | None = None) -> float:
        """A decimal comma serves too, unless the file has decimal points as well."""
        text = cell.strip().lstrip("'").replace("\N{MINUS SIGN}", "-")
        if not text and empty is not None:
            return empty
        self._marks.update(mark for mark in ".," if mark in text)
        if len(self._marks) > 1:
            raise InputError(
                f"line {line}: {column} is '{cell}', in a file with both '.' and ',' in its numbers; "
                "save it without thousands separators"
            )
        try:
            return float(text.replace(",", "."))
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

    def _find_header(self, required: Sequence[str]) -> tuple[int, str, list[str]]:
        best: list[str] = []
        with self._path.open(encoding="utf-8-sig", newline="") as file:
            for number in range(1, _TITLE_ROWS + 1):
                line = file.readline(100_000).replace("\0", "").lstrip("# ")
                for separator in ",;\t| ":
                    header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                    names = [_column_name(cell) for cell in header]
                    if set(required) <= set(names):
                        return number, separator, header
                    best = max(best, names, key=lambda found: (len(set(found) & set(required)), bool(found)))
        raise InputError(
            f"needs a header with the columns {listing(required)}; found {listing(name[:30] for name in best)}"
        )


def _column_name(cell: str) -> str:
    name = cell.strip().lower()
    unit = _UNIT.fullmatch(name)
    return re.sub(r"[\s-]+", "_", unit[1] if unit else name)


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
