"""An object's pixels from a point on it."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.types import Array
from ..appearance import encoder
from ..blobs import Blob
from .colours import bins, denoised, histogram

Point = tuple[int, int]
ALIKE = 0.5
"""Patches are first taken for the object above this similarity."""
SAME_COLOUR = 12
"""A distance in OpenCV's 8-bit Lab."""
SAME_TINT = 0.06
"""A distance between the logarithms of two colours, apart from their brightness."""


def outline_objects(image: Array, points: Sequence[Point]) -> list[Array]:
    """A boolean mask of the object at each point.

    It is what has patch features like the point's, cut out by GrabCut. Features run on into things that belong
    together, such as a drawer and its handle. So a solid part of one colour that is under half of that stands alone.
    """
    features = encoder.encode(image, encoder.grid_for(image.shape[1::-1]))
    features = features - features.mean((0, 1))
    features /= np.linalg.norm(features, axis=2, keepdims=True)
    patch = image.shape[1] / features.shape[1]
    regions = [_of_one_colour(image, point) for point in points]
    seeds = [_part_at(region & _disc(image, point, 2 * patch), point) for region, point in zip(regions, points)]
    similarities = [_similarity(features, seed, _disc(image, at, 7 * patch)) for seed, at in zip(seeds, points)]
    # A colour that runs on beyond the similar patches is the table's too.
    parts = [
        region if (similarity[region] > ALIKE / 2).mean() > 0.8 else region & _disc(image, point, 2)
        for region, similarity, point in zip(regions, similarities, points)
    ]
    masks = []
    for part, similarity, point in zip(parts, similarities, points):
        others = np.any(parts, 0) & ~part
        likely = (similarity > np.maximum(ALIKE, np.max(similarities, 0) - 0.2)) & ~others
        likely = _part_at((likely & ~_shadows(image, part, _disc(image, point, 7 * patch))) | part, point)
        whole = _cut_out(image, likely, (similarity < ALIKE / 3) | others, part)
        whole = _part_at(whole, point)
        if _hull(whole).size < _hull(likely).size / 5:  # it has no colours of its own, as when it is translucent
            whole = likely
        alone = _hull(whole).size ** 2 > 2 * _hull(part).size ** 2 and _is_solid(image, part, point, patch)
        masks.append(part if alone else whole)
    return masks


def _of_one_colour(image: Array, point: Point, within: float = SAME_COLOUR) -> Array:
    """The region around a point with its colour. If it has a hue, in any shade."""
    smooth, (x, y) = cv2.medianBlur(image, 3), point
    lab = cv2.cvtColor(smooth, cv2.COLOR_BGR2LAB).astype(np.float32)
    same = np.linalg.norm(lab - lab[y, x], axis=2) < within
    if np.hypot(*lab[y, x, 1:] - 128) > 2 * SAME_COLOUR:
        brightness = smooth.max(2, keepdims=True) + np.float32(1)
        shares, shade = smooth / brightness, brightness[..., 0] / brightness[y, x]
        same |= (np.abs(shares - shares[y, x]).max(2) < 0.12) & (shade > 0.45) & (shade < 2.2)
    return _part_at(same, point)


def _shadows(image: Array, part: Array, around: Array) -> Array:
    """The pixels with the tint of the table around an object, in any shade. None if the object has that tint too."""
    logs = np.log(cv2.blur(image, (5, 5)) + np.float32(4))
    tints = logs - logs.mean(2, keepdims=True)
    table, own = (np.median(tints[where], 0) for where in (around, part))
    apart = np.linalg.norm(own - table)
    return (np.linalg.norm(tints - table, axis=2) < min(apart / 2, SAME_TINT)) & (apart > SAME_TINT)


def _similarity(features: Array, seed: Array, around: Array) -> Array:
    """For each pixel: 1 for the seed's patches, and 0 for the image's average or the least alike quarter around it."""
    weights = cv2.resize(seed.astype(np.float32), features.shape[1::-1], interpolation=cv2.INTER_AREA) ** 2
    similarity = features @ np.tensordot(weights, features, 2)
    similarity = cv2.resize(similarity * weights.sum() / (similarity * weights).sum(), seed.shape[::-1])
    table = np.clip(np.percentile(similarity[around], 25), 0, 0.8)
    return (similarity - table) / (1 - table)


def _cut_out(image: Array, likely: Array, never: Array, sure: Array) -> Array:
    """GrabCut, without the colours that are more common around the result than in it, which it takes for smoothness."""
    x, y, width, height = cv2.boundingRect(likely.astype(np.uint8))
    margin = max(width, height) // 2 + 8
    window = slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)
    labels = np.select([sure, never, likely], [cv2.GC_FGD, cv2.GC_BGD, cv2.GC_PR_FGD], cv2.GC_PR_BGD)[window]
    if not np.isin(labels, (cv2.GC_BGD, cv2.GC_PR_BGD)).any():
        return likely
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    labels = cv2.grabCut(image[window], labels.astype(np.uint8), (0, 0, 0, 0), *models, 3, cv2.GC_INIT_WITH_MASK)[0]
    inside, binned = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)), bins(denoised(image[window]))
    own = histogram(binned[inside]) > histogram(binned[~inside])
    mask = np.zeros(image.shape[:2], np.uint8)
    mask[window] = inside & own[binned]
    return (cv2.medianBlur(mask, 3) > 0) | sure


def _is_solid(image: Array, part: Array, point: Point, patch: float) -> bool:
    """Whether it is larger than a patch, fills its outline and has a sharp edge, unlike a letter or a reflection."""
    sharp = _of_one_colour(image, point, 1.5 * SAME_COLOUR).sum() < 1.25 * part.sum()
    filled = max(map(cv2.contourArea, _contours(part)))
    return bool(sharp and _hull(part).size > patch and filled > 0.85 * _hull(part).size ** 2)


def _contours(mask: Array) -> Sequence[Array]:
    return cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _hull(mask: Array) -> Blob:
    return Blob.around(_contours(mask))


def _disc(image: Array, point: Point, radius: float) -> Array:
    return cv2.circle(np.zeros(image.shape[:2], np.uint8), point, round(radius), 1, -1) > 0


def _part_at(mask: Array, point: Point) -> Array:
    labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)[1]
    return mask & (labels == labels[point[::-1]])
