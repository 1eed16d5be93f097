"""The runs in a bag: one from each start event, or without events, one of evenly spaced images."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.freshness import Clock, Watchdog
from ..core.gripper import JOINT_RANGE, given_range
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..core.world import World
from ..intent.data.extraction import Recording
from ..perception.feed import CameraFeed, Request
from ..perception.images import fit, working_size
from ..skill.matching import RunTimeline, pose_row
from ..skill.runs import MAX_KEYFRAMES, Keyframe, Run, RunEvent, RunInfo
from .bags import KEYFRAME_EVENT, Bag
from .images import COMPRESSED_IMAGE, IMAGE, from_message
from .messages import header_stamp, seconds_of
from .playback import has_poses, read_recording
from .track_runs import checked_for_motion, trajectory_run

EVEN_KEYFRAMES = 12
KEPT_MEGABYTES = 200


@dataclass
class _KeyframeImage:
    """A keyframe's image, or why it has none."""

    stamp: float
    delay: float = 0.0
    """From the camera's stamps to their receipt."""
    image: Array | None = None
    missing: str = ""


@dataclass
class _RunEvents:
    info: RunInfo
    images: list[_KeyframeImage] = field(default_factory=list)
    timeline: RunTimeline = field(default_factory=RunTimeline)


def read_bag_runs(
    path: Path, settings: WorldSettings, topics: BagTopics, dropped: Counter[str], motion: bool
) -> list[Run]:
    with Bag(path) as bag:
        camera = bag.choose([IMAGE, COMPRESSED_IMAGE], topics.image_topic, "image", "--image-topic")
        world, recording, info = World(settings), None, RunInfo()
        if not camera or (motion and has_poses(bag, settings, topics)):
            recording = read_recording(bag, world, topics)
            dropped.update(world.dropped)
            track, gripper = checked_for_motion(recording.track, given_range(settings), JOINT_RANGE, dropped)
            recording = replace(recording, track=track)
            info = RunInfo(frame=world.frame, tip=settings.ee_frame, gripper=gripper)
        if not camera:
            assert recording
            run = trajectory_run(str(path), recording.track, info)
            start = replace(_keyframe(recording, 0), stamp=run.keyframes[0].stamp)
            return [replace(run, keyframes=[start, run.keyframes[1]])]
        runs = _Replay(bag, camera).runs()
    return [
        Run(
            f"{path}:{name}" if len(runs) > 1 else str(path),
            list(_keyframes(run.images, recording, world.delay, dropped)),
            [taken.image for taken in run.images],
            replace(info, skill=run.info.skill, target=run.info.target, stopped=run.info.stopped),
            {i: taken.missing for i, taken in enumerate(run.images) if taken.missing},
        )
        for name, run in runs.items()
    ]


class _Replay:
    """Plays a bag's images and events as the monitor hears them, with the time of receipt for a clock."""

    def __init__(self, bag: Bag, camera: str) -> None:
        self._bag, self._camera, self._now = bag, camera, 0.0
        clock = Clock(lambda: self._now)
        self._feed = CameraFeed(Watchdog(camera, 1.0, clock, strict=False), clock, self._decode, KEPT_MEGABYTES)
        self._waiting: deque[tuple[_KeyframeImage, Request]] = deque()
        self._runs: dict[str, _RunEvents] = {}
        self._under_way: dict[str, _RunEvents] = {}

    def runs(self) -> dict[str, _RunEvents]:
        events = self._bag.topics([KEYFRAME_EVENT])
        if (count := sum(self._bag.counts[topic] for topic in events)) > 10 * MAX_KEYFRAMES:
            raise InputError(f"has {count} keyframe events, over the limit of {10 * MAX_KEYFRAMES} for a bag")
        for topic, received, raw in self._bag.messages([*events, self._camera]) if events else ():
            self._now = received
            if topic == self._camera:
                self._feed.add(header_stamp(raw) or self._now, raw)
            else:
                self._event(raw)
            while self._waiting and self._feed.ready(self._waiting[0][1]):
                self._take_image(*self._waiting.popleft())
        for taken, request in self._waiting:
            self._take_image(taken, request)
        return self._runs or {"": _RunEvents(RunInfo(), list(self._evenly_spaced()))}

    def _event(self, raw: bytes) -> None:
        """A run counts as stopped until its finish event."""
        event = self._bag.decode(raw, KEYFRAME_EVENT)
        run, stamp = self._under_way.get(event.run_id), seconds_of(event.header.stamp) or self._now
        if run and run.timeline.repeats(event.event, stamp):
            return
        if event.event == RunEvent.START:
            unique = event.run_id and event.run_id not in self._runs
            run = self._under_way[event.run_id] = _RunEvents(RunInfo(event.skill, event.target, stopped=True))
            self._runs[event.run_id if unique else f"{event.run_id}#{len(self._runs) + 1}"] = run
        if not run:
            return
        if request := run.timeline.add(event.event, stamp, self._feed):
            run.images.append(_KeyframeImage(stamp))
            self._waiting.append((run.images[-1], request))
        elif event.event == RunEvent.UNDO:
            del run.images[-1:]
        elif event.event != RunEvent.START:
            run.info = replace(run.info, stopped=event.event != RunEvent.FINISH)
            del self._under_way[event.run_id]

    def _evenly_spaced(self) -> Iterator[_KeyframeImage]:
        """Images are taken by their order alone, so their stamps may be anything."""
        rows = set(np.linspace(0, self._bag.counts[self._camera] - 1, EVEN_KEYFRAMES).round().astype(int).tolist())
        self._feed.clear()
        for row, (_, received, raw) in enumerate(self._bag.messages([self._camera])):
            self._now = max(received, self._now + 1e-6) if row else received
            self._feed.add(self._now, raw)
            if row in rows:
                self._take_image(taken := _KeyframeImage(self._now), Request(self._now, 0.0))
                stamp = header_stamp(raw) or received
                yield replace(taken, stamp=stamp, delay=received - stamp)

    def _take_image(self, taken: _KeyframeImage, request: Request) -> None:
        try:
            taken.stamp, image = self._feed.image(request)
        except _Unreadable as error:
            raise InputError(*error.args) from error
        except InputError as error:
            taken.missing = str(error)
        else:
            taken.image, taken.delay = fit(image, working_size(image)), self._now - self._feed.watchdog.stamp_now()

    def _decode(self, raw: bytes) -> Array:
        try:
            return from_message(self._bag.decode(raw, self._bag.types[self._camera]))
        except InputError as error:
            raise _Unreadable(*error.args) from error


class _Unreadable(InputError):
    """An image that cannot be decoded is the bag's fault, and not one keyframe's."""


def _keyframes(
    images: list[_KeyframeImage], recording: Recording | None, arm_delay: float, dropped: Counter[str]
) -> Iterator[Keyframe]:
    for taken in images:
        keyframe = Keyframe(taken.stamp)
        try:
            if recording:
                behind = taken.delay - arm_delay if taken.image is not None else 0.0
                row = pose_row(recording.track.times, recording.track.poses, taken.stamp, behind)
                keyframe = replace(_keyframe(recording, row), stamp=taken.stamp)
        except InputError as error:
            dropped[f"keyframes' poses, because {error}"] += 1
        yield keyframe


def _keyframe(recording: Recording, row: int) -> Keyframe:
    track = recording.track
    targets = {target.label: target.pose for target in recording.targets_at(track.times[row])}
    opening = None if track.gripper is None else float(track.gripper[row])
    return Keyframe(float(track.times[row]), track.poses[row], opening, targets, list(targets))
