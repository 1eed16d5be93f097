"""Plays a bag's poses, transforms, targets and gripper into a world."""

from __future__ import annotations

from array import array
from collections.abc import Iterator

import numpy as np

from ..core.errors import InputError, listing
from ..core.faults import stamp_fault
from ..core.gripper import estimate_range, given_range
from ..core.options import BagTopics
from ..core.types import Array
from ..core.world import World
from ..intent.data.recordings import Recording
from ..intent.data.trials import Track
from ..intent.predictor import Event
from ..intent.session import Session
from .bags import Bag
from .messages import GRIPPERS, deliver
from .selection import world_topics
from .tracks import mend_times, tidy

_BATCH = 8192
MIN_INTERVAL = 0.008
"""Seconds between the poses that a recording keeps. No model takes shorter steps."""


def check_played(bag: Bag, world: World, any_pose: bool) -> None:
    if not any_pose:
        causes = world.missing or "; ".join(f"dropped {n} {why}" for why, n in (+world.dropped).items())
        raise InputError(f"{bag.name}: no usable pose: {causes or 'it holds ' + bag.contents()}")


def predict_bag(session: Session, bag: Bag, topics: BagTopics) -> Iterator[Event]:
    world = session.world
    kinds = world_topics(bag, world, topics)
    if len(positions := _gripper_positions(bag, World(world.settings), kinds, topics)):
        session.gripper.range = estimate_range(positions, given_range(world.settings), session.gripper.range)
    for topic, received, raw in bag.messages(kinds):
        if (moved := deliver(world, kinds[topic], raw, received, bag.decode)) is not None:
            session.changed(moved)
        if len(world.stamps) >= _BATCH:
            yield from session.events()
    yield from session.events()
    check_played(bag, world, session.hand is not None)


def _gripper_positions(bag: Bag, world: World, kinds: dict[str, str], topics: BagTopics) -> Array:
    """The first of the gripper's readings in each 10th of a second, which is enough to check its range."""
    positions, due = array("d"), -np.inf
    for topic, received, raw in bag.messages([topic for topic in kinds if kinds[topic] in GRIPPERS]):
        if received >= due:
            world.gripper = None
            deliver(world, kinds[topic], raw, received, bag.decode)
            if world.gripper:
                positions.append(world.gripper.position)
                due = received + 0.1
    _check_gripper_found(bag, world, topics, bool(positions))
    return np.array(positions)


def _check_gripper_found(bag: Bag, world: World, topics: BagTopics, found: bool) -> None:
    if not found and (topics.gripper_topic or world.joint_names):
        wanted = f"named '{joint}'" if (joint := world.settings.gripper_joint) else "that is plainly the gripper's"
        raise InputError(
            f"{bag.name}: the gripper's topic has no joint {wanted}; "
            f"name one of {listing(world.joint_names)} with --gripper-joint"
        )


def read_recording(bag: Bag, world: World, topics: BagTopics) -> Recording:
    """Everything is timed by the hand's stamps, so that no two clocks are compared. The track's gripper has
    the joint's positions."""
    kinds = world_topics(bag, world, topics)
    parts, taken = [], 0
    positions: list[tuple[int, float]] = []
    places = {label: array("d", [0, *pose]) for label, pose in world.targets.poses.items()}
    handed_over: list[int] = []
    for topic, received, raw in bag.messages(kinds):
        moved = deliver(world, kinds[topic], raw, received, bag.decode)
        row = taken + len(world.stamps)
        if bool(world.drivers) != len(handed_over) % 2:
            handed_over.append(row)
        if world.gripper and (not positions or positions[-1][1] != world.gripper.position):
            positions.append((row, world.gripper.position))
        for label in moved or ():
            places.setdefault(label, array("d")).extend([row, *world.targets.poses.get(label, [np.nan] * 7)])
        if len(world.stamps) >= _BATCH:
            parts.append(_thinned(world, taken))
            taken = row
    kept, times, poses, gaze = map(np.concatenate, zip(*parts, _thinned(world, taken)))
    check_played(bag, world, bool(np.isfinite(poses[:, :3]).all(1).any()))
    _check_gripper_found(bag, world, topics, bool(positions))
    if fault := stamp_fault(times, poses):
        raise InputError(f"{fault}; --ignore-stamps takes the times of receipt instead")
    gripper = None
    if positions:
        rows, values = map(np.array, zip(*positions))
        gripper = values[np.maximum(np.searchsorted(rows, kept, "right") - 1, 0)]
    track = tidy(Track(times, poses, gripper, gaze if np.isfinite(gaze).any() else None), world.dropped)
    seen = np.fmax.accumulate(mend_times(times))
    return Recording(
        track,
        {
            label: (seen.take(np.searchsorted(kept, history[::8]), mode="clip"), np.reshape(history, (-1, 8))[:, 1:])
            for label, history in places.items()
        },
        world.targets.kinds,
        seen.take(np.searchsorted(kept, [*handed_over, *[np.inf] * (len(handed_over) % 2)]), mode="clip").reshape(
            -1, 2
        ),
    )


def _thinned(world: World, first: int) -> tuple[Array, Array, Array, Array]:
    """The queued poses' rows, stamps, values and gaze. Broken ones stay, to be counted."""
    times, poses = world.take()
    before = np.r_[np.nan, times][:-1]
    spare = (times > before) & (times // MIN_INTERVAL == before // MIN_INTERVAL) & np.isfinite(poses.sum(1))
    gaze = np.full((len(times), 6), np.nan) if (rays := world.gaze.take(times)) is None else rays
    return first + np.flatnonzero(~spare), times[~spare], poses[~spare], gaze[~spare]
