"""Records demonstrations, keyframe by keyframe."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.types import Array
from ..io.files import write_whole
from ..io.images import nearest
from ..io.runs import RunWriter
from ..msg import KeyframeEvent
from ..perception.scene import pack
from ..skill.execution.motion import Stop, filtered
from ..skill.runs import Keyframe, RunInfo
from .support import conversions, qos
from .support.base import BaseNode, run
from .support.camera import Camera
from .support.inputs import Senses, targets_file
from .support.parameters import RecordingParameters

NEXT_FRAME = 0.25
"""Seconds to wait for an image taken after the request, before making do with the one before."""
NEXT_POSE = 0.1
TRAJECTORY_STEP, LONGEST_TRAJECTORY = 0.02, 30_000


class KeyframeRecorder(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("keyframe_recorder", **options)
        self.settings(RecordingParameters, changeable=True)
        self._senses, self._camera = Senses(self, targets_file(self)), Camera(self)
        self._events = self.create_publisher(KeyframeEvent, "keyframe_events", qos.EVENTS)
        self._writer: RunWriter | None = None
        self._way: list[tuple[float, ...]] | None = None
        for name in ("start", "keyframe", "trajectory", "undo", "finish", "discard", "capture_background"):
            self.trigger(f"recorder/{name}", getattr(self, f"_{name}"))
        self.every(0.02, self._update)

    def dropped(self) -> Counter[str]:
        return self._senses.world.dropped

    def close(self) -> None:
        if self._writer:
            self._signal(KeyframeEvent.ABORT)

    def _start(self) -> str:
        if self._writer:
            raise InputError(f"{self._writer.folder} is being recorded; finish or discard it first")
        self._update()
        wanted = self.settings(RecordingParameters)
        self._writer = RunWriter(
            Path(wanted.output).expanduser().absolute(),
            RunInfo(wanted.skill, wanted.target, wanted.teacher, self._senses.world.frame, self._senses.tip),
        )
        self._signal(KeyframeEvent.START)
        return f"recording {self._writer.folder}"

    def _keyframe(self) -> str:
        writer, senses = self._recording(), self._senses
        stamp, image = self._snapshot()
        pose = self._pose_at(stamp)
        if senses.gripper.count and not senses.gripper.fresh:
            raise InputError(senses.gripper.silence)
        if writer.info.frame != senses.world.frame:
            writer.describe(replace(writer.info, frame=senses.world.frame))
        targets, rows = self._targets(), self._way
        writer.add(
            Keyframe(stamp, pose, senses.world.opening, targets, senses.tracked, np.array(rows) if rows else None),
            image,
        )
        self._way = None
        self._signal(KeyframeEvent.KEYFRAME, stamp)
        parts = [
            f"{image.shape[1]}x{image.shape[0]} image",
            f"no pose ({senses.hand.silence})" if pose is None else "hand at {:.3f} {:.3f} {:.3f}".format(*pose),
            *([] if senses.world.opening is None else [f"gripper {senses.world.opening:.0%} open"]),
            *([f"sees {', '.join(targets)}"] if targets else []),
            *([f"after a trajectory of {rows[-1][0] - rows[0][0]:.1f} s"] if rows else []),
        ]
        return f"keyframe {writer.count}: " + "; ".join(parts)

    def _trajectory(self) -> str:
        """A trajectory runs from one keyframe to the next, so this takes one at each end."""
        was_on = self._way is not None
        if self._senses.pose is None:
            raise InputError(self._senses.hand.silence)
        message = self._keyframe()
        self._way = None if was_on else []
        return message if was_on else f"{message}; recording the way to the next keyframe"

    def _undo(self) -> str:
        writer = self._recording()
        if not writer.count:
            raise InputError("there is no keyframe to undo")
        writer.undo()
        self._way = None
        self._signal(KeyframeEvent.UNDO)
        return f"{writer.count} keyframes left"

    def _finish(self) -> str:
        writer = self._recording()
        if self._way:
            self._keyframe()
        if not writer.count:
            raise InputError("the run has no keyframes; take some, or discard it")
        self._signal(KeyframeEvent.FINISH)
        self._writer = self._way = None
        return str(writer.folder)

    def _discard(self) -> str:
        folder = self._recording().discard()
        self._signal(KeyframeEvent.ABORT)
        self._writer = self._way = None
        return f"moved to {folder}"

    def _capture_background(self) -> str:
        folder = Path(self.settings(RecordingParameters).output).expanduser().absolute()
        path = next(path for i in count(1) if not (path := folder / f"background_{i:03d}.png").exists())
        write_whole(path, pack(self._snapshot()[1], ".png"))
        return str(path)

    def _recording(self) -> RunWriter:
        if not self._writer:
            raise InputError("no run is being recorded; start one first")
        return self._writer

    def _update(self) -> None:
        rows, opening = self._way, self._senses.world.opening
        for stamp, pose in self._senses.update():
            if rows is not None and (not rows or stamp >= rows[-1][0] + TRAJECTORY_STEP):
                rows.append((stamp, *pose.tolist(), np.nan if opening is None else opening))
        if rows and len(rows) > LONGEST_TRAJECTORY:
            del rows[1:-1:2]

    def _snapshot(self) -> tuple[float, Array]:
        camera, deadline = self._camera, time.monotonic() + NEXT_FRAME
        camera.poll()
        before = camera.watch.count
        while camera.watch.count == before and time.monotonic() < deadline:
            time.sleep(0.005)
            camera.poll()
        if not camera.watch.fresh:
            raise InputError(camera.watch.silence)
        return camera.newest, camera.at(camera.newest)

    def _pose_at(self, stamp: float) -> Array | None:
        """None if no pose has ever come: the run then teaches the monitor alone."""
        senses, deadline = self._senses, time.monotonic() + NEXT_POSE
        self._update()
        while senses.recent and senses.recent[-1][0] < stamp and time.monotonic() < deadline:
            time.sleep(0.005)
            self._update()
        if not senses.hand.count:
            return None
        if not (found := nearest(senses.recent, stamp)):
            raise InputError(
                f"the newest pose on {senses.hand.name} is stamped {senses.recent[-1][0] - stamp:+.1f} s from "
                "the image; is it alive, and do the clocks agree?"
                if senses.recent
                else f"the poses on {senses.hand.name} are not finite, or have no orientation"
            )
        return found[1]

    def _targets(self) -> dict[str, Array]:
        """Those in sight and at rest, filtered as an execution will filter them."""
        targets = {}
        for label in self._senses.world.targets.poses:
            if len(readings := geometry.oriented(self._senses.readings(label, 1.0)[-15:])):
                try:
                    targets[label] = filtered(label, readings)
                except Stop:
                    continue
        return targets

    def _signal(self, event: int, stamp: float | None = None) -> None:
        assert self._writer
        self._events.publish(
            KeyframeEvent(
                header=conversions.header(self.seconds() if stamp is None else stamp, self._senses.world.frame),
                event=event,
                skill=self._writer.info.skill,
                target=self._writer.info.target,
                run_id=self._writer.folder.name,
            )
        )


def main() -> int:
    return run(KeyframeRecorder)
