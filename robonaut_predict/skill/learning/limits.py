"""How far each sign may go. That comes from judging each demonstration by the others.

    tolerance = floor + a * usual + b * spread + c * gap

`usual` and `spread` are the median of the held-out ends and their mean distance from it. `gap` is how much more the
held-out starts show of the sign, which is how plainly the camera sees the task.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..monitoring.appearance_model import Limit, weigh
from ..monitoring.evidence import Reading, Sign

Readings = Mapping[Sign, Reading]


class _Rule(NamedTuple):
    floor: float
    usual: float
    spread: float
    gap: float
    gap_of: Sign
    prior: float
    """The usual value over many tasks, for a skill with one demonstration."""


RULES = {
    Sign.LEFT_OVER: _Rule(0.012, 0, 0, 0.245, Sign.LEFT_OVER, 0.04),
    Sign.MISSING: _Rule(0.06, 0.35, 0.55, 0.55, Sign.MISSING, 0.4),
    Sign.MISPLACED: _Rule(0.05, 0.68, 0.75, 0.12, Sign.MISPLACED, 0.4),
    Sign.TOO_LITTLE: _Rule(0.28, 0, 0, 0, Sign.TOO_LITTLE, 0.2),
    Sign.STRANGE: _Rule(0.035, 0.72, 0.9, 0.05, Sign.LEFT_OVER, 0.1),
    Sign.LIKE_FAILURE: _Rule(0.18, 1, 1, 0, Sign.LIKE_FAILURE, 0.03),
    Sign.HELD: _Rule(0.5, 0, 1.2, 0, Sign.HELD, 0.1),
}
"""Fitted once, on public, drawn and simulated tasks together; docs/results.md has the figures with tasks held out."""
COUNTABLE = 0.12
"""The amount of the result binds only if the demonstrations agree on it to this share, as for parts in plain view."""
BESIDE_OBJECTS = 2
"""Times its tolerance, for a sign that is about places, where named objects are followed and tell that better."""


def goal_limits(ends: Sequence[Readings], starts: Sequence[Readings], followed: bool) -> dict[str, Limit]:
    """From held-out last and first frames. With one demonstration there are no such `ends`.

    If named objects are `followed`, their judge knows better where they may lie, such as anywhere in a box.
    """
    values = {sign: np.array([end[sign].value for end in ends] or [rule.prior]) for sign, rule in RULES.items()}
    usual = {sign: float(np.median(own)) for sign, own in values.items()}
    gaps = {sign: max(float(np.median([start[sign].value for start in starts])) - usual[sign], 0) for sign in RULES}
    limits: dict[str, Limit] = {}
    for sign, rule in RULES.items():
        spread = float(np.abs(values[sign] - usual[sign]).mean())
        tolerance = rule.floor + rule.usual * abs(usual[sign]) + rule.spread * spread + rule.gap * gaps[rule.gap_of]
        limits[sign] = Limit(usual[sign], tolerance * (BESIDE_OBJECTS if followed and sign == Sign.MISPLACED else 1))
    if len(ends) < 3 or np.abs(values[Sign.TOO_LITTLE]).max() > COUNTABLE:
        limits[Sign.TOO_LITTLE] = Limit(0.5, 1.0)  # it then counts for little, unless a failure tightens it
    return limits


def tightened(limits: dict[str, Limit], ends: Sequence[Readings], failure: dict[Sign, Reading]) -> dict[str, Limit]:
    """For a failure that would pass, or nearly: the sign that best tells it from the held-out ends gets its limit
    between them."""
    if weigh(failure, limits).deviation > 1.3:
        return limits
    highest = {sign: max([limits[sign].usual, *(end[sign].value for end in ends)]) for sign in failure}
    sign = max(failure, key=lambda sign: (failure[sign].value - highest[sign]) / limits[sign].tolerance)
    old, between = limits[sign], (highest[sign] + 2 * failure[sign].value) / 3
    if failure[sign].value <= highest[sign]:
        return limits
    return limits | {sign: Limit(old.usual, float(np.clip(between - old.usual, old.tolerance / 3, old.tolerance)))}


def stray_limits(frames: Sequence[Readings], followed: bool) -> dict[str, Limit]:
    """From every frame of the held-out demonstrations. A false warning stops the arm, so their highest is the base.

    If named objects are `followed`, their drops are seen anyway, and only a plain one of something else counts here.
    """
    highest = {sign: max([0.0, *(own[sign].value for own in frames)]) for sign in (Sign.DROPPED, Sign.OUT_OF_PLACE)}
    return {
        sign: Limit(value, (0.04 + 0.5 * value) * (BESIDE_OBJECTS if followed else 1))
        for sign, value in highest.items()
    }


def start_limit(shares: Sequence[float]) -> Limit:
    """From the share of the others' starts that each start lacks. Only things that are plainly absent break it."""
    usual = float(np.median(shares)) if shares else 0.5
    return Limit(usual, max(0.9 - usual, 0.4 + max(shares, default=usual) - usual))
