"""Records demonstrations, keyframe by keyframe."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.gripper import SETTLE_CHANGE
from ..core.objects import resting_pose
from ..core.types import Array
from ..io.files import write_whole
from ..io.runs import RunWriter
from ..msg import KeyframeEvent
from ..perception.feed import AGREE, MAX_OFFSET, Request
from ..perception.images import pack
from ..skill.matching import pose_row
from ..skill.runs import Keyframe, RunInfo
from .support import conversions, qos
from .support.base import BaseNode, run_node
from .support.camera import Camera
from .support.inputs import RobotInputs, targets_file
from .support.parameters import RecordingParameters

NEXT_FRAME = 0.25
"""Seconds to wait for an image taken after the request, before making do with the one before."""
NEXT_POSE = 0.1
GRIPPER_WAIT = 3.0
"""Seconds to wait for fingers that are still moving. Some drivers report success long before they stop."""
TRAJECTORY_STEP, MAX_TRAJECTORY_ROWS = 0.02, 30_000


class KeyframeRecorder(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("keyframe_recorder", **options)
        self.settings(RecordingParameters, changeable=True)
        # Stamps are matched between the camera and the arm here, so neither is judged by its delay.
        self._inputs, self._camera = RobotInputs(self, targets_file(self), strict=False), Camera(self)
        self._state = self._inputs.state
        self._events = self.create_publisher(KeyframeEvent, "keyframe_events", qos.EVENTS)
        self._writer: RunWriter | None = None
        self._way: list[tuple[float, ...]] | None = None
        for name in ("start", "keyframe", "trajectory", "undo", "finish", "discard", "capture_background"):
            self.trigger(f"recorder/{name}", getattr(self, f"_{name}"))
        self.trigger("recorder/opening", lambda: str(self._opening()))
        self.every(0.02, self._update)

    def dropped(self) -> Counter[str]:
        return self._state.world.dropped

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
            RunInfo(wanted.skill, wanted.target, wanted.teacher, self._state.world.frame, self._inputs.tip),
        )
        self._signal(KeyframeEvent.START)
        return f"recording {self._writer.folder}"

    def _keyframe(self) -> str:
        writer, state = self._recording(), self._state
        opening = self._opening()
        stamp, image, pose = self._snapshot()
        info = replace(writer.info, frame=state.world.frame, gripper=None if opening is None else state.gripper.range)
        if info != writer.info:
            writer.describe(info)
        targets, rows = self._targets(), self._way
        writer.add(
            Keyframe(stamp, pose, opening, targets, state.objects.tracked, np.array(rows) if rows else None), image
        )
        self._way = None
        self._signal(KeyframeEvent.KEYFRAME, stamp)
        parts = [
            f"{image.shape[1]}x{image.shape[0]} image",
            f"no pose ({state.arm.watchdog.silence})" if pose is None else "hand at {:.3f} {:.3f} {:.3f}".format(*pose),
            *([] if opening is None else [f"gripper {opening:.0%} open"]),
            *([f"sees {', '.join(targets)}"] if targets else []),
            *([f"after a trajectory of {rows[-1][0] - rows[0][0]:.1f} s"] if rows else []),
        ]
        return f"keyframe {writer.count}: " + "; ".join(parts)

    def _trajectory(self) -> str:
        """A trajectory runs from one keyframe to the next, so this takes one at each end."""
        was_on = self._way is not None
        self._update()
        if self._state.arm.pose is None:
            raise InputError(self._state.arm.watchdog.silence)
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
        writer.finish()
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
        write_whole(path, pack(self._image(0.0)[1], ".png"))
        return str(path)

    def _recording(self) -> RunWriter:
        if not self._writer:
            raise InputError("no run is being recorded; start one first")
        return self._writer

    def _update(self) -> None:
        rows, gripper, new = self._way, self._state.gripper, self._inputs.update()
        if rows is None:
            return
        for stamp, pose in new:
            if not rows or stamp >= rows[-1][0] + TRAJECTORY_STEP:
                known = not gripper.problem
                rows.append((stamp, *pose, gripper.opening if known else rows[-1][8] if rows else np.nan))
        if len(rows) > MAX_TRAJECTORY_ROWS:
            del rows[1:-1:2]

    def _wait(self, done: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            time.sleep(0.005)
            self._camera.poll()
            self._update()

    def _opening(self) -> float | None:
        """None if no gripper has ever been heard."""
        gripper = self._state.gripper

        def still() -> bool:
            return np.ptp(gripper.openings_since(-np.inf) or [0]) < SETTLE_CHANGE

        self._update()
        if not gripper.watchdog.seen:
            return None
        self._wait(lambda: gripper.problem or still(), GRIPPER_WAIT)
        if gripper.problem or not still():
            raise InputError(gripper.problem or "the gripper is still moving")
        return gripper.opening

    def _snapshot(self) -> tuple[float, Array, Array | None]:
        """An image's stamp, the image and its pose. With no pose ever heard, the run teaches the monitor alone."""
        arm = self._state.arm
        self._camera.poll()
        self._update()
        if not arm.watchdog.seen:
            return *self._image(0.0), None
        if arm.pose is None:
            raise InputError(arm.watchdog.silence)
        asked, behind = arm.recent[-1][0], self._camera.feed.behind(arm.watchdog.stamp_now())
        if MAX_OFFSET < abs(behind) < np.inf:
            raise InputError(f"the camera's and the arm's stamps are {abs(behind):.1f} s apart; set the clocks right")
        behind = behind if np.isfinite(behind) else 0.0
        stamp, image = self._image(behind if behind > AGREE else 0.0)
        self._wait(lambda: arm.recent[-1][0] >= stamp, NEXT_POSE + max(-behind, 0))
        times, poses = (np.array(part) for part in zip(*arm.recent))
        return stamp, image, poses[pose_row(times, poses, stamp, behind, asked)]

    def _image(self, behind: float) -> tuple[float, Array]:
        """The next, or with a camera whose stamps are `behind` the arm's, the first that cannot be from before now."""
        feed, watchdog = self._camera.feed, self._camera.watchdog
        self._camera.poll()
        after = watchdog.stamp_now() + behind if behind else feed.newest
        self._wait(lambda: feed.newest > after, NEXT_FRAME + behind)
        if not watchdog.fresh:
            raise InputError(watchdog.silence)
        return feed.image(Request(feed.newest, 0.0))

    def _targets(self) -> dict[str, Array]:
        """Those in sight and at rest, filtered as an execution will filter them."""
        readings = {label: self._state.objects.recent(label)[-15:] for label in self._state.world.targets.poses}
        poses = {label: resting_pose(recent) for label, recent in readings.items() if len(recent)}
        return {label: pose for label, pose in poses.items() if pose is not None}

    def _signal(self, event: int, stamp: float | None = None) -> None:
        assert self._writer
        self._events.publish(
            KeyframeEvent(
                header=conversions.header(self.seconds() if stamp is None else stamp, self._state.world.frame),
                event=event,
                skill=self._writer.info.skill,
                target=self._writer.info.target,
                run_id=self._writer.folder.name,
            )
        )


def main() -> int:
    return run_node(KeyframeRecorder)
