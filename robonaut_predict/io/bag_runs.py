"""The runs in a bag: one from each start event, or without events, one for each episode in its images."""

from __future__ import annotations

import math
import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ..core.errors import InputError, listing
from ..core.freshness import Clock, Watchdog
from ..core.gripper import JOINT_RANGE, given_range
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..core.world import World
from ..intent.data.recordings import Recording
from ..perception.feed import MAX_AGE, CameraFeed, Request
from ..perception.images import fit, working_size
from ..skill.footage.episodes import Conditions, find_episodes
from ..skill.footage.frames import Frame, Sampler
from ..skill.matching import RunTimeline, pose_row
from ..skill.runs import MAX_KEYFRAMES, Keyframe, Run, RunEvent, RunInfo, images_from
from .bags import Bag
from .images import from_message
from .messages import KEYFRAME_EVENT, header_stamp, seconds_of
from .playback import read_recording
from .run_names import parse_span, part_name
from .selection import camera_topic, has_poses
from .track_runs import checked_for_motion, trajectory_run

KEPT_MEGABYTES = 200


@dataclass
class _KeyframeImage:
    """A keyframe's image, or why it has none."""

    stamp: float
    delay: float = 0.0
    """From the camera's stamps to their receipt."""
    image: Callable[[], Array] | None = None
    missing: str = ""


@dataclass
class _RunEvents:
    info: RunInfo
    images: list[_KeyframeImage] = field(default_factory=list)
    timeline: RunTimeline = field(default_factory=RunTimeline)


def read_bag_runs(
    path: Path,
    part: str,
    settings: WorldSettings,
    topics: BagTopics,
    dropped: Counter[str],
    motion: bool,
    conditions: Conditions,
) -> Iterator[Run]:
    """`part` is a run's id or a span of frames, or empty for all runs."""
    with Bag(path) as bag:
        camera = camera_topic(bag, topics, needed=not (motion and has_poses(bag, settings, topics)))
        world, recording, info = World(settings), None, RunInfo()
        if not camera or (motion and has_poses(bag, settings, topics)):
            recording = read_recording(bag, world, topics)
            dropped.update(world.dropped)
            track, gripper = checked_for_motion(recording.track, given_range(settings), JOINT_RANGE, dropped)
            recording = replace(recording, track=track)
            info = RunInfo(frame=world.frame, tip=settings.ee_frame, gripper=gripper)
        if not camera:
            assert recording
            if part:
                raise InputError(f"has no images, and so no part '{part}'")
            run = trajectory_run(str(path), recording.track, info)
            start = replace(_keyframe(recording, 0), stamp=run.keyframes[0].stamp)
            yield replace(run, keyframes=[start, run.keyframes[1]])
            return
        runs = _Replay(bag, camera).runs()
        for name, found in _chosen(runs, part) if runs else _episodes(bag, camera, part, conditions):
            yield Run(
                part_name(path, name),
                list(_keyframes(found.images, recording, world.delay, dropped)),
                images_from([taken.image for taken in found.images]),
                replace(info, skill=found.info.skill, target=found.info.target, stopped=found.info.stopped),
                {i: taken.missing for i, taken in enumerate(found.images) if taken.missing},
            )


def _chosen(runs: dict[str, _RunEvents], part: str) -> Iterator[tuple[str, _RunEvents]]:
    if part and part not in runs:
        raise InputError(f"has no run '{part}'; its runs are {listing(runs)}")
    for name in [part] if part else runs:
        yield name if len(runs) > 1 else "", runs[name]


def _episodes(bag: Bag, camera: str, part: str, conditions: Conditions) -> Iterator[tuple[str, _RunEvents]]:
    read = partial(_frames, bag, camera)
    for keyframes, span in find_episodes(read, bag.counts[camera], parse_span(part), conditions):
        images = [_keyframe_image(frame) for frame in keyframes]
        yield str(span or ""), _RunEvents(RunInfo(), images)


def _keyframe_image(frame: Frame) -> _KeyframeImage:
    stamp = frame.stamp or frame.time
    return _KeyframeImage(stamp, frame.time - stamp, None if frame.fault else lambda: frame.image, frame.fault)


def _frames(bag: Bag, camera: str, sampler: Sampler) -> Iterator[Frame]:
    """Images are timed by their receipt, so their stamps may be anything. The feed notices a frozen camera."""
    now, decode = 0.0, partial(_decode, bag, camera)
    clock = Clock(lambda: now)
    feed = CameraFeed(Watchdog(camera, 1.0, clock, strict=False), clock, decode, megabytes=0)
    for number, (_, received, raw) in enumerate(bag.messages([camera])):
        now = max(received, now + 1e-6)
        if sampler.wants(number, now):
            feed.add(now, raw)
            fault = f"no new image on {camera}; {feed.watchdog.detail}" if now - feed.newest > MAX_AGE else ""
            try:
                image = decode(raw)
            except InputError:
                if sampler.can_spare(number):
                    continue
                raise
            yield Frame(number, now, fit(image, working_size(image)), header_stamp(raw), fault)
        if sampler.done(number):
            return


def _decode(bag: Bag, camera: str, raw: bytes) -> Array:
    try:
        return from_message(bag.decode(raw, bag.types[camera]))
    except InputError as error:
        raise _Unreadable(*error.args) from error


class _Replay:
    """Plays a bag's images and events as the monitor hears them, with the time of receipt for a clock."""

    def __init__(self, bag: Bag, camera: str) -> None:
        self._bag, self._camera, self._now = bag, camera, 0.0
        clock = Clock(lambda: self._now)
        decode = partial(_decode, bag, camera)
        self._feed = CameraFeed(Watchdog(camera, 1.0, clock, strict=False), clock, decode, KEPT_MEGABYTES)
        self._file = TemporaryFile()  # noqa: SIM115  It lives as long as the runs do.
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
        return self._runs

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

    def _take_image(self, taken: _KeyframeImage, request: Request) -> None:
        try:
            taken.stamp, image = self._feed.image(request)
        except _Unreadable as error:
            raise InputError(*error.args) from error
        except InputError as error:
            taken.missing = str(error)
        else:
            taken.image = self._stored(fit(image, working_size(image)))
            taken.delay = self._now - self._feed.watchdog.stamp_now()

    def _stored(self, image: Array) -> Callable[[], Array]:
        """A bag may have thousands of keyframes, so their images wait in a temporary file."""
        file, at, shape = self._file, self._file.seek(0, os.SEEK_END), image.shape
        file.write(image.tobytes())
        file.flush()
        return lambda: np.frombuffer(bytearray(os.pread(file.fileno(), math.prod(shape), at)), np.uint8).reshape(shape)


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
