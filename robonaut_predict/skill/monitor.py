"""Judges a run keyframe by keyframe. The node, `skill check` and evaluation all drive this one object."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ..core.errors import InputError, expect
from ..core.types import Array
from ..perception.rest import RestFinder
from .model import Skill
from .monitoring.appearance_judge import AppearanceJudge
from .monitoring.drops import DropWatch
from .monitoring.object_judge import ObjectJudge
from .monitoring.retargeting import retargeted
from .runs import Run
from .verdicts import Outcome, Score, Verdict

NO_IMAGE = "the camera gave no image"


class Monitor:
    """Judges one run. Give it each keyframe's image with `add`, the first before anything has moved, and then ask for
    the `verdict`.

    A run is a success if it starts as the demonstrations did, passes every sub-goal, and ends in a goal. The look of
    the whole scene is judged, and where the named objects are, if the skill has any. A run must pass both. Each gives
    a deviation in tolerances, which were learned from the demonstrations: above 1 is wrong.

    Args:
        skill: from `load_skill` or `learn_skill`.
        target: the object that the run acts on. If that is not the taught one, it must be another named object that
            can take its place. Otherwise the verdict is unknown.

    Attributes:
        image: that of the latest score or warning, at the working size and aligned to the taught view.
        scores: those of the keyframes so far.
    """

    def __init__(self, skill: Skill, target: str = "") -> None:
        expect(skill, Skill, "a Skill, from load_skill")
        if not skill.view:
            raise InputError("the skill has no monitor; learn it from runs with images")
        self.skill, self.target, self.view = skill, target, skill.view
        self.image: Array | None = None
        self.scores: list[Score] = []
        objects, appearance, self._refusal = skill.objects, skill.appearance, ""
        if target and skill.target and target != skill.target:
            objects, appearance = objects and retargeted(objects, skill.target, target), None
            if not objects:
                self._refusal = (
                    f"the skill was taught on '{skill.target}', and the monitor cannot judge it on '{target}'; "
                    "teach it on that, or point at both with `skill scene`"
                )
        self.objects = ObjectJudge(objects) if objects else None
        self.appearance = AppearanceJudge(appearance) if appearance else None
        self._drops = DropWatch(objects) if objects else None
        self._judges = [judge for judge in (self.objects, self.appearance) if judge]
        self._rests = RestFinder()
        self._by_objects: list[Verdict] = []
        """Their judge's verdict, had the run ended at each keyframe."""

    def add(self, image: Array | None, missing: str = NO_IMAGE) -> Score:
        """Scores the next keyframe.

        Args:
            image: (height, width, 3) BGR bytes, as from `cv2.imread`, of any size with the taught proportions.
                None if there is no image, which makes the verdict unknown.
            missing: why there is none.
        """
        return self._add(image, missing, quickly=False)

    def _add(self, image: Array | None, missing: str, quickly: bool) -> Score:
        self.image, problem = None, self._refusal or (missing if image is None else "")
        try:
            self.image = None if image is None else self.view.normalise(image).copy()
        except InputError as error:
            problem = problem or str(error)
        number = len(self.scores) + 1
        if problem or self.image is None:
            score = Score(number, 0, math.nan, f"keyframe {number}: {problem}")
        else:
            scores = [self.objects.add(self.image)] if self.objects else []
            if judge := self.appearance:
                scores.append((judge.pass_over if quickly and judge.awaits_end else judge.add)(self.image))
                self._by_objects += [self.objects.verdict()] if self.objects else []
            reason = next((score.reason for score in scores if score.reason), "")
            score = Score(number, scores[0].step, max(score.deviation for score in scores), reason)
            self._rests.keyframe(self.image)
            if self._drops and self.objects:
                self._drops.keyframe(self.objects.observer)
        self.scores.append(score)
        return score

    def watch(self, stamp: float, image: Array) -> str:
        """Takes an image from between two keyframes, about ten a second, with its time in seconds. Says what has been
        dropped, if anything has. It changes no score and no verdict: to have it count, add a keyframe."""
        try:
            image = self.view.normalise(image)
        except InputError:  # a hand may cross the view, and the next keyframe tells of a camera that stays covered
            return ""
        reason = self._drops.add(stamp, image) if self._drops else ""
        if not reason and self.appearance and (resting := self._rests.add(stamp, image)) is not None:
            reason = self.appearance.dropped(image, resting)
        if reason:
            self.image = image.copy()
        return reason

    def verdict(self, stopped: bool = False) -> Verdict:
        """Judges the keyframes so far as a whole run. One that was `stopped` early is never a success."""
        if unscored := next((score for score in self.scores if not score.step), None):
            return Verdict(Outcome.UNKNOWN, unscored.reason, unscored.keyframe)
        if not self.scores:
            return Verdict(Outcome.UNKNOWN, "the run has no keyframes")
        verdicts = [judge.verdict(stopped) for judge in self._judges]
        if self.appearance and self.objects and not stopped:  # a hand that hides the scene hides the objects too
            if verdicts[-1].verdict == Outcome.UNKNOWN:
                return verdicts[-1]
            verdicts[0] = self._by_objects[self.appearance.ended_at - 1]
        worst = min(verdicts, key=lambda own: [Outcome.FAILURE, Outcome.UNKNOWN, Outcome.SUCCESS].index(own.verdict))
        return worst._replace(deviation=max(verdict.deviation for verdict in verdicts))


def judge_run(skill: Skill, run: Run | Iterable[Array | None]) -> Verdict:
    """Says whether a run worked.

    Args:
        skill: from `load_skill` or `learn_skill`.
        run: one of `read_runs`, or the keyframes' images in order, as `Monitor.add` takes them.
    """
    run = run if isinstance(run, Run) else Run.from_images(run)
    return replay(skill, run).verdict(run.info.stopped)


def replay(skill: Skill, run: Run) -> Monitor:
    """A monitor that has been given all of a run's keyframes. It spares the work on those that cannot change the
    verdict, which are most."""
    monitor = Monitor(skill, run.info.target)
    for i, image in enumerate(run.images):
        monitor._add(image, run.missing.get(i, NO_IMAGE), quickly=i < len(run.images) - 1)
    return monitor
