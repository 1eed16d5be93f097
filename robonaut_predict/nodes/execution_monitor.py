"""Scores each keyframe as it comes, then says whether the execution worked."""

from __future__ import annotations

import textwrap
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Empty
from visualization_msgs.msg import Marker

from ..core.errors import InputError, listing
from ..core.types import Array
from ..io.failed_runs import keep_newest
from ..io.messages import seconds_of
from ..io.runs import RunWriter
from ..io.skill_model import load_skills
from ..msg import KeyframeEvent, KeyframeScore
from ..msg import Verdict as VerdictMessage
from ..perception.feed import Request
from ..perception.images import fit, unpack, working_size
from ..report.overlay import overlay
from ..skill.matching import RunTimeline
from ..skill.model import Skill
from ..skill.monitor import Monitor
from ..skill.runs import MAX_KEYFRAMES, Keyframe, RunInfo
from ..skill.verdicts import Outcome, Score, Verdict
from .support import conversions, qos
from .support.base import BaseNode, run_node
from .support.camera import Camera
from .support.heartbeat import join_peers
from .support.markers import BLUE, ORANGE, ROWS, WHITE, Canvas
from .support.parameters import MonitorParameters, SkillsParameters

SHOWN = 15.0
"""Seconds that a verdict stays in RViz."""


@dataclass
class MonitoredRun:
    start: KeyframeEvent
    monitor: Monitor | None
    problem: str = ""
    """Why there is no monitor."""
    frames: list[tuple[float, Array | None, str]] = field(default_factory=list)
    """Each keyframe's stamp, image, and the reason if it has none."""
    watched: float = -np.inf
    """The stamp of the last image that was looked at between keyframes; infinite after a warning."""
    heard: float = field(default_factory=time.monotonic)

    @property
    def names(self) -> dict[str, str]:
        return {"skill": self.start.skill, "target": self.start.target, "run_id": self.start.run_id}


class ExecutionMonitor(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("execution_monitor", **options)
        self._options = self.settings(MonitorParameters)
        skills = load_skills(self.settings(SkillsParameters).path)
        self._models = {name: skill for name, skill in skills.items() if skill.view}
        if not self._models:
            raise InputError("no skill has a monitor; learn them from runs with images, without --motion-only")
        for skill in self._models.values():  # missing weights stop the node now, and the first run is as quick as any
            (monitor := Monitor(skill)).add(unpack(monitor.view.picture))
        self._camera = Camera(self)
        self._scores = self.create_publisher(KeyframeScore, "monitor/keyframe_score", qos.EVENTS)
        self._verdicts = self.create_publisher(VerdictMessage, "monitor/verdict", qos.EVENTS)
        self._warnings = self.create_publisher(KeyframeScore, "monitor/warning", qos.EVENTS)
        self._overlay = self.create_publisher(Image, "monitor/overlay", qos.STATE)
        self._alive = self.create_publisher(Empty, "monitor/alive", qos.STATE)
        self._canvas = Canvas(self, "monitor/markers", 2.0)
        self._peers = join_peers(self, "execution_monitor", self._camera.watchdog.timeout)
        self._waiting: deque[tuple[KeyframeEvent, Request | None]] = deque()
        self._timeline = "", RunTimeline()
        """That of the newest run, and its id. Events are judged as they come, and handled later."""
        self._run: MonitoredRun | None = None
        self._shown: tuple[list[Score], Verdict | None, float] = [], None, 0.0
        self._frame = ""
        self.create_subscription(KeyframeEvent, "keyframe_events", self._receive, qos.EVENTS)
        self._retry = self.every(0.01, self._work)
        self.every(0.5, self._idle)
        if self._options.watch:
            self.every(0.1, self._watch)

    def close(self) -> None:
        if self._run:
            self._end(self._run, conversions.header(self.seconds()), stopped=True)

    def _receive(self, event: KeyframeEvent) -> None:
        (run_id, timeline), stamp = self._timeline, seconds_of(event.header.stamp)
        if stamp and event.run_id == run_id and timeline.repeats(event.event, stamp):
            return
        if event.event == KeyframeEvent.START or event.run_id != run_id:
            timeline = RunTimeline()
        if event.event == KeyframeEvent.START or not (self._run or self._waiting):
            self._timeline = event.run_id, timeline
        self._camera.poll()
        self._waiting.append((event, timeline.add(event.event, stamp or self.seconds(), self._camera.feed)))
        self._work()

    def _work(self) -> None:
        """Events are handled in order, each keyframe as soon as its image is certain."""
        while self._waiting:
            if request := self._waiting[0][1]:
                self._camera.poll()
                if not self._camera.feed.ready(request):
                    self._retry.reset()
                    return
            self._handle(*self._waiting.popleft())
        self._retry.cancel()

    def _handle(self, event: KeyframeEvent, request: Request | None) -> None:
        run = self._run
        if event.event == KeyframeEvent.START or not run or run.start.run_id != event.run_id:
            if run and event.event != KeyframeEvent.START:
                return  # a stray event must not end the run that is under way
            if run:
                self._end(run, event.header, stopped=True, why=f", because the run {event.run_id} started")
            model, problem = self._model(event)
            self._run = run = MonitoredRun(event, Monitor(model, event.target) if model else None, problem)
            self._frame, self._shown = event.header.frame_id, ([], None, np.inf)
        run.heard = time.monotonic()
        if duplicate := self._peers.duplicate():
            run.monitor, run.problem = None, duplicate
        if request:
            self._score(run, event, request)
        elif event.event == KeyframeEvent.UNDO and run.monitor:
            del run.frames[-1:]
            run.monitor = Monitor(run.monitor.skill, run.monitor.target)
            self._shown = [run.monitor.add(*frame[1:]) for frame in run.frames], None, np.inf
        elif event.event in (KeyframeEvent.FINISH, KeyframeEvent.ABORT):
            self._end(run, event.header, stopped=event.event == KeyframeEvent.ABORT)

    def _model(self, event: KeyframeEvent) -> tuple[Skill | None, str]:
        if event.event != KeyframeEvent.START:
            return None, "the monitor did not see this run start"
        if not event.skill and len(self._models) == 1:
            return next(iter(self._models.values())), ""
        return self._models.get(event.skill), f"the skill '{event.skill}' is not one of {listing(self._models)}"

    def _score(self, run: MonitoredRun, event: KeyframeEvent, request: Request) -> None:
        stamp, image, missing = request.stamp, None, ""
        try:
            stamp, image = self._camera.feed.image(request)
            image = fit(image, working_size(image))
        except InputError as error:
            missing = str(error)
        if len(run.frames) == MAX_KEYFRAMES:
            run.monitor, run.problem = None, f"the run has more than {MAX_KEYFRAMES} keyframes"
        else:
            run.frames.append((stamp, image, missing))
        score = run.monitor.add(image, missing) if run.monitor else Score(len(run.frames), 0, np.nan, run.problem)
        self._shown[0].append(score)
        run.watched = -np.inf
        self._show(run, score.reason or f"keyframe {score.keyframe} fits step {score.step}", not score.reason)
        self._scores.publish(KeyframeScore(header=event.header, ok=not score.reason, **score._asdict(), **run.names))

    def _watch(self) -> None:
        """Between keyframes. A keyframe that is waiting goes first."""
        run, feed = self._run, self._camera.feed
        if not (run and run.monitor and run.frames) or self._waiting:
            return
        self._camera.poll()
        if feed.newest <= max(run.watched, run.frames[-1][0]):
            return
        try:
            run.watched, image = feed.image(Request(feed.newest, 0.0))
        except InputError:  # the next keyframe says so
            return
        if reason := run.monitor.watch(run.watched, image):
            run.watched, reason = np.inf, f"after keyframe {len(run.frames)}, {reason}"
            self._show(run, reason, False)
            header = conversions.header(feed.newest, self._frame)
            self._warnings.publish(
                KeyframeScore(header=header, keyframe=len(run.frames), deviation=np.nan, reason=reason, **run.names)
            )

    def _end(self, run: MonitoredRun, header: Any, stopped: bool, why: str = "") -> None:
        self._run = None
        verdict = run.monitor.verdict(stopped) if run.monitor else Verdict(Outcome.UNKNOWN, run.problem)
        verdict = verdict._replace(reason=verdict.reason + why * (verdict.verdict == Outcome.UNKNOWN))
        saved = self._save(run, stopped) if verdict.verdict != Outcome.SUCCESS and run.frames else ""
        self._shown = self._shown[0], verdict, time.monotonic() + SHOWN
        self._show(run, f"{verdict.verdict.upper()}: {verdict.reason}", verdict.verdict == Outcome.SUCCESS, not stopped)
        self._verdicts.publish(
            VerdictMessage(
                header=header,
                verdict=conversions.VERDICTS[verdict.verdict],
                saved_run=saved,
                keyframe=verdict.keyframe,
                reason=verdict.reason,
                **run.names,
            )
        )
        self.get_logger().info(f"{run.start.run_id}: {verdict.verdict}: {verdict.reason}")

    def _save(self, run: MonitoredRun, stopped: bool) -> str:
        if not self._options.failed_runs:
            return ""
        try:
            writer = RunWriter(
                Path(self._options.failed_runs).expanduser().absolute(),
                RunInfo(run.start.skill, run.start.target),
            )
            for stamp, image, _ in run.frames:
                writer.add(Keyframe(stamp), image)
                self._alive.publish(Empty())
            if not stopped:
                writer.finish()
            keep_newest(writer.folder, self._options.max_failed_runs, self._options.max_failed_megabytes)
        except InputError as error:
            self.get_logger().error(f"the run was not saved: {error}")
            return ""
        return str(writer.folder)

    def _idle(self) -> None:
        self._alive.publish(Empty())
        if self._run and time.monotonic() - self._run.heard > self._options.run_timeout:
            self._end(self._run, conversions.header(self.seconds()), stopped=True)
        self._draw()

    def _show(self, run: MonitoredRun, text: str, good: bool, final: bool = False) -> None:
        """Call before publishing the result. In Fast DDS's shared memory, an image can overwrite the message
        before it, which is then sent again up to 3 s later."""
        if run.monitor and self._overlay.get_subscription_count():
            self._overlay.publish(conversions.image(overlay(run.monitor, text, good, final), self.seconds()))
        self._draw()

    def _draw(self) -> None:
        """A row of keyframes: small blue balls for good ones, large orange cubes for bad ones."""
        canvas, (scores, verdict, until) = self._canvas, self._shown
        if not canvas.watched:
            return
        if time.monotonic() < until:
            for i, score in enumerate(scores := scores[-24:]):
                at = np.array([0.2, 0.036 * (i - (len(scores) - 1) / 2), ROWS["keyframes"]])
                canvas.ball(
                    "keyframe", at, *((0.03, ORANGE, Marker.CUBE) if score.reason else (0.022, BLUE, Marker.SPHERE))
                )
            reason = (
                verdict.reason if verdict is not None else next((score.reason for score in scores if score.reason), "")
            )
            if verdict is not None:
                canvas.row(
                    "verdict", verdict.verdict.upper(), BLUE if verdict.verdict == Outcome.SUCCESS else ORANGE, 0.05
                )
            canvas.row("reason", "\n".join(textwrap.wrap(reason, 70, max_lines=2)), WHITE, 0.024)
        if self._camera.watchdog.stale:
            canvas.row("camera", f"NO CAMERA: {self._camera.watchdog.silence}", ORANGE)
        canvas.show(self._frame)


def main() -> int:
    return run_node(ExecutionMonitor)
