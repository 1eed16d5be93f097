"""The images that a detector is learned from: the one that was pointed at, the demonstrations, and collages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...core.types import Array
from ..appearance import encoder
from .colours import SHADE, colours_of
from .detector import affine
from .labelling import is_whole, label_run
from .tracker import PointedPerception
from .training import NOTHING, UNKNOWN, Example, discriminants

END_WEIGHT = 3
"""A demonstration's last image counts so many times, since runs are judged by theirs."""
MARGIN = 9
"""Pixels around what a detector has found that are not taken for the table. Else each round would find less."""


class Cutout(NamedTuple):
    image: Array
    mask: Array


class Examples:
    """From the objects' `masks` in the image `pointed`, and each demonstration's images and their features."""

    def __init__(
        self,
        pointed: Array,
        masks: Sequence[Array],
        images: Sequence[Sequence[Array]],
        features: Sequence[Sequence[Array]],
    ) -> None:
        self.kinds = _kinds(pointed, masks)
        small_first = np.argsort([mask.sum() for mask in masks])
        labels = np.select([masks[i] for i in small_first], [self.kinds[i] for i in small_first], NOTHING)
        self.seen = [Example(pointed, encoder.encode(pointed, features[0][0].shape[:2]), labels)]
        self.collages: list[Example] = []
        self._cutouts = [[Cutout(pointed, mask)] for mask in masks]
        self._runs, self._rng = list(zip(images, features)), np.random.default_rng(0)
        rough = discriminants(self.seen, max(self.kinds) + 1, np.concatenate(features))
        self._frames = [_suspected(*pair, rough) for run in self._runs for pair in zip(*run)]

    def add_collages(self, count: int) -> None:
        for i in self._rng.choice(len(self._frames), count):
            cutouts = [own[self._rng.integers(len(own))] for own in self._cutouts]
            self.collages.append(_collage(self._frames[i], cutouts, self.kinds, self._rng))

    def relabel(self, perception: PointedPerception, found: Sequence[Sequence[Sequence[Array]]]) -> None:
        """Takes in the demonstrations, from the masks that a detector has `found` in each image of each."""
        self._frames, self._cutouts, ends = [], [own[:1] for own in self._cutouts], []
        for (images, features), masks in zip(self._runs, found):
            objects = label_run(perception, images, masks)
            for image, patches, own, anything in zip(images, features, objects, masks):
                near = cv2.dilate(np.max(anything, 0), np.ones((2 * MARGIN + 1,) * 2, np.uint8)) > 0
                labels = np.select([*own, near], np.array([*self.kinds, UNKNOWN], np.int8), np.int8(NOTHING))
                self._frames.append(Example(image, patches, labels))
            ends += self._frames[-1:] * (END_WEIGHT - 1)
            for i, size in enumerate(perception.sizes.values()):
                self._cutouts[i] += [Cutout(images[t], objects[t][i]) for t in (0, -1) if is_whole(objects[t][i], size)]
        self.seen = [self.seen[0], *self._frames, *ends]


def _kinds(image: Array, masks: Sequence[Array]) -> list[int]:
    """Twins share most of their colours, and are within half of each other's area."""
    areas, own = np.log([mask.sum() for mask in masks]), np.array([colours_of([image], [mask]) for mask in masks])
    twins = [(np.minimum(one, own).sum(1) > 0.6) & (abs(areas - area) < np.log(1.5)) for one, area in zip(own, areas)]
    return np.unique(np.argmax(twins, 1), return_inverse=True)[1].tolist()


def _suspected(image: Array, features: Array, weights: Array) -> Example:
    """The objects are in the image, and nobody has said where."""
    near = cv2.dilate((affine(weights, features).max(2) > 0.3).astype(np.uint8), np.ones((3, 3), np.uint8))
    near = cv2.resize(near, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return Example(image, features, np.where(near, np.int8(UNKNOWN), np.int8(NOTHING)))


def _collage(background: Example, cutouts: Sequence[Cutout], kinds: list[int], rng: np.random.Generator) -> Example:
    """An image with the objects pasted in: turned, shaded, on top of each other, and the small ones several times."""
    image, size = background.image.copy(), background.image.shape[1::-1]
    labels = np.where(background.labels == NOTHING, np.int8(NOTHING), np.int8(UNKNOWN))
    for (source, mask), kind in sorted(zip(cutouts, kinds), key=lambda pair: -pair[0].mask.sum()):
        centre, others = np.argwhere(mask).mean(0)[::-1], np.argwhere(labels >= 0)
        for number in range(int(np.clip(0.12 / len(cutouts) / mask.mean(), 1, 5))):
            on_top = len(others) and rng.random() < 0.7 / (1 + number / 2)
            move = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(-90, 90), rng.uniform(0.85, 1.2))
            move[:, 2] += (rng.choice(others)[::-1] if on_top else rng.uniform(0.1, 0.9, 2) * size) - centre
            pasted = cv2.warpAffine(mask.astype(np.uint8), move, size) > 0
            shaded = cv2.convertScaleAbs(cv2.warpAffine(source, move, size), alpha=np.exp(rng.laplace(0, SHADE)))
            image[pasted], labels[pasted] = shaded[pasted], kind
    return Example(image, encoder.encode(image, background.features.shape[:2]), labels)
