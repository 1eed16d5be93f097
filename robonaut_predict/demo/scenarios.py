"""The demo's second act: a simulated operator works with the predictor, hand-over, executor and monitor."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import Image

from ..core import geometry
from ..core.types import Array
from ..io.images import from_message
from ..msg import ControlState, IntentAlarm, Verdict
from ..nodes.execution_monitor import ExecutionMonitor
from ..nodes.handover import Handover
from ..nodes.intent_predictor import IntentPredictor
from ..nodes.simulator import Simulator
from ..nodes.skill_executor import SkillExecutor
from ..nodes.support import conversions, qos
from ..nodes.support.demo_runner import DemoRunner, set_parameters
from ..sim.operator import RATE, Operator
from ..sim.scene import TARGETS, WORKSPACE
from ..sim.tabletop import HOME
from ..srv import Confirm
from .teaching import APPROACH


class Scenario(NamedTuple):
    title: str
    skill: str
    seed: int
    first_target: str = ""
    disturbance: str = "none"


SCENARIOS = (
    Scenario("The operator goes for the red block, then changes their mind", "close_box", 11, "red"),
    Scenario("The operator reaches for the red block", "place_blocks", 12),
    Scenario("The same again, but somebody will shove a block", "place_blocks", 15, disturbance="nudge"),
)


class ScenarioResult(NamedTuple):
    scenario: Scenario
    verdict: str
    reason: str
    worked: bool
    overlay: Array


class ScriptedOperator:
    def __init__(self, runner: DemoRunner, simulator: Simulator) -> None:
        self._runner, self._simulator, self._table = runner, simulator, simulator.table
        self.caption = ""
        """What is happening, in a few words."""
        self._state, self._verdicts, self._overlays = ControlState(), list[Verdict](), list[Image]()
        self._pose, self._rng = HOME, np.random.default_rng(5)
        self._operator = Operator.draw(self._rng, delayed=False)
        out = runner.out
        shared = {"use_sim_time": True, "skills": str(out / "skills"), "targets": str(out / "targets.csv")}
        runner.start(IntentPredictor, model=str(out / "intent.yaml"), **shared)
        runner.start(ExecutionMonitor, failed_runs=str(out / "failed_runs"), **shared)
        runner.start(SkillExecutor, workspace=list(WORKSPACE), max_speed=0.25, max_turn_speed=1.6, **shared)
        runner.start(Handover, workspace=list(WORKSPACE), offer_timeout=60.0, **shared)
        runner.create_subscription(ControlState, "handover/state", self._on_state, qos.STATE)
        runner.create_subscription(IntentAlarm, "intent/alarm", self._on_alarm, qos.EVENTS)
        runner.create_subscription(Verdict, "monitor/verdict", self._verdicts.append, qos.EVENTS)
        runner.create_subscription(Image, "monitor/overlay", self._on_overlay, qos.STATE)

    def run(self, scenario: Scenario) -> ScenarioResult:
        runner, target = self._runner, TARGETS[scenario.skill]
        runner.say(f"--- {scenario.title}")
        set_parameters(
            self._simulator,
            seed=scenario.seed,
            teacher_side=0,
            speed=1.0,
            camera_rate=5.0,
            disturbance=scenario.disturbance,
            disturbed_skill=scenario.skill,
        )
        runner.call("simulator/reset")
        self._pose = HOME
        self._rest(1.5)
        runner.call("handover/clutch")
        self._rest(0.4)
        if scenario.first_target:
            self._reach(scenario.first_target)
        self._reach(target)
        self._verdicts.clear()
        runner.call("handover/confirm", Confirm, offer_id=self._state.offer_id)
        self._rest(10, lambda: self._state.driver == ControlState.EXECUTOR)
        self._rest(90, lambda: self._state.driver != ControlState.EXECUTOR)
        verdict = self._verdicts[-1] if self._verdicts else Verdict(reason=self._state.message)
        name, worked = conversions.OUTCOMES[verdict.verdict], self._table.worked(scenario.skill)
        runner.say(f"Verdict: {name}: {verdict.reason} (in the simulator it {'worked' if worked else 'failed'})")
        self.caption = f"verdict: {name}"
        self._rest(1.5)
        runner.call("handover/clutch")
        self._rest(0.3)
        return ScenarioResult(scenario, name, verdict.reason, worked, from_message(self._overlays[-1]))

    def _reach(self, target: str) -> None:
        """Until it is on offer, and for a moment of reaction after that."""

        def offered() -> bool:
            return bool(self._state.offer_id) and self._state.target == target

        poses = self._operator.move(
            self._pose, geometry.compose(self._table.layout[target], APPROACH[target]), self._rng
        )
        done = self._move(poses, offered)
        self._move(poses[done : done + 15])
        self._rest(5, offered)
        self._rest(0.5)

    def _rest(self, seconds: float, done: Callable[[], bool] = bool) -> None:
        self._move(np.tile(self._pose, (int(seconds * RATE), 1)), done)

    def _move(self, poses: Array, done: Callable[[], bool] = bool) -> int:
        table, begun = self._table, self._table.time
        while (row := round((table.time - begun) * RATE)) < len(poses) and not done():
            self._pose = poses[row]
            self._runner.send("operator/pose", self._pose, now := table.time)
            self._runner.until(lambda: table.time > now, "the simulator")
        return row

    def _on_state(self, state: ControlState) -> None:
        if state.message != self._state.message:
            self._runner.say(f"Hand-over: {state.message}")
            self.caption = state.message[:48]
        self._state = state

    def _on_alarm(self, alarm: IntentAlarm) -> None:
        if self._state.driver == ControlState.OPERATOR:
            self._runner.say(
                f"Alarm: {alarm.target}, confidence {alarm.confidence:.2f}, grasp in about {alarm.time_to_grasp:.1f} s"
                if alarm.event == IntentAlarm.ALARM
                else f"Retracted: {alarm.target}"
            )

    def _on_overlay(self, image: Image) -> None:
        self._overlays[:] = [image]
