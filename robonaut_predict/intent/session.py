"""A shift in its world: the hand's poses go to it in batches, and every other change in between."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.gripper import JOINT_RANGE, TRACK_RANGE, estimate_range, given_range, stated_for_track
from ..core.options import WorldSettings
from ..core.targets import Target, TargetKind
from ..core.types import Array
from ..core.world import Readings, World
from .data.trials import Track
from .grasping import OperatorGripper
from .model import IntentModel
from .options import PredictOptions
from .predictor import Event
from .shift import Shift
from .sightings import Sightings


class Session:
    def __init__(
        self,
        model: IntentModel,
        settings: WorldSettings,
        targets: Iterable[Target] | None = None,
        options: PredictOptions | None = None,
    ) -> None:
        self.world = World(settings, model.targets if targets is None else targets, model.frame)
        self.shift = Shift(model, (), options)
        self.predictor = self.shift.predictor
        self.hand: Array | None = None
        given = given_range(settings)
        self.gripper = OperatorGripper(given or model.gripper or JOINT_RANGE, bool(given), model.gripper_change)
        self._gripper_reading, self._openings = self.world.gripper, Readings()
        self._events: list[Event] = []
        self._sightings, self._revision, self._stamp = Sightings(), 0, 0.0
        self._met_at: dict[str, Array] = {}
        self._carried = False
        self._update_targets()

    def changed(self, targets: list[str]) -> None:
        """Call after anything but a pose or gaze has gone to the world, with the targets that it moved."""
        world, shift = self.world, self.shift
        if world.gripper and world.gripper is not self._gripper_reading:
            self._read_gripper(world.gripper.position)
        if shift.driven != bool(world.drivers):
            self._flush()
            shift.driven = bool(world.drivers)
        if targets or self._revision != world.targets.revision:
            self._flush()
            self._sightings.note(targets, world.targets.poses, self._stamp)
            self._update_targets()
            self._update_carried()
        elif self._carried and self._due():
            self._catch_up()

    def events(self, lazy: bool = False) -> list[Event]:
        """What has happened since the last call. `lazy` leaves poses queued that cannot decide anything yet."""
        if not lazy or self._due():
            self._catch_up()
        events, self._events = self._events, []
        return events

    def _catch_up(self) -> None:
        self._flush()
        if self._met_at:
            self._update_carried()

    def adapted_model(self) -> IntentModel:
        """To be saved. Raises InputError if nothing has been learned."""
        if not self.shift.learned:
            cause = "no grasp has taught it yet" if self.predictor.model.adaptation else "it was not trained to adapt"
            raise InputError(f"there is no adapted model to save: {cause}")
        return self.predictor.model

    def interrupt(self) -> None:
        """Retracts any alarm, for when the poses have stopped. What is held stays held."""
        self._flush()
        self._events += self.predictor.reset()

    def reset(self) -> None:
        self._flush()
        self._met_at, self._carried = {}, False
        self._events += self.shift.reset()

    def _read_gripper(self, position: float) -> None:
        gripper, self._gripper_reading = self.gripper, self.world.gripper
        gripper.update(position)
        if gripper.suspect:
            self._flush()
            task = self.predictor.task
            gripper.check_direction(bool(self._near(2 * task.radius)), bool(self._near(task.within_grasp)))
        self._openings.note(len(self.world.stamps), gripper.opening)

    def _due(self) -> bool:
        stamps = self.world.stamps
        return bool(stamps) and (len(stamps) > 1000 or self.predictor.due(stamps[-1]))

    def _flush(self) -> None:
        if self.world.stamps:
            times, poses = self.world.take()
            self._events += self.shift.feed(
                Track(times, poses, self._openings.take(times), self.world.gaze.take(times))
            )
            if np.isfinite(poses[-1, :3]).all():
                self.hand, self._stamp = poses[-1], times[-1]

    def _near(self, metres: float) -> list[str]:
        places = self.world.targets.poses
        if self.hand is None or not places:
            return []
        grasps = self.predictor.task.grasps(list(places), np.array(list(places.values())))
        return [label for label, distance in zip(places, geometry.distance(self.hand, grasps)) if distance < metres]

    def _update_targets(self) -> None:
        known = self.world.targets
        kinds = {label: known.kinds.get(label, TargetKind.PICK) for label in known.poses}
        gone = self._sightings.replaced(kinds)
        if self._revision != known.revision:
            self._revision = known.revision
            self._events += self.shift.set_task(known.priors, known.done)
        targets = [Target(label, known.poses[label], kind=kind) for label, kind in kinds.items() if label not in gone]
        self._events += self.shift.set_targets(targets)

    def _update_carried(self) -> None:
        """An object is in the hand, gripper or not, for as long as it travels with the hand."""
        places, task = self.world.targets.poses, self.predictor.model.task
        self._met_at = {label: self._met_at.get(label, places[label]) for label in self._near(2 * task.radius)}
        carried = any(
            geometry.distance(places[label], start) > task.radius + 0.1 * task.length
            for label, start in self._met_at.items()
        )
        if carried != self._carried:
            self._carried = carried
            self._events += self.shift.set_carried(carried)


def predict_track(session: Session, track: Track) -> list[Event]:
    """A track's events. Its gripper column, if any, counts as a live gripper would."""
    if track.gripper is None or not len(known := track.gripper[np.isfinite(track.gripper)]):
        return session.shift.feed(replace(track, gripper=None))
    world = session.world
    given = stated_for_track(known, given_range(world.settings))
    session.gripper = OperatorGripper(
        estimate_range(known, given, TRACK_RANGE), bool(given), session.predictor.model.gripper_change
    )
    last = None
    for row, (stamp, pose, position) in enumerate(
        zip(*(part.tolist() for part in (track.times, track.poses, track.gripper)))
    ):
        if position != last or session.gripper.suspect:
            world.joints(stamp, [world.settings.gripper_joint], [last := position])
            session.changed([])
        if track.gaze is not None:
            world.gaze.note(len(world.stamps), track.gaze[row])
        world.pose(None, stamp, "", pose)
    return session.events()
