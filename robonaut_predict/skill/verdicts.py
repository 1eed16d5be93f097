"""What the monitor says of a keyframe, and of a run."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..core.types import TextEnum


class Outcome(TextEnum):
    """Whether a run worked."""

    SUCCESS = "success"
    FAILURE = "failure"
    UNKNOWN = "unknown"
    """The monitor could not tell, as with a dead camera or a run that was stopped. Never take it for success."""


class Score(NamedTuple):
    """How well one keyframe fits the skill."""

    keyframe: int
    """From 1."""
    step: int
    """The state that fits best, from 1; 0 if the keyframe could not be scored."""
    deviation: float
    """Of its worst feature, in tolerances: above 1 is wrong."""
    reason: str
    """For a person. Empty if the keyframe is good."""


class Verdict(NamedTuple):
    """Whether a whole run worked, and why. It is true only for a success, so `if verdict:` is safe."""

    verdict: Outcome
    reason: str
    """For a person."""
    keyframe: int = 0
    """The first that went wrong, from 1; 0 if none did."""
    deviation: float = math.nan
    """The worst, in tolerances: the run is a success up to 1."""

    def __bool__(self) -> bool:
        return self.verdict == Outcome.SUCCESS
