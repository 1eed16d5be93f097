"""Finds what every demonstration showed on the way, and a run must therefore show too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ...core.types import Array
from ...perception.appearance.patches import ANYWHERE, IN_PLACE, Patches, PatchGrid, distances, nearest
from ...perception.images import thumbnail
from ..monitoring.appearance_model import Limit, Step
from ..monitoring.evidence import ALIKE, Frame, KeyPatches, lacking, peak
from .key_patches import NOISE, key_patches, to_others, without

MAX_SUB_GOALS = 4
MAX_LACKING = 0.3
"""Each demonstration, judged by the others, may lack so much of a sub-goal. An arrival may lack twice that."""
MIN_STRENGTH = 0.7 * NOISE
Run = Sequence[Frame]


class _Found(NamedTuple):
    step: Step
    shown: list[Array]
    """For each run, the frames that show it."""


def find_sub_goals(runs: Sequence[Run], things: Patches) -> list[Step]:
    """Things at rest, apart from the arm, in a way that neither the starts nor the ends have them."""
    if len(runs) < 2:
        return []
    outside = _starts_and_ends(runs)
    allowed = [[_lies_between(frame, run[-1]) for frame in run] for run in runs]
    seen = [Patches.joined([frame.patches[where] for frame, where in zip(*pair)]) for pair in zip(runs, allowed)]
    candidates = [
        [
            _candidate(frame.patches[where], frame.grid, outside, without(seen, i), things)
            for frame, where in zip(run, allowed[i])
        ]
        for i, run in enumerate(runs)
    ]
    found: list[_Found] = []
    for _ in range(MAX_SUB_GOALS):
        strength, i, t, by = max(
            (peak(absent[by] - present[by]), i, t, by)
            for i, run in enumerate(candidates)
            for t, (_, absent, present) in enumerate(run)
            for by in (ANYWHERE, IN_PLACE)
        )
        if strength < MIN_STRENGTH:
            break
        seed = _keys(*candidates[i][t])
        moments = [int(np.argmin([seed.lacking(frame)[by].value for frame in run])) for run in runs]
        keys = [_keys(*own[moment]) for own, moment in zip(candidates, moments)]
        if (step := _checked(runs, keys, moments, by, MAX_LACKING)) and all(map(_lasts, step.shown, runs)):
            found.append(step)
        used = Patches.joined([own.patches for own in [seed, *keys]])
        candidates = [[_less(*candidate, used) for candidate in run] for run in candidates]
    return _in_order(found)


def find_arrival(runs: Sequence[Run], things: Patches) -> Step | None:
    """Where the thing that the skill moves was last seen. It is only for things that are `hidden_at_end`."""
    if len(runs) < 2 or not len(things):
        return None
    places = _places(runs, things)
    moments = [max((t for t, place in enumerate(run) if place.any()), default=0) for run in places]
    if not all(moments):
        return None
    grid, there = runs[0][0].grid, [run[moment] for run, moment in zip(places, moments)]
    elsewhere = [
        frame.patches[grid.grown(place)]
        for run, own, last in zip(runs, places, there)
        for frame, place in zip(run, own)
        if not (grid.grown(place) & last).any()
    ]
    later = [frame.patches[frame.changed] for run, moment in zip(runs, moments) for frame in run[moment + 1 :]]
    outside = Patches.joined([_starts_and_ends(runs), *elsewhere, *later])
    seen = [run[moment].patches[grid.grown(last)] for run, moment, last in zip(runs, moments, there)]
    keys = [
        key_patches(own, True, nearest(grid, own, outside), nearest(grid, own, Patches.joined(without(seen, i))))
        for i, own in enumerate(seen)
    ]
    found = (_checked(runs, keys, moments, by, 2 * MAX_LACKING) for by in (IN_PLACE, ANYWHERE))
    return next((replace(own.step, arrival=True) for own in found if own), None)


def shown_by(steps: list[Step], run: Run) -> list[Step]:
    """Those that one more demonstration shows too, in an order that it keeps."""
    shown = {step: np.flatnonzero([step.find(frame).deviation <= 1 for frame in run]) for step in steps}
    kept = [step for step in steps if len(shown[step])]
    return [
        replace(
            step,
            after=[
                kept.index(steps[i]) for i in step.after if steps[i] in kept and shown[steps[i]][0] < shown[step][-1]
            ],
        )
        for step in kept
    ]


def hidden_at_end(ends: Sequence[Frame]) -> bool:
    """Whether the skill only takes something away: its ends show much less that is new than its starts do."""
    starts = [end.first for end in ends]

    def new(frames: Sequence[Frame], others: Sequence[Frame]) -> float:
        return float(
            np.median(
                [
                    peak(
                        (frame.to([o.patches for o in others]) - to_others(frame, frames))[
                            ANYWHERE, end.changed & ~frame.arm
                        ]
                    )
                    for frame, end in zip(frames, ends)
                ]
            )
        )

    return new(ends, starts) < 0.3 * new(starts, ends)


def _places(runs: Sequence[Run], things: Patches) -> list[list[Array]]:
    """The patches of each frame that show the things. In a gripper or over a bin they look too different to be matched
    one by one, so a linear discriminant finds what sets them apart from everything else that changes."""
    rest = [frame.patches[frame.changed | (frame is run[-1])] for run in runs for frame in run[1:]]
    others = Patches.joined(rest).vectors
    spread = np.cov(others.T)
    direction = np.linalg.solve(
        spread + 10 * np.trace(spread) / len(spread) * np.eye(len(spread)), things.vectors.mean(0) - others.mean(0)
    )
    threshold = np.mean([np.median(things.vectors @ direction), np.median(others @ direction)])
    places = [[(frame.patches.vectors @ direction > threshold) & frame.changed for frame in run] for run in runs]
    return [[place & (place.sum() > 1) for place in run] for run in places]


def _lies_between(frame: Frame, last: Frame) -> Array:
    """Each area that is neither as at the start nor as at the end, and which the arm neither touches nor uncovered."""
    differs = frame.changed & (frame.grid.changed(frame.image, last.image) > 0.1)
    areas = cv2.connectedComponents(differs.reshape(frame.grid.shape).astype(np.uint8))[1].ravel()
    return differs & ~np.isin(areas, areas[~frame.clear]) & frame.first.clear


def _candidate(
    patches: Patches, grid: PatchGrid, outside: Patches, others: list[Patches], things: Patches
) -> tuple[Patches, Array, Array]:
    """With each patch's distance to the starts and ends, and to the other run that shows it least. Its place counts
    only if it shows one of the things."""
    absent, present = nearest(grid, patches, outside), np.max([nearest(grid, patches, other) for other in others], 0)
    other = nearest(grid, patches, things)[ANYWHERE] > np.minimum(absent[ANYWHERE] + 0.02, ALIKE)
    absent[IN_PLACE, other] = absent[ANYWHERE, other]
    return patches, absent, present


def _starts_and_ends(runs: Sequence[Run]) -> Patches:
    return Patches.joined([frame.patches for run in runs for frame in (run[0], run[-1])])


def _keys(patches: Patches, absent: Array, present: Array) -> KeyPatches:
    return key_patches(patches, (absent - present).max(0) > NOISE / 2, absent, present)


def _less(patches: Patches, absent: Array, present: Array, used: Patches) -> tuple[Patches, Array, Array]:
    """Without the patches that a sub-goal has already taken."""
    kept = distances(patches, used).min(1, initial=1) > absent[ANYWHERE] / 2 + 1e-3
    return patches[kept], absent[:, kept], present[:, kept]


def _checked(runs: Sequence[Run], keys: list[KeyPatches], moments: list[int], by: int, most: float) -> _Found | None:
    """The step, if each run clearly shows it when judged by the others' key patches."""
    shares = [np.array([lacking(without(keys, i), frame)[by].value for frame in run]) for i, run in enumerate(runs)]
    shown, absent = [own.min() for own in shares], min(1.0, *(min(own[0], own[-1]) for own in shares))
    if max(shown) > most * absent:
        return None
    usual, limit = float(np.median(shown)), (max(shown) + 3 * absent) / 4
    pictures = [thumbnail(run[moment].image) for run, moment in zip(runs, moments)]
    step = Step(keys, Limit(usual, float(limit - usual)), pictures, by)
    return _Found(step, [np.flatnonzero(own <= limit) for own in shares])


def _lasts(shown: Array, run: Run) -> bool:
    """What only one of many frames shows is too brief to demand: another film may miss it."""
    return len(shown) >= (2 if len(run) > 8 else 1)


def _in_order(found: list[_Found]) -> list[Step]:
    found = sorted(found, key=lambda step: sum(shown[0] for shown in step.shown))

    def before(a: _Found, b: _Found) -> bool:
        return all(first[-1] < second[0] for first, second in zip(a.shown, b.shown))

    return [replace(own.step, after=[i for i, other in enumerate(found) if before(other, own)]) for own in found]
