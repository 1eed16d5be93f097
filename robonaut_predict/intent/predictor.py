"""Stamped poses in, alarms out. The node, `intent predict` and evaluation all drive this one object."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core import geometry
from ..core.errors import InputError, expect
from ..core.targets import Target
from ..core.types import Array, TextEnum
from .latch import Latch
from .methods.filter import FilterRecall
from .methods.interface import carried_over
from .model import IntentModel
from .options import PredictOptions
from .resampling import Resampled, Resampler

_CELLS = 20_000  # steps times targets at once: bounds the memory on long inputs
MAX_WAIT = 0.08
"""Seconds for which a live pose may stay in a queue."""
MIN_PRIOR = 0.2
"""Of an even share. However unlikely a target is said to be, a plain reach for it must still win."""
LONE = "poses with a gap of over a second on each side; are the stamps in seconds?"
NO_ORIENTATION = "poses without the orientation that the model was trained on"

Targets = Mapping[str, ArrayLike] | Sequence[Target]


class EventKind(TextEnum):
    """Whether an alarm is raised or taken back."""

    ALARM = "alarm"
    RETRACT = "retract"


class Event(NamedTuple):
    """An alarm, or the end of one. Every alarm is retracted in the end, also after a grasp."""

    event: EventKind
    time: float
    """The stamp of the pose that decided it, in seconds."""
    target: str
    confidence: float
    """From 0 to 1."""
    time_to_grasp: float
    """Seconds; NaN where there is no estimate."""


class Predictor:
    """Says which target a hand is reaching for. Give it poses with `feed`, as they come or all at once.

    An alarm is raised when a target's score passes the model's threshold while the hand is coming toward it. For the
    default filter, the score is the log odds of that target's state in an HMM filter. At most one alarm stands.

    Args:
        model: from `load_intent_model` or `train_intent`.
        targets: by label, each target's pose, as `feed` takes poses; or the list from `read_targets`. By default,
            those that the model was trained with.
        false_alarm_rate: the share of reaches that may raise a false alarm; by default, the model's.

    Attributes:
        labels: the targets that can be predicted now.
        grasps: (K, 7) the hand's pose at the grasp of each.
        belief: (K,) the probability of each, calibrated on held-out reaches. What is left of 1 is "not reaching".
        alarm: the label whose alarm stands, or None.
        time_to_grasp: seconds until that target is grasped; NaN where there is no estimate.
        dropped: how many poses could not be used, by reason.
    """

    def __init__(
        self, model: IntentModel, targets: Targets | None = None, false_alarm_rate: float | None = None
    ) -> None:
        expect(model, IntentModel, "an IntentModel, from load_intent_model")
        self.model, self.task = model, model.task
        self.false_alarm_rate = false_alarm_rate
        self.on_steps: Callable[[Resampled, list[str], Array], None] | None = None
        """Is given the filter's steps, with the labels and the scorer's last layer."""
        self._places: dict[str, Array] = {}
        self._weights: Mapping[str, float] = {}
        self.dropped: Counter[str] = Counter()
        self.labels: list[str] = []
        self.alarm: str | None = None
        self.belief: Array = np.zeros(0)
        self.stamp, self.stepped = 0.0, False
        self.nearest, self._steps_in_stream = np.inf, 0
        self._resampler = Resampler(model.task.step)
        self._before: Array = np.full((2, 4), np.nan)
        self._seen_at: Array | None = None
        self._restart()
        self.set_targets(model.targets if targets is None else targets)

    @property
    def false_alarm_rate(self) -> float:
        """May be set at any time."""
        return self._rate or self.model.false_alarm_rate

    @false_alarm_rate.setter
    def false_alarm_rate(self, rate: float | None) -> None:
        rate = PredictOptions(false_alarm_rate=rate).false_alarm_rate
        self._threshold, self._rate = self.model.threshold_for(rate), rate

    def feed(self, times: ArrayLike, poses: ArrayLike, gaze: ArrayLike | None = None) -> list[Event]:
        """Takes the next poses, and gives the alarms and retractions that they cause.

        How poses are split over calls does not change the events. Any rate over 1 Hz will do: after a gap of a
        second, or stamps that go back, the predictor starts afresh.

        Args:
            times: (N,) rising stamps in seconds, or one stamp.
            poses: (N, 7) as x, y, z in metres and qx, qy, qz, qw, or one pose. (N, 3) serves for a model that was
                trained without orientation.
            gaze: (N, 6) the origin and the direction of the operator's gaze or head; NaN where it is lost.
        """
        given, times, poses = poses, np.atleast_1d(np.asarray(times, float)), _as_poses(poses)
        if times.shape != poses.shape[:1]:
            raise InputError(f"there are {len(poses)} poses, and the stamps have the shape {times.shape}")
        if self.model.task.oriented and np.shape(given)[-1] == 3:
            raise InputError("the model was trained with orientation, so poses need qx, qy, qz and qw")
        rays = None if gaze is None else np.atleast_2d(np.asarray(gaze, float))
        if rays is not None and rays.shape != (len(times), 6):
            raise InputError(f"gaze is an origin and a direction for each pose; it has the shape {rays.shape}")
        usable = np.isfinite(times + poses[:, :3].sum(1))
        self.dropped["poses that are not finite"] += len(usable) - int(usable.sum())
        poses = np.concatenate([poses[:, :3], geometry.unit(poses[:, 3:])], 1)
        if self.model.task.oriented:
            unoriented = usable & np.isnan(poses[:, 6])
            self.dropped[NO_ORIENTATION] += int(unoriented.sum())
            usable &= ~unoriented
        else:
            poses[:, 3:] = geometry.IDENTITY[3:]
        rows = np.flatnonzero(usable)
        poses = poses[rows]
        if not poses[:, 0].all():  # a quick look first: nearly no real coordinate is exactly zero
            hidden = geometry.placeholders(poses, self._seen_at)
            self.dropped[geometry.HIDDEN] += int(hidden.sum())
            rows, poses = rows[~hidden], poses[~hidden]
        self._seen_at = poses[-1] if len(poses) else self._seen_at
        events, real = [], self._plausible(times[rows], poses)
        for steps in self._resampler.feed(times[rows[real]], poses[real], None if rays is None else rays[rows[real]]):
            if steps.fresh:
                self.dropped[LONE] += self._steps_in_stream == 1
                self._steps_in_stream = 0
                events += self._retract()
                self._restart()
            self._steps_in_stream += len(steps.stamps)
            size = _CELLS // max(len(self.labels), 1)
            for i in range(0, len(steps.stamps), size):
                events += self._advance(steps.take(slice(i, i + size)))
        self.dropped["poses with a repeated or earlier stamp"] = self._resampler.out_of_order
        return events

    def due(self, stamp: float) -> bool:
        """Whether a pose with this stamp should be fed now. The farther off an alarm is, the longer it may wait."""
        return self._resampler.due(stamp, self._wait)

    def set_targets(self, targets: Targets) -> list[Event]:
        """Sets the targets' poses from now on, by label, and retracts the alarm of one that is gone.

        A target whose position is NaN counts as absent. With the filter, targets may move, come and go. The paper's
        recalls need all that they were trained on, and `labels` is empty without them.
        """
        if not isinstance(targets, Mapping):
            if tagged := [target.label for target in targets if target.frame]:
                raise InputError(f"the target '{tagged[0]}' follows a TF frame; give each target's pose by its label")
            targets = {target.label: target.pose for target in targets}
        poses = {label: _as_poses(pose)[0] for label, pose in targets.items()}
        self._places = {label: pose for label, pose in poses.items() if np.isfinite(pose[:3]).all()}
        before, self.labels = self.labels, self.model.method.usable_targets(sorted(self._places))
        self._find_grasps()
        if before == self.labels:
            return []
        events = [] if self.alarm in self.labels else self._retract()
        old = [before.index(label) if label in before else None for label in self.labels]
        if set(old) <= {None} or not self._recall.retarget(old):
            self._restart()
            return events
        self.belief = carried_over(self.belief, old)
        self._latch.retarget(old)
        self._update_recall()
        return events

    def set_priors(self, weights: Mapping[str, float]) -> None:
        """How likely each target is to be reached for next, against 1 for those that are not named.

        One with a prior of 0 has no alarm and no belief. It stays a rival, so a reach for it alarms no other.
        """
        if not all(0 <= weight < np.inf for weight in weights.values()):
            raise InputError("a prior must be finite, and not negative")
        self._weights = dict(weights)
        self._update_recall()

    def adopt(self, model: IntentModel) -> None:
        """Goes on, within the same reach, with an adapted version of its model."""
        self.model, self._threshold = model, model.threshold_for(self._rate)
        self._find_grasps()
        self._update_recall()

    def _find_grasps(self) -> None:
        poses = np.reshape([self._places[label] for label in self.labels], (-1, 7))
        self.task, self.grasps = self.model.task.scaled_to(poses[:, :3]), self.model.task.grasps(self.labels, poses)

    def reset(self) -> list[Event]:
        """Forgets the motion so far, and retracts any alarm."""
        events = self._retract()
        self._resampler.reset()
        self._before, self._seen_at = np.full((2, 4), np.nan), None
        self._restart()
        return events

    def _plausible(self, times: Array, poses: Array) -> Array:
        """Which poses the hand can have reached from either of the two before. That costs no delay."""
        task, new = self.task, np.column_stack([times, poses[:, :3]])
        rows = np.concatenate([self._before, new])
        self._before = rows[-2:]
        moves = new - np.stack([rows[:-2], rows[1:-1]])
        reach = task.length * (0.05 + task.max_speed / task.duration * np.abs(moves[..., 0]))
        real = ~(geometry.norm(moves[..., 1:]) > reach).all(0)
        self.dropped["poses that jump"] += len(real) - int(real.sum())
        return real

    def _restart(self) -> None:
        self._recall = self.model.start_recall()
        self._latch, self._wait = Latch(len(self.labels)), 0.0 if self.labels else MAX_WAIT
        self.belief, self.time_to_grasp = np.zeros(len(self.labels)), np.nan
        self._update_recall()

    def _update_recall(self) -> None:
        weights = np.array([self._weights.get(label, 1.0) for label in self.labels])
        self._latch.allowed = weights > 0
        if isinstance(self._recall, FilterRecall) and self.model.filter:
            self._recall.model, self._recall.log_priors = self.model.filter, 0.0
            if self._weights and weights.any():
                weights /= weights.max()
                self._recall.log_priors = np.log(np.maximum(weights / weights.mean(), MIN_PRIOR))

    def _retract(self) -> list[Event]:
        target, self.alarm = self.alarm, None
        return [] if target is None else [Event(EventKind.RETRACT, self.stamp, target, 0.0, np.nan)]

    def _advance(self, steps: Resampled) -> list[Event]:
        self.stamp, self.stepped = float(steps.stamps[-1]), True
        if not self.labels:
            if self.on_steps and steps.fresh:
                self.on_steps(steps, [], np.empty(0))
            return []
        separation = self.task.separation(steps.poses, self.grasps)
        self.nearest = min(self.nearest, separation.min())
        evidence = self._recall.advance(self.task, steps.poses, self.grasps, steps.gaze)
        if self.on_steps and isinstance(self._recall, FilterRecall):
            self.on_steps(steps, self.labels, self._recall.hidden)
        changes = self._latch.advance(self.task, evidence.score - self._threshold, evidence.holds, separation)
        events = [
            Event(
                EventKind.ALARM if raised else EventKind.RETRACT,
                float(steps.stamps[t]),
                self.labels[k],
                float(evidence.confidence[t, k]),
                float(evidence.time_to_grasp[t, k]) if raised else np.nan,
            )
            for t, k, raised in changes
        ]
        active = self._latch.active
        self.alarm = None if active is None else self.labels[active]
        self._wait = self._time_to_spare(evidence.score[-1].tolist())
        self.time_to_grasp = np.nan if active is None else float(evidence.time_to_grasp[-1, active])
        self.belief = self._latch.allowed * evidence.confidence[-1] / max(evidence.confidence[-1].sum(), 1)
        return events

    def _time_to_spare(self, scores: list[float]) -> float:
        """Until an alarm could be raised or retracted. The filter's log odds rarely change by more than 1 in a step."""
        active = self._latch.active
        if not self.model.filter or any(stayed for k, stayed in enumerate(self._latch.stayed.tolist()) if k != active):
            return 0.0
        gaps = [score + 2 if k == active else self._threshold - score for k, score in enumerate(scores)]
        return min(max(min(gaps) - 1, 0) * self.task.step, MAX_WAIT)


def _as_poses(values: ArrayLike) -> Array:
    poses = np.atleast_2d(np.asarray(values, float))
    if not poses.size:
        return np.empty((0, 7))
    if poses.ndim != 2 or poses.shape[1] not in (3, 7):
        raise InputError(f"a pose is x, y, z, and optionally qx, qy, qz, qw; these have the shape {poses.shape}")
    return poses if poses.shape[1] == 7 else np.c_[poses, np.full((len(poses), 4), np.nan)]
