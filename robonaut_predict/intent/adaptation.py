"""Learning during a shift. Each grasp labels the steps before it, and one small, bounded update follows."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.types import Array
from .data.approach import MIN_REACH, approach_start
from .gaze import fit_gaze_map, sighting
from .grasps import Grasp
from .habits import Habits
from .methods.scorer import affine
from .model import IntentModel
from .options import ExtractOptions
from .predictor import Event
from .resampling import Resampled
from .task import Task

EVERY, KEPT = 3, 1500
"""Every third step is kept, and so many of them."""
EXAMPLES = 32
"""Steps of a reach, and of the motion before it, that an update learns from."""
_NO_GAZE = np.full(6, np.nan)
MAX_HABITS = 1000
"""Targets whose successors are counted."""


class _Step(NamedTuple):
    stamp: float
    pose: Array
    gaze: Array
    labels: list[str]
    hidden: Array


class Adapter:
    """`model` is the `saved` one, adapted to the grasps so far."""

    def __init__(self, saved: IntentModel) -> None:
        assert saved.adaptation and saved.filter
        self.model, self.grasps = saved, 0
        self._saved, self._filter, self._limits = saved, saved.filter, saved.adaptation
        self._steps: deque[_Step] = deque(maxlen=KEPT)
        self._count, self._last_pick, self._leaving = 0, "", False
        self._alarms: dict[str, Event] = {}
        self._log_delay = 0.0
        self._offsets: defaultdict[str, deque[Array]] = defaultdict(lambda: deque(maxlen=self._limits.grasps_kept))
        self._sightings: deque[Array] = deque(maxlen=int(self._limits.memory))
        self._curvature = np.zeros((len(saved.filter.scorer.output),) * 2)
        self._slope = np.zeros(len(self._curvature))

    def note(self, steps: Resampled, labels: list[str], hidden: Array) -> None:
        if steps.fresh:
            self.pass_over(None, False)
        for t in range(-self._count % EVERY, len(hidden), EVERY):
            gaze = _NO_GAZE if steps.gaze is None else steps.gaze[t].copy()
            self._steps.append(_Step(steps.stamps[t], steps.poses[t].copy(), gaze, labels, hidden[t].copy()))
        self._count += len(hidden)

    def note_alarm(self, alarm: Event) -> None:
        self._alarms[alarm.target] = alarm

    def weights(self, labels: list[str]) -> dict[str, float]:
        """The priors that the order of the task gives."""
        return self.model.habits.weights(self._last_pick, labels, self._limits.max_habit) if self.model.habits else {}

    def pass_over(self, grasp: Grasp | None, picked: bool) -> None:
        """Drops the steps so far, without learning from them."""
        self._steps.clear()
        self._alarms.clear()
        self._leaving = grasp is not None
        if grasp and picked and not grasp.empty:
            self._last_pick = grasp.label

    def learn(self, grasp: Grasp, picked: bool, task: Task) -> None:
        """`task` has the present scales."""
        steps = [step for step in self._steps if step.stamp <= grasp.time and grasp.label in step.labels]
        poses = np.reshape([*(step.pose for step in steps), grasp.hand], (-1, 7))
        start = approach_start(poses, EVERY * task.step, ExtractOptions.pause, self._leaving) if len(steps) > 2 else -1
        if 0 <= start < len(steps) and geometry.distance(poses[start:], grasp.hand).max() > MIN_REACH:
            assert self.model.filter
            self._sightings += list(sighting(np.array([step.gaze for step in steps[start:]]), grasp.aim))
            habits = self.model.habits or Habits()
            if self._last_pick and (self._last_pick in habits.counts or len(habits.counts) < MAX_HABITS):
                habits = habits.after(self._last_pick, steps[-1].labels, grasp.label)
            self.grasps += 1
            self.model = replace(
                self.model,
                threshold=self._threshold(bool(self._alarms.keys() - {grasp.label, self._last_pick})),
                task=self._moved(grasp, task),
                habits=habits,
                filter=replace(
                    self._filter,
                    scorer=replace(self._filter.scorer, output=self._output(steps, start, grasp.label)),
                    timing=self._timing(grasp),
                    gaze_map=fit_gaze_map(np.reshape(self._sightings, (-1, 6)), self._filter.gaze_map),
                ),
            )
        self.pass_over(grasp, picked)

    def _threshold(self, false_alarm: bool) -> float:
        """Adaptive conformal inference (Gibbs and Candes 2021), but never below the saved threshold."""
        limits, saved = self._limits, self._saved
        threshold = self.model.threshold + limits.caution * (false_alarm - saved.false_alarm_rate)
        return float(np.clip(threshold, saved.threshold, saved.threshold + limits.max_caution))

    def _timing(self, grasp: Grasp) -> Array:
        """Scaled by how much later than foretold this operator's grasps come."""
        if (alarm := self._alarms.get(grasp.label)) and alarm.time < grasp.time and alarm.time_to_grasp > 0:
            error = np.clip(np.log((grasp.time - alarm.time) / alarm.time_to_grasp), -1, 1)
            limit = np.log(self._limits.max_delay)
            self._log_delay = float(np.clip(self._log_delay + error / min(self.grasps + 1, 8), -limit, limit))
        return self._filter.timing * np.exp(self._log_delay / self._filter.timing_power)

    def _moved(self, grasp: Grasp, scaled: Task) -> Task:
        """With the target's grasp place at the median of its last grasps, if that stands out of their scatter."""
        task, limits, seen = self.model.task, self._limits, self._offsets[grasp.label]
        now, saved = (some.grasp_offsets.get(grasp.label, some.usual_offset) for some in (task, self._saved.task))
        seen.append(geometry.compose(now, geometry.compose(geometry.invert(grasp.aim), geometry.oriented(grasp.hand))))
        shifts = np.array(seen)[:, :3] - saved[:3]
        shift = np.median(shifts, 0)
        scatter = (((shifts - shift) ** 2).sum() + limits.scatter**2 * scaled.radius**2) / len(seen)
        length = float(geometry.norm(shift)) + 1e-9
        share = min(max(1 - 2 * scatter / len(seen) / length**2, 0), limits.max_shift * scaled.length / length)
        turn = geometry.mean(np.array([*seen, saved, saved]))[3:] if task.oriented else saved[3:]
        return replace(
            task, grasp_offsets=task.grasp_offsets | {grasp.label: np.append(saved[:3] + share * shift, turn)}
        )

    def _output(self, steps: list[_Step], start: int, label: str) -> Array:
        """One Newton step for the scorer's output weights, on a fading quadratic model of the loss so far.

        Before the reach's `start`, only belief in a target that was neither just left nor grasped next is an error.
        """
        assert self.model.filter
        saved, output, keep = self._filter.scorer.output, self.model.filter.scorer.output, 1 - 1 / self._limits.memory
        alike = np.flatnonzero([step.labels == steps[-1].labels for step in steps])
        poses = np.array([steps[i].pose for i in alike])
        path = np.cumsum(np.append(0, geometry.distance(poses[1:], poses[:-1])) + 1e-3)
        rows = alike[np.searchsorted(path, np.linspace(0, path[-1], EXAMPLES, endpoint=False))]
        hidden = np.array([steps[i].hidden for i in rows], float)
        odds = np.exp(affine(hidden, output))
        belief = odds / (1 + odds.sum(1, keepdims=True))
        labels = np.array(steps[-1].labels)
        harmless = odds * np.isin(labels, [label, self._last_pick])
        wanted = np.where((rows >= start)[:, None], labels == label, harmless / (1 + harmless.sum(1, keepdims=True)))
        errors = belief - wanted
        inputs = np.concatenate([hidden, np.ones((*belief.shape, 1))], -1)
        weighted, flat = belief[..., None] * inputs, inputs.reshape(-1, len(output))
        means = weighted.sum(1)
        curvature = (flat.T @ weighted.reshape(flat.shape) - means.T @ means) / EXAMPLES
        self._curvature = keep * self._curvature + curvature
        self._slope = keep * self._slope + errors.ravel() @ flat / EXAMPLES - curvature @ (output - saved)
        return saved - np.linalg.solve(self._curvature + self._limits.stiffness * np.eye(len(output)), self._slope)
