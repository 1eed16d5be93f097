"""Finds an arm in a TF tree."""

from __future__ import annotations

import re

from ..core import geometry
from ..core.errors import InputError, listing
from ..core.transforms import MissingTransform, TransformTree
from ..core.types import Array

_TIPS = ("tcp|grasp|grasptarget|pinch", "tool_frame|tool_tip", "end_effector|eef?", "tool0", "hand", "flange|link_?8")
"""What descriptions call the end of an arm, the nearest to the fingers first."""
_NO_TIP = re.compile(r"finger|knuckle|jaw|tag|marker|aruco|wheel|head")
_SENSOR = re.compile(r"camera|cam(?![a-z])|optical|laser|lidar")
_BASE = re.compile(r"(world|map|odom|base|base_link|base_footprint|link_?0)$")
_ARM_JOINTS = 3


def joints(tree: TransformTree, frame: str) -> int:
    """The number of moving links between the frame and its root."""
    return sum(link.stamp < float("inf") for link in tree.chain(tree.ancestors(frame)[-1], frame)[1])


def tip_rank(frame: str) -> int:
    return next(
        (rank for rank, name in enumerate(_TIPS) if re.search(f"(?<![a-z])({name})(?![a-z])", frame.lower())),
        len(_TIPS),
    )


def is_named_tip(frame: str) -> bool:
    return tip_rank(frame) < len(_TIPS)


def tips(tree: TransformTree) -> list[str]:
    """The frames that may be a hand, the likeliest first. Beside an arm, those that only a few joints move are not."""
    found = {frame: joints(tree, frame) for frame in tree.frames() if not _is_attachment(tree, frame)}
    least = _ARM_JOINTS if max(found.values(), default=0) >= _ARM_JOINTS else 1
    return sorted(
        (frame for frame in found if found[frame] >= least),
        key=lambda frame: (tip_rank(frame), -found[frame], -len(tree.ancestors(frame))),
    )


def _is_attachment(tree: TransformTree, frame: str) -> bool:
    """A finger or a sensor, or what a sensor on the arm has seen."""
    seen = any(_SENSOR.search(name.lower()) and joints(tree, name) for name in tree.ancestors(frame))
    return seen or bool(_NO_TIP.search(frame.lower()))


def has_arm(tree: TransformTree) -> bool:
    return any(joints(tree, frame) >= _ARM_JOINTS or is_named_tip(frame) for frame in tips(tree))


def only_tip(tree: TransformTree) -> str:
    """The likeliest, or "" without an arm. Raises InputError if there are two arms."""
    if not (found := tips(tree)):
        return ""
    rivals = [
        frame
        for frame in found
        if (tip_rank(frame), joints(tree, frame)) == (tip_rank(found[0]), joints(tree, found[0]))
        and (frame == found[0] or not rigidly_joined(tree, frame, found[0]))
    ]
    if len(rivals) > 1:
        raise InputError(f"TF has more than one hand; choose among {listing(rivals)} with --ee-frame")
    return found[0]


def on_one_arm(tree: TransformTree, a: str, b: str) -> bool:
    return a in tree.ancestors(b) or b in tree.ancestors(a) or rigidly_joined(tree, a, b)


def rigidly_joined(tree: TransformTree, a: str, b: str) -> bool:
    try:
        return all(link.stamp == float("inf") for side in tree.chain(a, b) for link in side)
    except MissingTransform:
        return False


def base_of(tree: TransformTree, frame: str) -> str:
    """The highest frame above it that is named like a base. A calibration may have made a camera the root."""
    above = tree.ancestors(frame)[::-1]
    return next((name for name in above[:-1] if _BASE.search(name.lower())), above[0])


def nearest_tip(tree: TransformTree, fixed: str, pose: Array) -> tuple[str, float, float] | None:
    """The hand frame that is now most like this pose, with the metres and radians between them."""
    found = []
    for frame in (likely := tips(tree)):
        inner = not is_named_tip(frame) and joints(tree, frame) < joints(tree, likely[0])
        if not inner and tree.ancestors(frame)[-1] == tree.ancestors(fixed)[-1]:
            found.append((frame, *geometry.separation(tree.lookup(fixed, frame), pose)))
    return min(found, key=lambda tip: round((tip[1] + 0.1 * tip[2]) / 0.005), default=None)
