"""What a column's name says that it holds. To understand another tool's header, add its words here."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import NamedTuple

from .tables import name_and_unit


def _table(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


def _scales(*pairs: tuple[float, str]) -> dict[str, float]:
    return {word: scale for scale, words in pairs for word in words.split()}


SECONDS = _scales(
    (1, "s sec secs second seconds"),
    (1e-3, "ms msec millis milliseconds"),
    (1e-6, "us \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s usec usecs micros microseconds"),
    (1e-9, "ns nsec nsecs nanos nanosec nanoseconds"),
    (60, "min minutes"),
)
METRES = _scales(
    (1, "m metre metres meter meters"),
    (0.01, "cm centimetres centimeters"),
    (0.001, "mm millimetre millimetres millimeter millimeters"),
    (0.0254, "in inch inches"),
)
RADIANS = _scales((1, "rad rads radian radians"), (math.pi / 180, "\N{DEGREE SIGN} deg degs degree degrees"))
_UNITS = {*SECONDS, *METRES, *RADIANS} - {"min"}

_PHRASES = {
    "o_t_ee": "matrix",  # Franka's
    "rotation_vector": "rotvec",
    "rot_vec": "rotvec",
    "axis_angle": "rotvec",
    "gaze_direction": "gaze",
    "gaze_dir": "gaze",
    "gaze_origin": "eye",
    "eye_position": "eye",
    "time_stamp": "timestamp",
    "header_stamp": "stamp",
}
_QUANTITIES = _table(
    position="position pos translation trans location loc xyz p t",
    rotation="orientation orient ori rotation rot quaternion quat euler rpy angle theta q r o",
    rotvec="rotvec rv",
    pose="pose transform matrix m",
    eye="eye",
    gaze="gaze",
)
_COMPONENTS = {"x", "y", "z", "w", "roll", "pitch", "yaw"}
_JOINED = re.compile(rf"({'|'.join(_QUANTITIES)})([xyzw])|([xyzw])(pos|rot|quat)")
_TIMES = {"t", "stamp", "timestamp", "time", "elapsed", "datetime"}
_FILLERS = {"field", "msg", "data", "pose", "transform", "transforms", "header"}
_GRIPPERS, _OPENINGS = {"gripper", "finger", "knuckle", "jaw"}, {"position", "pos", "width", "opening", "joint", "qpos"}
_OTHERS = {
    *("velocity", "vel", "v", "speed", "twist", "linear", "angular", "rate", "delta", "acceleration", "accel", "acc"),
    *("force", "torque", "wrench", "effort", "covariance", "cov", "std", "error", "err", "scale", "size"),
}
NO_HAND = {"object", "obj", "camera", "cam", "head", "marker", "tag", "aruco", "gaze", "odom", "odometry"}
HAND = {"ee", "eef", "tcp", "tool", "tool0", "hand", "effector", "endeffector", "current", "measured", "cartesian"}
COMMANDED = {"target", "desired", "des", "command", "commanded", "cmd", "goal", "ref", "setpoint", "action", "d", "c"}


class Meaning(NamedTuple):
    quantity: str
    """One of `_QUANTITIES`' values, "time", "gripper" or "unclear gripper"; empty for any other column."""
    part: str
    """Such as "x", "roll" or "12". For a time, the word that names it."""
    owner: tuple[str, ...]
    """The other words, which tell one pose from another: `actual`, `left`, a topic's name."""
    unit: str
    said: str = ""
    """The word for the quantity, which tells `tx` from `x`."""


@lru_cache(maxsize=4096)
def meaning(cell: str) -> Meaning:
    name, unit = name_and_unit(cell)
    words, unit = _words(name), unit.lower().strip("-")
    if not unit and len(words) > 1 and words[-1] in _UNITS:
        *words, unit = words
    if _OTHERS.intersection(words):
        return Meaning("", "", (), unit)
    if words and words[-1] in _TIMES | SECONDS.keys() and words != ["min"]:
        named = words[-1] in _TIMES
        return Meaning("time", words[-1] if named else "", _owner(words[:-1]), unit if named else words[-1])
    part = next((word for word in words[::-1] if word in _COMPONENTS), "")
    if not part and _GRIPPERS.intersection(words) and (len(words) == 1 or _OPENINGS.intersection(words)):
        return Meaning("gripper", "", _owner([word for word in words if word != "gripper"]), unit)
    if not part and words[:1] in (["gripper"], ["grip"]) and not {*words} & {"seq", "frame"}:
        return Meaning("unclear gripper", "", (), unit)
    if not part and len(words) > 1 and words[-1].isdigit() and _QUANTITIES.keys() & words:
        part = words[-1]
    if not part:
        return Meaning("", "", (), unit)
    del words[len(words) - 1 - words[::-1].index(part)]
    # The last plain word counts, as in pose.position.x; else the first letter, as in p_RS_R_x.
    known = [word for word in words if word in _QUANTITIES]
    plain = [word for word in known if len(word) > 1 and _QUANTITIES[word] != "pose"]
    said = next(iter(plain[::-1] or sorted(known, key=len)), "")
    quantity = _QUANTITIES.get(said, "position")
    if part in ("roll", "pitch", "yaw"):
        quantity = "rotation"
    elif quantity == "pose" and not part.isdigit():
        quantity = "" if said == "m" else "position"  # a moment
    elif said == "t" and part.isdigit():
        quantity = "pose"
    return Meaning(quantity, part, _owner([word for word in words if word not in (said, *plain)]), unit, said)


def _words(name: str) -> list[str]:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name)
    text = "_" + "_".join(re.findall(r"[^\W_]+", apart.lower())) + "_"
    for phrase, word in _PHRASES.items():
        text = text.replace(f"_{phrase}_", f"_{word}_")
    found: list[str] = []
    for word in text.strip("_").split("_"):
        found += filter(None, joined.groups() if (joined := _JOINED.fullmatch(word)) else [word])
    return found


def _owner(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word not in _FILLERS)
