"""An arm, its sensors and an operator around the real executor and hand-over logic, in simulated time, without ROS."""

import math
import random
from typing import NamedTuple

import numpy as np
from grippers import PositionGripper

from robonaut_predict.core import geometry
from robonaut_predict.core.freshness import Clock, Watchdog
from robonaut_predict.core.geometry import make_pose
from robonaut_predict.core.options import WorldSettings
from robonaut_predict.core.ownership import Peers
from robonaut_predict.core.robot_state import ForceSensor, RobotState
from robonaut_predict.core.transforms import ControllerFrames
from robonaut_predict.core.world import World
from robonaut_predict.handover.control import SharedControl
from robonaut_predict.handover.guard import CommandGuard
from robonaut_predict.handover.options import HandoverSettings
from robonaut_predict.skill.execution import ErrorCode, Execution, Goal, Stop
from robonaut_predict.skill.execution.robot import MONITOR_SILENCE, MonitorReports
from robonaut_predict.skill.model import ActionModel, Anchor, Orientation, Waypoint
from robonaut_predict.skill.options import Limits
from robonaut_predict.skill.runs import RunEvent
from robonaut_predict.skill.verdicts import Score, Verdict

WORKSPACE = (0.0, -0.4, 0.0, 0.7, 0.4, 0.5)
HOME, MUG, SHELF = make_pose((0.3, 0, 0.3)), make_pose((0.35, -0.1, 0.01), (0, 0, 0.2)), make_pose((0.1, 0.3, 0.3))


def skill(openings=(1, 1, 0.5, 0.5, 1)):
    """Down to the mug, up again, and over to the shelf."""
    places = [*(("mug", make_pose((0, 0, z))) for z in (0.2, 0.1, 0.02, 0.1)), ("", SHELF)]
    mug = Anchor(np.array([0.0, 0, 1]), True, Orientation.REQUIRED, geometry.IDENTITY[3:], 0.3)
    ways = [Waypoint(anchor, pose, 0.0, True, opening) for (anchor, pose), opening in zip(places, openings)]
    return ActionModel("", "", "mug", ways, {"mug": mug})


class Command(NamedTuple):
    time: float
    pose: np.ndarray
    sender: object


class Node:
    """While it is paused, what is sent to it waits in its queue."""

    def __init__(self, cell, role):
        self.cell, self.paused, self.queue = cell, False, []
        self.clock = Clock(lambda: cell.time)
        settings = WorldSettings(gripper_open=cell.gripper.open, gripper_closed=cell.gripper.closed)
        self.state = RobotState(World(settings), self.clock, lambda name, needed: self.watchdog(name, 0.5, needed))
        self.peers = Peers(
            role, str(id(self)), self.clock, output="/command_pose" * (role == "handover" or not cell.shared)
        )

    def watchdog(self, name, timeout, required=True):
        return Watchdog(name, timeout, self.clock, required)

    def spin(self):
        if not self.paused:
            queue, self.queue = self.queue, []
            for topic, message in queue:
                if handle := getattr(self, f"on_{topic}", None):
                    handle(*message)
            self.state.update()
            self.tick()

    def on_pose(self, stamp, pose):
        self.state.world.pose(stamp, self.cell.time, "", pose)

    def on_gripper(self, stamp, position):
        self.state.world.joints(stamp, [self.cell.gripper.joint], [position])
        self.state.note([])

    def on_heartbeat(self, identity, *roles):
        self.peers.heard(identity, *roles)


class SkillGoal:
    accepted = done = cancelled = False
    execution = None

    def cancel(self):
        self.cancelled = True

    def outcome(self):
        error = self.execution and self.execution.error
        return (f"stopped: {error}", error.code != ErrorCode.CANCELLED) if error else ("success", False)


class Executor(Node):
    def __init__(self, cell):
        super().__init__(cell, "skill_executor")
        limits = cell.limits
        self.guard = CommandGuard(limits.workspace, limits.max_speed, limits.max_turn_speed, self.state.arm, self.clock)
        self.wrench = ForceSensor(self.watchdog("wrench", 0.5, False))
        self.monitor = MonitorReports(self.watchdog("monitor/alive", MONITOR_SILENCE))
        self.goal = None

    def on_goal(self, handle, goal):
        if self.goal:
            handle.done = True
        else:
            self.monitor.begin(str(id(handle)))
            self.goal, self.execution, self._keyframes = handle, Execution(self, goal, self.cell.limits), 0
            handle.accepted, handle.execution = True, self.execution

    def on_tag(self, stamp, pose):
        self.state.note(self.state.world.named_poses("", {"mug": pose}, stamp))

    def on_wrench(self, stamp, force):
        self.wrench.add(stamp, force)

    def on_alive(self):
        self.monitor.watchdog.heard()

    def tick(self):
        if self.goal and self.goal.cancelled:
            self.execution.stop(Stop(ErrorCode.CANCELLED, "cancelled"))
        if self.goal and not self.execution.tick():
            self.goal.done, self.goal = True, None

    def command(self, pose):
        if self.cell.shared:
            self.cell.publish("executor", self.cell.time, pose)
        else:
            self.cell.move(pose, self)

    def grip(self, position):
        return self.cell.gripper.send(position)

    def signal(self, event):
        self.cell.events.append(event.name)
        if event == RunEvent.KEYFRAME:
            self._keyframes += 1
            score = Score(self._keyframes, 1, 0, "wrong" * (self._keyframes == self.cell.wrong_keyframe))
            for reported in self.cell.scores(score):
                self.monitor.add_score(self.monitor.run_id, reported)
        elif event != RunEvent.START:
            verdict = Verdict("success" if event == RunEvent.FINISH else "unknown", "")
            self.monitor.add_verdict(self.monitor.run_id, verdict)


class Handover(Node):
    def __init__(self, cell):
        super().__init__(cell, "handover")
        self.control = SharedControl(cell.settings, {"mug": "shelve"}, self.state, self.peers, self, self.watchdog)
        self.arbiter = self.control.arbiter
        self.on_operator, self.on_executor = self.control.operator_pose, self.control.executor_pose
        self.on_joy, self.on_alarm, self.tick = self.control.buttons, self.control.alarm, self.control.tick

    def on_belief(self, stamp):
        self.control.predictor.accept(stamp)

    def frames(self):
        return self.cell.frames

    def command(self, pose):
        self.cell.move(self.cell.frames.from_controller(pose), self)

    def executor_problem(self):
        return "" if self.cell.executors else "no skill_executor is running"

    def start_skill(self, offer):
        return self.cell.send_goal(join=True)


class Cell:
    """`faults` maps a topic to a function that gives the message to send instead, or None."""

    def __init__(self, action=None, shared=False, gripper=None, period=0.02, limits=(), **settings):
        self.action, self.shared, self.period = action or skill(), shared, period
        self.limits = Limits(**{"workspace": WORKSPACE, "max_speed": 0.5, **dict(limits)})
        self.settings = HandoverSettings(**{"workspace": WORKSPACE, **settings})
        self.time, self.ticks, self.random = 1000.0, 0, random.Random(0)
        self.arm = self.commanded = HOME
        self.arm_speed, self.noise = math.inf, 1e-5
        self.gripper, self.mug, self.width = gripper or PositionGripper(), MUG, 0.5
        """`width` is the opening at which the fingers meet the mug, and 0 once it is gone."""
        self.force, self.frames = (0.0, 0.0, 0.0), ControllerFrames()
        self.operator, self.buttons, self.station_clock = HOME.copy(), [0, 0, 0, 0], 0.0
        self.faults, self.commands, self.events = {}, [], []
        self.wrong_keyframe, self.scores = 0, lambda score: [score]
        self.executors, self.handovers = [Executor(self)], [Handover(self)] * shared

    @property
    def control(self):
        return self.handovers[0].control

    @property
    def arbiter(self):
        return self.control.arbiter

    @property
    def holding(self):
        return self.gripper.between > 0 and abs(self.gripper.between - self.gripper.opening) < 1e-9

    def publish(self, topic, *message):
        if topic not in self.faults or (message := self.faults[topic](*message)) is not None:
            for node in (*self.executors, *self.handovers):
                node.queue.append((topic, message))

    def move(self, pose, sender):
        self.commands.append(Command(self.time, pose, sender))
        self.commanded = pose

    def place_arm(self, pose):
        self.arm = self.commanded = pose

    def step(self):
        self.time, self.ticks = self.time + self.period, self.ticks + 1
        gap, most = math.dist(self.arm[:3], self.commanded[:3]), self.arm_speed * self.period
        if most:
            self.arm = self.commanded if gap <= most else geometry.blend(self.arm, self.commanded, most / gap)
        self.gripper.between = self.width if self.holding or math.dist(self.arm[:3], self.mug[:3]) < 0.03 else 0.0
        self.gripper.advance(self.period)
        measured = self.arm.tolist()
        measured[:3] = [value + self.noise * self.random.random() for value in measured[:3]]
        self.publish("pose", self.time, measured)
        self.publish("gripper", self.time, self.gripper.position)
        self.publish("wrench", self.time, self.force)
        if self.ticks % round(0.2 / self.period) == 0:
            self.publish("tag", self.time, self.mug)
            self.publish("alive")
            self.publish("belief", self.time + self.station_clock)
            for node in (*self.executors, *self.handovers):
                if not node.paused:
                    self.publish("heartbeat", node.peers.identity, *node.peers.roles)
        if self.shared:
            self.publish("operator", self.time + self.station_clock, self.operator.copy())
            self.publish("joy", self.time + self.station_clock, list(self.buttons))
        for node in (*self.executors, *self.handovers):
            node.spin()

    def run(self, seconds, until=bool):
        """Says whether `until` came true."""
        for _ in range(round(seconds / self.period)):
            if until():
                return True
            self.step()
        return bool(until())

    def send_goal(self, **goal):
        self.publish("goal", handle := SkillGoal(), Goal(self.action, **goal))
        return handle

    def execute(self, midway=None, when=None, **goal):
        """Runs the skill to its end. `midway` is called once, by default while the mug is carried."""
        self.run(1.2)
        handle = self.send_goal(**goal)
        if midway:
            assert self.run(30, when or (lambda: self.holding and self.arm[2] > 0.15)), handle.execution.error
            midway(handle)
        assert self.run(60, lambda: handle.done)
        return handle.execution

    def drive(self, *way, speed=0.25):
        """Moves the operator's hand by so much."""
        count = max(round(math.hypot(*way) / speed / self.period), 1)
        for _ in range(count):
            self.operator[:3] += np.array(way) / count
            self.step()

    def offer(self):
        self.publish("alarm", "mug", self.time + self.station_clock)
        self.run(0.4)
        return self.arbiter.offer.id if self.arbiter.offer else ""

    def press(self, button):
        self.buttons[button] = 1
        self.step()
        self.buttons[button] = 0

    def steps(self, since=0):
        """The metres between each command and the one before."""
        places = np.array([HOME, *(command.pose for command in self.commands)])[since:]
        return geometry.distance(places[1:], places[:-1])

    def travel(self, seconds):
        since = len(self.commands)
        self.run(seconds)
        return self.steps(since).sum()


def silent(*_):
    return None


def frozen(restamped=False):
    """A fault: the next message is repeated from then on."""
    kept = []

    def fault(stamp, *values):
        kept[:] = kept or (stamp, *values)
        return stamp if restamped else kept[0], *kept[1:]

    return fault


def backed_up(messages):
    """A fault: a queue fills up to so many messages."""
    queue = []

    def fault(*message):
        queue.append(message)
        return queue.pop(0) if len(queue) > messages else None

    return fault


def glitch(value, messages):
    """A fault: the next so many messages hold another value."""
    left = iter(range(messages))
    return lambda stamp, real: (stamp, real if next(left, None) is None else value)


def shifted(seconds):
    """A fault: the stamps are off."""
    return lambda stamp, *values: (stamp + seconds, *values)
