"""Who drives the arm: the hand-over's rules, without ROS. Times are a local steady clock's unless named stamps."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.errors import Refused
from ..core.settings import Settings, setting
from ..core.types import Array

HOLD, OPERATOR, EXECUTOR = range(3)
JUMP, JUMP_ANGLE = 0.1, 0.8
"""Metres and radians between two of the operator's poses beyond which the arm does not follow."""
MATCH, MATCH_ANGLE = 0.02, 0.15
"""At start-up, an operator's pose this near the arm's takes control without a clutch."""


@dataclass(frozen=True)
class HandoverSettings(Settings):
    require_confirmation: bool = setting(True, "if false, an alarm starts the skill by itself")
    offer_timeout: float = setting(10.0, "seconds until an offer that was not confirmed is withdrawn", 0.1, 600)
    max_alarm_age: float = setting(1.0, "seconds by which an alarm's stamp may trail the newest pose's", 0.05, 60)
    operator_timeout: float = setting(
        0.5, "seconds of silence from the operator or joystick that end control", 0.05, 60
    )
    link_timeout: float = setting(
        2.0, "seconds without operator/pose or joy that stop the executor, since no abort could arrive; 0 never does", 0
    )
    confirm_delay: float = setting(
        0.3,
        "seconds that an offer must have stood before a joystick press counts for it; "
        "add the round trip of a delayed link",
        0,
        60,
    )
    confirm_button: int = setting(0, "the joystick button that confirms; -1 for none", -1, 255)
    abort_button: int = setting(1, "the joystick button that aborts; -1 for none", -1, 255)
    clutch_button: int = setting(2, "the joystick button that re-clutches; -1 for none", -1, 255)
    hold_button: int = setting(
        -1, "a joystick button that must be held while the executor drives; -1 for none", -1, 255
    )


class Offer(NamedTuple):
    id: str
    target: str
    skill: str
    made: float


class Arbiter:
    def __init__(self, settings: HandoverSettings, skills: Mapping[str, str]) -> None:
        """`skills` names each target's skill."""
        self._settings, self._skills = settings, skills
        self.driver, self.message = HOLD, "waiting for the operator to clutch"
        self.offer: Offer | None = None
        self.running: Offer | None = None
        """The confirmed offer, until its result is in."""
        self._operator: Array | None = None
        self._heard, self._stamp = -np.inf, -np.inf
        self._offset = geometry.IDENTITY
        self._never_driven = True

    def operator_pose(self, pose: Array, stamp: float, now: float, arm: Array | None) -> Array | None:
        """The pose to command, if the operator drives. `arm` is its measured pose in the same terms, if fresh."""
        self.tick(now)
        if 0 < self._stamp - stamp < self._settings.operator_timeout:
            return None  # overtaken on the way
        if stamp < self._stamp and self.driver == OPERATOR:
            self._drive(HOLD, "the operator's stamps jumped back: re-clutch")
        last, self._operator, self._heard, self._stamp = self._operator, pose, now, stamp
        if self._never_driven and arm is not None and geometry.within(pose, arm, MATCH, MATCH_ANGLE):
            self._drive(OPERATOR, "the operator drives")
        elif self.driver == OPERATOR and last is not None and not geometry.within(pose, last, JUMP, JUMP_ANGLE):
            self._drive(HOLD, "the operator's pose jumped: re-clutch")
        if self.driver != OPERATOR:
            return None
        return np.r_[pose[:3] + self._offset[:3], geometry.multiply(pose[3:], self._offset[3:])]

    def clutch(self, now: float, arm: Array | None) -> None:
        """From here on, the operator's motion is added to where the arm is now."""
        if self.running:
            raise Refused("the executor drives or is stopping; abort first")
        if self._operator is None or now - self._heard > self._settings.operator_timeout or arm is None:
            raise Refused(f"no fresh pose from the {'arm' if arm is None else 'operator'}")
        self._offset = np.r_[arm[:3] - self._operator[:3], geometry.compose(geometry.invert(self._operator), arm)[3:]]
        self._drive(OPERATOR, "the operator drives")

    def alarm(self, target: str, stamp: float, arm_stamp: float, now: float) -> None:
        """An alarm's stamp is a pose's, so its age is judged against the newest stamp from that same source."""
        self.tick(now)
        if self.driver != OPERATOR:
            return
        self.offer = None
        if min(abs(self._stamp - stamp), abs(arm_stamp - stamp)) > self._settings.max_alarm_age:
            self.message = f"ignored an old alarm for {target}"
        elif not self._skills.get(target):
            self.message = f"{target} has no skill"
        else:
            self.offer = Offer(uuid.uuid4().hex[:8], target, self._skills[target], now)
            self.message = f"offering {self.offer.skill} on {target}"

    def withdraw(self, target: str, why: str) -> None:
        if self.offer and self.offer.target == target:
            self.offer, self.message = None, f"offer withdrawn: {why}"

    def confirm(self, offer_id: str, now: float) -> Offer:
        self.tick(now)
        if not self.offer or self.offer.id != offer_id:
            raise Refused("that is not the present offer" if self.offer else "nothing is on offer")
        self.running = self.offer
        self._drive(EXECUTOR, f"running {self.running.skill} on {self.running.target}")
        return self.running

    def seen_offer(self, stamp: float, now: float) -> str:
        """For a button, which cannot quote an offer: the present one's id, if that had been shown long enough.

        The button is at the operator's station, so its stamp and that of the operator's poses tell how late it is.
        """
        late = max(self._stamp - stamp, 0) if stamp else 0
        return self.offer.id if self.offer and now - late - self.offer.made >= self._settings.confirm_delay else ""

    def abort(self, why: str) -> None:
        """While the operator drives, this only declines the offer."""
        if self.driver == EXECUTOR:
            self._drive(HOLD, f"{why}; re-clutch to drive")
        elif self.offer:
            self.withdraw(self.offer.target, why)

    def finished(self, outcome: str, explains: bool = False) -> None:
        """After an abort, the outcome is told only if it `explains` the stop."""
        self.running = None
        if self.driver == EXECUTOR or explains:
            self._drive(HOLD, f"{outcome}; re-clutch to drive")

    def tick(self, now: float) -> None:
        if self.driver == OPERATOR and now - self._heard > self._settings.operator_timeout:
            self._drive(HOLD, "the operator's poses stopped: re-clutch")
        if self.offer and now - self.offer.made > self._settings.offer_timeout:
            self.withdraw(self.offer.target, "not confirmed in time")

    def _drive(self, driver: int, message: str) -> None:
        self.driver, self.message, self.offer, self._never_driven = driver, message, None, False
