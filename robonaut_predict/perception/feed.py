"""A camera's recent frames, and which of them belongs to a keyframe. Nodes and bags feed it the same way."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.freshness import Clock, Watchdog
from ..core.types import Array

MAX_AGE, MAX_SKEW = 0.25, 0.5
"""Seconds that a keyframe's image may be stamped before it, and after it. An arm has stood still for the first."""
AGREE = 0.15
"""Two clocks agree if their stamps, at the same moment of receipt, are within so many seconds."""
MAX_OFFSET = 3.0
"""Seconds by which a camera's stamps may trail a keyframe's. Its image is waited for that long."""
NEXT_FRAME = 0.6
"""Seconds more that a keyframe waits for an image stamped after it."""
NEW_IMAGES, NEW_WITHIN = 8, 0.25
"""A camera may have noise once so many images in a row were each new within so many seconds."""
CYCLE = 1.0
"""Seconds within which an image that comes again counts as a repeat, as from a driver that replays its buffers."""
MAX_FRAMES = 120


class Request(NamedTuple):
    stamp: float
    """On the camera's clock."""
    deadline: float
    behind: float = 0.0
    """Seconds by which the camera's stamps trail the keyframe's."""
    earlier_frame: bytes | None = None
    """The newest frame when the keyframe came, if that was long before `stamp`."""
    refusal: str = ""
    """Why no image may be given, if none may."""


class CameraFeed:
    """Frames stay serialized until a keyframe needs one.

    A camera with sensor noise never gives the same image twice, so from such a camera a repeated image is not fresh.
    From a simulator without noise, it is a still scene.
    """

    def __init__(self, watchdog: Watchdog, clock: Clock, decode: Callable[[bytes], Array], megabytes: float) -> None:
        self.watchdog, self._clock, self._decode, self._bytes = watchdog, clock, decode, megabytes * 1e6
        self._frames: deque[tuple[float, bytes]] = deque(maxlen=MAX_FRAMES)
        self._fingerprints: deque[tuple[int, float]] = deque(maxlen=NEW_IMAGES)
        self._last_two: deque[bytes] = deque(maxlen=2)
        self._changed_at, self._new_in_a_row = 0.0, 0
        self._noisy: bool | None = None

    def add(self, stamp: float, raw: bytes, waited: float = 0.0) -> None:
        if self.watchdog.judge(stamp, waited) is None:
            return
        if self._frames and stamp < self.newest:
            self._frames.clear()
        if self._frozen(stamp, raw):
            self.watchdog.refuse("its image is the same as before, which a camera with noise never gives")
            return
        self.watchdog.heard(waited)
        self._frames.append((stamp, raw))
        while len(self._frames) > max(2, self._bytes / len(raw)):
            self._frames.popleft()

    def clear(self) -> None:
        for kept in (self._frames, self._fingerprints, self._last_two):
            kept.clear()
        self._new_in_a_row = 0

    @property
    def newest(self) -> float:
        return self._frames[-1][0] if self._frames else -np.inf

    def behind(self, stamp: float) -> float:
        """Seconds by which the camera's stamps trail that of a message which has just come; -inf with no frames."""
        return stamp - self.watchdog.stamp_now() if self._frames else -np.inf

    def request(self, stamp: float, offset: float) -> Request:
        """Asks for the image of a keyframe that has just come. `offset` is the largest `behind` among its run's events.

        Stamps that disagree may mean a wrong clock or a slow camera, and nothing tells which. So the image that counts
        is the first that cannot be from before the keyframe in either case.
        """
        now, behind = self._clock.steady(), self.behind(stamp)
        if any(stamp == kept for kept, _ in self._frames):
            return Request(stamp, now)
        if -np.inf < offset < -AGREE:
            return Request(stamp - offset, now + NEXT_FRAME)
        if behind > MAX_OFFSET:
            return Request(stamp, now, behind)
        earlier_frame = self._frames[-1][1] if behind > MAX_SKEW else None
        return Request(stamp, now + max(behind, 0) + NEXT_FRAME, behind, earlier_frame)

    def ready(self, request: Request) -> bool:
        return self.newest >= request.stamp - 1e-6 or self._clock.steady() >= request.deadline

    def image(self, request: Request) -> tuple[float, Array]:
        """Its stamp, and the image. Raises InputError if there is none, or it cannot be trusted."""
        if request.refusal:
            raise InputError(request.refusal)
        near = [frame for frame in self._frames if -MAX_AGE <= frame[0] - request.stamp <= MAX_SKEW]
        late = f"the camera's stamps are {request.behind:.1f} s behind the keyframe's"
        if not near:
            why = f"{late}; set the clocks right" if request.behind > MAX_OFFSET else self.watchdog.detail
            why = why or (f"the newest is stamped {self.newest - request.stamp:+.1f} s from it" * bool(self._frames))
            raise InputError(f"no image on {self.watchdog.name} at the time of the keyframe; {why or 'none has come'}")
        stamp, raw = min(near, key=lambda frame: abs(frame[0] - request.stamp))
        image = self._decode(raw)
        if request.earlier_frame is not None and scene_changed(self._decode(request.earlier_frame), image):
            raise InputError(f"{late}, and the scene changed in that time; set the camera's clock right")
        return stamp, image

    def _frozen(self, stamp: float, raw: bytes) -> bool:
        # A sample of the pixels, clear of the header and of any padding. Noise changes every sample.
        fingerprint = hash(raw[min(256, len(raw) // 2) : -4 : len(raw) // 8192 | 1])
        seen = self._fingerprints
        repeat = any(old == fingerprint and (then == seen[-1][1] or abs(stamp - then) < CYCLE) for old, then in seen)
        seen.append((fingerprint, stamp))
        if not repeat:
            self._last_two.append(raw)
            self._changed_at, self._new_in_a_row, self._noisy = stamp, self._new_in_a_row + 1, None
            return False
        if self._new_in_a_row >= NEW_IMAGES and self._noisy is None:
            try:
                self._noisy = differ_by_noise(*map(self._decode, self._last_two))
            except InputError:
                self._noisy = False
        if not self._noisy and abs(stamp - self._changed_at) > NEW_WITHIN:
            self._new_in_a_row = 0
        return bool(self._noisy)


def differ_by_noise(a: Array, b: Array) -> bool:
    """Whether pixels got both brighter and darker nearly everywhere. Motion is local, and light changes one way."""
    if a.shape != b.shape:
        return False
    step = max(a.shape[1] // 320, 1)
    a, b = a[::step, ::step, 1], b[::step, ::step, 1]
    up, down, exposed = (
        cv2.resize(part.astype(np.float32), (6, 6), interpolation=cv2.INTER_AREA)
        for part in (a > b, a < b, (a > 10) & (a < 245))
    )
    noisy = ((up > 0.01) & (down > 0.01))[exposed > 0.5]  # what is clipped to black or white shows no noise
    return len(noisy) >= 4 and bool(noisy.mean() > 0.7)


def scene_changed(a: Array, b: Array) -> bool:
    """Whether anything but noise and the overall light differs between two images."""
    a, b = (cv2.resize(image, (64, 48), interpolation=cv2.INTER_AREA).astype(float) + 10 for image in (a, b))
    return bool(np.abs(a * np.median(b / a, (0, 1)) - b).max() > 25)
