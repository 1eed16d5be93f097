"""The whole examination of a robot."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core import geometry
from ..core.errors import listing
from ..core.faults import placement_fault
from ..core.options import BagTopics, WorldSettings
from ..core.targets import Target
from ..core.world import World
from ..io.detections import MARKER_ARRAY, POSE_ARRAY
from ..io.messages import TARGETS, deliver
from ..io.selection import OWN_TOPICS
from ..io.topics import words
from .camera import check_camera
from .findings import Findings, Level
from .gripper import check_gripper
from .hand import Hand, check_hand, find_hand, sentence
from .survey import Survey

_DETECTED = {"target", "targets", "object", "objects", "detections", "detected", "tags", "aruco", "parts"}
_PLANNED = {"trajectory", "path", "plan", "waypoints", "grasps"}
_CONTROLLERS = {"target_frame", "pose_target_cmds", "equilibrium_pose", "target_pose", "command_pose"}
_WRENCH = "geometry_msgs/msg/WrenchStamped"
OUT_OF_REACH = 3.0
"""Metres."""


def examine(survey: Survey, settings: WorldSettings, topics: BagTopics, targets: Sequence[Target]) -> Findings:
    """What `settings` and `topics` name is taken as given. Raises InputError if there is no hand, or more than one."""
    found, hand = Findings(), find_hand(survey, settings, topics)
    check_hand(survey, hand, found)
    check_gripper(survey, settings, topics, hand.side, found)
    check_camera(survey, topics.image_topic, hand, found)
    _check_targets(survey, topics.targets_topic, targets, hand, found)
    if not survey.bag:
        _check_controller(survey, hand, found)
    return found


def _check_targets(survey: Survey, given: str, listed: Sequence[Target], hand: Hand, found: Findings) -> None:
    found.about("Targets")
    detectors = [survey.given(given, TARGETS)] if given else _detectors(survey)
    world, kinds = World(hand.settings, listed), hand.kinds | {topic: survey.types[topic] for topic in detectors[:1]}
    for topic, received, raw in survey.messages(kinds):
        deliver(world, kinds[topic], raw, received, survey.decode)
    if detectors:
        found.arguments["targets_topic"] = detectors[0]
        found.say(Level.OK, f"{detectors[0]}, a {survey.types[detectors[0]].split('/')[-1]}")
        if detectors[1:]:
            found.say(Level.NOTE, f"There is also {listing(detectors[1:])}; --targets-topic chooses.")
    places = world.targets.poses
    for reason in +world.dropped:
        if reason.startswith(("targets", "detections", "markers")):
            found.say(Level.NOTE if places else Level.PROBLEM, f"Dropped {reason}.")
    if unseen := [f"{target.label} ({target.frame})" for target in listed if target.label not in places]:
        found.say(Level.PROBLEM, f"TF does not join {world.frame} to {listing(unseen)}.")
    if not places:
        found.say(Level.NOTE, "None is known yet.")
        return
    found.say(Level.OK, f"They are {listing(places)}.")
    ends = np.array(list(places.values()))[:, :3]
    if (apart := geometry.distance(ends, hand.poses[-1]).min()) > OUT_OF_REACH:
        found.say(
            Level.PROBLEM, f"The nearest is {apart:.0f} m from the hand. They must be in metres, in {world.frame}."
        )
    elif survey.bag:
        found.say(Level.NOTE, sentence(placement_fault(world.take()[1][:, :3], ends, 0.1, OUT_OF_REACH)))


def _detectors(survey: Survey) -> list[str]:
    """Arrays of poses and markers are published for much else, so those must be named like objects."""
    found = [
        topic
        for topic in survey.topics(TARGETS)
        if not OWN_TOPICS.search(topic)
        and (
            survey.types[topic] not in (POSE_ARRAY, MARKER_ARRAY)
            or (words(topic) & _DETECTED and not words(topic) & _PLANNED)
        )
    ]
    return sorted(found, key=lambda topic: (survey.types[topic] == MARKER_ARRAY, "2D" in survey.types[topic]))


def _check_controller(survey: Survey, hand: Hand, found: Findings) -> None:
    """Commands for the wrong arm would be dangerous, so none of several is chosen."""
    found.about("To execute")
    controllers = hand.side.ours([topic for topic in survey.commands if topic.split("/")[-1] in _CONTROLLERS])
    if len(controllers) == 1:
        found.arguments["command_pose"] = controllers[0]
        found.say(Level.OK, f"A controller takes poses on {controllers[0]}.")
    elif controllers:
        found.say(Level.NOTE, f"Controllers take poses on {listing(controllers)}. Give this arm's as command_pose:=.")
    else:
        found.say(Level.NOTE, "No controller was seen that takes poses. Alarms and teaching need none.")
    wrenches = [topic for topic, kind in survey.types.items() if kind == _WRENCH and not words(topic) & {"target"}]
    if wrenches := hand.side.ours(wrenches):
        found.arguments["wrench"] = min(wrenches, key=lambda topic: ("base" not in words(topic), len(topic)))
        found.say(Level.OK, f"{found.arguments['wrench']} serves the force limit.")
