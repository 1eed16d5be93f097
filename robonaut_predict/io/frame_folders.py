"""Plain folders of images, frame by frame."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from ..core.errors import InputError, naming
from ..perception.images import channels
from ..skill.footage.episodes import FEW_FRAMES
from ..skill.footage.frames import Frame, Sampler
from .files import check_input, has_decimals, natural_order
from .images import MAX_MEGABYTES, SUFFIXES, read_working_image

NOMINAL_RATE = 15.0
"""Hz, of frames whose names give no time."""
_NUMBER = re.compile(r"[0-9]+")
_NO_COLOUR = re.compile(r"depth|disparity|mask|(?<![a-z])(seg|ir)(?![a-z])")


class FrameFolder:
    def __init__(self, path: Path) -> None:
        files = natural_order(file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and _shown(file))
        self._files = _colour_frames(files)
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


def _colour_frames(files: list[Path]) -> list[Path]:
    """Files whose names differ only in their numbers are a series. Those of depth and of masks are passed over."""
    series: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        series[_NUMBER.sub("#", file.name.lower())].append(file)
    if len(series) < 2:
        return files
    kept = {name: group for name, group in series.items() if _is_colour(name, group[0])} or series
    numbered: dict[tuple[str, ...], str] = {}
    for name, group in kept.items():
        other = numbered.setdefault(tuple(".".join(_NUMBER.findall(file.name)) for file in group), name)
        if other != name and len(group) > 1:
            raise InputError(f"holds two series of colour images, {other} and {name}; give each a folder of its own")
    wanted = {file for group in kept.values() for file in group}
    return [file for file in files if file in wanted]


def _is_colour(name: str, file: Path) -> bool:
    with naming(file):
        check_input(file, MAX_MEGABYTES)
        return not _NO_COLOUR.search(name) and channels(file.read_bytes()) > 1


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
