"""From the demonstrations' images to the model of how the scene should look."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError, naming
from ...core.types import Array, Progress, silent
from ...perception.appearance.arm import learn_arm
from ...perception.appearance.encoder import grid_for
from ...perception.appearance.patches import ANYWHERE, Patches, PatchGrid, nearest
from ...perception.images import fit, thumbnail, working_size
from ...perception.view import View, learn_view
from ..monitoring.appearance_model import AppearanceModel, Finding, Step, weigh
from ..monitoring.evidence import Frame, Reading, Sign, lacking, peak, strays, strongest
from ..runs import Run
from .key_patches import fit_goal, start_keys, without
from .limits import goal_limits, start_limit, stray_limits, tightened
from .sub_goals import find_arrival, find_sub_goals, hidden_at_end, shown_by
from .unfinished import unfinished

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


def learn_appearance(
    runs: Sequence[Run], failures: Sequence[Run] = (), view: View | None = None, progress: Progress = silent
) -> Learned:
    """Raises InputError if the camera cannot tell the skill's end from its start, or the weights are missing."""
    runs = sorted(runs, key=lambda run: [int(image.sum()) for image in _taken(run, 2)])  # their order must not matter
    size = working_size(_taken(runs[0], 2)[0])
    view = view or learn_view(size, [image for run in runs[:MAX_EXAMPLES] for image in _taken(run, 6, size)])
    grid = PatchGrid(*grid_for(size))
    images, patches = {}, {}
    for i, run in progress(enumerate([*runs, *failures]), len(runs) + len(failures), "looking"):
        images[run] = _normalised(view, run, MAX_FRAMES if i < min(len(runs), MAX_WHOLE) else 2)
        patches[run] = [Patches.of(grid.describe(image)) for image in images[run]]
    arm = learn_arm(grid, *([part[run] for run in runs[:MAX_WHOLE]] for part in (images, patches)))  # type: ignore[arg-type]
    frames = {}
    for run in images:
        first = Frame(grid, arm, images[run][0], patches[run][0], None)
        frames[run] = [first, *(Frame(grid, arm, *pair, first) for pair in zip(images[run][1:], patches[run][1:]))]

    left_out = unfinished({run: frames[run] for run in runs})
    good = [run for run in runs if run not in left_out]
    kept, wrong = (_most_different({run: frames[run][-1] for run in group}) for group in (good, failures))
    ends, bad = [frames[run][-1] for run in kept], [frames[run][-1] for run in wrong]
    whole = [frames[run] for run in runs[:MAX_WHOLE] if run in good]

    goal, things = fit_goal(ends, bad), start_keys(ends)
    others = [fit_goal(without(ends, i), bad) for i in range(len(ends))] if len(ends) > 1 else []
    held = {run: other.read(end) for run, other, end in zip(kept, others, ends)}
    held |= {run: goal.read(frames[run][-1]) for run in good if run not in kept}
    starts = [other.read(end.first) for other, end in zip(others or [goal], ends)]
    held_bad = {
        run: fit_goal(ends, [f for f in bad if f is not frames[run][-1]]).read(frames[run][-1]) for run in wrong
    }
    limits = goal_limits(list(held.values()), starts)
    untaught = {run: weigh(readings, limits) for run, readings in held_bad.items()}
    for readings in held_bad.values():
        limits = tightened(limits, list(held.values()), readings)

    sub_goals, hidden = find_sub_goals(whole, strongest(things)), hidden_at_end(ends)
    if arrival := hidden and find_arrival(whole, strongest(things)):
        sub_goals.append(arrival)
    for run in (run for run in runs[MAX_WHOLE:] if run in good and sub_goals):
        seen = [
            Frame(grid, arm, image, Patches.of(grid.describe(image)), None)
            for image in _normalised(view, run, MAX_FRAMES)
        ]
        sub_goals = shown_by(sub_goals, seen)
    idle = [weigh(start, limits).deviation for start in starts]
    returns = bool(np.median(idle) <= 1)
    if returns and not sub_goals:
        raise Indistinct(
            "doing nothing would count as success: to the camera, the demonstrations end as they start. Leave out any "
            "that was cut short or failed, and check that the result is in view and large in the image"
        )
    ways = [Patches.joined([frame.patches[frame.changed & ~frame.arm] for frame in run[1:-1]]) for run in whole]
    limits |= stray_limits(_held_out_strays(whole, ways))
    shares = [lacking(without(things, i), end.first)[ANYWHERE].value for i, end in enumerate(ends) if others]
    start = Step(things, start_limit(shares), [thumbnail(end.first.image) for end in ends])
    pictures = [thumbnail(end.image) for end in ends]
    model = AppearanceModel(view, grid, arm, start, sub_goals, goal, pictures, Patches.joined(ways), limits, returns)
    successes = {run: weigh(readings, limits) for run, readings in held.items()}
    return Learned(model, left_out, successes, untaught, idle, hidden and not arrival)


def _taken(run: Run, count: int, size: tuple[int, int] | None = None) -> list[Array]:
    """Up to `count` of a run's images, from its first to its last."""
    taken = [image for image in run.images if image is not None]
    if len(taken) < 2:
        raise InputError(f"{run.source}: has {len(taken)} keyframes with an image; a run needs its start and its end")
    if run.images[0] is None or run.images[-1] is None:
        raise InputError(f"{run.source}: its first or last keyframe has no image")
    rows = np.unique(np.linspace(0, len(taken) - 1, count).round().astype(int))
    with naming(run.source):
        return [fit(taken[row], size) if size else taken[row] for row in rows]


def _normalised(view: View, run: Run, count: int) -> list[Array]:
    images = _taken(run, count)
    with naming(run.source):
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


def _held_out_strays(runs: list[list[Frame]], ways: list[Patches]) -> list[dict[Sign, Reading]]:
    readings = []
    for i, run in enumerate(runs if len(runs) > 1 else ()):
        ends = [other[-1] for other in without(runs, i)]
        taught = strongest(start_keys(ends)), fit_goal(ends, []), Patches.joined(without(ways, i))
        readings += [strays(frame, frame.changed, *taught) for frame in run[1:]]
    return readings
