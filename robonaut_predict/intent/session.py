"""A predictor in its world: the hand's poses go to it in batches, and every other change in between."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..core import geometry
from ..core.gripper import JOINT_RANGE, TRACK_RANGE, estimate_range, given_range, stated_for_track
from ..core.options import WorldSettings
from ..core.targets import Target
from ..core.types import Array
from ..core.world import World
from .data.trials import Track
from .grasping import OperatorGripper
from .model import IntentModel
from .predictor import Event, Predictor


class Session:
    """While an object is in the hand, nothing is a target. It is in the hand from when the gripper closes
    on it until the gripper opens, or for as long as it travels with the hand."""

    def __init__(self, model: IntentModel, settings: WorldSettings, targets: Iterable[Target] | None = None) -> None:
        self.world = World(settings, model.targets if targets is None else targets, model.frame)
        self.predictor = Predictor(model, self.world.targets.poses)
        self.hand: Array | None = None
        self.holding = False
        self._task = model.task
        self._within_grasp = max(2 * self._task.radius, self._task.grasp_share * self._task.length)
        self._events: list[Event] = []
        self._closed = False
        given = given_range(settings)
        self.gripper = OperatorGripper(given or model.gripper or JOINT_RANGE, bool(given), model.gripper_change)
        self._gripper_reading = self.world.gripper
        self._gripped = False
        self._met_at: dict[str, Array] = {}

    def changed(self, targets: list[str]) -> None:
        """Call after anything but a pose has gone to the world, with the targets that it moved."""
        closed = self._gripper_closed()
        if not targets and closed == self._closed and not (self._met_at and self._due()):
            return
        self._flush()
        if closed != self._closed:
            self._gripped = closed and bool(self._near(self._within_grasp))
            self._closed = closed
        self._update_targets(bool(targets))

    def events(self, lazy: bool = False) -> list[Event]:
        """What has happened since the last call. `lazy` leaves poses queued that cannot decide anything yet."""
        if not lazy or self._due():
            self._flush()
            if self._met_at:
                self._update_targets(False)
        events, self._events = self._events, []
        return events

    def reset(self) -> None:
        self._flush()
        self._events += self.predictor.reset()
        self._gripped, self._met_at = False, {}
        self._update_targets(False)

    def _gripper_closed(self) -> bool:
        gripper, reading = self.gripper, self.world.gripper
        if reading and reading is not self._gripper_reading:
            self._gripper_reading = reading
            gripper.update(reading.position)
            if gripper.suspect:
                self._flush()
                gripper.check_direction(bool(self._near(2 * self._task.radius)), bool(self._near(self._within_grasp)))
        return gripper.closed

    def _due(self) -> bool:
        stamps = self.world.stamps
        return bool(stamps) and (len(stamps) > 1000 or self.predictor.due(stamps[-1]))

    def _flush(self) -> None:
        if self.world.stamps:
            times, poses = self.world.take()
            self._events += self.predictor.feed(times, poses)
            if np.isfinite(poses[-1, :3]).all():
                self.hand = poses[-1]

    def _near(self, metres: float) -> list[str]:
        places = self.world.targets.poses
        if self.hand is None or not places:
            return []
        distances = geometry.distance(self.hand, self._task.grasps(list(places), np.array(list(places.values()))))
        return [label for label, distance in zip(places, distances) if distance < metres]

    def _update_targets(self, moved: bool) -> None:
        places = self.world.targets.poses
        if moved or self._met_at:
            self._met_at = {
                label: self._met_at.get(label, places[label]) for label in self._near(2 * self._task.radius)
            }
        carried = any(
            geometry.distance(places[label], start) > self._task.radius + 0.1 * self._task.length
            for label, start in self._met_at.items()
        )
        if moved or self.holding != (self._gripped or carried):
            self.holding = self._gripped or carried
            self._events += self.predictor.set_targets({} if self.holding else places)


def predict_track(session: Session, track: Track) -> list[Event]:
    """A track's events. Its gripper column, if any, counts as a live gripper would."""
    if track.gripper is None or not len(known := track.gripper[np.isfinite(track.gripper)]):
        return session.predictor.feed(track.times, track.poses)
    world = session.world
    given = stated_for_track(known, given_range(world.settings))
    session.gripper = OperatorGripper(
        estimate_range(known, given, TRACK_RANGE), bool(given), session.predictor.model.gripper_change
    )
    for stamp, pose, position in zip(track.times.tolist(), track.poses.tolist(), track.gripper.tolist()):
        world.pose(None, stamp, "", pose)
        world.joints(stamp, [world.settings.gripper_joint], [position])
        session.changed([])
    return session.events()
