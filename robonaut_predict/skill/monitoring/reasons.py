"""A miss in words."""

from __future__ import annotations

import numpy as np

from ...core.types import Array
from .deviations import Miss
from .features import FeatureIndex, Kind


def explain(index: FeatureIndex, miss: Miss, frame: Array, verb: str = "is") -> str:
    """`verb` says when the object was there, such as "ended"."""
    kind, objects = index.features[miss.feature]
    name, other, value = index.names[objects[0]], index.names[objects[-1]], frame[miss.feature]
    if np.isnan(miss.error):
        if np.isnan(value[0]):
            return f"{name} is not visible, where the demonstrations showed it"
        return f"{name} is still visible, where the demonstrations hid it"
    off = f"{name} {verb} {miss.error:.0f} px from"
    since = f"having moved {np.hypot(*value):.0f} px since the start"
    return {
        Kind.PLACE: f"{off} where it should be",
        Kind.TRAVEL: f"{off} where it should be, {since if name == other else f'judged by where {other} started'}",
        Kind.OFFSET: f"{off} its place relative to {other}",
        Kind.DISTANCE: f"{name} {verb} {value[0]:.0f} px from {other}, which is {miss.error:.0f} px off",
        Kind.OVERHANG: f"{name} {verb} {value[0]:.0f} px over the edge of {other}, and not inside it",
        Kind.SIZE: f"{name} shows as {value[0]:.0f} px across, which is {miss.error:.0f} px off: it is "
        "covered, uncovered or tipped over",
        Kind.SHAPE: f"{name} has another shape, as if it had tipped over",
        Kind.ORIENTATION: f"{name} is turned the wrong way",
        Kind.COLOUR: f"{name} is {miss.error:.0f} degrees off its taught hue",
        Kind.SPILLED: f"{name} also shows in another place, {value[0]:.0f} px across, as if it had been spilled",
        Kind.CORNERS: f"{name} has another outline, as if it were crumpled or another object",
        Kind.CREASES: f"{name} has more creases than in the demonstrations",
        Kind.TOUCHED: f"{name} is still held or touched, where the demonstrations let go of it",
    }[kind]
