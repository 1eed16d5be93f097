"""From the demonstrations' images to the model of how the scene should look."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError, naming
from ...core.types import Array, Progress, silent
from ...perception.appearance.arm import Arm, learn_arm
from ...perception.appearance.patches import ANYWHERE, Patches, PatchGrid, grid_over, nearest
from ...perception.images import thumbnail, working_size
from ...perception.view import View, learn_view
from ..monitoring.appearance_model import AppearanceModel, Finding, Limit, Step, weigh
from ..monitoring.evidence import Frame, Goal, Reading, Sign, lacking, peak, strays, strongest
from ..monitoring.object_model import ObjectModel
from ..runs import Run
from .key_patches import fit_goal, start_keys, way, without
from .limits import goal_limits, start_limit, stray_limits, tightened
from .pictures import in_fixed_order, pictures_of
from .sub_goals import find_arrival, find_sub_goals, hidden_at_end, shown_by
from .unfinished import lone_ending, unfinished

MAX_FRAMES = 16
"""Of a demonstration's keyframes, so many are learned from."""
MAX_WHOLE = 6
"""The arm, the sub-goals and the ways are learned from so many demonstrations. Of others, the start and end count."""
MAX_EXAMPLES = 16
"""A model keeps so many ends, and as many failures: those that differ most."""


class Indistinct(InputError):
    """The camera cannot tell the skill's end from its start."""


class Learned(NamedTuple):
    model: AppearanceModel
    left_out: dict[Run, str]
    successes: dict[Run, Finding]
    """The end of each demonstration, judged by the others; empty if there is only one."""
    failures: dict[Run, Finding]
    """And of each failure, judged without it."""
    idle: list[float]
    """The deviation of each start, judged as an end by the others."""
    unseen_end: bool
    """What the skill moves is hidden at its end, and the demonstrations do not agree on how it got there."""


class _Ending(NamedTuple):
    goal: Goal
    kept: list[Run]
    limits: dict[str, Limit]
    successes: dict[Run, Finding]
    failures: dict[Run, Finding]
    idle: list[float]


def learn_appearance(
    runs: Sequence[Run], failures: Sequence[Run] = (), objects: ObjectModel | None = None, progress: Progress = silent
) -> Learned:
    """Raises Indistinct if the camera cannot tell the skill's end from its start, and InputError without weights."""
    runs, followed = in_fixed_order(runs), bool(objects and objects.followed.any())
    size = working_size(pictures_of(runs[0], 2)[0])
    if objects:
        view = objects.perception.view
    else:
        view = learn_view(size, [image for run in runs[:MAX_EXAMPLES] for image in pictures_of(run, 6, size)])
    grid = grid_over(size)
    arm, frames = _look(view, grid, runs[:MAX_WHOLE], [*runs[MAX_WHOLE:], *failures], progress)
    left_out = unfinished({run: frames[run] for run in runs})
    good = {run: frames[run] for run in runs if run not in left_out}
    ending = _learn_ending(good, bad := {run: frames[run][-1] for run in failures}, followed)
    if odd := lone_ending(ending.successes):
        left_out[odd] = "it ends unlike all the others. If it did work, add it with `skill correct --success`"
        del good[odd]
        ending = _learn_ending(good, bad, followed)

    ends = [good[run][-1] for run in ending.kept]
    keys, whole = start_keys(ends), [good[run] for run in runs[:MAX_WHOLE] if run in good]
    sub_goals, hidden = find_sub_goals(whole, strongest(keys)), hidden_at_end(ends)
    if hidden and (arrival := find_arrival(whole, strongest(keys))):
        sub_goals.append(arrival)
    for run in (run for run in runs[MAX_WHOLE:] if run in good and sub_goals):
        images = _normalised(view, run, MAX_FRAMES)
        sub_goals = shown_by(
            sub_goals, _frames(view, grid, arm, images, [Patches.of(grid.describe(own)) for own in images])
        )
    returns = bool(np.median(ending.idle) <= 1)
    if returns and not sub_goals:
        raise Indistinct(
            "doing nothing would count as success: to the camera, the demonstrations end as they start. Leave out any "
            "that was cut short or failed, and check that the result is in view and large in the image"
        )
    shares = [lacking(without(keys, i), end.first)[ANYWHERE].value for i, end in enumerate(ends) if len(ends) > 1]
    start = Step(keys, start_limit(shares), [thumbnail(end.first.image) for end in ends])
    limits = ending.limits | stray_limits(_held_out_strays(whole), followed)
    pictures = [thumbnail(end.image) for end in ends]
    model = AppearanceModel(view, grid, arm, start, sub_goals, ending.goal, pictures, limits, returns)
    unseen_end = hidden and not any(step.arrival for step in sub_goals)
    return Learned(model, left_out, ending.successes, ending.failures, ending.idle, unseen_end)


def _look(
    view: View, grid: PatchGrid, whole: Sequence[Run], others: Sequence[Run], progress: Progress
) -> tuple[Arm, dict[Run, list[Frame]]]:
    """The arm is learned from the `whole` runs. Of the others, only the first and the last frame are looked at."""
    images, patches = {}, {}
    for run in progress([*whole, *others], len(whole) + len(others), "looking"):
        images[run] = _normalised(view, run, MAX_FRAMES if run in whole else 2)
        patches[run] = [Patches.of(grid.describe(image)) for image in images[run]]
    arm = learn_arm(grid, [images[run] for run in whole], [patches[run] for run in whole])
    return arm, {run: _frames(view, grid, arm, images[run], patches[run]) for run in images}


def _frames(view: View, grid: PatchGrid, arm: Arm, images: list[Array], patches: list[Patches]) -> list[Frame]:
    first = Frame(view, grid, arm, images[0], patches[0], None)
    return [first, *(Frame(view, grid, arm, *pair, first) for pair in zip(images[1:], patches[1:]))]


def _learn_ending(runs: dict[Run, list[Frame]], failures: dict[Run, Frame], followed: bool) -> _Ending:
    """The goal, and its limits from each run judged by the others."""
    kept, wrong = _most_different({run: frames[-1] for run, frames in runs.items()}), _most_different(failures)
    ends, ways, bad = (
        [runs[run][-1] for run in kept],
        [way(runs[run]) for run in kept],
        [failures[run] for run in wrong],
    )
    goal = fit_goal(ends, ways, bad)
    others = [fit_goal(without(ends, i), without(ways, i), bad) for i in range(len(ends)) if len(ends) > 1]
    held = {run: other.read(end) for run, other, end in zip(kept, others, ends)}
    held |= {run: goal.read(frames[-1]) for run, frames in runs.items() if run not in kept}
    starts = [other.read(end.first) for other, end in zip(others or [goal], ends)]
    limits = goal_limits(list(held.values()), starts, followed)
    untaught = {run: fit_goal(ends, ways, without(bad, i)).read(bad[i]) for i, run in enumerate(wrong)}
    findings = {run: weigh(readings, limits) for run, readings in untaught.items()}
    for readings in [*untaught.values(), *map(goal.read, failures.values())]:
        limits = tightened(limits, list(held.values()), readings)
    successes = {run: weigh(readings, limits) for run, readings in held.items()}
    return _Ending(goal, kept, limits, successes, findings, [weigh(start, limits).deviation for start in starts])


def _normalised(view: View, run: Run, count: int) -> list[Array]:
    images = pictures_of(run, count)
    with naming(run.source):
        if run.images[0] is None or run.images[-1] is None:
            raise InputError("its first or last keyframe has no image")
        return [view.normalise(image) for image in images]


def _most_different(lasts: dict[Run, Frame]) -> list[Run]:
    """Up to MAX_EXAMPLES of the runs: again and again, the one whose scene is least like any that is already taken."""
    runs = list(lasts)
    if len(runs) <= MAX_EXAMPLES:
        return runs
    scenes = [last.patches[last.changed & ~last.arm] for last in lasts.values()]
    chosen, unlike = [0], np.ones(len(runs))
    while len(chosen) < MAX_EXAMPLES:
        last = lasts[runs[chosen[-1]]]
        apart = [peak(nearest(last.grid, scene, last.patches)[ANYWHERE]) for scene in scenes]
        unlike = np.minimum(unlike, apart)
        unlike[chosen] = -1
        chosen.append(int(unlike.argmax()))
    return [runs[i] for i in sorted(chosen)]


def _held_out_strays(runs: list[list[Frame]]) -> list[dict[Sign, Reading]]:
    readings, ways = [], list(map(way, runs))
    for i, run in enumerate(runs if len(runs) > 1 else ()):
        ends = [other[-1] for other in without(runs, i)]
        things, goal = strongest(start_keys(ends)), fit_goal(ends, without(ways, i))
        readings += [strays(frame, frame.changed, things, goal) for frame in run[1:]]
    return readings
