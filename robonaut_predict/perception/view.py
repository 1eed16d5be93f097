"""The view as it was taught: evens out exposure and white balance, re-aligns a bumped camera, and notices a
moved or dead one."""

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
_IN_PLACE = 2.0
"""Pixels."""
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
    max_bump: float = 0.08
    """An image is re-aligned while its landmarks have moved by up to this share of its width."""

    def normalise(self, image: Array) -> Array:
        """The image at the working size, in the taught light and as the camera stood. Raises InputError if it cannot be
        trusted."""
        balanced = self.balance(image)
        if not self.watched:
            return balanced
        detail = self._detail_of(balanced)
        shifts = self._shifts(detail)
        in_place = int((shifts < _IN_PLACE).sum())
        if (
            in_place < len(shifts) / 2
            and (motion := self._motion(detail, max(MIN_LANDMARKS, 1.5 * in_place))) is not None
        ):
            moved = float(
                np.median(np.linalg.norm(cv2.transform(2 * self.landmarks[None], motion) - 2 * self.landmarks, axis=2))
            )
            if moved > self.max_bump * self.size[0]:
                raise InputError(f"the camera has moved by about {moved:.0f} px since teaching")
            flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
            return self.balance(
                cv2.warpAffine(fit(image, self.size), motion, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            )
        if (shifts < self._still).sum() < max(2, self.min_still * len(shifts)):
            raise InputError("the camera has moved since teaching, or is covered or out of focus")
        return balanced

    @property
    def watched(self) -> bool:
        """Whether the view has enough detail to notice a moved camera."""
        return len(self.landmarks) >= MIN_LANDMARKS

    @cached_property
    def table(self) -> Array:
        """The `picture`, at the working size."""
        return cv2.resize(self._reference, self.size)

    def balance(self, image: Array) -> Array:
        image = fit(image, self.size)
        now, then = _samples(image), self._samples
        usable = (np.minimum(now, then) > 12) & (np.maximum(now, then) < 250)
        if now.max() - now.min() < 4 or (now > 12).mean() < 0.05 * (then > 12).mean():
            raise InputError("the image is blank: the camera is dead or covered")
        # The ratio of two dark pixels is mostly noise and the camera's black level.
        bright = usable & (then > 0.7 * then.mean(1, keepdims=True))
        gains = np.array([np.median(a[ok] / b[ok]) if ok.mean() > 0.1 else 1.0 for a, b, ok in zip(then, now, bright)])
        if np.abs(gains - 1).max() < 0.02:
            return image
        return cv2.LUT(image, np.minimum(_LEVELS * gains + 0.5, 255).astype(np.uint8)[None])

    @property
    def _still(self) -> float:
        return max(self.max_shift * self.size[0], 1.5 * _IN_PLACE)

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

    def _detail_of(self, image: Array) -> Array:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        return _detail(cv2.resize(grey, self._grey.shape[::-1], interpolation=cv2.INTER_AREA))

    def _track(self, detail: Array, guess: tuple[float, float] = (0, 0)) -> tuple[Array, Array]:
        """Where each landmark is, starting from a guess at their shift, and whether it was found."""
        points = self.landmarks.astype(np.float32)
        found, ok, error = cv2.calcOpticalFlowPyrLK(
            self._grey,
            detail,
            points,
            points + np.array(guess, np.float32),
            winSize=_PATCH,
            maxLevel=1,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        return found, np.where(ok, error, np.float32(np.inf)).ravel() < 0.7 * self._contrast

    def _shifts(self, detail: Array) -> Array:
        """Pixels at the working size by which each landmark has moved; infinite if it was not found."""
        found, ok = self._track(detail)
        return np.where(ok, 2 * np.linalg.norm(found - self.landmarks, axis=1), np.inf)

    def _motion(self, detail: Array, support: float) -> Array | None:
        """The (2, 3) shift, turn and zoom from the taught view to this one, if so many landmarks agree on one."""
        best = None
        for guess in (
            (0, 0),
            cv2.phaseCorrelate(self._grey.astype(np.float32) - 128, detail.astype(np.float32) - 128)[0],
        ):
            found, ok = self._track(detail, guess)
            if ok.sum() >= support:
                motion, agree = cv2.estimateAffinePartial2D(
                    2 * self.landmarks[ok], 2 * found[ok], ransacReprojThreshold=_IN_PLACE
                )
                if motion is not None and agree.sum() >= max(support, len(ok) / 4):
                    best, support = motion, agree.sum()
        return best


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
    shifts = np.array([view._shifts(view._detail_of(view.balance(image))) for image in images])
    steady = view.landmarks[(shifts < view._still).mean(0) >= 0.65]
    return replace(view, landmarks=steady[:50])
