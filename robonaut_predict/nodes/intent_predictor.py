"""Poses in, grasp alarms out."""

from __future__ import annotations

import os
import time
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from ..core import geometry
from ..core.errors import InputError, listing
from ..core.freshness import Watchdog
from ..core.options import WorldSettings
from ..core.types import Array
from ..intent.default import DEFAULT
from ..intent.options import PredictOptions
from ..intent.predictor import EventKind
from ..intent.resampling import MAX_GAP
from ..intent.session import Session
from ..io.files import check_free
from ..io.intent_model import load_intent_model, save_intent_model
from ..msg import IntentAlarm, IntentBelief
from ..srv import SaveModel
from .support import conversions, qos
from .support.base import BaseNode, answer, run_node
from .support.inputs import Inputs, targets_file
from .support.markers import BLUE, GREY, ORANGE, WHITE, YELLOW, Canvas, faded
from .support.parameters import PredictorParameters

BATCH = 0.0125
"""Seconds between looks at the inbox, and so the most that an alarm waits."""
TICKS_A_TURN = 8
"""Services and parameters wait for at most so many."""
_UP = np.array([0, 0, 1.0])


class IntentPredictor(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("intent_predictor", **options)
        parameters = self.settings(PredictorParameters)
        model = load_intent_model(os.path.expanduser(parameters.model or DEFAULT))
        self._options = self.settings(PredictOptions, changeable=True)
        self._session = Session(model, self.settings(WorldSettings), targets_file(self), self._options)
        self._inputs = Inputs(self, self._session.world, latched=True)
        self._inputs.follow_task()
        world, timeout = self._session.world, self._inputs.timeout
        # The predictor has its own rules for stamps, the same live and offline. These only notice silence.
        self._poses = self.watchdog("/tf" if world.settings.ee_frame else "ee_pose", timeout)
        self._gripper, self._gripper_reading = self.watchdog("gripper", timeout, required=False), world.gripper
        self._stamp, self._steps = 0.0, Watchdog("", max(MAX_GAP, timeout), self.clock)
        self.checks.append(lambda: self._session.gripper.problem)
        self._alarms = self.create_publisher(IntentAlarm, "intent/alarm", qos.EVENTS)
        self._belief = self.create_publisher(IntentBelief, "intent/belief", qos.STATE)
        self._canvas = Canvas(self, "intent/markers", max(1.0, 3 / parameters.rate))
        self._trail: deque[Array] = deque(maxlen=20)
        self._ticks, self._ticks_to_show = 0, max(1, round(1 / (parameters.rate * BATCH)))
        self.trigger("intent/reset", self._reset)
        self.trigger("intent/forget", self._forget)
        self.create_service(
            SaveModel, "intent/save", lambda request, response: answer(response, partial(self._save, request.path))
        )
        self.add_on_set_parameters_callback(self._set_options)
        self._due = 0.0
        self.every(BATCH, self._tick if self.clock.simulated else self._ticks_in_a_row)

    def dropped(self) -> Counter[str]:
        return self._session.world.dropped + self._session.predictor.dropped

    def problems(self) -> Iterator[tuple[object, str]]:
        yield from super().problems()
        world = self._session.world
        if self._poses.fresh and self._steps.stale:
            yield "unusable", f"the poses on {self._poses.name} are frozen or unusable"
        if not (world.targets.poses or world.targets.tagged):
            yield (
                "no targets",
                f"no targets: set the parameter 'targets', or publish on {self.resolve_topic_name('targets')}",
            )
        if unseen := [
            f"{t.label} (TF frame {t.frame})" for t in world.targets.tagged if t.label not in world.targets.poses
        ]:
            yield "targets", f"no transform from '{world.frame}' to {listing(unseen)}"

    def close(self) -> None:
        self._reset()

    def _reset(self) -> str:
        self._inputs.poll(self._session.changed)
        self._session.reset()
        self._trail.clear()
        self._publish_events()
        return "reset"

    def _forget(self) -> str:
        grasps = self._session.shift.learned
        self._session.shift.forget()
        return f"forgot {grasps} grasps"

    def _save(self, name: str) -> str:
        if not name:
            raise InputError("give the path of the file to write")
        check_free(path := Path(name).expanduser().absolute(), None)
        save_intent_model(path, self._session.adapted_model())
        return f"wrote {path}, adapted to {self._session.shift.learned} grasps"

    def _set_options(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            options = replace(self._options, **{p.name: p.value for p in parameters if p.name in vars(self._options)})
            self._session.predictor.false_alarm_rate = options.false_alarm_rate
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._options, self._session.shift.adapt = options, options.adapt
        return SetParametersResult(successful=True)

    def _ticks_in_a_row(self) -> None:
        """A turn of rclpy's executor costs more than a tick, so it gets fewer. Simulated time needs them all."""
        for _ in range(TICKS_A_TURN):
            time.sleep(max(self._due - time.monotonic(), 0))
            self._due = time.monotonic() + BATCH
            self._tick()

    def _tick(self) -> None:
        self._inputs.poll(self._session.changed)
        self._note_arrivals()
        if self._session.predictor.stamp != self._stamp:
            self._stamp = self._session.predictor.stamp
            self._steps.heard()
        elif self._steps.stale and (self._session.predictor.alarm or self._session.predictor.belief.any()):
            self._session.interrupt()  # no alarm or belief stands on poses that have stopped
        self._ticks += 1
        show = self._ticks % self._ticks_to_show == 0
        self._publish_events(lazy=not show)
        if show:
            self._publish_belief()
            if self._canvas.watched:
                self._draw()

    def _note_arrivals(self) -> None:
        world = self._session.world
        if new := world.poses_seen - self._poses.count:
            self._poses.heard(count=new)
        if world.gripper is not self._gripper_reading:
            self._gripper_reading = world.gripper
            self._gripper.heard()
        self._poses.detail = world.missing

    def _publish_events(self, lazy: bool = False) -> None:
        for event in self._session.events(lazy):
            self._alarms.publish(
                IntentAlarm(
                    header=conversions.header(event.time, self._session.world.frame),
                    target=event.target,
                    event=IntentAlarm.ALARM if event.event == EventKind.ALARM else IntentAlarm.RETRACT,
                    confidence=event.confidence,
                    time_to_grasp=event.time_to_grasp,
                    needs_confirmation=not self._session.predictor.task.measured,
                )
            )
            self.get_logger().info(
                f"{event.event} {event.target} at {event.time:.3f} (confidence {event.confidence:.3f})"
            )

    def _publish_belief(self) -> None:
        predictor, hand, grasps = self._session.predictor, self._session.hand, self._session.predictor.grasps.copy()
        if hand is not None and not predictor.task.oriented:
            grasps[:, 3:] = hand[3:]
        self._belief.publish(
            IntentBelief(
                header=conversions.header(predictor.stamp, self._session.world.frame),
                targets=predictor.labels,
                probabilities=predictor.belief.tolist(),
                not_reaching=max(1 - float(predictor.belief.sum()), 0.0),
                alarm=predictor.alarm or "",
                time_to_grasp=predictor.time_to_grasp,
                grasps=[conversions.pose(grasp) for grasp in grasps],
                valid=self._poses.fresh and self._steps.fresh and not self._session.gripper.problem,
                holding=self._session.shift.holding,
            )
        )

    def _draw(self) -> None:
        canvas, predictor, hand = self._canvas, self._session.predictor, self._session.hand
        beliefs = dict(zip(predictor.labels, predictor.belief.round(2)))
        for label, place in self._session.world.targets.poses.items():
            belief, at = beliefs.get(label, 0.0), place[:3]
            if label == predictor.alarm:
                left = f"\n{predictor.time_to_grasp:.1f} s" if predictor.time_to_grasp >= 0 else ""
                canvas.ball("alarm", at, 0.12, faded(YELLOW, 0.8))
                canvas.text("alarm_text", at + 0.14 * _UP, f"GRASP {label}{left}", 0.05, YELLOW)
            else:
                canvas.ball("target", at, 0.03 + 0.06 * belief, faded(BLUE if belief > 0.1 else GREY, 0.85))
                canvas.text(
                    "belief", at - 0.06 * _UP, f"{label} {belief:.0%}" if label in beliefs else label, 0.03, WHITE
                )
        if hand is not None:
            if not self._trail or geometry.distance(hand, self._trail[-1]) > 0.015:
                self._trail.append(hand)
            canvas.ball("hand", hand, 0.03, WHITE)
            canvas.line("trail", self._trail, 0.005, faded(WHITE, 0.6))
        if hand is not None and self._session.shift.holding:
            canvas.text("holding", hand[:3] + 0.05 * _UP, "holding", 0.03, WHITE)
        canvas.row("warning", "; ".join(f"NO INPUT: {text}" for _, text in self.problems())[:90], ORANGE)
        canvas.show(self._session.world.frame)


def main() -> int:
    return run_node(IntentPredictor)
