"""Frames to moments: stretches in which the scene stays the same."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from .frames import Frame, change, with_neighbours

STILL = 0.0008
"""The share of the picture that may change within a moment: two pixels of a thumbnail."""
REST = 0.4
"""Seconds that a moment lasts if it is a rest."""
PAUSE, PAUSE_INTERVALS = 2.0, 5
"""The recording was paused if no frame came for so many seconds, and for so many of its usual intervals."""
FADE = 0.7
"""Seconds before and after a frame in which a fade is looked for."""
BLANK_LEVELS = 12


@dataclass(eq=False)
class Moment:
    first: Frame
    last: Frame
    step: float = 0.0
    """The change from the frame before it."""
    after_pause: bool = False

    @property
    def duration(self) -> float:
        return self.last.time - self.first.time

    @property
    def is_rest(self) -> bool:
        return self.duration >= REST - 1e-3


def moments(frames: Iterable[Frame]) -> Iterator[Moment]:
    """Blank, fading and corrupt frames are passed over."""
    moment = None
    for frame, paused in with_pauses(_without_glitches(_without_fades(frames))):
        if moment is None:
            moment = Moment(frame, frame)
        elif (moved := change(moment.first, frame)) <= STILL and not paused:
            moment.last = frame
        else:
            yield moment
            moment = Moment(frame, frame, moved if moment.last is moment.first else change(moment.last, frame), paused)
    if moment:
        yield moment


def with_pauses(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether the recording was paused before it."""
    for before, frame, after in with_neighbours(frames, 3):
        gap = frame.time - before[-1].time if before else 0.0
        times = [other.time for other in (*before, frame, *after)]
        yield frame, gap > PAUSE and gap > PAUSE_INTERVALS * median_low(np.diff(times).tolist())


def _without_fades(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A frame is fading if it is dim, and both nearly black and bright frames are close. Dimmer light is no fade."""
    waiting: deque[Frame] = deque()
    levels: deque[tuple[float, float]] = deque(maxlen=128)

    def release(now: float) -> Iterator[Frame]:
        while waiting and (now - waiting[0].time > FADE or len(waiting) > 32):
            frame = waiting.popleft()
            near = [level for time, level in levels if abs(time - frame.time) <= FADE]
            fading = frame.brightness < 0.9 * max(near) and min(near) < 0.25 * max(near)
            if not (fading or _is_blank(frame)):
                yield frame

    for frame in frames:
        waiting.append(frame)
        levels.append((frame.time, frame.brightness))
        yield from release(frame.time)
    yield from release(math.inf)


def _is_blank(frame: Frame) -> bool:
    return all(np.ptp(frame.thumbnail[..., channel]) < BLANK_LEVELS for channel in range(3))


def _without_glitches(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A glitch is one frame of which a large part differs from the frames on both sides, while those agree."""
    for before, frame, after in with_neighbours(frames, 1):
        brief = before and after and after[0].time - before[0].time < REST
        jump = change(before[0], frame) if brief else 0.0
        if jump < 0.1 or change(before[0], after[0]) > min(jump, change(frame, after[0])) / 3:
            yield frame
