"""A state of the skill read as a constraint: what it expects, and how far a keyframe may stray.

Each function below is one rule. Tolerances come from the demonstrations alone. Four of them underestimate the spread
too often for a plain Gaussian, so a tolerance is sqrt(slack^2 + (3 sigma)^2), with a slack in the object's own size.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...core.types import Array, ArrayWithInf, ArrayWithNaN, TextEnum
from .features import DETAILS, FeatureIndex, Kind

SIGMAS = 3.0
AT_START, ON_THE_WAY = 1.5, 2.0
"""Before the goal, slack counts this many times: layouts differ, and objects are in the gripper."""
POSITION_SLACK = 0.45
"""An object that is off by under half its size still covers the place of its centre."""
MAX_SLACK_SIZE = 0.045
"""The share of the image's width beyond which a larger object gets no more slack at the goal."""


class Sight(TextEnum):
    """Whether an object must be in sight."""

    SEEN = "seen"
    EITHER = "either"
    HIDDEN = "hidden"


class Cover(TextEnum):
    """Why the demonstrations showed less of an object than at the start, if they did."""

    ARM = "arm"
    """It need not be there in another run, so more of the object may be seen."""
    OBJECT = "object"
    NOTHING = "nothing"
    """The object itself became smaller, as a folded cloth does."""


@dataclass(frozen=True, eq=False)
class Constraint:
    mean: ArrayWithNaN
    """(features, 2); NaN where the demonstrations never saw it."""
    tolerance: ArrayWithInf
    """(features,)."""
    binds: list[bool]
    """For each feature, whether its tolerance counts."""
    sight: list[Sight]
    cover: list[Cover]
    """Both are for each object."""

    def only(self, features: Array) -> Constraint:
        """With no other features binding than these, given as booleans."""
        return replace(self, binds=(features & self.binds).tolist())


def learn_state(index: FeatureIndex, frames: Array) -> Constraint:
    """From the (N, features, 2) keyframes that belong to a state before the goal."""
    mean, spread = moments(frames)
    binds = agreed_positions(index, mean, spread) & ~index.of(Kind.DISTANCE)
    return _before_the_goal(index, frames, spread, ON_THE_WAY, binds)


def learn_start(index: FeatureIndex, frames: Array, ends: Array) -> Constraint:
    """From the first keyframes, and the last."""
    spread = shared_layout_spread(index, moments(frames)[1])
    start = _before_the_goal(index, frames, spread, AT_START, index.of(Kind.PLACE, Kind.OFFSET) | index.is_own_travel)
    return replace(start, tolerance=np.fmax(start.tolerance, room_to_start(index, spread, ends - frames)))


def _before_the_goal(index: FeatureIndex, frames: Array, spread: Array, times: float, positions: Array) -> Constraint:
    least = np.where(index.is_position, POSITION_SLACK * index.scale + 1, slack(index)) * times
    binds = positions | ~(index.is_position | index.of(Kind.OVERHANG, *DETAILS))
    return Constraint(
        moments(frames)[0],
        tolerance(index, least, spread),
        binds.tolist(),
        sight_on_the_way(index, frames),
        [Cover.ARM] * len(index.names),
    )


def moments(frames: Array) -> tuple[Array, Array]:
    """Each feature's mean and standard deviation, over the keyframes that show it."""
    counts = (~np.isnan(frames[..., 0])).sum(0)
    mean = np.nansum(frames, 0) / np.where(counts, counts, np.nan)[:, None]
    return mean, np.sqrt(np.nansum((frames - mean) ** 2, (0, 2)) / np.maximum(counts - 1, 1))


def slack(index: FeatureIndex) -> Array:
    """What each feature may differ by when the demonstrations were all alike: what shade and pixels do to it."""
    result = POSITION_SLACK * np.minimum(index.scale, MAX_SLACK_SIZE * index.width) + 1
    for kind, value in {
        Kind.SIZE: 0.2 * index.sizes + 1,
        Kind.FIRST_SIZE: np.inf,
        Kind.SHAPE: 0.25,  # a square that has become 1.3 times as long as it is wide
        Kind.ORIENTATION: 0.3,  # a block of 4 by 3 that is turned by 33 degrees
        Kind.COLOUR: 12,  # degrees of hue
        Kind.CORNERS: 0.08 + 1.5 / index.sizes,  # under half of what tells a box from a disc, and the outline's pixels
        Kind.CREASES: 0.1,
        Kind.TOUCHED: 0.15,  # half of what two fingers fill
    }.items():
        result[index.of(kind)] = value
    return result


def tolerance(index: FeatureIndex, least: Array, spread: Array) -> Array:
    """A position that varies by more than half an object's size is the layout, of which a few examples set no bounds.

    There the 3 sigma grow, to 6 sigma at one and a half sizes.
    """
    layout = np.where(index.is_position, np.clip(spread / index.scale - 0.5, 0, 1), 0)
    return np.hypot(least, SIGMAS * spread * (1 + layout))


def shared_layout_spread(index: FeatureIndex, spread: Array) -> Array:
    """Four layouts may be alike in one respect by chance, so what the teacher varied varies at least by the average."""
    varied = _varied(index, spread)
    average = np.sqrt((spread[varied] ** 2).sum() / max(varied.sum(), 1))
    return np.where(varied, np.maximum(spread, average), spread)


def room_to_start(index: FeatureIndex, spread: Array, changes: Array) -> Array:
    """An object whose start the teacher varied may start anywhere within three quarters of its way to the goal."""
    return np.where(_varied(index, spread), 0.75 * np.fmin.reduce(np.linalg.norm(changes, axis=-1)), 0)


def _varied(index: FeatureIndex, spread: Array) -> Array:
    return index.is_position & (spread > slack(index) / 2)


def agreed_positions(index: FeatureIndex, mean: Array, spread: Array) -> Array:
    """A place is held against the references in which the demonstrations agree best, to within a factor of 1.5.

    Against the others it varies with the layout, and would be tight only by chance.
    """
    references = index.measures & index.of(Kind.PLACE, Kind.TRAVEL) & ~np.isnan(mean[:, 0])
    best = np.where(references, spread, np.inf).min(1)
    expected = np.where(index.measures, best[:, None], 0).sum(0)
    return index.is_position & (spread <= np.maximum(1.5 * expected, slack(index) / 4))


def sight_on_the_way(index: FeatureIndex, frames: Array) -> list[Sight]:
    """What hid a fifth of an object's size in some demonstration may hide all of it another time."""
    whole = (frames[:, index.is_size, 0] > 0.8 * index.sizes).all(0)
    return [Sight.SEEN if always else Sight.EITHER for always in whole]
