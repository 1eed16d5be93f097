"""The paper's two-step test, on features.

The sequence must be likely, which here means that a path through the states in their order keeps every keyframe within
tolerance and passes every sub-goal. And it must end in the goal.
"""

from __future__ import annotations

import numpy as np

from ...core.types import Array
from ...hmm.model import log
from ...hmm.recursions import VITERBI, propagate
from ..verdicts import Outcome, Score, Verdict
from .constraints import Miss, explain, stacked, worst_misses
from .object_model import ObjectModel, Role


class SequenceTest:
    """Even places in the chain are states; odd ones the ways between them."""

    def __init__(self, model: ObjectModel) -> None:
        self._model = model
        self.scores: list[Score] = []
        chain = [state.constraint for state in model.states for _ in range(2)]
        self._from, self._to = stacked([*chain[:-1], model.start]), stacked([*chain[1:], model.start])
        needed = np.array([i % 2 == 0 and model.states[i // 2].role == Role.SUB_GOAL for i in range(len(chain) - 1)])
        passed = np.cumsum(needed)
        self._needed = np.flatnonzero(needed)
        self._transitions = log(np.triu((passed - needed)[None] - passed[:, None] <= 0))
        self._best = log(np.eye(len(needed))[0])  # for each place, minus the worst deviation on the best path to it
        self._place = 0
        self._frame: Array | None = None

    def add(self, frame: Array) -> Score:
        index, first = self._model.index, self._frame is None
        self._frame = frame
        *misses, initial = worst_misses(index, frame, self._from, self._to)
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
        reason = f"keyframe {number}, {where}: {explain(index, miss, frame, False)}" if miss.deviation > 1 else ""
        if first and not reason and self._at_goal(frame) and not self._at_goal(self._model.start.mean):
            reason = f"keyframe 1, {where}: the objects are already where the skill should leave them"
            self._best[0] = -index.rules.wrongly_seen
        self.scores.append(Score(number, (self._place + 3) // 2, miss.deviation, reason))
        return self.scores[-1]

    def _goal_miss(self, frame: Array) -> Miss:
        goal = stacked([self._model.goal])
        return worst_misses(self._model.index, frame, goal, goal, goal=True)[0]

    def _at_goal(self, frame: Array) -> bool:
        return self._goal_miss(frame).deviation <= 1

    def skip(self, reason: str) -> Score:
        self.scores.append(Score(len(self.scores) + 1, 0, np.nan, f"keyframe {len(self.scores) + 1}: {reason}"))
        return self.scores[-1]

    def verdict(self, stopped: bool = False) -> Verdict:
        if unscored := next((score for score in self.scores if not score.step), None):
            return Verdict(Outcome.UNKNOWN, unscored.reason, unscored.keyframe)
        if self._frame is None:
            return Verdict(Outcome.UNKNOWN, "the run has no keyframes")
        model, last = self._model, len(self.scores)
        goal = self._goal_miss(self._frame)
        whole = -self._best[self._needed.max(initial=0) :].max()
        deviation = float(max(whole, goal.deviation))
        ending = explain(model.index, goal, self._frame, True) if goal.deviation > 1 else ""
        if wrong := next((score for score in self.scores if score.reason), None):
            also = f"; in the end, {ending}" if ending and wrong.keyframe < last else ""
            return Verdict(Outcome.FAILURE, f"unlikely sequence at {wrong.reason}{also}", wrong.keyframe, deviation)
        if stopped:
            return Verdict(Outcome.UNKNOWN, f"the run was stopped after keyframe {last}", last, deviation)
        if ending:
            return Verdict(Outcome.FAILURE, f"goal not reached at keyframe {last}: {ending}", last, deviation)
        if whole > 1:
            missed = next(place for place in self._needed if self._best[place:].max() < -1)
            return Verdict(
                Outcome.FAILURE,
                f"unlikely sequence: no keyframe up to the last, keyframe {last}, shows step "
                f"{missed // 2 + 1} of {len(model.states)}",
                last,
                deviation,
            )
        return Verdict(Outcome.SUCCESS, f"all {last} keyframes fit, and the goal was reached", 0, deviation)
