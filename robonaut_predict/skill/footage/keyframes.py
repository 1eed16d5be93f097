"""Chooses an episode's keyframes while its moments go by."""

from __future__ import annotations

import math
from typing import NamedTuple

from .frames import Frame, Span, change
from .moments import Moment

MAX_CHOSEN = 16
MAX_CANDIDATES = 32
ARM_MOVED, ARM_MOVED_WITHIN = 0.02, 1.0
"""The second keyframe is where this share of the picture has changed, or so many seconds after the first change."""
REST_WEIGHT = 3.0


class _Candidate(NamedTuple):
    frame: Frame
    weight: float
    distance: float
    """From the candidate before it."""


class Chooser:
    """Keeps the first frame, an early one, the last, and those without which the largest changes would go unseen.

    It never looks ahead, so a span that is read again by itself gives the same keyframes.
    """

    def __init__(self, moment: Moment) -> None:
        self.first, self.last = moment.first, moment.last
        self.farthest, self.reach = moment.first, 0.0
        """The frame that differs most from the first, and by how much."""
        self._candidates = [_Candidate(moment.first, 1.0, 0.0)]
        self._onset = math.inf

    @property
    def span(self) -> Span:
        return Span(self.first.number, self.last.number)

    def add(self, moment: Moment) -> None:
        self.last, frame = moment.last, moment.last
        moved = change(self.first, frame)
        self._onset = min(self._onset, moment.first.time)
        early = self.reach < min(moved, ARM_MOVED) and moment.first.time - self._onset < ARM_MOVED_WITHIN
        if len(self._candidates) == 2 and early:
            self._candidates.pop()
        if moved > self.reach:
            self.farthest, self.reach = frame, moved
        weight = REST_WEIGHT if moment.is_rest else 1.0
        self._candidates.append(_Candidate(frame, weight, _distance(self._candidates[-1].frame, frame)))
        _thin(self._candidates, MAX_CANDIDATES)

    def keyframes(self) -> list[Frame]:
        _thin(chosen := list(self._candidates), MAX_CHOSEN)
        frames = [candidate.frame for candidate in chosen]
        return frames if frames[-1] is self.last else [*frames, self.last]


def _distance(a: Frame, b: Frame) -> float:
    """The root lets a small part count beside a large arm. Up to a second, time counts too: an arm that has moved by
    its own width changes no more pixels by moving on."""
    return math.sqrt(change(a, b) * min(b.time - a.time, 1.0))


def _thin(candidates: list[_Candidate], count: int) -> None:
    """Drops those that differ least from their neighbours, but not the first two or the last."""
    while len(candidates) > count:
        i = min(
            range(2, len(candidates) - 1),
            key=lambda i: candidates[i].weight * (candidates[i].distance + candidates[i + 1].distance),
        )
        del candidates[i]
        candidates[i] = candidates[i]._replace(distance=_distance(candidates[i - 1].frame, candidates[i].frame))
