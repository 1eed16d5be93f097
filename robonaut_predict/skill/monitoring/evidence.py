"""What a frame shows of a skill, measured on its patches against those of the demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ...core.types import Array, TextEnum
from ...perception.appearance.arm import Arm, at_edge
from ...perception.appearance.patches import ANYWHERE, IN_PLACE, Patches, PatchGrid, distances, nearest
from ...perception.view import View
from .outlines import hides

ALIKE = 0.3
"""Patches that are farther apart than this do not show the same thing."""
MIN_INTRUDER = 0.02
"""The share of the image that a hand and its forearm cover, at the least."""


class Sign(TextEnum):
    """A sign that a run went wrong. The first seven are read at its end, and the last two on the way."""

    LEFT_OVER = "left over"
    MISSING = "missing"
    MISPLACED = "misplaced"
    TOO_LITTLE = "too little"
    STRANGE = "strange"
    HELD = "held"
    LIKE_FAILURE = "like a failure"
    DROPPED = "dropped"
    OUT_OF_PLACE = "out of place"


class Reading(NamedTuple):
    value: float
    """Larger is worse."""
    where: Array
    """For each patch, its part in the value."""
    example: int = 0
    """The demonstration that it was compared with."""


class Frame:
    """One image of a run, and how it differs from the run's first."""

    def __init__(
        self, view: View, grid: PatchGrid, arm: Arm, image: Array, patches: Patches, first: Frame | None
    ) -> None:
        self.grid, self.image, self.patches, self._view, self._first = grid, image, patches, view, first
        self.arm = arm.mask(grid, patches)
        self.clear = ~grid.grown(self.arm)
        """Not even beside the arm."""
        self.changed = grid.grown(grid.changed(self.first.image, image)) > 0.1 if first else np.zeros_like(self.arm)
        self._nearest: dict[Patches, Array] = {}

    @property
    def first(self) -> Frame:
        return self._first or self

    @property
    def change(self) -> float:
        """How much the scene has changed since the first frame, the arm aside."""
        moved = np.square(self.patches.vectors - self.first.patches.vectors).sum(1) / 2
        return float(moved @ (self.changed & ~self.arm & ~self.first.arm))

    @cached_property
    def solid(self) -> Array:
        """The patches that differ from both the first frame and the taught view by more than a shadow."""
        return self.grid.share(hides(self.image, self.first.image) & hides(self.image, self._view.table)) > 0.1

    def to(self, others: Sequence[Patches]) -> Array:
        """(2, patches) each patch's distance to the nearest among these, ANYWHERE and IN_PLACE."""
        for other in others:
            if other not in self._nearest:
                self._nearest[other] = nearest(self.grid, self.patches, other)
        return np.min([self._nearest[other] for other in others], 0)


@dataclass(frozen=True, eq=False)
class KeyPatches:
    """The patches by which one demonstration's frame shows a state."""

    patches: Patches
    weights: Array
    """(2, N) how much each says, ANYWHERE and IN_PLACE."""
    absent: Array
    """(2, N) its distance to the nearest patch of the frames that do not show the state."""

    def lacking(self, frame: Frame) -> list[Reading]:
        """ANYWHERE and IN_PLACE, the share of these that the frame lacks, in the part of them where that is largest:
        0 if it is this very frame, and about 1 if it does not show the state."""
        shares = np.minimum(nearest(frame.grid, self.patches, frame.patches) / self.absent, 1.5)
        readings = []
        for weights, share in zip(self.weights, shares):
            near, lacked = (frame.grid.pooled(part, 1.5, self.patches.cells) for part in (weights, weights * share))
            value = (lacked / (near + 0.1 * near.max())).max() if near.any() else 1.0
            readings.append(Reading(float(value), lacked))
        return readings

    def places_in(self, frame: Frame) -> Array:
        """The frame's patch that best matches each of these."""
        return (distances(self.patches, frame.patches) + frame.grid.shift_costs[self.patches.cells] / 2).argmin(1)

    def shown_in(self, frame: Frame) -> Array:
        """The frame's patches that match the weightier of these, and their neighbours."""
        return frame.grid.grown(np.bincount(self.places_in(frame), self.weights[IN_PLACE] > 0.5, len(frame.arm)) > 0)

    def under_arm(self, frame: Frame) -> Reading:
        """The share of these that the arm touches. Its shadow looks like it, but holds nothing."""
        cells, weights, grown = self.places_in(frame), self.weights[IN_PLACE], frame.grid.grown
        touched = np.bincount(cells, weights * ~frame.clear[cells], len(frame.clear)) / max(weights.sum(), 1e-9)
        if touched.any() and not (grown(grown(own := self.shown_in(frame))) & ~own & frame.arm & frame.solid).any():
            touched[:] = 0
        return Reading(float(touched.sum()), touched)


def lacking(examples: Sequence[KeyPatches], frame: Frame) -> list[Reading]:
    """`KeyPatches.lacking` for the example that fits best, so that several valid endings are never averaged."""
    readings = zip(*(example.lacking(frame) for example in examples))
    return [best(kind) for kind in readings]


def strongest(examples: Sequence[KeyPatches]) -> Patches:
    return Patches.joined([keys.patches[keys.weights[ANYWHERE] > 0.4] for keys in examples])


def peak(values: Array) -> float:
    """The mean of the four highest: one patch alone may be noise."""
    return float(np.sort(values)[-4:].sum() / 4)


def best(readings: Sequence[Reading]) -> Reading:
    example = int(np.argmin([reading.value for reading in readings]))
    return readings[example]._replace(example=example)


def strays(frame: Frame, where: Array, things: Patches, goal: Goal) -> dict[Sign, Reading]:
    """Something that the skill moves has come to lie `where`, away from the arm, and no demonstration left it so.

    It is DROPPED if it looks more like a start than like any end, and OUT_OF_PLACE if no end has it at that place.
    """
    grid, patches = frame.grid, frame.patches[where & frame.changed & frame.clear]
    thing = nearest(grid, patches, things)[ANYWHERE]
    patches, thing = patches[thing < ALIKE], thing[thing < ALIKE]
    if not len(patches):
        return dict.fromkeys((Sign.DROPPED, Sign.OUT_OF_PLACE), Reading(0.0, np.zeros(len(where))))
    start, end = (np.min([nearest(grid, patches, own) for own in frames], 0) for frames in (goal.starts, goal.ends))
    unexplained = (np.minimum(end, nearest(grid, patches, goal.ways)[IN_PLACE]) - thing).clip(0)
    maps = [grid.pooled(row * (thing <= start[ANYWHERE] + 0.02), 1, patches.cells) for row in unexplained]
    return {sign: Reading(float(part.max()), part) for sign, part in zip((Sign.DROPPED, Sign.OUT_OF_PLACE), maps)}


@dataclass(frozen=True, eq=False)
class Goal:
    """What tells a skill's end from its start."""

    starts: list[Patches]
    ends: list[Patches]
    before: Patches
    """What the demonstrations changed, as it was at their starts."""
    ways: Patches
    """What lay where, between their starts and ends."""
    arm: Patches
    """A sample of the arm's patches. What looks like them is not strange, even if the arm's mask has missed it."""
    failures: Patches
    """What the runs that must not pass had changed by their ends."""
    keys: list[KeyPatches]
    """For each end."""
    removed: float
    added: float
    """The usual `taken_away`, and the usual sum of `brought`."""
    least_change: float
    """A run whose `Frame.change` is under this has done nothing."""
    enough: float = 0.8
    """A run that took away this share of that may leave a spare part untouched, where no demonstration had one."""

    def read(self, last: Frame) -> dict[Sign, Reading]:
        missing, misplaced = lacking(self.keys, last)
        return {
            Sign.LEFT_OVER: self._left_over(last)._replace(example=misplaced.example),
            Sign.MISSING: missing,
            Sign.MISPLACED: misplaced,
            Sign.TOO_LITTLE: self._too_little(last)._replace(example=misplaced.example),
            Sign.STRANGE: self._strange(last)._replace(example=misplaced.example),
            Sign.LIKE_FAILURE: self._like_failure(last)._replace(example=misplaced.example),
            Sign.HELD: self.keys[misplaced.example].under_arm(last)._replace(example=misplaced.example),
        }

    def taken_away(self, last: Frame) -> float:
        """How much of what looked like a start, in the run's first frame, has since gone."""
        first = last.first
        like_start = (first.to(self.ends) - first.to(self.starts))[ANYWHERE].clip(0)
        return float((like_start * (last.changed & ~first.arm & ~last.arm)).sum())

    def brought(self, last: Frame) -> Array:
        """For each patch that the run has changed, how much more it looks like an end than like a start."""
        like_end = (last.to(self.starts) - last.to(self.ends))[ANYWHERE]
        return (like_end - 0.03).clip(0) * (last.changed & ~last.arm)

    def intruder(self, last: Frame) -> Array:
        """The patches of something large that reaches in from the image's edge, and that no demonstration showed."""
        unlike = last.to([*self.ends, self.arm, last.first.patches])[ANYWHERE]
        strange = (last.changed & (unlike > ALIKE)).reshape(last.grid.shape)
        labels = cv2.connectedComponents(strange.astype(np.uint8))[1]
        large = np.bincount(labels.ravel()) > MIN_INTRUDER * labels.size
        return (strange & large[labels] & np.isin(labels, at_edge(labels))).ravel()

    def has_stayed(self, earlier: Frame, last: Frame) -> bool:
        """Whether two frames differ only by shadows, by an intruder, and by the arm where it is off the result."""
        grid, keys = last.grid, self.keys[lacking(self.keys, earlier)[IN_PLACE].example]
        moved = grid.share(hides(last.image, earlier.image) & hides(earlier.image, last.image)) > 0.25
        by_arm = ~(earlier.clear & last.clear) & ~keys.shown_in(earlier)
        return not (moved & ~by_arm & ~grid.grown(grid.grown(self.intruder(last)))).any()

    def _too_little(self, last: Frame) -> Reading:
        """The share of the result that is not there. Two parts show every look that three do, so it takes counting."""
        where = self.brought(last)
        return Reading(1 - float(where.sum()) / self.added if self.added > 1 else 0.0, where)

    def _left_over(self, last: Frame) -> Reading:
        """The few patches that look most like a start, and least like an end."""
        before = last.to([self.before])
        spare = ~last.changed & (self.taken_away(last) > self.enough * self.removed)
        after = np.where(last.clear, last.to(self.ends), last.to([*self.ends, self.arm]))[ANYWHERE]
        where = (after - np.where(spare, before[IN_PLACE], before[ANYWHERE])).clip(0) * ~last.arm
        return Reading(peak(where), where)

    def _like_failure(self, last: Frame) -> Reading:
        where = (last.to(self.ends)[ANYWHERE] - last.to([self.failures])[ANYWHERE]).clip(0) * (last.changed & ~last.arm)
        return Reading(peak(where), where)

    def _strange(self, last: Frame) -> Reading:
        """What has appeared during the run, and is like nothing in any end, such as a spill."""
        unlike = last.to([*self.ends, self.arm, last.first.patches])[ANYWHERE]
        where = last.grid.pooled(unlike * (last.changed & last.clear), 1)
        return Reading(float(where.max()), where)
