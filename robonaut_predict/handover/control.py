"""The hand-over without ROS: the operator's and the executor's poses in, the arm's commands out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

import numpy as np

from ..core import geometry
from ..core.errors import Refused
from ..core.freshness import Watchdog
from ..core.ownership import Peers
from ..core.robot_state import RobotState
from ..core.transforms import ControllerFrames, MissingTransform
from ..core.types import Array
from .arbitration import Arbiter, Driver, Offer
from .guard import CommandGuard
from .joystick import Joystick
from .options import OPERATOR_SPEED, HandoverSettings

JUMP, JUMP_ANGLE = 0.1, 0.8
"""Metres and radians between two poses of one side beyond which the arm does not follow."""
MATCH, MATCH_ANGLE = 0.02, 0.15
"""At start-up, an operator's pose this near the arm's takes control without a clutch."""
EXECUTOR_GONE, EXECUTOR_STUCK = 4.0, 60.0
"""Seconds without a pose or a result after which the executor is given up. The longer time is for one that has not been
aborted and has a heartbeat: it may be waiting for its inputs."""
PREDICTOR_SILENCE, PREDICTOR_GRACE = 2.0, 0.5
PAUSED = "the hand-over was paused"


class SkillGoal(Protocol):
    @property
    def accepted(self) -> bool: ...
    @property
    def done(self) -> bool: ...
    def cancel(self) -> None: ...
    def outcome(self) -> tuple[str, bool]:
        """Once it is done: what to tell the operator, and whether that explains an early stop."""


class Outputs(Protocol):
    def frames(self) -> ControllerFrames:
        """Raises MissingTransform."""

    def command(self, pose: Array) -> None:
        """In the controller's terms."""

    def executor_problem(self) -> str: ...
    def start_skill(self, offer: Offer) -> SkillGoal: ...


class SharedControl:
    """Call `tick` regularly, after updating `state`. Poses from both sides are in the controller's terms."""

    def __init__(
        self,
        settings: HandoverSettings,
        skills: Mapping[str, str],
        state: RobotState,
        peers: Peers,
        outputs: Outputs,
        watchdog: Callable[[str, float, bool], Watchdog],
    ) -> None:
        self._settings, self._state, self._peers, self._outputs = settings, state, peers, outputs
        self.arbiter = Arbiter(settings, skills, state.clock)
        self.operator = watchdog("operator/pose", settings.operator_timeout, True)
        self.predictor = watchdog("intent/belief", PREDICTOR_SILENCE, True)
        self.joystick = Joystick(settings, watchdog("joy", settings.operator_timeout, settings.hold_button >= 0))
        self._guard = CommandGuard(
            settings.workspace, settings.max_operator_speed, settings.max_operator_turn_speed, state.arm, state.clock
        )
        self._frames = ControllerFrames()
        self._operator_pose: Array | None = None
        self._offset = geometry.IDENTITY
        self._target: Array | None = None
        """What the side that drives asked for last."""
        self._braking: Iterator[Array | None] = iter(())
        self._goal: SkillGoal | None = None
        self._executor = Watchdog("executor/pose", state.arm.watchdog.timeout, state.clock)
        self._by_joystick = False

    def operator_pose(self, stamp: float, pose: Array) -> None:
        self._supervise()
        restarts = self.operator.restarts
        if not self.operator.accept(stamp):
            return
        last, self._operator_pose = self._operator_pose, pose
        if self.operator.restarts > restarts:
            self._stop("the operator's stamps jumped back")
        elif self.arbiter.never_driven:
            self._take_over_if_matched(pose)
        elif self.arbiter.driver == Driver.OPERATOR and last is not None and _jumps(last, pose):
            self._stop("the operator's pose jumped")
        if self.arbiter.driver == Driver.OPERATOR:
            self._follow(np.concatenate([pose[:3] + self._offset[:3], geometry.multiply(pose[3:], self._offset[3:])]))

    def executor_pose(self, stamp: float, pose: Array) -> None:
        self._supervise()
        if self.arbiter.driver == Driver.EXECUTOR and self._goal and self._goal.accepted:
            if not self._executor.accept(stamp):
                return
            before = self._state.arm.pose if self._target is None else self._target
            if before is None or _jumps(before, self._frames.from_controller(pose)):
                self._stop("the executor's pose jumped")
            else:
                self._follow(pose)

    def alarm(self, target: str, stamp: float, needs_confirmation: bool = False) -> None:
        """An alarm's stamp is a pose's, so its age is judged against the newest stamp from that same source."""
        self._supervise()
        age = min(abs(source.stamp - stamp) for source in (self.operator, self._state.arm.watchdog))
        self.arbiter.alarm(target, age)
        if self.arbiter.offer and not (self._settings.require_confirmation or needs_confirmation):
            self._try(partial(self.confirm, self.arbiter.offer.id))

    def buttons(self, stamp: float, buttons: Sequence[int]) -> None:
        """An abort counts even from a message that is not fresh."""
        self._supervise()
        settings, pressed = self._settings, self.joystick.update(stamp, buttons)
        if 0 <= settings.abort_button < len(buttons) and buttons[settings.abort_button]:
            self.abort("aborted")
        elif settings.confirm_button in pressed:
            lateness = max(self.operator.stamp - stamp, self.joystick.watchdog.age) if stamp else 0.0
            self._try(partial(self.confirm, self.arbiter.seen_offer(lateness), by_joystick=True))
        elif settings.clutch_button in pressed:
            self._try(self.clutch)

    def clutch(self) -> str:
        """From here on, the operator's motion is added to where the arm is now. Raises Refused."""
        self._supervise()
        if self.arbiter.running:
            raise Refused("the executor drives or is stopping; abort first")
        if self._operator_pose is None or not self.operator.fresh:
            raise Refused(f"no fresh pose from the operator: {self.operator.silence}")
        if self.arbiter.driver == Driver.OPERATOR and self._guard.last is not None and not self._state.arm.resting:
            start = self._frames.to_controller(self._guard.last)
        else:
            start = self._take_over()
        hand = self._operator_pose
        self._offset = np.concatenate([start[:3] - hand[:3], geometry.compose(geometry.invert(hand), start)[3:]])
        self._hand_to_operator()
        return self.arbiter.message

    def confirm(self, offer_id: str, by_joystick: bool = False) -> str:
        """Raises Refused."""
        self._supervise()
        if why := self._outputs.executor_problem() or (by_joystick and self.joystick.problem):
            raise Refused(why)
        if not self.joystick.held:
            raise Refused("the hold-to-run button is not held")
        if self._state.arm.frozen and not any(self._state.arm.travel):
            raise Refused(self._state.arm.problem)
        offer = self.arbiter.confirm(offer_id)
        self._executor = Watchdog(self._executor.name, self._executor.timeout, self._state.clock)
        self._guard.speed = max(self._settings.max_operator_speed, OPERATOR_SPEED)  # the executor has its own limit
        self._target, self._by_joystick = None, by_joystick
        self._goal = self._outputs.start_skill(offer)
        return self.arbiter.message

    def abort(self, why: str) -> str:
        """Stops the arm from here, since the executor may be the one that failed."""
        if self._goal:
            self._goal.cancel()
        if self.arbiter.driver == Driver.EXECUTOR and self._target is not None and not self._state.pauses.paused:
            self._braking = self._guard.brake(JUMP)
            self._send(next(self._braking, None))
        self.arbiter.abort(why)
        return self.arbiter.message

    def drives(self, side: Driver) -> bool:
        self._supervise()
        return self.arbiter.driver == side

    def tick(self) -> None:
        arbiter = self.arbiter
        if self._goal and self._goal.done:
            arbiter.finished(*self._goal.outcome())
            self._goal = None
        elif self._goal and self._executor.age > self._executor_timeout():
            self.abort("the executor has gone silent")
            arbiter.finished("")
            self._goal = None
        self._supervise()
        offer = arbiter.offer
        if offer and not self.predictor.fresh and self._state.clock.steady() - offer.made > PREDICTOR_GRACE:
            arbiter.withdraw(offer.target, "the predictor has gone silent")
        if arbiter.driver == Driver.HOLD:
            self._send(next(self._braking, None))
        elif self._guard.lagging:
            self._step()

    def _executor_timeout(self) -> float:
        awaited = self.arbiter.driver == Driver.EXECUTOR and "skill_executor" in self._peers.running()
        return EXECUTOR_STUCK if awaited else EXECUTOR_GONE

    def _supervise(self) -> None:
        """Called before every input is acted on, so that none can restart a motion that should have ended."""
        self.arbiter.tick()
        if self._state.pauses.paused:
            self._braking = iter(())
        if self.arbiter.driver != Driver.HOLD and (why := self._reason_to_stop()):
            self._stop(why)

    def _reason_to_stop(self) -> str:
        arm, timeout = self._state.arm.watchdog, self._settings.link_timeout
        if why := self._unfit() or (not arm.fresh and arm.silence):
            return why
        if self.arbiter.driver == Driver.OPERATOR:
            return "" if self.operator.fresh else f"the operator's poses stopped: {self.operator.silence}"
        if self._executor.count and not self._executor.fresh:
            return "the executor's poses stopped"
        if 0 < timeout < min(self.operator.age, self.joystick.watchdog.age):
            return "nothing is heard from the operator"
        if self._by_joystick and (0 < timeout < self.joystick.watchdog.age or self.joystick.problem):
            return "the joystick that confirmed is lost"
        return "" if self.joystick.held else "the hold-to-run button was released"

    def _unfit(self) -> str:
        return PAUSED if self._state.pauses.paused else self._peers.duplicate("skill_executor")

    def _stop(self, why: str) -> None:
        if self.arbiter.driver == Driver.OPERATOR:
            self.arbiter.hold(why)
        else:
            self.abort(why)

    def _take_over(self) -> Array:
        if why := self._unfit() or (not self._peers.listened and "the hand-over has only just started"):
            raise Refused(why)
        try:
            frames = self._outputs.frames()
        except MissingTransform as error:
            raise Refused(str(error)) from error
        start, self._frames = self._guard.take_over(), frames
        return frames.to_controller(start)

    def _take_over_if_matched(self, pose: Array) -> None:
        with suppress(Refused, MissingTransform):
            hand = self._state.arm.pose
            if hand is not None and geometry.within(
                pose, self._outputs.frames().to_controller(hand), MATCH, MATCH_ANGLE
            ):
                self._take_over()
                self._hand_to_operator()

    def _hand_to_operator(self) -> None:
        self._guard.speed, self._braking, self._target = self._settings.max_operator_speed, iter(()), None
        self.arbiter.hand_to_operator()

    def _follow(self, pose: Array) -> None:
        self._target = self._frames.from_controller(pose)
        self._step()

    def _step(self) -> None:
        if self._target is not None:
            lead = self._settings.max_lead if self.arbiter.driver == Driver.OPERATOR else np.inf
            self._send(self._guard.step(self._target, lead))

    def _send(self, command: Array | None) -> None:
        if command is not None:
            self._outputs.command(self._frames.to_controller(command))

    def _try(self, action: Callable[[], str]) -> None:
        try:
            action()
        except Refused as refusal:
            self.arbiter.message = f"refused: {refusal}"


def _jumps(before: Array, pose: Array) -> bool:
    return not geometry.within(before, pose, JUMP, JUMP_ANGLE)
