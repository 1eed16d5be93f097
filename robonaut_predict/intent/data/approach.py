"""Where the approach to a grasp began, seen in hindsight."""

from __future__ import annotations

import numpy as np

from ...core import geometry
from ...core.types import Array

MIN_REACH = 0.04
"""Metres that the hand must come nearer for a reach."""
SHORT_REST = 0.25
"""Seconds."""
FAR = 0.85
"""While this share of the way is left, the approach has not begun in earnest."""
DETOUR = 0.4
"""The share of the way by which the hand may back off within one approach."""
DIRECT = 0.8
"""Motion goes toward a target if this share of its path brings the hand nearer."""


def approach_start(poses: Array, step: float, pause: float, leaving: bool) -> int:
    """For (T, 7) poses at even steps that end in a grasp, the step at which its reach began.

    Hovering, clutching and fumbling on the way belong to the reach. If the poses begin by `leaving` an earlier grasp,
    a withdrawal comes first, unless the hand goes straight on.
    """
    left, rests = geometry.distance(poses, poses[-1]), _rests(poses, step)
    first = _withdrawal_end(poses, left, rests) if leaving else 0
    back = left[first:][::-1]
    farthest = np.maximum.accumulate(back)
    turned = (farthest - back > np.maximum(DETOUR * farthest, MIN_REACH)) & (farthest > 0.5 * farthest[-1])
    first = len(poses) - int(turned.argmax()) if turned.any() else first
    top = first + int(left[first:].argmax())
    way = left[top] if turned.any() or leaving else min(left[top], max(left[0], 0.6 * left[top]))
    last_far = int(np.flatnonzero(left >= FAR * way)[-1])
    before = [(end - start, end - 1) for start, end in rests if first <= end - 1 <= last_far]
    paused = [end for length, end in before if length * step >= pause] or [end for _, end in before[:1]]
    return max(paused[-1] - round(SHORT_REST / step), first) if paused else top


def _withdrawal_end(poses: Array, left: Array, rests: list[tuple[int, int]]) -> int:
    """The first rest away from the start that the hand did not reach by going toward the target."""
    for start, _ in rests:
        away = float(geometry.distance(poses[start], poses[0]))
        if away > max(MIN_REACH, 0.25 * left[0]) and left[start] > 0.4 * left[0]:
            return start if left[0] - left[start] < DIRECT * away else 0
    return 0


def _rests(poses: Array, step: float) -> list[tuple[int, int]]:
    """The first step of each rest, and the one after its last."""
    rows, half = np.arange(len(poses)), max(round(0.1 / step), 1)
    speed = geometry.distance(*(poses.take(rows + shift, 0, mode="clip") for shift in (half, -half))) / (
        2 * half * step
    )
    moving = speed[speed > 0.01]
    still = speed < max(0.01, 0.1 * np.percentile(moving, 90) if len(moving) else 0)
    edges = np.flatnonzero(np.diff(still.astype(int), prepend=0, append=0)).tolist()
    return [(a, b) for a, b in zip(edges[::2], edges[1::2]) if (b - a) * step >= SHORT_REST or not a]
