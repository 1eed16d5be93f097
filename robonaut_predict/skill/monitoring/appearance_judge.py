"""The paper's two-step test, on the look of the scene: a run must pass its start and every sub-goal, in the order that
was taught, and it must end in the goal."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from ...core.types import Array
from ...perception.appearance import encoder
from ...perception.appearance.patches import ANYWHERE, IN_PLACE
from ..verdicts import Outcome, Score, Verdict
from .appearance_model import AppearanceModel, Finding, Step, weigh
from .evidence import Frame, Sign, lacking, strays

PLAINLY_WRONG = 3.0
"""The deviation of what is wrong without a measure."""
Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels at the working size."""
MAX_COVERED = 4
"""So many keyframes at a run's end may be passed over because a hand is in them."""
_SHOWN = (Sign.LEFT_OVER, Sign.STRANGE, Sign.LIKE_FAILURE)
"""The signs that rest on what a frame shows, and not on what it lacks."""
_STRAY = "something that the skill moves lies {}, where no demonstration left it"
_COVERED = "something that no demonstration showed, such as a hand, reaches into the picture and hides the scene"
_WORDS = {
    Sign.LEFT_OVER: "the scene {} still looks as it does before the skill is done",
    Sign.MISSING: "what the demonstrations ended with, {}, is missing",
    Sign.MISPLACED: "what the demonstrations ended with, {}, is not there",
    Sign.TOO_LITTLE: "there is less of the result {} than in the demonstrations",
    Sign.STRANGE: "something has changed {}, in a way that no demonstration shows",
    Sign.HELD: "the arm still touches or hides the result {}, where the demonstrations let go",
    Sign.LIKE_FAILURE: "the scene {} looks as it does in a run that was taught as a failure",
    Sign.DROPPED: _STRAY,
    Sign.OUT_OF_PLACE: _STRAY,
}


class Region(NamedTuple):
    """The part of an image that decided a score or a verdict."""

    box: Box
    image: Array
    taught: bytes
    """A demonstration's frame to compare it with, as a small JPEG."""
    state: str
    wrong: bool


class AppearanceJudge:
    """Takes one run's keyframes, as the view has normalised them.

    Steps are numbered: 1 is the start, 2 the way, then come the sub-goals, and the last is the goal. Something that is
    dropped on the way gives a warning. It is no failure by itself, since the run may pick it up again.
    """

    def __init__(self, model: AppearanceModel) -> None:
        encoder.load()  # missing weights are said now, and the first keyframe is as quick as the others
        self.model = model
        self.scores: list[Score] = []
        self.region: Region | None = None
        """That of the latest score, warning or verdict."""
        self.ended_at = 0
        """The keyframe that the latest verdict took for the run's end."""
        self._last: Frame | None = None
        self._recent = deque[tuple[int, Array]](maxlen=MAX_COVERED + 1)
        self._start_region: Region | None = None
        self._best: list[tuple[Finding, Frame] | None] = [None] * len(model.sub_goals)
        """For each sub-goal, the keyframe that shows it best, among those after the sub-goals before it."""

    def add(self, image: Array) -> Score:
        first = self._last.first if self._last else None
        self._last = frame = self.model.see(image, first)
        number = len(self.scores) + 1
        self._recent.append((number, image))
        if first:
            finding, step = self._stray(frame, frame.changed), self._step(frame)
            deviation, reason = finding.deviation, self._explain(finding, frame)
        else:
            (deviation, reason), step = self._start(frame), 1
            reason, self._start_region = f"the initial conditions: {reason}", self.region
        self.scores.append(Score(number, step, deviation, f"keyframe {number}, {reason}" if deviation > 1 else ""))
        return self.scores[-1]

    @property
    def awaits_end(self) -> bool:
        """Whether only the last keyframe can still change the verdict."""
        return bool(self._last) and all(self._passed)

    def pass_over(self, image: Array) -> Score:
        """In place of `add`, for a keyframe that nobody wants the score of, while it `awaits_end`."""
        self.scores.append(Score(len(self.scores) + 1, 2, 0.0, ""))
        self._recent.append((len(self.scores), image))
        return self.scores[-1]

    def dropped(self, image: Array, resting: Array) -> str:
        """Between keyframes: why something among the `resting` pixels is wrong, or nothing."""
        if not self._last:
            return ""
        frame = self.model.see(image, self._last.first)
        finding = self._stray(frame, frame.grid.grown(frame.grid.share(resting)) > 0.1)
        return self._explain(finding, frame) if finding.deviation > 1 else ""

    def verdict(self, stopped: bool = False) -> Verdict:
        """Takes at least one keyframe."""
        assert self._last
        start, latest = self.scores[0], self.scores[-1]
        self.ended_at = last = len(self.scores)
        if wrong := start if start.reason else latest if stopped and latest.reason else None:
            self.region = self._start_region if wrong is start else self.region
            return Verdict(Outcome.FAILURE, f"unlikely sequence at {wrong.reason}", wrong.keyframe, wrong.deviation)
        verdict = self._ended(self._last, last)
        if stopped:
            return Verdict(Outcome.UNKNOWN, f"the run was stopped after keyframe {last}", last, verdict.deviation)
        if verdict or not self._covered:
            return verdict
        region = self.region
        if (earlier := self._before_the_hand()) and (success := self._ended(*earlier)):
            self.ended_at = earlier[1]
            return success
        self.region = region
        return Verdict(Outcome.UNKNOWN, f"keyframe {last}, the last: {_COVERED}", last, verdict.deviation)

    def _ended(self, frame: Frame, last: int) -> Verdict:
        """Of the run up to this frame, which is keyframe `last`."""
        ending = self.model.ending(frame)
        missed = [
            0 if passed else best[0].deviation if best else PLAINLY_WRONG
            for best, passed in zip(self._best, self._passed)
        ]
        deviation, why = max([ending.deviation, *missed]), self._explain(ending, frame)
        if not self.model.returns and ending.deviation <= 1 and frame.change <= self.model.goal.least_change:
            self._explain(ending, frame, wrong=True)
            deviation, why = PLAINLY_WRONG, "the scene is as it was at the first keyframe"
        elif ending.deviation <= 1 < deviation:
            return Verdict(Outcome.FAILURE, f"unlikely sequence: {self._missed(missed)}", last, deviation)
        if deviation > 1:
            return Verdict(Outcome.FAILURE, f"goal not reached at keyframe {last}: {why}", last, deviation)
        return Verdict(Outcome.SUCCESS, f"all {last} keyframes fit, and the goal was reached", 0, deviation)

    @property
    def _covered(self) -> bool:
        """Whether something has reached into the latest keyframe, and nothing wrong shows beside it. What seems to be
        missing may lie under it."""
        assert self._last
        model, intruder = self.model, self._last.grid.grown(self.model.goal.intruder(self._last))
        if not intruder.any():
            return False
        readings = model.goal.read(self._last)
        beside = {sign: own for sign in _SHOWN if (own := readings[sign]).where[intruder].sum() <= own.where.sum() / 2}
        return model.ending(self._last).deviation > 1 and (not beside or weigh(beside, model.limits).deviation <= 1)

    def _before_the_hand(self) -> tuple[Frame, int] | None:
        """The latest keyframe with nothing reaching in, and its number, if the scene has been at rest since."""
        assert self._last
        model, last = self.model, self._last
        for number, image in list(self._recent)[-2::-1]:
            if not model.goal.intruder(frame := model.see(image, last.first)).any():
                return (frame, number) if model.goal.has_stayed(frame, last) else None
        return None

    @property
    def _passed(self) -> list[bool]:
        return [bool(best and best[0].deviation <= 1) for best in self._best]

    def _start(self, frame: Frame) -> tuple[float, str]:
        model, finding = self.model, self.model.start.find(frame)
        where = self._show_step(model.start, finding, frame, "start")
        like_end = lacking(model.goal.keys, frame)[IN_PLACE].value < finding.reading.value + 0.2
        if like_end and not model.returns and (ending := model.ending(frame)).deviation <= 1:
            self._explain(ending, frame, wrong=True)
            return PLAINLY_WRONG, "the scene is already as the skill should leave it"
        return finding.deviation, f"what the demonstrations began with, {where}, is nowhere in sight"

    def _step(self, frame: Frame) -> int:
        model, step, passed = self.model, 2, self._passed
        for i, sub_goal in enumerate(model.sub_goals):
            finding, best = sub_goal.find(frame), self._best[i]
            if all(passed[j] for j in sub_goal.after) and not (best and best[0].deviation <= finding.deviation):
                self._best[i] = finding, frame
            step = i + 3 if finding.deviation <= 1 else step
        lacks = lacking(model.goal.keys, frame)
        if max(model.limits[s].deviation(lacks[by].value) for s, by in _LACKS) <= 0.5 and all(passed):
            return len(model.sub_goals) + 3
        return 1 if frame.change <= model.goal.least_change and step == 2 else step

    def _stray(self, frame: Frame, where: Array) -> Finding:
        model = self.model
        return weigh(strays(frame, where, model.things, model.goal), model.limits)

    def _missed(self, deviations: list[float]) -> str:
        i = next(i for i, deviation in enumerate(deviations) if deviation > 1)
        step, best = self.model.sub_goals[i], self._best[i]
        assert self._last
        where = self._show_step(step, *(best or (step.find(self._last), self._last)), f"step {i + 3}")
        if step.arrival:
            return f"the object is hidden at the end, and no keyframe shows it getting to its place {where}"
        return f"no keyframe shows step {i + 3} of {len(deviations) + 3}, which every demonstration had {where}"

    def _show_step(self, step: Step, finding: Finding, frame: Frame, state: str) -> str:
        box = _box(frame, finding.reading.where)
        self.region = Region(box, frame.image, step.pictures[finding.reading.example], state, finding.deviation > 1)
        return _place(box, frame)

    def _explain(self, finding: Finding, frame: Frame, wrong: bool = False) -> str:
        """Also sets `region`. Where nothing is wrong, that is the part that shows the goal."""
        where, example = finding.reading.where, finding.reading.example
        wrong |= finding.deviation > 1
        if finding.deviation <= 1 or where.max() <= 0:
            example = lacking(self.model.goal.keys, frame)[IN_PLACE].example
            keys = self.model.goal.keys[example]
            where = np.bincount(keys.places_in(frame), keys.weights[IN_PLACE] ** 2, len(where))
        self.region = Region(box := _box(frame, where), frame.image, self.model.pictures[example], "goal", wrong)
        return _WORDS[finding.sign].format(_place(box, frame))


_LACKS = ((Sign.MISSING, ANYWHERE), (Sign.MISPLACED, IN_PLACE))


def _box(frame: Frame, where: Array) -> Box:
    """Around the highest peak."""
    grid, (height, width) = frame.grid, frame.image.shape[:2]
    heights = grid.pooled(where.clip(0) ** 2, 0.7).reshape(grid.shape)
    labels, stats = cv2.connectedComponentsWithStats((heights >= 0.25 * heights.max()).astype(np.uint8))[1:3]
    left, top, wide, high = stats[labels.flat[heights.argmax()], :4] * np.tile(
        [width / grid.columns, height / grid.rows], 2
    )
    return round(left), round(top), round(left + wide), round(top + high)


def _place(box: Box, frame: Frame) -> str:
    height, width = frame.image.shape[:2]
    row = ("top", "middle", "bottom")[3 * (box[1] + box[3]) // (2 * height)]
    column = (" left", "", " right")[3 * (box[0] + box[2]) // (2 * width)]
    return f"at the {row}{column} of the image"
