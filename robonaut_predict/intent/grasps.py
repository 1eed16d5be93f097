"""Finds grasps in a stream: where the gripper closes or opens, or without one, where the hand stops or turns back.

Extraction, scoring and adapting all take their truth from here. It knows nothing of alarms.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.gripper import CHANGE, EMPTY
from ..core.types import Array
from .resampling import MAX_GAP

INTERVAL = 0.02
"""Seconds between the samples that are looked at."""
STILL, AWAY = 0.012, 0.04
"""Metres. Within the first the hand has stayed, and beyond the second it has come or gone."""
OVERSHOOT = 0.12
"""Metres by which a touch may go past its target before it turns back."""
FIRM, SURE = 0.2, 0.05


class Grasp(NamedTuple):
    """A grasp or touch of a pick target, or a release at a place target. A closing far from all has no label."""

    label: str
    time: float
    hand: Array
    distance: float
    aim: Array
    """The pose that the distance is from."""
    empty: bool = False
    """Whether the fingers met."""
    revokes: bool = False
    """Whether it shows that the grasp before it was none, since the fingers never opened in between."""


class GraspRules(NamedTuple):
    near: float
    """Metres from a target within which a grasp is of that target."""
    at: float
    """The same for a slight closing, which farther out is pre-shaping."""
    dwell: float = 0.5
    change: float = CHANGE
    firm: float = FIRM
    sure: float = SURE
    """A closing by `firm`, within `sure` metres of a target, holds at once. Another holds when the hand leaves so."""


class Places(NamedTuple):
    """The targets of one kind, with their (K, 7) grasp poses."""

    labels: Sequence[str]
    poses: Array

    def nearest(self, hand: Array) -> tuple[Array, Array]:
        """For (..., 7) poses, each one's nearest target and its distance. At one place, orientation decides."""
        if not self.labels:
            return np.zeros(hand.shape[:-1], int), np.full(hand.shape[:-1], np.inf)
        distances, turns = (
            geometry.distance(hand[..., None, :], self.poses),
            geometry.angle(hand[..., None, :], self.poses),
        )
        return (distances + 0.005 * np.fmax(turns, 0)).argmin(-1), distances.min(-1)


class _Finder:
    def __init__(self, rules: GraspRules) -> None:
        self.rules, self.holding = rules, False
        self._time = math.nan

    def _rows(self, times: Array, poses: Array) -> list[tuple[int, float, list[float]]]:
        """The first usable sample of each interval, with its time and position."""
        found, last = [], self._time // INTERVAL
        for row, time in enumerate(times.tolist()):
            if time // INTERVAL != last and math.isfinite(time + sum(at := poses[row, :3].tolist())):
                found.append((row, time, at))
                last = time // INTERVAL
        return found


@dataclass
class _Closing:
    grasp: Grasp
    before: float
    """The opening that it began from."""
    firm: bool = False
    told: bool = False
    left_with: float = 0.0
    """The opening with which the hand left."""


class GripFinder(_Finder):
    """A grasp is told once it is sure: when the hand leaves with the fingers closed, or lets go again."""

    def __init__(self, rules: GraspRules) -> None:
        super().__init__(rules)
        self._closing: _Closing | None = None
        self._level = self._narrowest = math.nan
        self._graded = False

    @property
    def empty(self) -> bool:
        """Whether the fingers have met. A gripper that only says open or closed cannot tell."""
        return self._closing is not None and self._graded and self._narrowest <= EMPTY

    def advance(
        self, times: Array, poses: Array, openings: Array, picks: Places, places: Places
    ) -> tuple[int, Grasp | None]:
        """Stops after the first sample that tells a grasp or changes the state. Gives how many it took, and that."""
        state = self.holding, self.empty
        for row, time, _ in self._rows(times, poses):
            self._time, opening, grasp = time, float(openings[row]), None
            if math.isnan(opening):
                continue
            self._graded |= 0.1 < opening < 0.9
            if self._closing and opening > self._narrowest + self.rules.change:
                grasp, self._level = self._open(poses[row], places), opening
            elif opening < self._level - self.rules.change:
                self._close(poses[row], opening, picks)
                self._level = self._narrowest = opening
            elif not (self._closing or self._level >= opening):
                self._level = opening
            if self._closing:
                self._narrowest = min(self._narrowest, opening)
                grasp = self._follow(self._closing, poses[row])
            if grasp or state != (self.holding, self.empty):
                return row + 1, grasp
        return len(times), None

    def finish(self) -> Grasp | None:
        """The grasp that the stream ended in."""
        closing, empty, self._closing, self.holding = self._closing, self.empty, None, False
        if closing and not closing.told and (closing.firm or closing.grasp.distance < self.rules.at):
            return closing.grasp._replace(empty=empty)
        return None

    def _close(self, hand: Array, opening: float, picks: Places) -> None:
        """Closing further at another place shows that the fingers were only pre-shaped, unless they surely held."""
        last, rules = self._closing, self.rules
        if last and geometry.distance(hand, last.grasp.hand) < STILL:
            return
        if (
            last
            and last.told
            and last.firm
            and (last.grasp.distance <= rules.sure or last.left_with - opening < rules.firm)
        ):
            return
        index, distance = picks.nearest(hand)
        if distance < rules.near:
            revokes = bool(last and (last.told or last.grasp.revokes))
            grasp = Grasp(
                picks.labels[int(index)], self._time, hand, float(distance), picks.poses[index], revokes=revokes
            )
            goes_on = last and last.grasp.label == grasp.label and not last.told
            self._closing = _Closing(grasp, last.before if last and goes_on else self._level)
        elif not self.holding:
            self._closing = _Closing(Grasp("", self._time, hand, math.inf, hand), self._level)

    def _follow(self, closing: _Closing, hand: Array) -> Grasp | None:
        grasp = closing.grasp
        closing.firm = closing.before - self._narrowest >= self.rules.firm
        if closing.told or not grasp.label:
            return None
        distance, left = math.dist(hand[:3], grasp.aim[:3]), math.dist(hand[:3], grasp.hand[:3]) > AWAY
        if grasp.distance > self.rules.sure and distance < grasp.distance - 2 * STILL:  # the hand goes on toward it
            closing.grasp = grasp._replace(time=self._time, hand=hand, distance=distance)
            closing.before = self._narrowest
            return None
        if left and grasp.distance > self.rules.at and not closing.firm:
            closing.grasp = grasp._replace(label="", distance=math.inf)
            return None
        closing.told, closing.left_with = left and distance > max(grasp.distance, AWAY), self._narrowest
        self.holding = closing.told or grasp.revokes or (closing.firm and grasp.distance <= self.rules.sure)
        return grasp._replace(empty=self.empty) if closing.told else None

    def _open(self, hand: Array, places: Places) -> Grasp | None:
        carried, empty = self._closing and self._closing.told, self.empty
        index, distance = places.nearest(hand)
        if (grasp := self.finish()) or not (carried and distance < self.rules.near):
            return grasp
        return Grasp(places.labels[int(index)], self._time, hand, float(distance), places.poses[index], empty)


@dataclass
class _Visit:
    nearest: Grasp
    came_from: list[float]
    past: float = 0.0
    """How far the hand has gone on beyond its nearest point."""
    dwell: Grasp | None = None

    @property
    def approached(self) -> bool:
        return math.dist(self.came_from, self.nearest.aim[:3]) > self.nearest.distance + STILL

    def ahead(self, at: list[float]) -> float:
        there = self.nearest.hand[:3].tolist()
        along = sum((b - a) * (c - b) for a, b, c in zip(self.came_from, there, at))
        return along / (math.dist(self.came_from, there) + 1e-9)


class TouchFinder(_Finder):
    """A touch is the nearest point of an approach, if the hand stays there or turns back. It is told on leaving."""

    def __init__(self, rules: GraspRules) -> None:
        super().__init__(rules)
        self._trail: deque[list[float]] = deque(maxlen=round(AWAY / STILL) + 2)
        self._still_since = math.nan
        self._visit: _Visit | None = None

    def advance(self, times: Array, poses: Array, targets: Places) -> tuple[int, Grasp | None]:
        """Stops after the first sample that tells a touch. Gives how many it took, and that."""
        if not (rows := self._rows(times, poses)):
            return len(times), None
        nearest = targets.nearest(poses[[row for row, _, _ in rows]])
        for (row, time, at), index, distance in zip(rows, *(part.tolist() for part in nearest)):
            broken, self._time = abs(time - self._time) > MAX_GAP, time
            if touch := self.finish() if broken else self._left(at):
                return row + 1, touch
            if not self._trail or math.dist(at, self._trail[-1]) > STILL:
                self._trail.append(at)
                self._still_since = time
            if distance < self.rules.near:
                self._note(Grasp(targets.labels[index], time, poses[row], distance, targets.poses[index]))
        return len(times), None

    def finish(self) -> Grasp | None:
        """The touch that the stream ended in."""
        self._trail.clear()
        return self._end(bool(self._visit and self._visit.nearest.distance < AWAY))

    def _note(self, now: Grasp) -> None:
        visit, at = self._visit, now.hand[:3].tolist()
        if not visit:
            visit = self._visit = _Visit(now, self._trail[0])
        elif visit.ahead(at) < visit.past - STILL / 4:  # it is on its way back
            if now.distance < visit.nearest.distance - AWAY:
                visit = self._visit = _Visit(now, self._trail[0], dwell=visit.dwell)
        elif now.distance < visit.nearest.distance + 2.5 * STILL * (now.label != visit.nearest.label):
            visit = self._visit = _Visit(now, self._trail[0], dwell=visit.dwell)
        if now.time - self._still_since >= self.rules.dwell and not (
            visit.dwell and visit.dwell.distance < now.distance + STILL / 2
        ):
            visit.dwell = now._replace(time=self._still_since)

    def _left(self, at: list[float]) -> Grasp | None:
        if not (visit := self._visit):
            return None
        ahead, away = visit.ahead(at), math.dist(at, visit.nearest.hand[:3])
        visit.past = max(visit.past, ahead)
        if (turned := ahead < -AWAY) or away > (OVERSHOOT if visit.approached and not visit.dwell else AWAY):
            return self._end(turned or ahead < visit.past - AWAY)
        return None

    def _end(self, turned: bool) -> Grasp | None:
        visit, self._visit = self._visit, None
        if not (visit and visit.approached):
            return None
        if visit.dwell and visit.dwell.distance < visit.nearest.distance + AWAY:
            return visit.dwell
        return visit.nearest if turned else None
