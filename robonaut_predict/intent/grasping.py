"""How far the operator's gripper is open, for as long as its range and direction fit what it does."""

from __future__ import annotations

import math

from ..core.gripper import CHANGE, EMPTY, NARROW, WIDE, Grip, GripperRange, wrong_range


class OperatorGripper:
    """A gripper with a `problem` counts as open from then on, so that it cannot silence alarms."""

    def __init__(self, known: GripperRange, stated: bool, change: float) -> None:
        """The direction of a range that the user has `stated` is not doubted."""
        self.range, self.problem = known, ""
        self._grip, self._outside, self._shut = Grip(change), False, True
        self._direction_known = stated
        self._opening = math.nan
        self._first: float | None = None
        self._visiting, self._visits = False, 0

    def update(self, position: float) -> None:
        outside, was_outside = not self.range.contains(position), self._outside
        self._outside = outside
        if outside and was_outside:
            self.problem = self.problem or wrong_range(position, self.range)
        if not outside:
            opening = self._opening = self.range.opening(position)
            self._grip.update(opening)
            first = self._first = opening if self._first is None else self._first
            self._shut = opening <= first + 2 * CHANGE
            # One that starts narrow and opens wide was holding something.
            self._direction_known |= first > NARROW or (first > CHANGE and opening >= WIDE)

    @property
    def opening(self) -> float:
        """Of the last reading that was in range. Fingers that an estimated range calls closed may hold something."""
        return 1.0 if self.problem else max(self._opening, 2 * EMPTY * self.range.estimated)

    @property
    def suspect(self) -> bool:
        """Whether `check_direction` has anything to judge."""
        return not self._direction_known and (self._visiting or not self._shut)

    def check_direction(self, at_target: bool, near_target: bool) -> None:
        """A gripper that starts shut and opens only at targets is read the wrong way round, if it then leaves one
        without closing, or does so twice."""
        if not self._visiting:
            self._visiting, self._visits, self._direction_known = True, self._visits + 1, not at_target
            wrong = at_target and self._visits > 1
        else:
            self._visiting, self._direction_known = near_target, not (near_target or self._shut)
            wrong = not (near_target or self._shut or self._grip.closed)
        if wrong:
            self._direction_known = True
            self.problem = (
                f"the gripper seems reversed: with a range of {self.range}, it comes to targets shut and opens there; "
                "set gripper_open and gripper_closed (--gripper-open and --gripper-closed)"
            )
