"""Learns a detector from images in which it is known, or supposed, what each pixel shows.

A linear discriminant tells each kind of object by its patches, and a histogram by its colours. A logistic regression
weighs the two, so that colour counts for much where nothing else has it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...core.types import Array
from ..images import pack
from .colours import bins, colours_of, denoised, histogram
from .detector import STEP, ZERO, Detector, affine

NOTHING, UNKNOWN = -1, -2
"""The labels of pixels, beside the kinds."""
SHRINKAGE = 0.5
"""Times its mean variance, this is added to the features' covariance, as a few views of an object say little."""
RARE, MAX_RATIO = 1e-5, 6
"""The share that any colour is taken to have, and the largest logarithm of the ratio of two shares."""
STRIDE = 5
"""Pixels between those that the regression is given."""


class Example(NamedTuple):
    image: Array
    features: Array
    labels: Array
    """For each pixel."""


def learn_detector(kinds: list[int], seen: Sequence[Example], collages: Sequence[Example]) -> Detector:
    """It needs scikit-learn."""
    from sklearn.linear_model import LogisticRegression

    count, examples = max(kinds) + 1, [*seen, *collages]
    weights = discriminants(examples, count)
    sample = (slice(STRIDE // 2, None, STRIDE),) * 2
    binned = np.array([bins(denoised(example.image)[sample]) for example in examples])
    labels = np.array([example.labels[sample] for example in examples])
    responses = np.array([cv2.resize(affine(weights, own.features), labels.shape[:0:-1]) for own in examples])
    responses = responses.reshape(*labels.shape, count)

    own = [colours_of([one.image for one in seen], [one.labels == kind for one in seen]) for kind in range(count)]
    ratios = np.log((np.array(own) + RARE) / (histogram(binned[labels == NOTHING]) + RARE))
    ratios = ratios.clip(-MAX_RATIO, MAX_RATIO) / MAX_RATIO
    cues = np.concatenate([ratios.T[binned], responses], -1)
    used = (labels >= 0) | ((labels == NOTHING) & (cues.max(-1) > 0))  # most of the table is never in doubt
    fitted = LogisticRegression(max_iter=300).fit(cues[used], labels[used])
    odds = np.c_[fitted.coef_, fitted.intercept_]
    odds = odds[1:] - odds[0] if count > 1 else odds
    table = pack(np.clip(odds[:, :count] @ ratios / STEP + ZERO, 0, 255).astype(np.uint8), ".png")
    return Detector(kinds, weights.round(5), odds[:, count:].round(2), table)


def discriminants(examples: Sequence[Example], count: int, others: Array | None = None) -> Array:
    """For each kind, the weights that tell the patches which it covers from the rest, or from `others`."""
    shares = np.concatenate([_shares(example, [*range(count), UNKNOWN]) for example in examples])
    known = (shares[:, -1] < 0.3) | shares[:, :-1].any(1)
    patches = np.concatenate([example.features for example in examples]).reshape(len(shares), -1)[known]
    covered = shares[known, :-1] ** 2
    covered /= covered.sum(0)
    rest = patches if others is None else others.reshape(-1, patches.shape[1])
    # The objects are few patches, and must be told from each other too. So they get a third of the weight.
    mass = np.full(len(rest), 1 / len(rest), np.float32)
    mass = (2 * mass + covered.mean(1)) / 3 if others is None else mass
    average = rest.mean(0)
    differences, spread = covered.T @ patches - average, (rest - average) * np.sqrt(mass)[:, None]
    covariance = spread.T @ spread
    covariance += SHRINKAGE * covariance.diagonal().mean() * np.eye(len(average))
    weights = np.linalg.solve(covariance, differences.T).T
    weights /= (weights * differences).sum(1, keepdims=True)
    return np.c_[weights, -weights @ average]


def _shares(example: Example, labels: Sequence[int]) -> Array:
    """(patches, labels): how much of each patch has each label."""
    masks, grid = [(example.labels == label).astype(np.float32) for label in labels], example.features.shape[1::-1]
    return np.array([cv2.resize(mask, grid, interpolation=cv2.INTER_AREA).ravel() for mask in masks]).T
