"""Finds a file's header and its units, and applies --columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError, listing
from .column_names import METRES, RADIANS, SECONDS, meaning
from .header import EULER, GAZE, HOMOGENEOUS, MATRIX, POSITION, QUATERNION, ROTATION_VECTOR, ROTATIONS, Header, Parts
from .tables import Line, Table, column_name, first_lines, is_number, name_and_unit

_ROLES = ("t", "nsec", *POSITION, *QUATERNION, *ROTATION_VECTOR, *EULER, "gripper", *GAZE, *MATRIX)
_HINT = "such as --columns t=1,x=2,y=3,z=4,qx=5,qy=6,qz=7,qw=8"


class Layout(NamedTuple):
    table: Table
    """Its columns are named by their roles, such as "t" and "qx". "received" is a second time."""
    units: dict[str, str]
    unread: list[str]
    """Why columns that may matter were left out."""


def find_layout(path: Path, columns: str = "", labelled: Mapping[str, Sequence[str]] | None = None) -> Layout:
    """Of a track, or with `labelled`, of a list of poses: that gives the names which each text column may have."""
    given, lines = _parse(columns), _head(path)
    if given.keys() >= {"t", *POSITION} and all(name.isdigit() for name, _ in given.values() if name):
        return _by_number(path, lines, given)
    best = max(lines, key=lambda line: _likeness(line, given), default=Line(0, ",", []))
    if not any(_likeness(best, given)) and (row := next(filter(_is_data, lines), None)) and labelled is None:
        raise InputError(f"has {len(row.cells)} columns, and no header that names them; say which is which, {_HINT}")
    header = Header(_stacked(best, lines))
    places = {role: header.place(name) for role, (name, _) in given.items() if name}
    found = header.pose(places, not labelled) | (header.texts(labelled) if labelled else header.others(places))
    places = {role: at for role, at in (found | places).items() if given.get(role, "?")[0]}
    key, hint = (next(iter(labelled)), "") if labelled else ("t", "; --columns says which is which")
    if key not in places or not any(places.keys() >= {*roles} for roles in (POSITION, HOMOGENEOUS)):
        raise InputError(f"needs a header with the columns {key}, x, y, z; found {header.names()}{hint}")
    _check_whole(places)
    below = [line for line in lines if line.number > best.number]
    stated = next((line for line in below[:5] if line.separator == best.separator and _is_units(line)), None)
    units = {role: header.meanings[at].unit or _unit_in(stated, at) for role, at in places.items()}
    if any(cell.startswith("field.") for cell in best.cells):  # as `rostopic echo -p` writes them
        units |= dict.fromkeys({"t", "received"} & units.keys(), "ns")
    units |= {role: unit for role, (_, unit) in given.items() if unit}
    row = next(filter(_is_data, below), best)  # numpy.savetxt leaves its header's separator to the user
    separator = row.separator if best.separator in ", " and len(row.cells) == len(best.cells) else best.separator
    for role in {"received", "gripper"} & places.keys() - given.keys() if row is not best else ():
        cell = row.cells[at] if (at := places[role]) < len(row.cells) else ""
        if cell and not is_number(cell) and column_name(best.cells[at]) != role:  # only guessed at, and text
            del places[role]
    first_row = (stated or best).number + 1
    return Layout(Table(path, best._replace(separator=separator), places, first_row), units, header.unread)


def _head(path: Path) -> list[Line]:
    """The first lines, until the rows have plainly begun."""
    lines, rows = [], set()
    for line in first_lines(path):
        lines.append(line)
        if _is_data(line) and _is_value(line.cells[0]) and _is_value(line.cells[3]):
            rows.add(line.number)
        if len(rows) > 2:
            break
    return lines


def _parse(columns: str) -> dict[str, tuple[str, str]]:
    """The name and the unit that --columns gives for each role."""
    given = {}
    for pair in filter(str.strip, columns.split(",")):
        role, equals, name = (text.strip() for text in pair.partition("="))
        if not equals or role.lower() not in _ROLES or role.lower() in given:
            raise InputError(f"--columns takes ROLE=NAME, with each of {listing(_ROLES, 40)} once at most: '{pair}'")
        name, unit = name_and_unit(name)
        given[role.lower()] = name, unit.lower()
    if any(name == "0" for name, _ in given.values()):
        given = {role: (str(int(name) + 1) if name.isdecimal() else name, unit) for role, (name, unit) in given.items()}
    return given


def _by_number(path: Path, lines: list[Line], given: dict[str, tuple[str, str]]) -> Layout:
    """Only these columns are read, from the first line in which they are numbers."""
    _check_whole(places := {role: int(name) - 1 for role, (name, _) in given.items() if name})
    for line in lines:
        if len(line.cells) > max(places.values()) and all(_is_value(line.cells[places[r]]) for r in ("t", *POSITION)):
            above = [old for old in lines if old.number == line.number - 1 and old.separator == line.separator]
            stated = [
                old if _is_units(old) else old._replace(cells=[meaning(c).unit for c in old.cells]) for old in above
            ]
            units = {role: given[role][1] or _unit_in(next(iter(stated), None), at) for role, at in places.items()}
            return Layout(Table(path, line, places, line.number), units, [])
    raise InputError(f"none of its first lines has {max(places.values()) + 1} cells, with numbers where --columns says")


def _likeness(line: Line, given: Mapping[str, tuple[str, str]]) -> tuple[int, ...]:
    """How much a line looks like the header. Of two whole ones the later is, since a comment may list the columns."""
    if _is_data(line):
        return 0, 0, 0
    named = {*map(column_name, line.cells)} & {column_name(name) for name, _ in given.values() if name}
    known = [found for found in map(meaning, line.cells) if found.quantity]
    return len(named), line.number * ({*POSITION} <= {found.part for found in known}), len(known)


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", cell))


def _is_data(line: Line) -> bool:
    return sum(map(_is_value, line.cells)) >= max(4, sum(map(bool, line.cells)) / 2)


def _is_units(line: Line) -> bool:
    units = [_unit_in(line, at) for at in range(len(line.cells))]
    known = sum(unit in SECONDS | METRES | RADIANS for unit in units)
    return bool(any(line.cells)) and known >= min(sum(map(bool, units)), 3) and not any(map(is_number, units))


def _unit_in(line: Line | None, at: int) -> str:
    return line.cells[at].strip("[]()-").lower() if line and at < len(line.cells) else ""


def _stacked(header: Line, lines: list[Line]) -> list[str]:
    """Where names repeat, as X does under Position and under Rotation, the lines above say which is which."""
    cells = header.cells
    if sum(cell.lower() == "x" for cell in cells) > 1:
        for line in lines[::-1]:
            if line.number < header.number and line.separator == header.separator:
                if len(line.cells) != len(cells) or not all(line.cells[at] for at in _axes(header)):
                    break
                cells = [f"{line.cells[at]} {cell}" if at in _axes(header) else cell for at, cell in enumerate(cells)]
    return cells


def _axes(header: Line) -> list[int]:
    return [at for at, cell in enumerate(header.cells) if meaning(cell).part in (*POSITION, "w")]


def _check_whole(places: Parts) -> None:
    for what, roles in (*ROTATIONS.items(), ("gaze", GAZE)):
        if 0 < len(missing := [role for role in roles if role not in places]) < len(roles):
            raise InputError(f"has only part of a {what}: the column {missing[0]} is missing")
