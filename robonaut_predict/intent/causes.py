"""Why a recording gave no alarm, where its data shows that."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core import geometry
from ..core.faults import placement_fault
from ..core.freshness import TIME_JUMP
from ..core.targets import TargetKind
from ..core.types import Array
from .data.trials import Track
from .resampling import MAX_GAP
from .session import Session

_CELL, _MAX_CELLS = 0.005, 200_000
"""The places where the hand has been are kept to so many metres."""


class Causes:
    """Watches a session from its start."""

    def __init__(self, session: Session) -> None:
        self._session, session.shift.on_samples = session, self._note
        self._cells: set[tuple[float, ...]] = set()
        self._stamp = np.nan
        self._seconds = self._shut = 0.0
        self._breaks = 0

    def _note(self, track: Track, shut: bool) -> None:
        steps, self._stamp = np.diff(track.times, prepend=self._stamp), track.times[-1]
        self._breaks += int(((steps > MAX_GAP) | (steps < -TIME_JUMP)).sum())
        seconds = float(steps[(steps > 0) & (steps <= MAX_GAP)].sum())
        self._seconds += seconds
        self._shut += seconds * shut
        if len(self._cells) < _MAX_CELLS:
            places = track.poses[geometry.tracked(track.poses), :3]
            cells = np.round(places / _CELL)
            self._cells.update(map(tuple, cells[np.diff(cells, axis=0, prepend=np.nan).any(1)].tolist()))

    def _places(self) -> Array:
        return _CELL * np.reshape(sorted(self._cells), (-1, 3))

    def misplaced(self) -> str:
        """Whether the hand and the targets seem to be in different frames or units, which spoils alarms too."""
        targets, task = self._session.world.targets.poses, self._session.predictor.task
        if not (targets and self._cells):
            return ""
        grasps = task.grasps(list(targets), np.array(list(targets.values())))[:, :3]
        return placement_fault(self._places(), grasps, task.within_grasp, 3 * task.length)

    def of_silence(self) -> Iterator[str]:
        """The likeliest first."""
        session, task = self._session, self._session.predictor.task
        targets, places = session.world.targets, self._places()
        if self._breaks > 1 and self._seconds / self._breaks < task.duration:
            yield f"the stamps jump or have a gap {self._breaks} times, and each time the predictor starts afresh"
        elif self._seconds < task.duration / 4:
            yield f"the stamps span {self._seconds:.3g} s, and a reach takes {task.duration:.2g} s; are they seconds?"
        if len(places) and (moved := geometry.norm(np.ptp(places, axis=0))) < task.radius:
            yield f"the hand moves under {100 * (moved + _CELL):.1f} cm; is this the hand's pose, in metres?"
        elif misplaced := self.misplaced():
            yield misplaced
        elif self._shut > 0.7 * self._seconds:
            yield (
                f"the gripper is shut for {self._shut / self._seconds:.0%} of the time, and then no pick is predicted. "
                "If it is open, give its range with --gripper-open and --gripper-closed"
            )
        elif targets.poses and all(targets.kinds.get(label) == TargetKind.PLACE for label in targets.poses):
            yield "all targets are places, which are predicted only while the gripper holds something"
        elif task.within_grasp < (nearest := session.predictor.nearest) < np.inf:
            yield (
                f"the hand came no nearer than {nearest:.2f} m to a target{', its turn counted in' * task.oriented}; "
                "are both in one frame, and is the pose that of the fingers?"
            )
