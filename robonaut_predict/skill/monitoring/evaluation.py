"""The paper's study: leave one teacher out, with unfinished and unlikely sequences made from the successes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ...core.types import Progress, silent
from ...perception.interface import Scene
from ..learning.monitor import learn_monitor
from ..monitor import judge_run
from ..runs import Run
from ..verdicts import Outcome, Verdict

KINDS = ("success", "failure", "unfinished", "unlikely")
MAX_FOLDS = 8


class Case(NamedTuple):
    source: str
    teacher: str
    kind: str
    verdict: Verdict

    def passes(self, threshold: float = 1.0) -> bool:
        return self.verdict.verdict != Outcome.UNKNOWN and self.verdict.deviation <= threshold


class Study(NamedTuple):
    cases: list[Case]
    split_by: str

    def right(self, kind: str, threshold: float = 1.0) -> float:
        """The share of a kind's cases that are judged rightly, at a threshold in tolerances."""
        cases = [case.passes(threshold) == (kind == "success") for case in self.cases if case.kind == kind]
        return float(np.mean(cases)) if cases else np.nan


def evaluate(scene: Scene | None, runs: Sequence[tuple[Run, bool]], progress: Progress = silent) -> Study:
    """`runs` come with whether they worked. With one teacher, runs are held out instead."""
    runs = sorted(runs, key=lambda pair: (not pair[1], pair[0].source))
    if (good := sum(worked for _, worked in runs)) < 3:
        raise InputError(f"{good} successes are too few: evaluation needs 3")
    by_teacher = len({run.info.teacher for run, worked in runs if worked}) > 1
    groups = [run.info.teacher if by_teacher else str(i % min(good, MAX_FOLDS)) for i, (run, _) in enumerate(runs)]
    cases = []
    for held in progress(sorted(set(groups)), len(set(groups)), "evaluating"):
        model, _ = learn_monitor([run for (run, worked), group in zip(runs, groups) if worked and group != held], scene)
        for run, worked in (pair for pair, group in zip(runs, groups) if group == held):
            images = list(run.images)
            versions = {"success" if worked else "failure": images}
            if worked:
                versions |= {"unfinished": images[: max(1, len(images) // 3)], "unlikely": images[:0:-1] + images[-1:]}
            cases += [
                Case(run.source, run.info.teacher, kind, judge_run(model, replace(run, images=version)))
                for kind, version in versions.items()
            ]
    return Study(cases, "teacher" if by_teacher else "run")
