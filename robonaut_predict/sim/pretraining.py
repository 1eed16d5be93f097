"""Trains the shipped model on simulated operators alone: `./dev train-default`. It takes ten minutes and 4 GB."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from rich.progress import track

from ..core import geometry
from ..intent.data.trials import Trial
from ..intent.default import WEIGHTS, save_default
from ..intent.evaluation.scoring import recall_all
from ..intent.methods.filter import FilterModel
from ..intent.resampling import held, resample
from ..intent.task import UNMEASURED, Task, step_for
from ..intent.training.augmentation import Episode, EpisodeKind
from ..intent.training.filter import calibrate, draw_examples, fit_timing, leaders
from ..intent.training.network import Examples, Schedule, fit_scorer, random_scorer
from ..intent.training.thresholds import fit_tail, wrong_peak
from .devices import Style
from .operator import RATE
from .rigs import Rig
from .work import Work, simulate_work

RIGS, HELD_OUT_RIGS, STEPS_A_RIG = 20_000, 1500, 100
UNITS = (96, 48)
SCHEDULE = Schedule(200_000, 256, 0.003, 3e-5)
WITH_GAZE, FROM_A_TARGET = 0.3, 0.25


def draw_episodes(rng: np.random.Generator, measured: bool, most: int = 2) -> list[Episode]:
    """Three pieces of work by one operator on one rig. A `measured` task has the scales that training would find."""
    rig, style, gaze = Rig.draw(rng), Style.draw(rng), bool(rng.random() < WITH_GAZE)
    works = []
    for _ in range(3):
        at, *order = rng.integers(len(rig.places), size=2 + rng.integers(most)).tolist()
        works.append(simulate_work(rig, style, order, rng, at if rng.random() < FROM_A_TARGET else -1, gaze))
    task = UNMEASURED.scaled_to(rig.places)
    if measured:
        ends = [(work.track.poses[[start, end]], end - start) for work in works for _, start, end in work.reaches]
        length = max(float(np.median([geometry.distance(*poses) for poses, _ in ends])), 0.05)
        duration = float(np.median([samples for _, samples in ends])) / RATE * rng.uniform(1, 1.5) + 0.1
        task = replace(task, length=length, duration=duration, step=step_for(duration))
    return [_episode(task, rig, work) for work in works]


def _episode(task: Task, rig: Rig, work: Work) -> Episode:
    poses, targets = geometry.oriented(resample(work.track, task.step)), rig.targets
    trial = Trial("simulated", work.track, targets[work.reaches[-1].target].label, targets)
    truth = held(work.track, work.truth, task.step, len(poses))
    gaze = None if work.track.gaze is None else held(work.track, work.track.gaze, task.step, len(poses))
    return Episode(
        EpisodeKind.REACH, task, trial, task.grasps_of(trial, [t.label for t in targets]), poses, truth, 0, gaze
    )


def pretrain(rigs: int, held_out: int, schedule: Schedule, seed: int = 0) -> tuple[FilterModel, float, float]:
    """The filter, with its threshold for 1 % of false alarms and that threshold's slope."""
    rng, parts = np.random.default_rng(seed), []
    for number in track(range(rigs), "simulating"):
        part = draw_examples(draw_episodes(rng, measured=bool(number % 2)), STEPS_A_RIG, np.eye(3), rng)
        parts.append(part._replace(cues=part.cues.astype(np.float16)))
    examples, some = Examples.join(parts), Examples.join(parts[:2000])
    del parts
    scorer = fit_scorer(random_scorer(examples, UNITS, rng), examples, schedule, rng)
    model = FilterModel(scorer, np.array([1.0, 0]), fit_timing(scorer, some))
    tests = [episode for _ in range(held_out) for episode in draw_episodes(rng, measured=False, most=1)]
    scores = [found.score for found in recall_all(lambda: model.start("filter"), tests)]
    tail = fit_tail(np.array([*map(wrong_peak, tests, scores)]), 0.01)
    return replace(model, calibration=calibrate(*leaders(tests, scores), len(tests))), *tail


if __name__ == "__main__":
    found = pretrain(RIGS, HELD_OUT_RIGS, SCHEDULE)
    save_default(*found)
    print(f"wrote {WEIGHTS}: threshold {found[1]:.2f}, slope {found[2]:.2f}")
