"""Plays a bag's poses, transforms, targets and gripper into a world."""

from __future__ import annotations

from array import array
from collections.abc import Iterator

import numpy as np

from ..core.errors import InputError
from ..core.options import BagTopics
from ..core.types import Array
from ..core.world import World
from ..intent.data.extraction import Recording
from ..intent.data.trials import Track
from ..intent.predictor import Event
from ..intent.session import Session
from .bags import Bag
from .messages import JOINT_STATE, NAMED_POSES, POSE, POSE_STAMPED, SCALARS, TF, TF_STATIC, deliver
from .tracks import mend_times, tidy

_BATCH = 8192
FINEST = 0.008
"""Seconds between the poses that a recording keeps. No model takes shorter steps."""


def world_topics(bag: Bag, world: World, topics: BagTopics, need_poses: bool = True) -> dict[str, str]:
    """The topics that feed the world, with their kinds."""
    kinds = {topic: TF_STATIC if topic.endswith("tf_static") else TF for topic in bag.topics([TF])}
    if world.settings.ee_frame:
        if not kinds:
            raise InputError(f"{bag.path}: has no TF; it holds {bag.contents()}")
    elif pose := bag.choose([POSE_STAMPED, POSE], topics.pose_topic, "ee_pose", "--pose-topic"):
        kinds[pose] = bag.types[pose]
    elif need_poses:
        hint = ""
        if kinds:
            for topic, received, raw in bag.messages(kinds):
                deliver(world, kinds[topic], raw, received, bag.decode)
            hint = f" To follow TF, give --ee-frame and --fixed-frame from {', '.join(world.tree.frames())}."
        raise InputError(f"{bag.path}: has no PoseStamped or Pose topic.{hint} It holds {bag.contents()}")
    if named := bag.choose([NAMED_POSES], topics.targets_topic, "targets", "--targets-topic"):
        kinds[named] = NAMED_POSES
    if topics.gripper_topic:
        grippers = [bag.choose([JOINT_STATE, *SCALARS], topics.gripper_topic, "", "")]
    else:
        grippers = [topic for topic in bag.topics([JOINT_STATE, *SCALARS]) if topic.split("/")[-1] == "gripper"]
    return kinds | {topic: bag.types[topic] for topic in grippers[:1] if topic}


def check_played(bag: Bag, world: World, any_pose: bool) -> None:
    if not any_pose:
        causes = world.missing or "; ".join(f"dropped {n} {why}" for why, n in (+world.dropped).items())
        raise InputError(f"{bag.path}: no usable pose: {causes or 'it holds ' + bag.contents()}")


def predict_bag(session: Session, bag: Bag, topics: BagTopics) -> Iterator[Event]:
    world = session.world
    kinds = world_topics(bag, world, topics)
    for topic, received, raw in bag.messages(kinds):
        if (moved := deliver(world, kinds[topic], raw, received, bag.decode)) is not None:
            session.changed(moved)
        if len(world.stamps) >= _BATCH:
            yield from session.events()
    yield from session.events()
    check_played(bag, world, session.hand is not None)


def read_recording(bag: Bag, world: World, topics: BagTopics) -> Recording:
    """Everything is timed by the hand's stamps, so that no two clocks are compared."""
    kinds = world_topics(bag, world, topics)
    parts, taken = [], 0
    openings: list[tuple[int, float]] = []
    places = {label: array("d", [0, *pose]) for label, pose in world.targets.poses.items()}
    for topic, received, raw in bag.messages(kinds):
        moved = deliver(world, kinds[topic], raw, received, bag.decode)
        row = taken + len(world.stamps)
        if world.opening is not None and (not openings or openings[-1][1] != world.opening):
            openings.append((row, world.opening))
        for label in moved or ():
            places.setdefault(label, array("d")).extend([row, *world.targets.poses.get(label, [np.nan] * 7)])
        if len(world.stamps) >= _BATCH:
            parts.append(_thinned(world, taken))
            taken = row
    kept, times, poses = map(np.concatenate, zip(*parts, _thinned(world, taken)))
    check_played(bag, world, bool(np.isfinite(poses[:, :3]).all(1).any()))
    if topics.gripper_topic and not openings:
        raise InputError(
            f"{bag.path}: {topics.gripper_topic} has no joint that is plainly the gripper's; "
            "name it with --gripper-joint"
        )
    gripper = None
    if openings:
        rows, values = map(np.array, zip(*openings))
        gripper = values[np.maximum(np.searchsorted(rows, kept, "right") - 1, 0)]
    track = tidy(Track(times, poses, gripper), world.dropped)
    seen = np.fmax.accumulate(mend_times(times))
    return Recording(
        track,
        {
            label: (seen.take(np.searchsorted(kept, history[::8]), mode="clip"), np.reshape(history, (-1, 8))[:, 1:])
            for label, history in places.items()
        },
    )


def _thinned(world: World, first: int) -> tuple[Array, Array, Array]:
    """The queued poses' rows, stamps and values. Broken ones stay, to be counted."""
    times, poses = world.take()
    before = np.r_[np.nan, times][:-1]
    spare = (times > before) & (times // FINEST == before // FINEST) & np.isfinite(poses.sum(1))
    return first + np.flatnonzero(~spare), times[~spare], poses[~spare]
