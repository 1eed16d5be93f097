"""Learns a detector from one image of each object, and the demonstrations' images.

The objects are pasted into those images, turned, shaded and on top of each other. There it is known what covers each
patch, and a linear discriminant learns that from the patch's features.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...core.types import Array
from ..appearance import encoder
from ..images import pack
from .colours import bins, histogram
from .detector import Detector

COLLAGES = 10
SHRINKAGE = 0.5
"""Times its mean variance, this is added to the features' covariance, as one view of an object says little."""
MIN_RESPONSE, ANY_RESPONSE = 0.1, -0.5
LEAD = 0.25
"""What an object leads by, against one of twice its size."""
SHADE = 0.25
"""The scale of a Laplace distribution of the logarithm of an object's brightness. A lid that turns toward the lamp
can get twice as bright."""


def learn_detector(pointed: Array, cutouts: Sequence[Array], images: Sequence[Array], features: Array) -> Detector:
    """`cutouts` are the objects' masks in the image `pointed`. `features` are those of `images`."""
    grid, rng = features.shape[1:3], np.random.default_rng(0)
    own = encoder.encode(pointed, grid)
    colours = np.array([_colours(pointed, cutout) for cutout in cutouts])
    kinds = _kinds(cutouts, colours)
    labels = np.select(cutouts, kinds, -1)
    examples, shares, counted = [own], [_shares(labels, max(kinds) + 1, grid)], [np.ones(grid, bool)]
    rough = _discriminants(own, shares[0], features)
    for i in rng.choice(len(images), COLLAGES):
        image, labels = _collage(images[i], pointed, cutouts, kinds, rng)
        examples.append(encoder.encode(image, grid))
        shares.append(_shares(labels, max(kinds) + 1, grid))
        # The objects are in the image already, and nobody has said where.
        suspected = cv2.dilate(
            (_responses(rough, features[i]).max(2) > 0.3).astype(np.uint8), np.ones((3, 3), np.uint8)
        )
        counted.append((suspected == 0) | (shares[-1].sum(2) > 0.7))
    known = np.array(examples)[np.array(counted)]
    weights = _discriminants(
        known, np.array(shares)[np.array(counted)], np.vstack([known, features[::3].reshape(-1, known.shape[1])])
    )
    tables = [
        colours[np.equal(kinds, kind)].mean(0) > np.maximum(2 * _elsewhere(images, responses), 1e-5)
        for kind, responses in enumerate(np.moveaxis(_responses(weights, features), -1, 0))
    ]
    areas = [cutouts[kinds.index(kind)].sum() for kind in np.unique(kinds)]
    leads = LEAD * np.log2(max(areas) / np.array(areas)) / 2
    table = pack(np.array(tables) * np.uint8(255), ".png")
    detector = Detector(kinds, weights.round(5), table, leads.round(2).tolist(), [MIN_RESPONSE] * len(tables))
    return _by_colour_where_enough(detector, images, features)


def _by_colour_where_enough(detector: Detector, images: Sequence[Array], features: Array) -> Detector:
    """Patches are coarse. If an object's colours never run on into other things, they alone give its outline."""
    loose = replace(detector, min_responses=[ANY_RESPONSE] * len(detector.weights))
    patch = images[0].shape[1] // features.shape[2]
    reach, areas = np.ones((3 * patch, 3 * patch), np.uint8), []
    for seen in zip(images, features):
        pairs = zip(detector.masks(*seen), loose.masks(*seen))
        areas.append([[*map(cv2.countNonZero, (own, wide & ~cv2.dilate(own, reach)))] for own, wide in pairs])
    usual, beyond = np.transpose(areas, (2, 0, 1))
    enough = beyond.max(0) < 0.05 * np.median(usual, 0)
    least = [ANY_RESPONSE if enough[detector.kinds.index(kind)] else MIN_RESPONSE for kind in np.unique(detector.kinds)]
    return replace(detector, min_responses=least)


def _colours(image: Array, cutout: Array) -> Array:
    """The histogram of an object's colours, in light and in shade."""
    inner, rng = cv2.erode(cutout.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0, np.random.default_rng(0)
    pixels = rng.choice(image[inner if inner.any() else cutout], 20_000)
    return histogram(bins(np.minimum(pixels * np.exp(rng.laplace(0, SHADE, (len(pixels), 1))), 255).astype(np.uint8)))


def _elsewhere(images: Sequence[Array], responses: Array) -> Array:
    """The histogram of the images' colours, except where an object's patches respond."""
    binned = [bins(image[::3, ::3]) for image in images]
    others = [cv2.resize(response, part.shape[::-1]) < 0.4 for response, part in zip(responses, binned)]
    return histogram(np.array(binned)[np.array(others)])


def _kinds(cutouts: Sequence[Array], colours: Array) -> list[int]:
    """Twins share most of their colours, and are within half of each other's area."""
    areas = np.log([cutout.sum() for cutout in cutouts])
    twins = [
        (np.minimum(own, colours).sum(1) > 0.6) & (abs(areas - area) < np.log(1.5)) for own, area in zip(colours, areas)
    ]
    return np.unique(np.argmax(twins, 1), return_inverse=True)[1].tolist()


def _shares(labels: Array, count: int, grid: tuple[int, ...]) -> Array:
    """(rows, columns, kinds): how much of each patch each kind covers."""
    masks = [(labels == kind).astype(np.float32) for kind in range(count)]
    return np.dstack([cv2.resize(mask, grid[::-1], interpolation=cv2.INTER_AREA) for mask in masks])


def _collage(
    background: Array, pointed: Array, cutouts: Sequence[Array], kinds: list[int], rng: np.random.Generator
) -> tuple[Array, Array]:
    """An image with the objects pasted in, the small ones last and several times; and each pixel's kind, or -1."""
    image, labels, size = background.copy(), np.full(background.shape[:2], -1), background.shape[1::-1]
    for i in np.argsort([-cutout.sum() for cutout in cutouts]):
        centre, others = np.argwhere(cutouts[i]).mean(0)[::-1], np.argwhere(labels >= 0)
        for number in range(int(np.clip(0.12 / len(cutouts) / cutouts[i].mean(), 1, 5))):
            on_top = len(others) and rng.random() < 0.7 / (1 + number / 2)
            move = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(-90, 90), rng.uniform(0.85, 1.2))
            move[:, 2] += (rng.choice(others)[::-1] if on_top else rng.uniform(0.1, 0.9, 2) * size) - centre
            pasted = cv2.warpAffine(cutouts[i].astype(np.uint8), move, size) > 0
            shaded = cv2.convertScaleAbs(cv2.warpAffine(pointed, move, size), alpha=np.exp(rng.laplace(0, 2 * SHADE)))
            image[pasted], labels[pasted] = shaded[pasted], kinds[i]
    return image, labels


def _discriminants(patches: Array, shares: Array, everything: Array) -> Array:
    """For each kind, the weights that tell the patches which it covers from `everything`."""
    patches, shares, everything = (part.reshape(-1, part.shape[-1]) for part in (patches, shares**2, everything))
    average = everything.mean(0)
    differences = shares.T @ patches / shares.sum(0)[:, None] - average
    covariance = everything.T @ everything / len(everything) - np.outer(average, average)
    covariance += SHRINKAGE * covariance.diagonal().mean() * np.eye(len(average))
    weights = np.linalg.solve(covariance, differences.T).T
    weights /= (weights * differences).sum(1, keepdims=True)
    return np.c_[weights, -weights @ average]


def _responses(weights: Array, features: Array) -> Array:
    return features @ weights[:, :-1].T + weights[:, -1]
