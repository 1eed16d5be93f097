"""Which patches show the arm, or what it carries. Nobody marks it: it is what keeps moving in the demonstrations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...core.types import Array
from .patches import WIDTH, Patches, PatchGrid

MOVED, SAME = 0.1, 0.12
"""Distances between a patch and the same one in another frame: over the first it may have moved, and under the second
it is the same thing."""
OBJECT_WEIGHT, SETTLED_WEIGHT = 8.0, 2.0
"""Things that lie by themselves, or lie still beside the arm, count so many times: they are few, and must not be taken
for the arm."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Arm:
    """A logistic regression on a patch's vector."""

    weights: Array
    bias: float
    edge: float = -0.4
    core: float = 0.85
    min_core: int = 4
    """The arm is each connected area with log-odds over `edge`, of which `min_core` patches are over `core`."""
    from_edge: bool = False
    """And which reaches the edge of the image, if the arm nearly always did."""

    def mask(self, grid: PatchGrid, frame: Patches) -> Array:
        odds = (frame.vectors @ self.weights.astype(np.float32) + self.bias).reshape(grid.shape)
        likely = (odds > self.edge).astype(np.uint8)
        count, labels = cv2.connectedComponents(likely)
        arm = (np.bincount(labels[odds > self.core], minlength=count) >= self.min_core)[labels].astype(np.uint8)
        if self.from_edge:
            labels = cv2.connectedComponents(cv2.dilate(likely, _NEIGHBOURS))[1]
            arm &= np.isin(labels, at_edge(labels))
        return cv2.morphologyEx(arm, cv2.MORPH_CLOSE, _NEIGHBOURS).ravel() > 0


def at_edge(labels: Array) -> Array:
    return np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]


def learn_arm(grid: PatchGrid, images: Sequence[Sequence[Array]], frames: Sequence[Sequence[Patches]]) -> Arm:
    """From each run's images and their patches. It needs scikit-learn.

    Carried objects move too, so a first fit takes them for the arm even at rest. But an arm reaches in from the edge
    of the image. What the first fit finds lying still and apart is an object, and a second fit is told so.
    """
    from sklearn.linear_model import LogisticRegression

    moving, resting, settled = map(
        np.array, zip(*(pair for run in zip(images, frames) for pair in _motion(grid, *run)))
    )
    if moving.sum() < 10:
        return Arm(np.zeros(WIDTH), -1.0)
    vectors = np.concatenate([frame.vectors for run in frames for frame in run])
    weights = np.where(moving, max(1, 0.2 * (resting.sum() / moving.sum() + 1)), resting)
    scale = 2500 / weights.sum()  # as strong a prior, whatever the number of frames

    def fit() -> LogisticRegression:
        return LogisticRegression(tol=1e-3).fit(vectors, moving.ravel(), scale * weights.ravel())

    for t, odds in enumerate(fit().decision_function(vectors).reshape(moving.shape)):
        count, labels = cv2.connectedComponents((odds > -0.7).reshape(grid.shape).astype(np.uint8))
        for label in range(1, count):
            area = labels.ravel() == label
            if label not in at_edge(labels) and moving[t, area].mean() < 0.2:
                weights[t, area], moving[t, area] = OBJECT_WEIGHT * resting[t, area], False
            else:  # the arm may have kept still, but not for two steps in which much else moved
                unsure = area & ~moving[t] & (odds > 0.5)
                weights[t, unsure] = SETTLED_WEIGHT * settled[t, unsure]
    if not moving.any():
        return Arm(np.zeros(WIDTH), -1.0)
    fitted = fit()
    anywhere = Arm(fitted.coef_[0].astype(float).round(4), float(fitted.intercept_[0]))
    from_edge = replace(anywhere, from_edge=True)
    areas = [sum(arm.mask(grid, frame).sum() for run in frames for frame in run) for arm in (from_edge, anywhere)]
    return from_edge if areas[0] > 0.8 * areas[1] else anywhere


def _motion(
    grid: PatchGrid, images: Sequence[Array], frames: Sequence[Patches]
) -> Iterator[tuple[Array, Array, Array]]:
    """For each frame, which patches are passing through, and how surely each rests: it stayed while much else moved,
    for one step, and for two."""

    def apart(t: int, u: int) -> Array:
        return np.square(frames[t].vectors - frames[u].vectors).sum(1) / 2

    last = len(frames) - 1
    steps = np.array([(grid.changed(images[t], images[t + 1]) > 0.2) & (apart(t, t + 1) > MOVED) for t in range(last)])
    busy = np.minimum(steps.sum(1) / max(np.percentile(steps.sum(1), 75), 1), 1)
    stayed = ~steps * busy[:, None] ** 2
    twice = stayed[:-1] * stayed[1:]
    for t in range(last + 1):
        around = slice(max(t - 1, 0), t + 1)
        passing = steps[around].all(0) & (apart(t, 0) > SAME) & (apart(t, last) > SAME)
        yield passing, stayed[around].max(0), twice[max(t - 2, 0) : t + 1].max(0, initial=0)
