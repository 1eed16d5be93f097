"""Who drives the arm, and what is on offer."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from ..core.errors import Refused
from ..core.freshness import Clock
from .options import HandoverSettings


class Driver(IntEnum):
    """As in ControlState."""

    HOLD = 0
    OPERATOR = 1
    EXECUTOR = 2


class Offer(NamedTuple):
    id: str
    target: str
    skill: str
    made: float


class Arbiter:
    def __init__(self, settings: HandoverSettings, skills: Mapping[str, str], clock: Clock) -> None:
        """`skills` names each target's skill."""
        self._settings, self._skills, self._now = settings, skills, clock.steady
        self.driver, self.message = Driver.HOLD, "waiting for the operator to clutch"
        self.offer: Offer | None = None
        self.running: Offer | None = None
        """The confirmed offer, until its result is in."""
        self.never_driven = True

    def hand_to_operator(self) -> None:
        self._drive(Driver.OPERATOR, "the operator drives")

    def hold(self, why: str) -> None:
        self._drive(Driver.HOLD, f"{why}; re-clutch to drive")

    def alarm(self, target: str, age: float) -> None:
        if self.driver != Driver.OPERATOR:
            return
        self.offer = None
        if not age <= self._settings.max_alarm_age:
            self.message = f"ignored an old alarm for {target}"
        elif not self._skills.get(target):
            self.message = f"{target} has no skill"
        else:
            self.offer = Offer(uuid.uuid4().hex[:8], target, self._skills[target], self._now())
            self.message = f"offering {self.offer.skill} on {target}"

    def withdraw(self, target: str, why: str) -> None:
        if self.offer and self.offer.target == target:
            self.offer, self.message = None, f"offer withdrawn: {why}"

    def confirm(self, offer_id: str) -> Offer:
        self.tick()
        if not self.offer or self.offer.id != offer_id:
            raise Refused("that is not the present offer" if self.offer else "nothing is on offer")
        self.running = self.offer
        self._drive(Driver.EXECUTOR, f"running {self.running.skill} on {self.running.target}")
        return self.running

    def seen_offer(self, lateness: float) -> str:
        """For a button, which cannot quote an offer: the present one's id, if that had been shown long enough."""
        shown = self._now() - lateness - self.offer.made if self.offer else -1
        return self.offer.id if self.offer and shown >= self._settings.confirm_delay else ""

    def abort(self, why: str) -> None:
        """While the operator drives, this only declines the offer."""
        if self.driver == Driver.EXECUTOR:
            self.hold(why)
        elif self.offer:
            self.withdraw(self.offer.target, why)

    def finished(self, outcome: str, explains: bool = False) -> None:
        """After an abort, the outcome is told only if it `explains` the stop."""
        self.running = None
        if self.driver == Driver.EXECUTOR or explains:
            self.hold(outcome)

    def tick(self) -> None:
        if self.offer and self._now() - self.offer.made > self._settings.offer_timeout:
            self.withdraw(self.offer.target, "not confirmed in time")

    def _drive(self, driver: Driver, message: str) -> None:
        self.driver, self.message, self.offer, self.never_driven = driver, message, None, False
