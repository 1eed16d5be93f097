"""Random sequences of faults, button presses and restarts, against the promises of docs/safety.md."""

import math
import random
from collections import Counter, deque
from contextlib import suppress

import numpy as np
import pytest
from cell import HOME, WORKSPACE, Cell, Executor, Handover, backed_up, frozen, glitch, shifted, silent, skill

from robonaut_predict.core import geometry
from robonaut_predict.core.arm import FROZEN_DISTANCE, ArmState
from robonaut_predict.core.errors import Refused
from robonaut_predict.core.freshness import PauseDetector
from robonaut_predict.core.ownership import Peers
from robonaut_predict.handover.arbitration import Driver
from robonaut_predict.handover.guard import MAX_TICK, CommandGuard

SEQUENCES, SHARDS, IN_A_ROW = 10_000, 4, 10
PERIOD, BRAKING = 0.05, 0.7
PUSH = skill((None,) * 5)


class Trial(Cell):
    """Checks each command as it reaches the arm, from the true state and from what was asked for."""

    def __init__(self, seed):
        super().__init__(PUSH, seed % 3 > 0, period=PERIOD, limits={"max_speed": 0.15})
        self.random, self.seen = random.Random(seed), Counter()
        self.noise, self.station_clock = self.random.choice([0, 1e-5]), self.random.choice([0, 3600])
        self.velocity, self.goal = np.zeros(3), None
        self.allowed_until = math.inf if self.shared else 0  # at start-up, a matching pose is a request
        self.still_since, self.trail = self.time, deque([HOME], maxlen=5)

    def move(self, pose, sender):
        assert np.isfinite(pose).all() and abs(math.hypot(*pose[3:]) - 1) < 1e-6, "finite"
        assert self.time <= self.allowed_until, "no motion without a request"
        speed, turn = (1.5, 6.0) if self.shared else (self.limits.max_speed, self.limits.max_turn_speed)
        last = self.commands[-1] if self.commands else None
        metres, radians = geometry.separation(pose, last.pose if last else self.arm)
        if last and last.sender is sender:
            seconds = self.time - last.time + 1e-6
            assert metres <= speed * seconds and radians <= turn * seconds, "bounded steps"
        elif last:
            assert self.time - last.time > 0.5, "one driver"
        nearest = min(math.dist(pose[:3], place[:3]) for place in (self.arm, *self.trail))
        from_the_arm = nearest <= speed * MAX_TICK + FROZEN_DISTANCE + 0.011
        assert metres <= speed * MAX_TICK + 1e-4 or from_the_arm, "bounded steps"
        for value, low, high, *before in zip(pose, WORKSPACE[:3], WORKSPACE[3:], self.commanded, self.arm, *self.trail):
            margin = 0 if low <= min(before) <= max(before) <= high else FROZEN_DISTANCE
            assert min(low, *before) - margin - 1e-4 <= value <= max(high, *before) + margin + 1e-4, "workspace"
        driver = sender.arbiter.driver if self.shared else Driver.EXECUTOR
        if driver == Driver.OPERATOR and self.time - self.still_since > 1:
            assert metres < 0.001 or from_the_arm, "no motion without a request"
        self.seen[driver] += metres > 1e-4
        self.commands = []
        super().move(pose, sender)

    def step(self):
        self.operator[:3] += self.velocity * PERIOD
        if self.velocity.any() or self.arm_speed < math.inf or self.faults:  # or the arm is still catching up
            self.still_since = self.time
        self.trail.append(self.arm)
        super().step()

    def forbid(self, after=0.0):
        self.allowed_until = min(self.allowed_until, self.time + after)

    # Requests

    def start(self):
        """Mends everything, and asks for a motion."""
        self.faults.clear()
        self.arm_speed, self.force, self.buttons = self.random.choice([math.inf, 0.5, 0.1]), (0.0, 0.0, 0.0), [0] * 4
        del self.executors[1:], self.handovers[1:]
        if not self.shared:
            self.run(BRAKING, lambda: not self.goal or self.goal.done or self.allowed_until == math.inf)
            if not self.executors[0].goal:
                self.run(1.1, lambda: not self.executors[0].state.pauses.paused)
                self.request_goal()
            self.run(2, lambda: self.goal.done or (self.commands and self.commands[-1].time == self.time))
            return
        self.run(1.5, lambda: self.arbiter.driver != Driver.HOLD or self.clutch())
        if self.arbiter.driver == Driver.OPERATOR and self.random.random() < 0.3:
            self.velocity = np.zeros(3)
            self.offer()
            self.confirm()
            self.run(1, lambda: self.arbiter.driver != Driver.EXECUTOR or self.commands[-1].time == self.time)
        elif self.arbiter.driver == Driver.OPERATOR:
            self.move_operator()

    def request_goal(self):
        self.goal, self.allowed_until = self.send_goal(), math.inf

    def clutch(self):
        self.allowed_until = math.inf
        if self.random.random() < 0.5:
            self.press(2)
        else:
            with suppress(Refused):
                self.random.choice(self.handovers).control.clutch()

    def confirm(self):
        if self.random.random() < 0.5:
            self.press(0)
        elif self.arbiter.offer:
            with suppress(Refused):
                self.control.confirm(self.arbiter.offer.id)

    def alarm(self):
        self.publish("alarm", "mug", self.time + self.station_clock)

    def abort(self):
        if not self.shared:
            self.goal.cancel()
            if self.goal is self.executors[0].goal:
                self.forbid(BRAKING)
        elif self.arbiter.driver == Driver.EXECUTOR and "joy" not in self.faults and len(self.buttons) > 1:
            self.press(1)
            self.forbid(BRAKING)

    def move_operator(self):
        speed = self.random.choice([0.1, 0.5, 1.8])
        self.velocity = speed * geometry.unit(np.array([self.random.gauss(0, 1) for _ in range(3)]))

    def rest_operator(self):
        self.velocity = np.zeros(3)

    # Faults

    def break_input(self):
        topic = self.random.choice(
            ["pose", "pose", "tag", "wrench", "alive", *["operator", "joy", "executor"] * self.shared]
        )
        faults = [
            frozen(),
            frozen(restamped=True),
            backed_up(self.random.randint(2, 30)),
            shifted(self.random.choice([-9, 9])),
        ]
        if topic == "pose":  # an old pose that is stamped anew is the faults' limit: see freeze_arm
            faults = [frozen(), backed_up(self.random.randint(12, 30)), shifted(self.random.choice([-9, 9]))]
        self.faults[topic] = silent if topic == "alive" else self.random.choice([silent, *faults])

    def freeze_arm(self):
        self.faults["pose"] = frozen(restamped=True)

    def wild_pose(self):
        topic = self.random.choice(["pose", "pose", "tag", *["operator", "executor"] * self.shared])
        away = geometry.unit(np.array([self.random.gauss(0, 1) for _ in range(3)])) * self.random.uniform(0.35, 2)
        wild = [np.r_[self.arm[:3] + away, self.arm[3:]], geometry.IDENTITY]
        if topic in ("pose", "tag"):  # the node drops these from the two sides as it reads them
            wild += [np.full(7, np.nan), np.r_[self.arm[:3], np.zeros(4)]]
        value = self.random.choice(wild)
        self.faults[topic] = glitch(value.tolist() if topic == "pose" else value, self.random.randint(1, 8))

    def lose_station(self):
        if self.shared:
            self.faults |= dict.fromkeys(["operator", "joy"], silent)
            self.run(2.1, lambda: self.arbiter.driver == Driver.HOLD)
            if not self.arbiter.never_driven:
                self.forbid(BRAKING)

    def lose_buttons(self):
        self.buttons = [0, 0, 0]

    def block_arm(self):
        self.arm_speed = 0

    def push(self):
        self.force = (0.0, 0.0, 50.0)

    def guide_by_hand(self):
        """Moves an arm that nobody commands, to anywhere inside the workspace or outside."""
        if self.commands and self.time - self.commands[-1].time > 0.3 and self.allowed_until < self.time:
            self.faults.pop("pose", None)
            self.place_arm(HOME + np.r_[[self.random.uniform(-0.35, 0.35) for _ in range(3)], 0, 0, 0, 0])
            self.run(0.3)

    def pause(self):
        node = self.random.choice([self.executors[0], *self.handovers[:1]])
        stops = not self.shared or (self.arbiter.driver == Driver.EXECUTOR or node is self.handovers[0])
        stops = stops and not (self.shared and (self.arbiter.never_driven or len(self.handovers) > 1))
        node.paused = True
        self.run(0.6)
        node.paused = False
        if stops:
            self.forbid(BRAKING * (self.shared and node is self.executors[0]))

    def restart(self):
        self.faults.pop("pose", None)  # no process can know that a pose froze before it started
        if self.shared and self.random.random() < 0.5:
            self.handovers[0], self.allowed_until = Handover(self), math.inf
        else:
            if not self.shared or self.arbiter.driver == Driver.EXECUTOR:
                self.forbid(2 * BRAKING * self.shared)
            self.executors[0] = Executor(self)

    def second_node(self):
        if self.shared and self.random.random() < 0.5:
            self.handovers.append(Handover(self))
        else:
            self.executors.append(Executor(self))
        self.run(0.25 + BRAKING)
        self.forbid()

    def sequence(self):
        self.start()
        for _ in range(self.random.randint(2, 5)):
            getattr(self, self.random.choice(SHARED_EVENTS if self.shared else EVENTS))()
            self.run(self.random.choice([1, 1, 2, 4, 12]) * PERIOD)


EVENTS = [
    *["break_input", "wild_pose"] * 5,
    *["freeze_arm", "abort", "block_arm", "guide_by_hand"] * 2,
    *["push", "pause", "restart", "second_node"],
]
SHARED_EVENTS = [
    *EVENTS,
    *["clutch", "move_operator", "rest_operator", "alarm", "confirm"] * 3,
    *["lose_station", "lose_buttons"],
]


def run_sequences(seeds):
    """Each seed's sequences follow one another, so each begins in whatever state the last one left."""
    seen = Counter()
    for seed in seeds:
        trial = Trial(seed)
        trial.run(1)
        for number in range(IN_A_ROW):
            try:
                trial.sequence()
            except AssertionError as error:
                raise AssertionError(f"seed {seed}, sequence {number}: {error}") from error
        seen += trial.seen
    return seen


@pytest.mark.parametrize("shard", range(SHARDS))
def test_no_sequence_breaks_a_promise(shard):
    seen = run_sequences(range(shard, SEQUENCES // IN_A_ROW, SHARDS))
    assert min(seen[Driver.OPERATOR], seen[Driver.EXECUTOR]) > 2000


def unguarded(self, target, lead=math.inf):
    self.last = target
    return target


def trusting(self):
    self.last = np.array(self._arm.recent[-1][1])
    self._trail.append(self.last)
    return self.last


def believing(self, stamp, pose):
    if np.isfinite(pose).all() and self.watchdog.accept(stamp):
        self.recent.append((stamp, pose))


@pytest.mark.parametrize(
    ("changes", "promise"),
    [
        ([(CommandGuard, "step", unguarded)], "bounded steps|workspace"),
        ([(CommandGuard, "take_over", trusting), (ArmState, "add", believing)], "bounded steps"),
        ([(PauseDetector, "paused", False)], "no motion without a request"),
        ([(Peers, "duplicate", lambda *_: "")], "one driver|no motion without a request"),
    ],
)
def test_the_promises_break_without_their_guards(monkeypatch, changes, promise):
    for change in changes:
        monkeypatch.setattr(*change)
    with pytest.raises(AssertionError, match=promise):
        run_sequences(range(SEQUENCES // IN_A_ROW))
