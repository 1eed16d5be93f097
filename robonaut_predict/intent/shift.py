"""A predictor through a whole shift: what the hand holds, which targets count now, and what each grasp teaches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from ..core.errors import InputError
from ..core.freshness import TIME_JUMP
from ..core.targets import Target, TargetKind
from .adaptation import Adapter
from .data.trials import Track
from .grasps import Grasp, GraspRules, GripFinder, Places, TouchFinder
from .model import IntentModel
from .options import PredictOptions
from .predictor import Event, EventKind, Predictor
from .resampling import StampFilter

WILD = "poses with a lone wild stamp"
_CHUNK = 2000
_HANDED_BACK = 1.0
"""Seconds after the executor drove within which a grasp is still its doing."""
_TOUCH = 0.05
"""Metres. Without a gripper, a stop or a turn any farther from a target may be the hand's home."""


class Shift:
    """Predicts pick targets while the hand is empty and place targets while it holds something, and adapts.

    Without a gripper it cannot know which, and predicts both. It is what the node and `intent predict` run.

    Args:
        model: from `load_intent_model` or `train_intent`.
        targets: from `read_targets`; by default the model's.
        options: such as `PredictOptions(adapt=False)`.

    Attributes:
        predictor: its belief and alarm. Its `model` is the adapted one, for `save_intent_model`.
        adapt: whether grasps teach it. What it has learned stays in use until `forget`.
        driven: set it while anything but the operator moves the hand. Such a reach teaches nothing.
    """

    def __init__(
        self, model: IntentModel, targets: Iterable[Target] | None = None, options: PredictOptions | None = None
    ) -> None:
        options = options or PredictOptions()
        self.predictor, self._saved = Predictor(model, {}, options.false_alarm_rate), model
        self.adapt, self.driven = options.adapt, False
        self.on_samples: Callable[[Track, bool], None] | None = None
        """Is given the samples, and whether the gripper was shut during them."""
        self._stamps = StampFilter()
        self._adapter: Adapter | None = None
        self._targets: dict[str, Target] = {}
        self._priors: Mapping[str, float] = {}
        self._has_gripper = self._carried = False
        self._stamp = self._driven_until = -np.inf
        self._start_finders()
        self.forget()
        self.set_targets(model.targets if targets is None else targets)

    @property
    def holding(self) -> bool:
        return (self._grips.holding and not self._grips.empty) or self._carried

    @property
    def learned(self) -> int:
        """How many grasps it has adapted to."""
        return self._adapter.grasps if self._adapter else 0

    def feed(self, track: Track) -> list[Event]:
        """Takes the next samples, with the gripper as an opening from 0 to 1, and gives the events that they cause."""
        parts = self._stamps.steady(track)
        self.predictor.dropped[WILD] = self._stamps.wild
        return [event for part in parts for event in self._feed(part)]

    def _feed(self, track: Track) -> list[Event]:
        events: list[Event] = []
        if self._has_gripper != (track.gripper is not None) and len(track.times):
            self._has_gripper = track.gripper is not None
            events += self._retarget()
        row = 0
        while row < len(track.times):
            part = track.take(slice(row, row + _CHUNK))
            if len(back := np.flatnonzero(np.diff(part.times, prepend=self._stamp) < -TIME_JUMP)):
                if not back[0]:  # a bag that loops starts from the saved model again
                    self._stamp = self._driven_until = -np.inf
                    events += self.reset()
                    self.forget()
                    continue
                part = part.take(slice(back[0]))
            state, (taken, grasp) = (self._grips.holding, self.holding), self._find(part)
            part, row = part.take(slice(taken)), row + taken
            self._stamp = part.times[-1]
            if self.on_samples:
                self.on_samples(part, state[0])
            events += self._predict(part)
            if self.driven and self._adapter:
                self._driven_until = self._stamp
                self._adapter.pass_over(None, False)
            if grasp:
                self._learn(grasp)
            if grasp or state != (self._grips.holding, self.holding):
                events += self._retarget()
        return events

    def set_targets(self, targets: Iterable[Target]) -> list[Event]:
        """The targets' kinds and poses from now on."""
        self._targets = {target.label: target for target in targets}
        if tagged := [target.label for target in self._targets.values() if target.frame]:
            raise InputError(f"the target '{tagged[0]}' follows a TF frame; give its pose in the hand's fixed frame")
        return self._retarget()

    def set_task(self, priors: Mapping[str, float], done: Iterable[str] = ()) -> list[Event]:
        """How likely each target is to be next, against 1 for those not named, and the targets that are done with."""
        self.predictor.set_priors(priors)
        self._priors = {**priors, **dict.fromkeys(done, 0.0)}
        return self._retarget()

    def set_carried(self, carried: bool) -> list[Event]:
        """Whether something is seen to travel with the hand, whatever the gripper says."""
        self._carried = carried
        return self._retarget()

    def reset(self) -> list[Event]:
        """Forgets the motion so far and what is held, and retracts any alarm. What it has learned stays."""
        self._start_finders()
        if self._adapter:
            self._adapter.pass_over(None, False)
        return self.predictor.reset() + self.set_carried(False)

    def forget(self) -> None:
        """Goes back to the saved model."""
        if self._saved.adaptation and self._saved.filter:
            self._adapter = Adapter(self._saved)
            self.predictor.on_steps = self._adapter.note
            self.predictor.adopt(self._saved)
            self.predictor.set_priors(self._priors)

    def _start_finders(self) -> None:
        self._grips, self._touches = GripFinder(rules := self._rules()), TouchFinder(rules)

    def _rules(self) -> GraspRules:
        model, task = self._saved, self.predictor.task
        rules = GraspRules(task.within_grasp, 2 * task.radius, sure=model.sure_distance)
        return rules._replace(change=model.gripper_change, firm=model.firm_closing)

    def _find(self, track: Track) -> tuple[int, Grasp | None]:
        if track.gripper is not None:
            return self._grips.advance(track.times, track.poses, track.gripper, self._picks, self._places)
        if self._adapter and self.adapt:
            present = Places(self.predictor.labels, self.predictor.grasps)
            taken, touch = self._touches.advance(track.times, track.poses, present)
            return taken, touch if touch and touch.distance < min(self._touches.rules.at, _TOUCH) else None
        return len(track.times), None

    def _predict(self, track: Track) -> list[Event]:
        events = self.predictor.feed(track.times, track.poses, track.gaze)
        for event in events:
            if self._adapter and event.event == EventKind.ALARM:
                self._adapter.note_alarm(event)
        return events

    def _learn(self, grasp: Grasp) -> None:
        if self._adapter and (target := self._targets.get(grasp.label)):
            picked = target.kind == TargetKind.PICK
            if self.adapt and not grasp.empty and grasp.time > self._driven_until + _HANDED_BACK:
                self._adapter.learn(grasp, picked, self.predictor.task)
                self.predictor.adopt(self._adapter.model)
            else:
                self._adapter.pass_over(grasp, picked)

    def _retarget(self) -> list[Event]:
        self._picks, self._places = (self._of_kind(kind) for kind in TargetKind)
        labels = self._places.labels if self.holding else self._picks.labels
        if self._grips.holding and not self.holding:  # shut on nothing, or on something too thin to measure
            labels = []
        elif not (self._has_gripper or self.holding):
            labels = list(self._targets)
        events = self.predictor.set_targets({k: self._targets[k].pose for k in labels})
        if not self.holding:
            self._grips.rules = self._touches.rules = self._rules()
        habits = self._adapter.weights(self.predictor.labels) if self._adapter else {}
        self.predictor.set_priors(
            {k: min(self._priors.get(k, 1), 1e300) * habits.get(k, 1) for k in {*self._priors, *habits}}
        )
        return events

    def _of_kind(self, kind: TargetKind) -> Places:
        poses = {label: target.pose for label, target in self._targets.items() if target.kind == kind}
        return Places(
            list(poses), self.predictor.model.task.grasps(list(poses), np.reshape([*poses.values()], (-1, 7)))
        )
