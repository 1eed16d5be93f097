"""Finds the gripper's joint, its range and direction, and its action."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from ..core.errors import InputError, listing
from ..core.gripper import CHANGE, JOINT_RANGE, GripperRange, extremes, given_range
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..io.column_names import COMMANDED
from ..io.messages import BOOL, GRIPPERS, JOINT_STATE
from ..io.topics import words
from .findings import Findings, Level
from .sides import Side
from .survey import DESCRIPTION, GRIPPER_WORDS, Survey

_KNOWN = {  # from the makers' descriptions
    r"(panda|fr3\w*|fer)_finger_joint1$": ("a Franka Hand", GripperRange(0.039, 0.0)),
    r"robotiq_85_left_knuckle_joint$": ("a Robotiq 2F-85", GripperRange(0.0, 0.79)),
}
"""Franka's driver refuses a goal over the width that it measured when homing, which is a little under 0.04."""
_NO_OPENING = {"force", "effort", "current", "torque", "speed", "velocity", "ready", "error", "fault", "temperature"}
_AGAIN = "run doctor again, start with the gripper open, and close it on nothing meanwhile"


class Joint(NamedTuple):
    topic: str
    name: str
    """Empty on a topic of plain values."""
    positions: Array


def check_gripper(survey: Survey, settings: WorldSettings, topics: BagTopics, side: Side, found: Findings) -> None:
    found.about("Gripper")
    described = _described_joints(survey)
    by_name = {
        f"{each.topic} {each.name}": each for each in _joints(survey, settings.gripper_joint, topics.gripper_topic)
    }
    chosen = settings.gripper_joint or topics.gripper_topic
    if not (joints := [by_name[name] for name in side.ours(list(by_name)) or (by_name if chosen else [])]):
        found.say(
            Level.NOTE,
            "None was found, so a stop at a target counts as a grasp. --gripper-topic and --gripper-joint name one.",
        )
        return

    def unlikeliness(joint: Joint) -> tuple[bool, ...]:
        follows = joint.name in described and described[joint.name].find("mimic") is not None
        commanded = bool((words(joint.topic) | words(joint.name)) & COMMANDED)
        return commanded, follows, not _known(joint.name), not joint.name, len({*joint.positions}) < 2

    joints = [joint for joint in joints if unlikeliness(joint) == min(map(unlikeliness, joints))]
    joint = min(joints, key=lambda joint: not GRIPPER_WORDS.search(joint.topic))
    found.arguments["gripper"] = joint.topic
    found.parameters |= {"gripper_joint": joint.name} if joint.name else {}
    source = f"{joint.name} on {joint.topic}" if joint.name else joint.topic
    found.say(Level.OK, f"{source}, a {survey.types[joint.topic].split('/')[-1]}{survey.quality(joint.topic)}")
    if others := sorted({other.name or other.topic for other in joints} - {joint.name or joint.topic}):
        found.say(Level.NOTE, f"It could also be {listing(others)}; --gripper-topic and --gripper-joint choose.")
    if survey.types[joint.topic] == BOOL and not given_range(settings):
        if joint.positions[:1].any():
            found.parameters |= {"gripper_open": 1.0, "gripper_closed": 0.0}
        meaning = "is open, as it was at the start" if joint.positions[:1].any() else "holds something"
        found.say(Level.OK, f"True means that it {meaning}.")
    else:
        _check_range(joint, settings, described.get(joint.name), found)
    _check_action(survey, side, found)


def _joints(survey: Survey, name: str, given: str) -> list[Joint]:
    joints, others = [], set[str]()
    for topic in [survey.given(given, GRIPPERS)] if given else [t for t in survey.types if survey.types[t] in GRIPPERS]:
        values: dict[str, list[float]] = defaultdict(list)
        named = bool(given or (GRIPPER_WORDS.search(topic.lower()) and not words(topic) & _NO_OPENING))
        for _, _, raw in survey.messages([topic]):
            message = survey.decode(raw, survey.types[topic])
            pairs = zip(message.name, message.position) if hasattr(message, "name") else [("", message.data)]
            for joint, position in pairs:
                values[joint] += [float(position)] * math.isfinite(position)
        if named and survey.types[topic] != JOINT_STATE:  # it may be published only when it changes
            values.setdefault("", [])
        others |= values.keys()
        joints += [
            Joint(topic, joint, np.array(positions))
            for joint, positions in values.items()
            if (joint == name if name else GRIPPER_WORDS.search(joint.lower()) or (named and len(values) <= 2))
        ]
    if (name or given) and not joints:
        wanted = f"named '{name}'" if name else "that is plainly the gripper's"
        raise InputError(f"there is no joint {wanted}; name one of {listing(sorted(others), 40)} with --gripper-joint")
    return joints


def _known(name: str) -> tuple[str, GripperRange] | None:
    return next((known for pattern, known in _KNOWN.items() if re.search(pattern, name)), None)


def _described_joints(survey: Survey) -> dict[str, ElementTree.Element]:
    """Those of the URDF on robot_description."""
    joints: dict[str, ElementTree.Element] = {}
    for topic in survey.topics([DESCRIPTION]):
        with suppress(ElementTree.ParseError):
            joints |= {
                joint.get("name", ""): joint for joint in ElementTree.XML(survey.first(topic).data).findall("joint")
            }
    return joints


def _check_range(joint: Joint, settings: WorldSettings, described: ElementTree.Element | None, found: Findings) -> None:
    """The first of these that fits the readings: what was given, a known gripper's, the URDF's limits, the
    readings, and the default.
    """
    seen = list(extremes(joint.positions)) if len(joint.positions) else []
    start = float(np.median(joint.positions[:5])) if seen else math.nan

    moved = bool(seen) and seen[1] - seen[0] > max(0.002, 0.2 * max(map(abs, seen)))

    def open_at_start(low: float, high: float) -> GripperRange:
        """If it moved, it closed away from where it started, which may be only half open."""
        middle = np.mean(seen if moved else [low, high])
        return GripperRange(low, high) if start < middle else GripperRange(high, low)

    choices = [("as you gave it", given)] if (given := given_range(settings)) else []
    if known := _known(joint.name):
        choices.append((f"as {known[0]} has it", known[1]))
    if seen and described is not None and (limit := described.find("limit")) is not None:
        with suppress(ValueError):
            limits = open_at_start(float(limit.get("lower", 0)), float(limit.get("upper", 0)))
            choices.append(("by the robot's description, if it was open at the start", limits))
    if moved:
        choices.append(("as it moved, if it was open at the start and closed all the way", open_at_start(*seen)))
    if abs(JOINT_RANGE.opening(start) - 1) < CHANGE:
        choices.append(("the usual one, if it is open now", JOINT_RANGE))
    if given and not given.contains(*seen):
        found.say(Level.PROBLEM, f"It moves from {seen[0]:.3g} to {seen[1]:.3g}, outside the given range of {given}.")
    if fitting := next((choice for choice in choices if choice[1].contains(*seen)), None):
        why, ends = fitting
        found.parameters |= {"gripper_open": float(f"{ends.open:.4g}"), "gripper_closed": float(f"{ends.closed:.4g}")}
        found.say(Level.OK, f"Its range is {ends.open:.4g} open to {ends.closed:.4g} closed, {why}.")
    else:
        found.arguments.pop("gripper")
        state = f"It stayed at {start:.3g}" if seen else "It sent nothing"
        found.say(Level.PROBLEM, f"{state}, so its range is not known, and it is left out. To use it, {_AGAIN}.")


def _check_action(survey: Survey, side: Side, found: Findings) -> None:
    served = [name for name, kind in sorted(survey.actions.items()) if kind.endswith("GripperCommand")]
    actions = side.ours([name for name in served if not words(name) & {"operator", "executor"}])
    if len(actions) == 1:
        found.arguments["gripper_cmd"] = actions[0]
        found.say(Level.OK, f"Its action is {actions[0]}, a {survey.actions[actions[0]].split('/')[-1]}.")
    elif actions:
        found.say(Level.NOTE, f"Its action is one of {listing(actions)}. To execute, give it as gripper_cmd:=.")
    elif not survey.bag:
        found.say(Level.NOTE, "Nothing serves a GripperCommand or a ParallelGripperCommand, so skills cannot work it.")
