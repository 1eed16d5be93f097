"""Turns a dissolve between two episodes into the cut that it stands for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from .cuts import MIN_JUMP
from .frames import Frame, change, changed
from .moments import Moment

MAX_SECONDS, MIN_MOMENTS, MAX_MOMENTS = 3.0, 3, 32
"""Of a dissolve. One or two frames of quick motion may be blurred into a mix."""
OFF_THE_MIX = 0.2
"""A mix of two pictures may be off by this share of their difference, for noise and compression."""
_THICK = np.ones((3, 3), np.uint8)


def without_dissolves(stream: Iterable[Moment]) -> Iterator[Moment]:
    """Passes over the moments that are only a mix of the one before them and the one after. Where much has changed
    between those, that counts as a pause in the recording."""
    held: list[Moment] = []
    for moment in stream:
        while len(held) > 1 and not _are_mixed(held[0], held[1:], moment):
            yield held[0]
            held = (_joined(held) or held)[1:]
        held.append(moment)
    yield from _joined(held) or held


def _joined(held: list[Moment]) -> list[Moment]:
    """The two ends, if what lies between is a dissolve. An edge that creeps by a pixel is a mix too, but a thin one."""
    if len(held) < MIN_MOMENTS + 2 or not _are_mixed(held[0], held[1:-1], held[-1]):
        return []
    old, new = held[0].last, held[-1].first
    thick = cv2.erode(changed(old.thumbnail, new.thumbnail).view(np.uint8), _THICK).any()
    step = change(old, new)
    return [held[0], replace(held[-1], step=step, after_pause=step > MIN_JUMP)] if thick else []


def _are_mixed(before: Moment, between: list[Moment], after: Moment) -> bool:
    if after.after_pause or after.first.time - before.last.time > MAX_SECONDS or len(between) > MAX_MOMENTS:
        return False
    return _is_mix(before.last, between[len(between) // 2].first, after.first)


def _is_mix(old: Frame, frame: Frame, new: Frame) -> bool:
    where = changed(old.thumbnail, new.thumbnail)
    whole, part = ((other.thumbnail - old.thumbnail)[where].ravel() for other in (new, frame))
    share = part @ whole / max(whole @ whole, 1)
    off = np.linalg.norm(part - share * whole)
    return bool(0.1 < share < 0.9 and off < OFF_THE_MIX * np.linalg.norm(whole))
