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
from ..nodes.support.stage import Stage, set_parameters
from ..sim.operator import RATE, Operator
from ..sim.scene import TARGETS, WORKSPACE
from ..sim.tabletop import HOME
from ..srv import Confirm
from .lessons import APPROACH


class Episode(NamedTuple):
    title: str
    skill: str
    seed: int
    first_thought: str = ""
    disturbance: str = "none"


EPISODES = (
    Episode("The operator goes for the red block, then changes their mind", "close_box", 11, "red"),
    Episode("The operator reaches for the red block", "place_blocks", 12),
    Episode("The same again, but somebody will shove a block", "place_blocks", 15, disturbance="nudge"),
)


class Ending(NamedTuple):
    episode: Episode
    verdict: str
    reason: str
    worked: bool
    overlay: Array


class Play:
    def __init__(self, stage: Stage, simulator: Simulator) -> None:
        self._stage, self._simulator, self._table = stage, simulator, simulator.table
        self.caption = ""
        """What is happening, in a few words."""
        self._state, self._verdicts, self._overlays = ControlState(), list[Verdict](), list[Image]()
        self._pose, self._rng = HOME, np.random.default_rng(5)
        self._operator = Operator.draw(self._rng, delayed=False)
        out = stage.out
        shared = {"use_sim_time": True, "skills": str(out / "skills"), "targets": str(out / "targets.csv")}
        stage.start(IntentPredictor, model=str(out / "intent.yaml"), **shared)
        stage.start(ExecutionMonitor, failed_runs=str(out / "failed_runs"), **shared)
        stage.start(SkillExecutor, workspace=list(WORKSPACE), max_speed=0.25, max_turn_speed=1.6, **shared)
        stage.start(Handover, workspace=list(WORKSPACE), offer_timeout=60.0, **shared)
        stage.create_subscription(ControlState, "handover/state", self._on_state, qos.STATE)
        stage.create_subscription(IntentAlarm, "intent/alarm", self._on_alarm, qos.EVENTS)
        stage.create_subscription(Verdict, "monitor/verdict", self._verdicts.append, qos.EVENTS)
        stage.create_subscription(Image, "monitor/overlay", self._on_overlay, qos.STATE)

    def run(self, episode: Episode) -> Ending:
        stage, target = self._stage, TARGETS[episode.skill]
        stage.say(f"--- {episode.title}")
        set_parameters(
            self._simulator,
            seed=episode.seed,
            teacher_side=0,
            speed=1.0,
            camera_rate=5.0,
            disturbance=episode.disturbance,
            disturbed_skill=episode.skill,
        )
        stage.call("simulator/reset")
        self._pose = HOME
        self._rest(1.5)
        stage.call("handover/clutch")
        self._rest(0.4)
        if episode.first_thought:
            self._reach(episode.first_thought)
        self._reach(target)
        self._verdicts.clear()
        stage.call("handover/confirm", Confirm, offer_id=self._state.offer_id)
        self._rest(10, lambda: self._state.driver == ControlState.EXECUTOR)
        self._rest(90, lambda: self._state.driver != ControlState.EXECUTOR)
        verdict = self._verdicts[-1] if self._verdicts else Verdict(reason=self._state.message)
        name, worked = conversions.VERDICT_NAMES[verdict.verdict], self._table.worked(episode.skill)
        stage.say(f"Verdict: {name}: {verdict.reason} (in the simulator it {'worked' if worked else 'failed'})")
        self.caption = f"verdict: {name}"
        self._rest(1.5)
        stage.call("handover/clutch")
        self._rest(0.3)
        return Ending(episode, name, verdict.reason, worked, from_message(self._overlays[-1]))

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
            self._stage.send("operator/pose", self._pose, now := table.time)
            self._stage.until(lambda: table.time > now, "the simulator")
        return row

    def _on_state(self, state: ControlState) -> None:
        if state.message != self._state.message:
            self._stage.say(f"Hand-over: {state.message}")
            self.caption = state.message[:48]
        self._state = state

    def _on_alarm(self, alarm: IntentAlarm) -> None:
        if self._state.driver == ControlState.OPERATOR:
            self._stage.say(
                f"Alarm: {alarm.target}, confidence {alarm.confidence:.2f}, grasp in about {alarm.time_to_grasp:.1f} s"
                if alarm.event == IntentAlarm.ALARM
                else f"Retracted: {alarm.target}"
            )

    def _on_overlay(self, image: Image) -> None:
        self._overlays[:] = [image]
