"""Video files, frame by frame. A video is read to its end or refused."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2

from ..core.errors import InputError
from ..perception.images import fit, working_size
from ..skill.footage.frames import Frame, Sampler
from .containers import Container, checked_container, mp4_seconds
from .files import mark_input

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
MAX_PIXELS = 4096 * 4096
_CONVERT = "ffmpeg -i FILE -an -c:v libx264 NEW.mp4"


class Video(ExitStack):
    """Use in a `with` block. `count` is the number of frames that the file states, or 0."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def __enter__(self) -> Video:
        with ExitStack() as stack:
            mark_input(self.path)
            self._file = stack.enter_context(self.path.open("rb"))
            self._size = os.fstat(self._file.fileno()).st_size
            self._container = checked_container(self._file, self._size)
            self._capture = self._open(stack)
            if not self._capture.isOpened():
                raise InputError("has no video that can be read: it is sound only, damaged, or in an unknown codec")
            width, height = map(self._capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
            if width * height > MAX_PIXELS:
                raise InputError(f"its frames of {width:.0f}x{height:.0f} are over the limit of {MAX_PIXELS} pixels")
            self.count = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
            self._rate = self._capture.get(cv2.CAP_PROP_FPS) or 30
            self.push(stack.pop_all())
        return self

    def _open(self, stack: ExitStack) -> cv2.VideoCapture:
        """FFmpeg is given the open file and not its name, which it could take for a URL or a pattern."""
        capture = cv2.VideoCapture(f"/dev/fd/{self._file.fileno()}", cv2.CAP_FFMPEG)
        stack.callback(capture.release)
        return capture

    def frames(self, sampler: Sampler) -> Iterator[Frame]:
        capture, number, time = self._capture, 0, 0.0
        interval = 1 / self._rate
        while capture.grab():
            stated = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            interval = stated - time if number and stated > time else interval
            time = time + interval if number else stated
            if sampler.wants(number, time):
                decoded, image = capture.retrieve()
                if not decoded:
                    raise InputError(f"the video is damaged at frame {number}")
                yield Frame(number, time, fit(image, working_size(image)))
            if sampler.done(number):
                return
            number += 1
        if not number:
            raise InputError(f"no frame can be decoded; if its codec is the cause, convert it: {_CONVERT}")
        if any(capture.grab() for _ in range(100)):
            raise InputError(f"the video is damaged at frame {number}")
        # A trim may end up to one interval after its last frame does.
        if number < self.count and not self._is_end(number, time + 1.99 * interval):
            raise InputError(
                f"the video is damaged or cut short: {number} of its {self.count} frames can be read; "
                f"if it plays to its end, convert it: {_CONVERT}"
            )

    def _is_end(self, count: int, time: float) -> bool:
        """Whether `count` frames that last until `time` are all there are, although the file states more.

        An MP4 file also counts the frames that a trim hides, and an AVI file those that were left out as repeats.
        A Matroska file states only how long its longest track lasts.
        """
        if self._container == Container.MATROSKA:
            with ExitStack() as stack:
                packets = self._open(stack)
                packets.set(cv2.CAP_PROP_FORMAT, -1)  # without decoding
                return sum(iter(packets.grab, False)) <= count
        seconds = mp4_seconds(self._file, self._size) if self._container == Container.MP4 else 0.0
        return time >= (seconds or self.count / self._rate)
