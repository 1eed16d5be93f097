"""Chooses, among a header's columns, those of the hand's pose, its time, its gripper and the gaze."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.errors import InputError, listing
from .column_names import COMMANDED, HAND, NO_HAND, SECONDS, Meaning, meaning
from .tables import column_name, name_and_unit

POSITION, QUATERNION = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
ROTATION_VECTOR, EULER = ("rx", "ry", "rz"), ("roll", "pitch", "yaw")
MATRIX = tuple(f"r{row}{column}" for row in "123" for column in "123")
HOMOGENEOUS = tuple(f"m{i}" for i in range(16))
GAZE = ("eye_x", "eye_y", "eye_z", "gaze_x", "gaze_y", "gaze_z")
ROTATIONS = {"quaternion": QUATERNION, "rotation vector": ROTATION_VECTOR, "rotation": EULER, "matrix": MATRIX}
_TIME_ORDER = ("t", "stamp", "timestamp", "time", "elapsed", "datetime", "")
_OF_THREE = "rx=A,ry=B,rz=C for a rotation vector, or roll=A,pitch=B,yaw=C"

Parts = dict[str, int]
"""Columns by their part or role."""


class _Group(NamedTuple):
    quantity: str
    owner: tuple[str, ...]
    said: str


class Header:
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
        if form := next((roles for roles in ROTATIONS.values() if given.keys() & {*roles}), None):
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
