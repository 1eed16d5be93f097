"""Chooses a bag's topics for the hand, TF, the targets, the gripper and the camera, and checks the hand's."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from struct import error as CutShort
from typing import NamedTuple

import numpy as np

from ..core import faults
from ..core.errors import InputError, listing, warn
from ..core.gripper import given_range
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..core.world import World
from . import messages
from .column_names import HAND
from .images import IMAGES, REPUBLISH, is_depth_or_mono
from .messages import GRIPPERS, POSE, POSE_STAMPED, POSES, TARGETS, TF, TF_STATIC, deliver
from .topics import Topics, named, words

SAMPLE = 10.0
"""Seconds at a bag's start in which its set-up is checked."""
_VIDEO = re.compile(r"ffmpeg|theora|video|h26[45]", re.IGNORECASE)
OWN_TOPICS = re.compile(r"(^|/)(intent|monitor|executor|handover|locator|simulator)/\w+$")


class Sample(NamedTuple):
    world: World
    times: Array
    poses: Array
    received: Array


def has_poses(bag: Topics, settings: WorldSettings, topics: BagTopics) -> bool:
    return bool(settings.ee_frame or topics.pose_topic or _pose_topics(bag, None))


def world_topics(bag: Topics, world: World, topics: BagTopics) -> dict[str, str]:
    """The topics that feed the world, with their kinds. If the hand's stamps are wrong, the world will ignore them."""
    gaze = bag.given(topics.gaze_topic, [POSE_STAMPED]) if topics.gaze_topic else _gaze_topic(bag, topics)
    pose = ""
    if not world.settings.ee_frame:
        found = [bag.given(topics.pose_topic, POSES)] if topics.pose_topic else _pose_topics(bag, gaze)
        pose = bag.only(found, "--pose-topic") or ""
    kinds = tf_topics(bag, topics.tf_topic, pose) | ({pose: bag.types[pose]} if pose else {})
    if not (pose or world.settings.ee_frame):
        frames = sample(bag, kinds, World(world.settings)).world.tree.frames()
        hint = f" To follow TF, give --ee-frame and --fixed-frame from {', '.join(frames)}." if frames else ""
        raise InputError(
            f"{bag.name}: has no topic that is plainly the hand's pose; --pose-topic names one.{hint} "
            f"It holds {bag.contents()}"
        )
    if not kinds:
        raise InputError(f"{bag.name}: has no TF; it holds {bag.contents()}")
    _check_hand(bag, kinds, world)
    others = [
        _targets_topic(bag, topics, pose, world),
        bag.given(topics.gripper_topic, GRIPPERS)
        if topics.gripper_topic
        else bag.only(_beside(named(bag.topics(GRIPPERS), "gripper"), pose or topics.tf_topic), "--gripper-topic"),
        *bag.topics([messages.TARGET_STATES, messages.KEYFRAME_EVENT, messages.CONTROL_STATE]),
    ]
    for topic in {*others} & {*bag.topics([messages.BOOL])}:
        _check_switch(bag, str(topic), world)
    return kinds | {topic: bag.types[topic] for topic in others if topic} | ({gaze: messages.GAZE} if gaze else {})


def _gaze_topic(bag: Topics, topics: BagTopics) -> str | None:
    found = named(bag.topics([POSE_STAMPED]), "gaze")
    return next((topic for topic in found if topic.lstrip("/") != topics.pose_topic.lstrip("/")), None)


def _pose_topics(bag: Topics, gaze: str | None) -> list[str]:
    """Odometry and transforms are published for much else, so beside TF they must be named like a hand."""
    found = [topic for topic in bag.topics(POSES) if topic != gaze]
    plain = [topic for topic in found if bag.types[topic] in (POSE_STAMPED, POSE)]
    hands = [topic for topic in found if words(topic) & HAND]
    moving = [topic for topic in bag.topics([TF]) if not topic.endswith("tf_static")]
    return named(found, "ee_pose") or plain or hands or ([] if moving else found)


def _check_switch(bag: Topics, topic: str, world: World) -> None:
    """A Bool that is true at the start and for most of the time means open."""
    values = [bag.decode(raw, messages.BOOL).data for _, _, raw in bag.messages([topic])]
    if values[0] and np.mean(values) >= 0.5 and not given_range(world.settings):
        warn(f"{bag.name}: took true on {topic} for open; --gripper-open 0 --gripper-closed 1 turns that round")
        world.settings = replace(world.settings, gripper_open=1.0, gripper_closed=0.0)


def _targets_topic(bag: Topics, topics: BagTopics, pose: str, world: World) -> str | None:
    if topics.targets_topic:
        return bag.given(topics.targets_topic, TARGETS)
    found = [topic for topic in bag.topics(TARGETS) if not OWN_TOPICS.search(topic)]
    likely = named(found, "targets") or bag.topics([messages.NAMED_POSES])
    if not (likely or world.targets.kinds) and len(found) == 1:
        warn(f"{bag.name}: took the targets from {found[0]}")
        return found[0]
    return bag.only(_beside(likely, pose), "--targets-topic")


def _namespace(topic: str) -> str:
    return "/" + "".join(f"{part}/" for part in topic.strip("/").split("/")[:-1])


def _beside(found: list[str], topic: str) -> list[str]:
    """Those in the innermost namespace that holds `topic` too; all, if there is none."""
    shared = [other for other in found if topic and _namespace(topic).startswith(_namespace(other))]
    deepest = max(map(_namespace, shared), key=len, default="")
    return [other for other in shared if _namespace(other) == deepest] or found


def tf_topics(bag: Topics, given: str, pose: str = "") -> dict[str, str]:
    """With their kinds. Topics whose frames have the same names are different robots', and are not merged."""
    found = bag.topics([TF])
    moving = [topic for topic in found if not topic.endswith("tf_static")]
    rivals = _rivals(bag, moving) if len(moving) > 1 else []
    if given or rivals:
        chosen = bag.given(given, [TF]) if given else bag.only(_beside(rivals, pose), "--tf-topic") or ""
        others = {*rivals} - {chosen}
        found = [topic for topic in found if topic.removesuffix("_static") not in others]
    return {topic: TF_STATIC if topic.endswith("tf_static") else TF for topic in found}


def _rivals(bag: Topics, topics: list[str]) -> list[str]:
    sources = defaultdict(set)
    for topic in topics:
        for _, _, raw in islice(bag.messages([topic]), 2000):
            with suppress(CutShort, IndexError):
                for link in messages.transforms(raw):
                    sources[link.child].add(topic)
    return sorted({topic for shared in sources.values() if len(shared) > 1 for topic in shared})


def sample(bag: Topics, kinds: dict[str, str], world: World, seconds: float = SAMPLE) -> Sample:
    """Plays these topics into a new world, until the hand has been followed for so long."""
    received: list[float] = []
    for topic, time, raw in bag.messages(kinds):
        deliver(world, kinds[topic], raw, time, bag.decode)
        received += [time] * (len(world.stamps) - len(received))
        if received and (time > received[0] + seconds or len(received) > 50_000):
            break
    return Sample(world, *world.take(), np.array(received))


def _check_hand(bag: Topics, kinds: dict[str, str], world: World) -> None:
    _, times, poses, received = sample(bag, kinds, World(world.settings, frame=world.frame))
    if fault := faults.source_fault(poses):
        raise InputError(f"{bag.name}: {fault}")
    if fault := faults.quaternion_fault(poses):
        warn(f"{bag.name}: {fault}")
    moved = np.diff(poses[:, :3], axis=0, prepend=np.nan).any(1)  # a paused simulator repeats its pose and its stamp
    if fault := faults.stamp_fault(times[moved], poses[moved], received[moved]):
        if world.settings.ignore_stamps or faults.stamp_fault(received[moved], poses[moved]):
            raise InputError(f"{bag.name}: {fault}, and the times of receipt are no better")
        warn(f"{bag.name}: {fault}; took the times of receipt instead")
        world.settings = replace(world.settings, ignore_stamps=True)


def colour_cameras(bag: Topics) -> list[str]:
    """Without depth, the monitor's overlay, and the compressed copy of a raw topic."""
    found = [topic for topic in bag.topics(IMAGES) if not OWN_TOPICS.search(topic)]
    found = [topic for topic in found if not is_depth_or_mono(bag.first(topic))]
    return [topic for topic in found if topic.rpartition("/")[0] not in found]


def unreadable_cameras(bag: Topics) -> str:
    """Why the topics that look like a camera's cannot be used, if there are any."""
    if videos := [f"{topic} is a {kind}" for topic, kind in bag.types.items() if _VIDEO.search(kind)]:
        return f"{listing(videos)}, a video codec that cannot be decoded; {REPUBLISH}"
    others = [topic for topic in bag.topics(IMAGES) if not OWN_TOPICS.search(topic)]
    return f"{listing(others)} is depth or mono, but the monitor needs colour" if others else ""


def camera_topic(bag: Topics, topics: BagTopics, needed: bool) -> str | None:
    if topics.image_topic:
        return bag.given(topics.image_topic, IMAGES)
    if found := colour_cameras(bag):
        return bag.only(named(found, "image") or found, "--image-topic")
    cause = unreadable_cameras(bag)
    if needed and (cause or not bag.topics([*POSES, TF])):
        raise InputError(f"{bag.name}: has no camera topic that can be read: {cause or 'it holds ' + bag.contents()}")
    if cause:
        warn(f"{bag.name}: passed over its images: {cause}")
    return None
