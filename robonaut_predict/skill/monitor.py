"""Judges a run keyframe by keyframe. The node, `skill check` and evaluation all drive this one object.

The paper's two steps: the sequence must be likely, which here means that a path through the states in their
order keeps every keyframe within tolerance and passes every sub-goal; and it must end in the goal.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.errors import InputError
from ..core.types import Array
from ..hmm.model import log
from ..hmm.recursions import VITERBI, propagate
from ..perception.hue.tracker import Sighting, Tracker
from .model import PerceptualModel
from .monitoring.constraints import WRONGLY_SEEN, Miss, explain, stacked, worst_misses
from .runs import Run

NO_IMAGE = "the camera gave no image"


class Score(NamedTuple):
    keyframe: int
    """From 1."""
    step: int
    """The state that fits best, from 1; 0 if the keyframe could not be scored."""
    deviation: float
    reason: str
    """Empty if the keyframe is good."""


class Verdict(NamedTuple):
    verdict: str
    """"success", "failure" or "unknown"."""
    reason: str
    keyframe: int = 0
    """The first that went wrong."""
    deviation: float = np.nan
    """The worst, in tolerances: the run is a success up to 1."""


class Sequence:
    """The two-step test on features. Even places in the chain are states; odd ones the ways between them."""

    def __init__(self, model: PerceptualModel) -> None:
        self._model = model
        self.scores: list[Score] = []
        chain = [state.constraint for state in model.states for _ in range(2)]
        self._from, self._to = stacked([*chain[:-1], model.start]), stacked([*chain[1:], model.start])
        needed = np.array([i % 2 == 0 and model.states[i // 2].role == "sub-goal" for i in range(len(chain) - 1)])
        passed = np.cumsum(needed)
        self._needed = np.flatnonzero(needed)
        self._transitions = log(np.triu((passed - needed)[None] - passed[:, None] <= 0))
        self._best = log(np.eye(len(needed))[0])  # for each place, minus the worst deviation on the best path to it
        self._place = 0
        self._frame: Array | None = None

    def add(self, frame: Array) -> Score:
        layout, first = self._model.layout, self._frame is None
        self._frame = frame
        *misses, initial = worst_misses(layout, frame, self._from, self._to)
        deviations = np.array([miss.deviation for miss in misses])
        if first:
            self._best[0], miss, where = -initial.deviation, initial, "the initial conditions"
        else:
            before = propagate(self._best, self._transitions, VITERBI)
            self._best = np.minimum(before, -deviations)
            # The best of the places that the run could have come to; after a fault, of those by its best path.
            self._place = int(np.where(before >= min(before.max(), -1), deviations, np.inf).argmin())
            miss, where = misses[self._place], f"step {(self._place + 3) // 2} of {len(self._model.states)}"
            ahead = int(deviations.argmin())
            if miss.deviation > 1 >= deviations[ahead]:
                where += f" (it looks like step {(ahead + 3) // 2}, out of order)"
        number = len(self.scores) + 1
        reason = f"keyframe {number}, {where}: {explain(layout, miss, frame, False)}" if miss.deviation > 1 else ""
        if first and not reason and self._at_goal(frame) and not self._at_goal(self._model.start.mean):
            reason = f"keyframe 1, {where}: the objects are already where the skill should leave them"
            self._best[0] = -WRONGLY_SEEN
        self.scores.append(Score(number, (self._place + 3) // 2, miss.deviation, reason))
        return self.scores[-1]

    def _goal_miss(self, frame: Array) -> Miss:
        goal = stacked([self._model.goal])
        return worst_misses(self._model.layout, frame, goal, goal, goal=True)[0]

    def _at_goal(self, frame: Array) -> bool:
        return self._goal_miss(frame).deviation <= 1

    def skip(self, reason: str) -> Score:
        self.scores.append(Score(len(self.scores) + 1, 0, np.nan, f"keyframe {len(self.scores) + 1}: {reason}"))
        return self.scores[-1]

    def verdict(self, stopped: bool = False) -> Verdict:
        if blind := next((score for score in self.scores if not score.step), None):
            return Verdict("unknown", blind.reason, blind.keyframe)
        if self._frame is None:
            return Verdict("unknown", "the run has no keyframes")
        model, last = self._model, len(self.scores)
        goal = self._goal_miss(self._frame)
        whole = -self._best[self._needed.max(initial=0) :].max()
        deviation = float(max(whole, goal.deviation))
        ending = explain(model.layout, goal, self._frame, True) if goal.deviation > 1 else ""
        if wrong := next((score for score in self.scores if score.reason), None):
            also = f"; in the end, {ending}" if ending and wrong.keyframe < last else ""
            return Verdict("failure", f"unlikely sequence at {wrong.reason}{also}", wrong.keyframe, deviation)
        if stopped:
            return Verdict("unknown", f"the run was stopped after keyframe {last}", last, deviation)
        if ending:
            return Verdict("failure", f"goal not reached at keyframe {last}: {ending}", last, deviation)
        if whole > 1:
            missed = next(place for place in self._needed if self._best[place:].max() < -1)
            return Verdict(
                "failure",
                f"unlikely sequence: no keyframe up to the last, keyframe {last}, shows step "
                f"{missed // 2 + 1} of {len(model.states)}",
                last,
                deviation,
            )
        return Verdict("success", f"all {last} keyframes fit, and the goal was reached", 0, deviation)


class Monitor:
    """The test on images. `image` and `sightings` are those of the latest keyframe."""

    def __init__(self, model: PerceptualModel) -> None:
        self.model, self.sequence = model, Sequence(model)
        self.image: Array | None = None
        self.sightings: list[Sighting | None] = []
        self.firsts: dict[int, Sighting] = {}
        self._tracker = Tracker(model.perception)

    def add(self, image: Array | None, missing: str = NO_IMAGE) -> Score:
        self.image, self.sightings = image, []
        if image is None:
            return self.sequence.skip(missing)
        try:
            self.image = self.model.perception.view.normalise(image)
        except InputError as error:
            return self.sequence.skip(str(error))
        self.sightings = self._tracker.see(self.image)
        return self.sequence.add(self.model.layout.describe(self.sightings, self.firsts))


def check(model: PerceptualModel, run: Run) -> Verdict:
    monitor = Monitor(model)
    for i, image in enumerate(run.images):
        monitor.add(image, run.missing.get(i, NO_IMAGE))
    return monitor.sequence.verdict(run.info.stopped)
