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
from ..core.gripper import GripperRange, extremes, given_range
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..io.column_names import COMMANDED
from ..io.messages import BOOL, GRIPPERS, JOINT_STATE
from .findings import Findings, Level, words
from .survey import DESCRIPTION, GRIPPER_WORDS, Survey

_KNOWN = {  # from the makers' descriptions
    r"(panda|fr3\w*|fer)_finger_joint1$": ("a Franka Hand", GripperRange(0.039, 0.0)),
    r"robotiq_85_left_knuckle_joint$": ("a Robotiq 2F-85", GripperRange(0.0, 0.79)),
}
"""Franka's driver refuses a goal over the width that it measured when homing, which is a little under 0.04."""
_AGAIN = "run doctor again, start with the gripper open, and close it on nothing meanwhile"


class Joint(NamedTuple):
    topic: str
    name: str
    """Empty on a topic of plain values."""
    positions: Array


def check_gripper(survey: Survey, settings: WorldSettings, topics: BagTopics, hand: str, found: Findings) -> None:
    """`hand` is the name of the hand's topic or frame, which tells two arms' grippers apart."""
    found.about("Gripper")
    described = _described_joints(survey)
    if not (joints := _joints(survey, settings.gripper_joint, topics.gripper_topic)):
        found.say(
            Level.NOTE,
            "None was found, so a stop at a target counts as a grasp. --gripper-topic and --gripper-joint name one.",
        )
        return

    def unlikeliness(joint: Joint) -> tuple[object, ...]:
        names = words(joint.topic) | words(joint.name)
        follows = joint.name in described and described[joint.name].find("mimic") is not None
        return bool(names & COMMANDED), follows, not _known(joint.name), -len(names & words(hand) & _sides(joints))

    best = min(map(unlikeliness, joints))
    joints = [joint for joint in joints if unlikeliness(joint) == best]
    joint = min(joints, key=lambda joint: (not GRIPPER_WORDS.search(joint.topic), -np.ptp(_or_zero(joint.positions))))
    found.arguments["gripper"] = joint.topic
    found.parameters |= {"gripper_joint": joint.name} if joint.name else {}
    source = f"{joint.name} on {joint.topic}" if joint.name else joint.topic
    found.say(Level.OK, f"{source}, a {survey.types[joint.topic].split('/')[-1]}{survey.quality(joint.topic)}")
    if others := sorted({other.name or other.topic for other in joints} - {joint.name or joint.topic}):
        found.say(Level.NOTE, f"It could also be {listing(others)}; --gripper-topic and --gripper-joint choose.")
    if survey.types[joint.topic] == BOOL and not given_range(settings):
        if joint.positions[:1].any():
            found.say(Level.NOTE, "It starts as true. If that means open, give --gripper-open 1 --gripper-closed 0.")
        found.say(Level.OK, "True means that it holds something.")
    else:
        _check_range(joint, settings, described.get(joint.name), found)
    _check_action(survey, joint, found)


def _or_zero(positions: Array) -> Array:
    return positions if len(positions) else np.zeros(1)


def _sides(joints: list[Joint]) -> set[str]:
    """The words that are not in every joint's name or topic."""
    names = [words(joint.topic) | words(joint.name) for joint in joints]
    return set.union(*names) - set.intersection(*names)


def _joints(survey: Survey, name: str, given: str) -> list[Joint]:
    joints, others = [], set[str]()
    for topic in [survey.given(given, GRIPPERS)] if given else [t for t in survey.types if survey.types[t] in GRIPPERS]:
        values: dict[str, list[float]] = defaultdict(list)
        named = bool(given or GRIPPER_WORDS.search(topic.lower()))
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
    """The first of these that fits the readings: what was given, a known gripper's, the URDF's limits, the readings."""
    seen = list(extremes(joint.positions)) if len(joint.positions) else []
    start = float(np.median(joint.positions[:5])) if seen else math.nan

    def open_at_start(low: float, high: float) -> GripperRange:
        return GripperRange(low, high) if start - low < high - start else GripperRange(high, low)

    choices = [("as you gave it", given)] if (given := given_range(settings)) else []
    if known := _known(joint.name):
        choices.append((f"as {known[0]} has it", known[1]))
    if seen and described is not None and (limit := described.find("limit")) is not None:
        with suppress(ValueError):
            limits = open_at_start(float(limit.get("lower", 0)), float(limit.get("upper", 0)))
            choices.append(("by the robot's description, if it was open at the start", limits))
    if seen and seen[1] - seen[0] > max(0.002, 0.2 * max(map(abs, seen))):
        choices.append(("as it moved, if it was open at the start and closed all the way", open_at_start(*seen)))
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


def _check_action(survey: Survey, joint: Joint, found: Findings) -> None:
    actions = [
        name
        for name, kind in sorted(survey.actions.items())
        if kind.endswith("GripperCommand") and not words(name) & {"operator", "executor"}
    ]
    if actions:
        action = max(actions, key=lambda name: len(words(name) & (words(joint.topic) | words(joint.name))))
        found.arguments["gripper_cmd"] = action
        found.say(Level.OK, f"Its action is {action}, a {survey.actions[action].split('/')[-1]}.")
    elif not survey.bag:
        found.say(Level.NOTE, "Nothing serves a GripperCommand or a ParallelGripperCommand, so skills cannot work it.")
