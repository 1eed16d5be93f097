"""Finds a file's header, and in it the columns of the time, the pose, the gripper and the gaze."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError, listing
from .column_names import COMMANDED, HAND, METRES, NO_HAND, RADIANS, SECONDS, Meaning, meaning
from .tables import Line, Table, column_name, first_lines, is_number, name_and_unit

POSITION, QUATERNION = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
ROTATION_VECTOR, EULER = ("rx", "ry", "rz"), ("roll", "pitch", "yaw")
MATRIX = tuple(f"r{row}{column}" for row in "123" for column in "123")
HOMOGENEOUS = tuple(f"m{i}" for i in range(16))
GAZE = ("eye_x", "eye_y", "eye_z", "gaze_x", "gaze_y", "gaze_z")
_ROTATIONS = {"quaternion": QUATERNION, "rotation vector": ROTATION_VECTOR, "rotation": EULER, "matrix": MATRIX}
_ROLES = ("t", "nsec", *POSITION, *QUATERNION, *ROTATION_VECTOR, *EULER, "gripper", *GAZE, *MATRIX)
_TIME_ORDER = ("t", "stamp", "timestamp", "time", "elapsed", "datetime", "")
_OF_THREE = "rx=A,ry=B,rz=C for a rotation vector, or roll=A,pitch=B,yaw=C"
_HINT = "such as --columns t=1,x=2,y=3,z=4,qx=5,qy=6,qz=7,qw=8"

Parts = dict[str, int]
"""Columns by their part or role."""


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
    header = _Header(_stacked(best, lines))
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
    for what, roles in (*_ROTATIONS.items(), ("gaze", GAZE)):
        if 0 < len(missing := [role for role in roles if role not in places]) < len(roles):
            raise InputError(f"has only part of a {what}: the column {missing[0]} is missing")


class _Group(NamedTuple):
    quantity: str
    owner: tuple[str, ...]
    said: str


class _Header:
    def __init__(self, cells: list[str]) -> None:
        self._cells, self.meanings, self.unread = cells, list(map(meaning, cells)), list[str]()
        self._owner: tuple[str, ...] = ()
        self._groups: dict[_Group, Parts] = defaultdict(dict)
        self._twice: dict[int, int] = {}
        for at, (quantity, part, owner, _, said) in enumerate(self.meanings):
            if (first := self._groups[_Group(quantity, owner, said)].setdefault(part, at)) != at:
                self._twice[first] = at

    def names(self, places: Sequence[int] = ()) -> str:
        return listing(self._cells[at][:50] for at in places or range(len(self._cells)))

    def place(self, name: str) -> int:
        """Of the column that --columns means."""
        if name.isdecimal() and int(name) <= len(self._cells):
            return int(name) - 1
        alike = [at for at, cell in enumerate(self._cells) if column_name(cell) == column_name(name.lstrip("#%"))]
        if len(exact := [at for at in alike if name_and_unit(self._cells[at])[0] == name] or alike) != 1:
            raise InputError(f"--columns names '{name}', and {len(exact)} columns are named so; found {self.names()}")
        return exact[0]

    def texts(self, labelled: Mapping[str, Sequence[str]]) -> Parts:
        names, places = list(map(column_name, self._cells)), {}
        for role, choices in labelled.items():
            if name := next((name for name in choices if name in names), ""):
                if names.count(name) > 1:
                    raise InputError(f"there are two columns named '{name}'")
                places[role] = names.index(name)
        return places

    def pose(self, given: Parts, settable: bool) -> Parts:
        """The hand's position, and the orientation that belongs to it. The plain names win over all others."""
        positions = [(key, parts) for key, found in self._groups.items() if (parts := self._position(key, found))]
        if "x" in given:
            positions = [(key, parts) for key, parts in positions if given["x"] in parts.values()]
            self._owner = self.meanings[given["x"]].owner
        else:
            own = [(key, parts) for key, parts in positions if not NO_HAND & {*key.owner}]
            plain = [(key, parts) for key, parts in own if key == _Group("position", (), "")]
            measured = [(key, parts) for key, parts in own if not COMMANDED & {*key.owner}]
            likely = plain or [(key, parts) for key, parts in measured if HAND & {*key.owner}] or measured or own
            if len(likely) != 1 and positions:
                firsts = self.names([min(parts.values()) for _, parts in likely or positions])
                how = "choose with --columns x=NAME" if settable else "name the right one x, y, z"
                raise InputError(f"has {'several positions' if likely else 'only another position'} ({firsts}); {how}")
            self._owner, positions = likely[0][0].owner if likely else (), likely
        places = positions[0][1] if positions else {}
        if len(places) <= len(POSITION):
            # Its name may be shorter, as in ee_x beside qx, unless that name is another position's.
            others = {key.owner for key, found in self._groups.items() if self._position(key, found)}
            shorter = sorted({key.owner for key in self._groups if {*key.owner} < {*self._owner}} - others)
            places |= next(filter(None, map(self._orientation, (self._owner, *shorter[::-1]))), {})
        if form := next((roles for roles in _ROTATIONS.values() if given.keys() & {*roles}), None):
            places, self.unread = {role: at for role, at in places.items() if role in (*POSITION, *form)}, []
        if twice := [at for role, at in places.items() if at in self._twice and role not in given]:
            raise InputError(
                f"there are two columns named '{column_name(self._cells[twice[0]])}', "
                f"numbers {twice[0] + 1} and {self._twice[twice[0]] + 1}" + "; choose with --columns" * settable
            )
        return places

    def _position(self, key: _Group, parts: Parts) -> Parts:
        indexed, (quantity, owner, said) = _indexed(parts), key
        if quantity == "position" and parts.keys() >= {*POSITION}:
            torque = said == "t" and "fx" in map(column_name, self._cells)
            return {} if torque else {axis: parts[axis] for axis in POSITION}
        if quantity == "position" and len(indexed) in (3, 6) and (len(indexed) == 3 or HAND & {*owner}):
            return {} if "joint" in owner or not owner else dict(zip(POSITION, indexed))
        if quantity == "pose" and len(indexed) == 16 and owner not in [("f", "ee"), ("ee", "k")]:
            return dict(zip(HOMOGENEOUS, indexed))
        if quantity == "pose" and len(indexed) in (6, 7):  # Universal Robots' TCP pose has a rotation vector
            return dict(zip(POSITION + ROTATION_VECTOR * (len(indexed) == 6 and "tcp" in owner), indexed))
        return {}

    def _orientation(self, owner: tuple[str, ...]) -> Parts:
        groups = sorted((key for key in self._groups if key.owner == owner), key=lambda key: key.said != "q")
        forms = [form for key in groups if (form := _rotation(key, self._groups[key]))]
        if forms:
            return min(forms, key=lambda form: "qw" not in form)
        for key in groups:
            parts = self._groups[key]
            unclear = (
                [*parts.values()]
                if key.quantity == "rotation"
                else _indexed(parts)[3:]
                if self._position(key, parts)
                else []
            )
            if key.quantity == "rotation" and any(column_name(self._cells[at]) in QUATERNION for at in unclear):
                return {f"q{axis}": parts[axis] for axis in "xyzw" if axis in parts}
            if how := {3: _OF_THREE, 4: "qx=A,qy=B,qz=C,qw=D"}.get(len(unclear)):
                self.unread.append(
                    f"left out the columns {self.names(unclear)}, which do not say what form of rotation they are; "
                    f"to use them, give --columns {how}"
                )
        return {}

    def others(self, given: Parts) -> Parts:
        """The times, the gripper and the gaze."""
        places = {} if "t" in given else self._times()
        grippers = [at for at, found in enumerate(self.meanings) if found.quantity == "gripper"]
        if grippers:
            places["gripper"] = min(grippers, key=lambda at: self._strangeness(self.meanings[at]))
        elif "gripper" not in given and (unclear := self._groups.get(_Group("unclear gripper", (), ""))):
            name = self.names([*unclear.values()])
            self.unread.append(f"left out the column {name}; if it is the opening, give --columns gripper={name}")
        gaze = {
            f"{key.quantity}_{axis}": at
            for key, parts in self._groups.items()
            for axis, at in parts.items()
            if not key.owner and f"{key.quantity}_{axis}" in GAZE
        }
        if gaze and not gaze.keys() | given.keys() >= {*GAZE}:
            self.unread.append(f"left out {self.names([*gaze.values()])}: a gaze needs all of {listing(GAZE)}")
            return places
        return places | gaze

    def _strangeness(self, gripper: Meaning) -> tuple[bool, bool, int]:
        return bool(gripper.owner), bool(COMMANDED & {*gripper.owner}), -len({*gripper.owner} & {*self._owner})

    def _times(self) -> Parts:
        """The pose's own stamp before any other time. Whole seconds may have their nanoseconds in the next column."""
        times = {at: found for at, found in enumerate(self.meanings) if found.quantity == "time"}
        fractions = {
            at - 1: at
            for at, found in times.items()
            if SECONDS.get(found.unit, 1) < 1
            and (whole := times.get(at - 1))
            and whole[:3] == found[:3]
            and SECONDS.get(whole.unit) == 1
        }
        whole_times = [at for at in times if at not in fractions.values()]
        own = [at for at in whole_times if times[at].owner in ((), self._owner)]
        if len(whole_times) > 1 and not own:
            raise InputError(f"has several times ({self.names(whole_times)}); choose with --columns t=NAME")
        order = sorted(own or whole_times, key=lambda at: _TIME_ORDER.index(times[at].part))
        if len(order) > 1 and times[order[0]] == times[order[1]]:
            raise InputError(f"there are two columns named '{self.names(order[:1])}'; choose with --columns t=NUMBER")
        places = dict(zip(("t", "received") if order and times[order[0]].part == "stamp" else "t", order))
        return places | ({"nsec": fractions[order[0]]} if order and order[0] in fractions else {})


def _rotation(key: _Group, parts: Parts) -> Parts:
    """The roles of a group of columns that plainly is a rotation."""
    if key.quantity == "rotvec":
        axes = [parts[axis] for axis in POSITION if axis in parts] or _indexed(parts)
        return dict(zip(ROTATION_VECTOR, axes)) if len(axes) == 3 else {}
    if key.quantity != "rotation":
        return {}
    if parts.keys() >= {*POSITION} and (scalar := parts.get("w", parts.get("0"))) is not None:
        return dict(zip(QUATERNION, [*(parts[axis] for axis in POSITION), scalar]))
    if parts.keys() >= {*EULER}:
        return {role: parts[role] for role in EULER}
    by_rows = [*parts] in ([f"{i + first}{j + first}" for i in range(3) for j in range(3)] for first in (0, 1))
    return dict(zip(MATRIX, parts.values())) if by_rows else {}


def _indexed(parts: Parts) -> list[int]:
    return [parts[part] for part in sorted(filter(str.isdecimal, parts), key=int)]
