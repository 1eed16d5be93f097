"""Whether the footage was cut before a moment, as where episodes were joined into one video."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median_low

import cv2
import numpy as np

from ...core.types import Array
from .frames import THUMBNAIL, Frame, change, changed
from .moments import STILL, Moment

NEIGHBOURS = 16
"""Moments on each side that give the usual change."""
MIN_JUMP, MIN_RETURN = 0.02, 0.002
"""Shares of the picture: the least that changes at a cut, and at one that leads back to an earlier start."""
SUDDEN = 1.3
"""A jump is so many times the steps next to it, which motion seldom is."""
FAR_BEYOND, BEYOND = 5.0, 2.0
"""Times the usual step: a jump that is a cut wherever it leads, and one that stands out."""
BACK, MAYBE_BACK = 0.2, 0.8
"""The share of the way to an earlier start that is left after a jump which is a cut, and after one that may be."""
RESTORED = 0.4
"""A part that is put back, but not to the very same place, restores half of what it had changed."""
CROSSING = 1.5
"""Seconds within which what jumps into the picture and out again has only crossed it."""


def is_cut(
    before: Sequence[Moment],
    moment: Moment,
    after: Sequence[Moment],
    starts: Sequence[Frame],
    at_start: Callable[[Array], bool] | None,
) -> bool:
    """A cut is a lasting jump that is far beyond the usual step, or that leads back to how an episode began.

    Args:
        before, after: the moments around it.
        starts: the first frames of the latest episodes, and of this one.
        at_start: decides where the pictures leave doubt, as they do if frames are so far apart that all steps jump.
    """
    old, new, jump = before[-1].last, moment.first, moment.step
    steps = sorted(other.step for other in (*before, *after))
    usual = steps[len(steps) * 4 // 5]
    step_before = 0.0 if before[-1].is_rest else before[-1].step
    step_after = 0.0 if moment.is_rest or not after else after[0].step
    sudden = jump > SUDDEN * max(step_before, step_after)
    rests = [other.is_rest for other in (*before, moment, *after)]
    hidden = at_start and (before[-1].is_rest or (jump > MIN_JUMP and not any(rests)))  # motion may look like it
    if jump < MIN_RETURN or not (sudden or hidden) or _only_crosses(before, moment, after, usual):
        return False
    left, restored = min(_way_left(start, old, new) for start in starts), _restored(starts[-1], old, new)
    large = sudden and jump > max(MIN_JUMP, usual) and not _is_bump(old, new)
    if (sudden and left < BACK) or (large and jump > FAR_BEYOND * usual * _intervals(before, moment)):
        return True
    # Where motion takes many frames, nothing is put back from one frame to the next, into a rest or out of one.
    at_rest = (before[-1].is_rest or moment.is_rest) and sum(rests) < len(rests) / 4
    if at_rest and jump > FAR_BEYOND * max(step_before, step_after) and restored > RESTORED:
        return True
    if not (at_start and (large or left < MAYBE_BACK or restored > RESTORED) and at_start(new.image)):
        return False
    return (left < MAYBE_BACK / 2 and jump > usual) or not at_start(old.image)


def _restored(start: Frame, old: Frame, new: Frame) -> float:
    """Of all that had changed since the start, the share that the jump takes back."""
    away, was_away = changed(start.thumbnail, new.thumbnail), changed(start.thumbnail, old.thumbnail)
    return float((was_away & ~away).mean() / max(was_away.mean(), MIN_RETURN))


def _intervals(before: Sequence[Moment], moment: Moment) -> float:
    """How many of the usual intervals between frames lie before the moment: more than one if frames were lost."""
    gaps = [later.first.time - earlier.last.time for earlier, later in pairwise((*before, moment))]
    return max(gaps[-1] / max(median_low(gaps), 1e-3), 1.0)


def _way_left(start: Frame, old: Frame, new: Frame) -> float:
    """How far `new` is from the start, as a share of the jump to it. It is 1 if work that was done stays done."""
    away, was_away, jumped = (changed(a.thumbnail, b.thumbnail) for a, b in ((start, new), (start, old), (old, new)))
    if (away & was_away & ~jumped).mean() > 0.3 * away.mean() + STILL:
        return 1.0
    return float(away.mean() / max(min(jumped.mean(), was_away.mean()), STILL)) if was_away.mean() > STILL else 1.0


def _only_crosses(before: Sequence[Moment], moment: Moment, after: Sequence[Moment], usual: float) -> bool:
    """Whether a like jump, soon after or shortly before, leaves the picture much as it was."""
    old, new, half = before[-1].last, moment.first, moment.step / 2

    def is_like(other: Moment) -> bool:
        stands_out = other.step > BEYOND * usual or other in (before[-1], *after[:1])
        return stands_out and other.step > half and abs(other.first.time - new.time) < CROSSING

    across = [(old, other.first) for other in after if is_like(other)]
    across += [(earlier.last, new) for earlier, other in pairwise(before) if is_like(other)]
    return any(change(*pair) < half for pair in across)


def _is_bump(old: Frame, new: Frame) -> bool:
    """Whether a shift of the whole picture explains most of the jump."""
    window = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)
    (x, y), _ = cv2.phaseCorrelate(old.thumbnail.mean(axis=2), new.thumbnail.mean(axis=2), window)
    a, b = (cv2.blur(frame.thumbnail, (3, 3)) for frame in (old, new))
    shifted = cv2.warpAffine(a, np.array([[1, 0, x], [0, 1, y]]), THUMBNAIL, borderMode=cv2.BORDER_REPLICATE)
    return bool(changed(shifted, b).mean() < changed(a, b).mean() / 2)
