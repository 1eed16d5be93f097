"""The paper's two-step test, on features.

The sequence must be likely, which here means that it meets the initial conditions, passes every sub-goal, moves the
objects in an order that was shown, and leaves alone what the demonstrations left alone.
And it must end in a goal.

Any other keyframe that is off the taught way gets a warning. If the run recovers from it, it was a retry.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from ...core.types import Array
from ..verdicts import Outcome, Score, Verdict
from .deviations import Miss, Misses, Ways
from .object_model import ObjectModel, Role
from .reasons import explain


class SequenceTest:
    """Places are those of `ObjectModel.chain`."""

    miss: Miss
    """The latest keyframe's worst."""

    def __init__(self, model: ObjectModel) -> None:
        self._model, index = model, model.index
        self.scores: list[Score] = []
        self._needed = [2 * i for i, state in enumerate(model.states) if state.role == Role.SUB_GOAL]
        # For each number of sub-goals, the least deviation with which the run has passed so many.
        self._passed = np.r_[0, np.full(len(self._needed), np.inf)]
        self._place = 0
        self._bystanders = index.is_position & ~index.about(model.moved)
        self._hidden_for, self._has_left = np.zeros(len(index.names), int), np.zeros(len(index.names), bool)
        self._recent = deque[float](maxlen=model.rules.passing_keyframes + 1)
        self._faults: list[Score] = []
        """For each keyframe, the deviation that no retry makes good."""

    def add(self, frame: Array) -> Score:
        model, number, first = self._model, len(self.scores) + 1, not self._faults
        self._hidden_for = np.where(np.isnan(frame[model.index.is_size, 0]), self._hidden_for + 1, 0)
        misses = model.chain.misses(frame, not first and self._hidden_for <= model.rules.passing_keyframes)
        miss, where = (misses.worst(-1), "the initial conditions") if first else self._advance(misses)
        self.miss = miss
        reason = explain(model.index, miss, frame) if miss.deviation > 1 else ""
        if first and not reason and self._starts_in_goal(frame):
            miss = miss._replace(deviation=model.rules.wrongly_seen)
            reason = "the objects are already where the skill should leave them"
        fault, why = (miss.deviation, reason) if first else self._fault(frame, misses)
        self._recent.append(0 if first else fault)
        if not first:  # a passing hand only makes an object seem to have moved
            fault = min(self._recent)
        step, at = (self._place + 3) // 2, f"keyframe {number}, {where}: "
        self._faults.append(Score(number, step, fault, at + why))
        self.scores.append(
            self._faults[-1] if fault > 1 else Score(number, step, miss.deviation, reason and at + reason)
        )
        return self.scores[-1]

    def _advance(self, misses: Misses) -> tuple[Miss, str]:
        """Goes to the best place up to the next sub-goal. A retry may go back, but not from the goal."""
        deviations = misses.deviations[:-1].max(1)
        before = self._passed.copy()
        self._passed[1:] = np.minimum(before[1:], np.maximum(before[:-1], deviations[self._needed]))
        last = len(deviations) - 1
        furthest = [*self._needed, last][int((before[1:] <= 1).sum())]
        furthest += furthest < last and deviations[furthest] <= 1
        earliest = max(last - 1, 0) if self._place == last else 0
        self._place = earliest + int(deviations[earliest : furthest + 1].argmin())
        where = f"step {(self._place + 3) // 2} of {len(self._model.states)}"
        if deviations[self._place] > 1 >= deviations.min():
            where += f" (it looks like step {(deviations.argmin() + 3) // 2}, out of order)"
        return misses.worst(self._place), where

    def _fault(self, frame: Array, misses: Misses) -> tuple[float, str]:
        """How far an object has been moved that the demonstrations left alone, or moved only later."""
        index, travel = self._model.index, self._model.index.travelled(frame)
        self._has_left |= travel > 0.5
        for first, second in self._model.order:
            if travel[second] > 1 and travel[first] < 0.25 and not self._has_left[first]:
                return travel[second], f"{index.names[second]} was moved before {index.names[first]}, out of order"
        miss = misses.worst(self._place, self._bystanders)
        return miss.deviation, explain(index, miss, frame) if miss.deviation > 1 else ""

    def _starts_in_goal(self, frame: Array) -> bool:
        """That is no fault in a skill that ends as it began."""
        model = self._model
        if model.rules.may_start_in_goal:
            return False
        now, taught = (model.endings.misses(start).deviations.max(1).min() for start in (frame, model.start.mean))
        return bool(now <= 1 < taught)

    def verdict(self, end: Array, last_seen: Array, stopped: bool = False) -> Verdict:
        """Takes the last keyframe in detail, and the same with hidden objects where they were last seen."""
        last, (_, miss, ending) = len(self.scores), nearest_goal(self._model, end, last_seen)
        deviation = float(max(miss.deviation, self._passed[-1], *(fault.deviation for fault in self._faults)))
        faults = [fault for fault in self._faults if fault.deviation > 1]
        recovered = not self.scores[-1].reason if stopped else deviation <= 1
        if wrong := next((score for score in faults + ([] if recovered else self.scores) if score.reason), None):
            also = f"; in the end, {ending}" if ending and wrong.keyframe < last else ""
            reason = f"unlikely sequence at {wrong.reason}{also}"
            return Verdict(Outcome.FAILURE, reason, wrong.keyframe, max(deviation, wrong.deviation))
        if stopped:
            return Verdict(Outcome.UNKNOWN, f"the run was stopped after keyframe {last}", last, deviation)
        if ending:
            return Verdict(Outcome.FAILURE, f"goal not reached at keyframe {last}: {ending}", last, deviation)
        if deviation > 1:
            step = f"step {self._needed[int((self._passed[1:] <= 1).sum())] // 2 + 1} of {len(self._model.states)}"
            reason = f"unlikely sequence: no keyframe up to the last, keyframe {last}, shows {step}"
            return Verdict(Outcome.FAILURE, reason, last, deviation)
        strays = sum(bool(score.reason) for score in self.scores)
        fit = f"the run recovered from {strays} of its {last} keyframes" if strays else f"all {last} keyframes fit"
        return Verdict(Outcome.SUCCESS, f"{fit}, and the goal was reached", 0, deviation)


def nearest_goal(model: ObjectModel, end: Array, last_seen: Array) -> tuple[int, Miss, str]:
    """Which goal an ending is nearest to, how it misses that, and a reason if it does.

    An object that is hidden counts only if it was seen to get there.
    """
    index, misses = model.index, model.endings.misses(end)
    hidden = index.about(np.isnan(end[index.is_size, 0]))
    before = Ways(index, model.rules, [goal.last_seen for goal in model.goals]).misses(last_seen)
    found = []
    for i in range(len(model.goals)):
        shown, vanished = misses.worst(i), before.worst(i, hidden)
        if model.rules.signs_add and (total := _added_up(model, i, misses)).deviation > shown.deviation:
            shown = total
        if shown.deviation > 1 or shown.deviation >= vanished.deviation:
            found.append((max(shown.deviation, vanished.deviation), i, shown, end, "ended"))
        else:
            found.append((vanished.deviation, i, vanished, last_seen, "was last seen"))
    _, i, miss, frame, verb = min(found, key=lambda item: item[0])
    return i, miss, explain(index, miss, frame, verb) if miss.deviation > 1 else ""


def _added_up(model: ObjectModel, goal: int, misses: Misses) -> Miss:
    """The worst of the objects whose outline binds, by its place, its size and its outline together."""
    index = model.index
    own = misses.deviations[goal] * index.measures
    totals = np.linalg.norm(
        [(own * kind).max(1) for kind in (index.is_position, index.is_size, index.is_outline)], 2, 0
    )
    totals *= index.measures @ (index.is_outline & model.goals[goal].constraint.binds)
    return misses.worst(goal, index.measures[totals.argmax()])._replace(deviation=float(totals.max()))
