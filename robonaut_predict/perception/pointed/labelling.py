"""What each pixel of a demonstration shows, as far as an earlier detector and the motion tell."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.types import Array
from ..blobs import Blob, find_blobs
from .colours import denoised
from .tracker import PointedPerception

WHOLE, TOO_LARGE = 0.85, 1.2
"""An object's size, as a share of the usual one."""
MIN_CHANGE = 10
"""Grey levels."""


def label_run(
    perception: PointedPerception, images: Sequence[Array], masks: Sequence[Sequence[Array]]
) -> list[list[Array]]:
    """From the detector's masks for each image of a run, the pixels of each object. Where in doubt, it has none."""
    tracker, sizes, none = perception.tracker(), list(perception.sizes.values()), np.zeros(images[0].shape[:2], bool)
    first, *way, last = (
        [
            _hull(seen.outline, mask) & (mask > 0) if seen and seen.size < TOO_LARGE * size else none
            for seen, mask, size in zip(tracker.follow(image, found), found, sizes)
        ]
        for image, found in zip(images, masks)
    )
    anything = np.any(masks[-1], 0)
    left = [i for i, mask in enumerate(first) if mask.any() and anything[mask].mean() < 0.5]
    way = [[mask if i in left and is_whole(mask, sizes[i]) else none for i, mask in enumerate(own)] for own in way]
    if len(left) == 1 and (stayed := [mask for i, mask in enumerate(first) if mask.any() and i not in left]):
        (i,) = left
        arrived = _changed(images[0], images[-1], stayed)
        joins = not last[i].any() or (arrived & last[i]).any()
        if joins and (arrived | last[i]).sum() < (1.3 * sizes[i]) ** 2:
            last[i] = last[i] | arrived
        # The others may have been given the rest of it.
        last = [
            own if j == i else own & ~last[i] if is_whole(last[i], sizes[i]) else none for j, own in enumerate(last)
        ]
    return [first, *way, last]


def is_whole(mask: Array, size: float) -> bool:
    return bool(np.count_nonzero(mask) > (WHOLE * size) ** 2)


def _changed(first: Array, last: Array, stayed: Sequence[Array]) -> Array:
    """The largest area that has changed on the objects that stayed in place. It is the object that came to lie there.

    To patch features, a part in a box and a shut lid both look like the box.
    """
    on_them = np.any([_hull(cv2.findNonZero(mask.view(np.uint8)), mask) for mask in stayed], 0)
    changed = (cv2.absdiff(denoised(first), denoised(last)).max(2) > MIN_CHANGE) & on_them
    changed = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    blobs = find_blobs(changed)
    return _hull(blobs[0].outline, changed) if blobs else np.zeros_like(on_them)


def _hull(points: Array, like: Array) -> Array:
    return cv2.fillConvexPoly(np.zeros(like.shape, np.uint8), Blob.around([points]).outline, 1) > 0
