"""Splits footage into episodes: at pauses, at cuts, and where the scene was reset."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ...core.errors import InputError
from ...core.types import Array
from .cuts import MIN_JUMP, NEIGHBOURS, is_cut
from .dissolves import without_dissolves
from .frames import Frame, Sampler, Span, change, with_neighbours
from .keyframes import Chooser
from .moments import REST, Moment, moments, with_pauses

FEW_FRAMES = 24
"""Footage of no more frames is taken to be keyframes already."""
ACTIVE = 0.004
"""An episode is idle until this share of the picture has differed from its first frame."""
CALM = 0.01
"""The share of the picture that may change in a scene which is nearly at rest: a screen, or an arm that trembles."""
LONG_REST = 2.0
"""Seconds. Nobody who resets a scene is expected to stop for so long."""

Reader = Callable[[Sampler], Iterable[Frame]]
"""Gives the frames that the sampler wants, in order."""


class Conditions(NamedTuple):
    """What a skill's model says of a BGR image. They are asked only at rests and at sudden jumps."""

    at_start: Callable[[Array], bool] | None = None
    at_goal: Callable[[Array], bool] | None = None


class Episode(NamedTuple):
    keyframes: list[Frame]
    span: Span | None
    """None if it is the whole footage."""


def find_episodes(read: Reader, count: int, span: Span | None, conditions: Conditions) -> Iterator[Episode]:
    """The episodes in footage of `count` frames (0 if unknown). A `span` is one episode, whatever it shows."""
    few = 0 < count <= FEW_FRAMES
    frames = read(Sampler(count, span, thin=not few))
    if few:
        yield from [Episode(list(frames), span)] if span else _split_at_pauses(frames)
        return
    stream = without_dissolves(moments(frames))
    if (first := next(stream, None)) is None:
        raise InputError("every frame is blank: the camera was dead or covered")
    if span:
        chooser = Chooser(first)
        for moment in stream:
            chooser.add(moment)
        yield Episode(chooser.keyframes(), span)
    else:
        yield from _split(chain([first], stream), conditions)


def _split_at_pauses(frames: Iterable[Frame]) -> list[Episode]:
    """Keyframes come at uneven times, so a pause counts only if it leaves three of them on each side."""
    marked = list(with_pauses(frames))
    parts: list[list[Frame]] = [[]]
    for i, (frame, paused) in enumerate(marked):
        if paused and min(len(parts[-1]), len(marked) - i) >= 3:
            parts.append([])
        parts[-1].append(frame)
    return [Episode(part, Span(part[0].number, part[-1].number) if len(parts) > 1 else None) for part in parts]


class _Attempt:
    """An episode under way, and where it ended if what has come since turns out to be a reset."""

    def __init__(self, moment: Moment, conditions: Conditions) -> None:
        self.chooser, self._conditions = Chooser(moment), conditions
        self._ending: Episode | None = None
        self._rested = 0.0
        self._calm_since, self._settled = moment.first, True

    @property
    def active(self) -> bool:
        """Whether anything has happened. A small change counts unless the scene still shows the start."""
        chooser, at_start = self.chooser, self._conditions.at_start
        return chooser.reach > CALM or (chooser.reach >= ACTIVE and not (at_start and at_start(chooser.farthest.image)))

    def so_far(self) -> Episode:
        return Episode(self.chooser.keyframes(), self.chooser.span)

    def add(self, moment: Moment, last: bool) -> Episode | None:
        """Gives the episode if this moment shows the scene reset. The recording stops after a `last` moment."""
        at_start, at_goal = self._conditions
        until_now = self.so_far() if at_goal and moment.is_rest else None
        self.chooser.add(moment)
        if not (at_start and (self._settles(moment) or moment.is_rest or last) and self.active):
            return None
        if at_start(moment.last.image):
            if at_goal and until_now and at_goal(until_now.keyframes[-1].image):
                return until_now  # a cut, which looked like motion
            # An arm that stops soon after it set out has not come back.
            came_back = change(self.chooser.first, moment.last) < self.chooser.reach / 2
            return self._ending or self.so_far() if came_back or not at_start(self.chooser.farthest.image) else None
        # The latest rest is the ending, unless it is much shorter than the one before: a person who stops in a reset.
        rested = moment.duration * moment.is_rest
        if rested >= min(self._rested / 2, LONG_REST) or (at_goal and at_goal(moment.last.image)):
            self._ending, self._rested = self.so_far(), rested or self._rested
        return None

    def _settles(self, moment: Moment) -> bool:
        """True once in each stretch that is nearly at rest."""
        if change(self._calm_since, moment.last) > CALM:
            self._calm_since, self._settled = moment.first, False
        settles = not self._settled and moment.last.time - self._calm_since.time >= REST
        self._settled |= settles
        return settles


def _split(stream: Iterable[Moment], conditions: Conditions) -> Iterator[Episode]:
    starts: deque[Frame] = deque(maxlen=4)
    whole, found = True, False
    for before, moment, after in with_neighbours(stream, NEIGHBOURS):
        if not before:
            attempt = _Attempt(moment, conditions)
            starts.append(moment.first)
            continue
        broken = moment.after_pause or is_cut(before, moment, after, starts, conditions.at_start)
        broken = broken and not _is_late_ending(before[-1].last, moment, after, attempt.chooser.first)
        if ended := attempt.so_far() if broken else attempt.add(moment, last=not after or after[0].after_pause):
            if attempt.active:
                found = True
                yield ended
            attempt, whole = _Attempt(moment, conditions), False
            starts.append(moment.first)
    if attempt.active or not found:
        yield Episode(attempt.chooser.keyframes(), None if whole else attempt.chooser.span)


def _is_late_ending(old: Frame, moment: Moment, after: Sequence[Moment], start: Frame) -> bool:
    """Whether nothing more happens after a jump, and the jump is no reset: something fell, or frames were lost."""
    if len(after) == NEIGHBOURS or any(change(moment.first, other.last) >= ACTIVE for other in after):
        return False
    reset = change(start, moment.first) < change(old, moment.first)
    return not (reset and (moment.after_pause or moment.step > MIN_JUMP))
