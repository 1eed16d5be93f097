"""Plain folders of images, frame by frame."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from ..core.errors import InputError
from ..skill.footage.episodes import FEW_FRAMES
from ..skill.footage.frames import Frame, Sampler
from .files import has_decimals, natural_order
from .images import SUFFIXES, read_working_image

NOMINAL_RATE = 15.0
"""Hz, of frames whose names give no time."""


class FrameFolder:
    def __init__(self, path: Path) -> None:
        self._files = natural_order(file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and _shown(file))
        self.count = len(self._files)
        if not self.count:
            raise InputError(
                f"has no images ({' '.join(SUFFIXES)}), no run.yaml and no bag; for the runs in it, give {path}/*"
            )

    def frames(self, sampler: Sampler) -> Iterator[Frame]:
        times = _named_times(self._files) if self.count > FEW_FRAMES else None
        for number, file in enumerate(self._files):
            time = times[number] if times else number / NOMINAL_RATE
            if sampler.wants(number, time):
                try:
                    yield Frame(number, time, read_working_image(file))
                except InputError:
                    if not sampler.can_spare(number):
                        raise
            if sampler.done(number):
                return


def _shown(file: Path) -> bool:
    return not (file.name.startswith(".") or file.name.endswith(".preview.png"))


def _named_times(files: list[Path]) -> list[float] | None:
    """Seconds, if each name ends in a decimal number, or in a Unix time in ms, µs or ns, and these rise."""
    times, decimals = [], has_decimals(files)
    for file in files:
        if decimals and (match := re.search(r"[0-9]+\.[0-9]+$", file.stem)):
            times.append(float(match[0]))
        elif match := re.search(r"(?<![0-9])(1[0-9]{9})((?:[0-9]{3}){1,3})$", file.stem):
            times.append(float(f"{match[1]}.{match[2]}"))
        else:
            return None
    # Names such as cam0.0001 count frames, and would seem to come at 10 kHz.
    return times if all(later - earlier > 0.002 for earlier, later in pairwise(times)) else None
