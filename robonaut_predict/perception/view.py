"""The view as it was taught: evens out exposure and white balance, and notices a moved or dead camera."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.types import Array
from .images import fit, pack, unpack

MIN_LANDMARKS = 6
_PATCH = (11, 11)
_LEVELS = np.arange(256.0)[:, None]


@dataclass(frozen=True, eq=False)
class View:
    size: tuple[int, ...]
    """The working width and height."""
    picture: bytes
    """What usually was in view, at half that size."""
    landmarks: Array
    """(N, 2) corners in `picture` that stayed where they were all through teaching."""
    max_shift: float = 0.008
    """A landmark has moved beyond this share of the image's width."""
    min_still: float = 0.15
    """The camera has moved if under this share of the landmarks are in place."""

    def normalise(self, image: Array) -> Array:
        """The image at the working size and in the taught light. Raises InputError if it cannot be trusted."""
        image = self.balance(image)
        if self.watched:
            still, shift = self._track(image)
            if still.sum() < max(2, self.min_still * len(still)):
                by = f" by about {shift:.0f} px" if shift else ""
                raise InputError(f"the camera has moved{by} since teaching, or is covered")
        return image

    @property
    def watched(self) -> bool:
        """Whether the view has enough detail to notice a moved camera."""
        return len(self.landmarks) >= MIN_LANDMARKS

    def balance(self, image: Array) -> Array:
        image = fit(image, self.size)
        now, then = _samples(image), self._samples
        usable = (np.minimum(now, then) > 12) & (np.maximum(now, then) < 250)
        if now.max() - now.min() < 4 or (now > 12).mean() < 0.05 * (then > 12).mean():
            raise InputError("the image is blank: the camera is dead or covered")
        gains = np.array([np.median(a[ok] / b[ok]) if ok.mean() > 0.2 else 1.0 for a, b, ok in zip(then, now, usable)])
        if np.abs(gains - 1).max() < 0.02:
            return image
        return cv2.LUT(image, np.minimum(_LEVELS * gains + 0.5, 255).astype(np.uint8)[None])

    @cached_property
    def _reference(self) -> Array:
        return unpack(self.picture)

    @cached_property
    def _samples(self) -> Array:
        return _samples(self._reference)

    @cached_property
    def _grey(self) -> Array:
        return _detail(cv2.cvtColor(self._reference, cv2.COLOR_BGR2GRAY))

    @cached_property
    def _contrast(self) -> Array:
        """The error that each landmark would have against a blank patch."""
        patches = np.array([cv2.getRectSubPix(self._grey, _PATCH, point) for point in self.landmarks.tolist()], float)
        return np.abs(patches - np.median(patches, (1, 2), keepdims=True)).mean((1, 2))

    def _track(self, image: Array) -> tuple[Array, float]:
        """Which landmarks are still in place, and how far the ones that were found have moved."""
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), self._grey.shape[::-1], interpolation=cv2.INTER_AREA)
        points = self.landmarks.astype(np.float32)
        found, ok, error = cv2.calcOpticalFlowPyrLK(
            self._grey, _detail(grey), points, points.copy(), winSize=_PATCH, maxLevel=1
        )
        shifts = 2 * np.linalg.norm(found - points, axis=1)
        ok = np.where(ok, error, np.float32(np.inf)).ravel() < 0.7 * self._contrast
        return ok & (shifts < self.max_shift * self.size[0]), float(np.median(shifts[ok])) if ok.mean() > 0.5 else 0.0


def _detail(grey: Array) -> Array:
    """Each pixel relative to its surroundings, which a shadow does not change. Dark noise is not amplified."""
    lifted = cv2.addWeighted(grey, 0.85, grey, 0, 30)
    return cv2.divide(lifted, cv2.blur(lifted, (9, 9)), scale=128)


def _samples(image: Array) -> Array:
    return cv2.resize(image, (40, 30), interpolation=cv2.INTER_LINEAR).reshape(-1, 3).T.astype(float)


def learn_view(size: tuple[int, int], images: Sequence[Array]) -> View:
    half = (size[0] // 2, size[1] // 2)
    images = [fit(images[i], size) for i in np.unique(np.linspace(0, len(images) - 1, 25).astype(int))]
    usual = np.median([cv2.resize(image, half, interpolation=cv2.INTER_AREA) for image in images], 0).astype(np.uint8)
    view = View(size, pack(usual), np.zeros((0, 2)))
    strength = cv2.cornerMinEigenVal(view._grey, 5)
    corners = cv2.goodFeaturesToTrack(
        view._grey, 150, 0.001, half[0] / 40, mask=(strength > 1e-4).astype(np.uint8), blockSize=5
    )
    if corners is None:
        return view
    view = replace(view, landmarks=corners.reshape(-1, 2).astype(float))
    steady = view.landmarks[np.mean([view._track(view.balance(image))[0] for image in images], 0) >= 0.65]
    return replace(view, landmarks=steady[:50])
