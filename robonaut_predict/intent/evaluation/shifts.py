"""How a model's alarms did on uncut work, against the grasps that really came."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.extraction import ReachSpan
from ..predictor import Event, EventKind

LATE = 1.0
"""Seconds after its grasp within which an alarm is late, not false."""


class Alarm(NamedTuple):
    target: str
    start: float
    end: float
    grasp: int | None
    """The index of the grasp that it foretold; None for a false alarm."""


@dataclass(frozen=True)
class ScoredShift:
    name: str
    operator: str
    start: float
    end: float
    grasps: list[ReachSpan]
    alarms: list[Alarm]

    @property
    def warnings(self) -> list[float]:
        """For each grasp, the seconds for which right alarms stood before it; NaN if there was none."""
        seconds = [math.nan] * len(self.grasps)
        for alarm in self.alarms:
            if (i := alarm.grasp) is not None:
                seconds[i] = float(np.nan_to_num(seconds[i])) + min(alarm.end, self.grasps[i].end) - alarm.start
        return seconds


class Figures(NamedTuple):
    hours: float
    grasps: int
    missed: int
    false_alarms: int
    false_alarms_an_hour: float
    warning: float
    """The mean seconds, in which a missed grasp counts as zero."""


def match_alarms(events: Sequence[Event], grasps: Sequence[ReachSpan]) -> list[Alarm]:
    """An alarm is right if its target is the next to be grasped."""
    alarms, times = [], [grasp.end for grasp in grasps]
    for event, end in zip(events, [*(event.time for event in events[1:]), math.inf]):
        i = bisect_left(times, event.time)
        late = i and grasps[i - 1].label == event.target and event.time < times[i - 1] + LATE
        if event.event == EventKind.ALARM and not late:
            alarms.append(
                Alarm(event.target, event.time, end, i if i < len(times) and grasps[i].label == event.target else None)
            )
    return alarms


def figures(shifts: Sequence[ScoredShift], target: str | None = None) -> Figures:
    """For one target, or for all."""
    warnings = [w for s in shifts for w, grasp in zip(s.warnings, s.grasps) if target in (None, grasp.label)]
    false = sum(alarm.grasp is None and target in (None, alarm.target) for shift in shifts for alarm in shift.alarms)
    hours = sum(shift.end - shift.start for shift in shifts) / 3600
    mean = float(np.nan_to_num(warnings).mean()) if warnings else math.nan
    return Figures(hours, len(warnings), int(np.isnan(warnings).sum()), false, false / max(hours, 1e-9), mean)


def warning_by_thirds(shifts: Sequence[ScoredShift]) -> list[float]:
    """The mean warning in the first, second and last third of each shift's grasps."""
    parts = [np.array_split(np.nan_to_num(shift.warnings), 3) for shift in shifts if len(shift.grasps) >= 3]
    return [float(np.concatenate(third).mean()) for third in zip(*parts)]
