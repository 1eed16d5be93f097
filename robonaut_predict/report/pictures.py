"""Drawings on camera images. OpenCV only, so that nodes can use them."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping

import cv2
import numpy as np

from ..core.types import Array
from ..perception.hue.colour import Colour
from ..perception.hue.picking import candidates
from ..perception.images import fit, unpack, working_size
from ..skill.monitor import Monitor
from ..skill.monitoring.constraints import Constraint
from ..skill.monitoring.features import Feature, FeatureIndex

WHITE, GREY, GOOD, BAD = (255, 255, 255), (170, 170, 170), (178, 114, 0), (0, 120, 230)
"""BGR. Good is blue and bad is orange, so that nobody needs to tell red from green."""
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def label(
    image: Array,
    text: str,
    at: tuple[float, float] | Array,
    scale: float = 0.5,
    ground: tuple[int, int, int] = (30, 30, 30),
) -> None:
    (width, height), base = cv2.getTextSize(text, _FONT, scale, 1)
    x = int(np.clip(at[0], 2, max(image.shape[1] - width - 2, 2)))
    y = int(np.clip(at[1], height + 2, image.shape[0] - base))
    cv2.rectangle(image, (x - 2, y - height - 2), (x + width + 2, y + base), ground, cv2.FILLED)
    cv2.putText(image, text, (x, y), _FONT, scale, WHITE, 1, cv2.LINE_AA)


def scene_preview(image: Array, colours: dict[str, Colour]) -> Array:
    """Each object outlined, and other things of its colour more thinly. Without objects, a grid of pixels."""
    picture = fit(image, working_size(image)).copy()
    if not colours:
        scale, every = picture.shape[1] / image.shape[1], 50 * max(1, round(image.shape[1] / 640))
        for at in range(every, max(image.shape), every):
            (
                picture[round(at * scale) : round(at * scale) + 1],
                picture[:, round(at * scale) : round(at * scale) + 1],
            ) = GREY, GREY
            for place, extent in (((at * scale - 12, 0), image.shape[1]), ((0, at * scale + 4), image.shape[0])):
                if at < extent:
                    label(picture, str(at), place, 0.35)
    for name, blobs in [(name, candidates(picture, colour)) for name, colour in colours.items()]:
        cv2.polylines(picture, [blob.outline for blob in blobs[1:]], True, GREY, 1)
        for blob in blobs[:1]:
            cv2.polylines(picture, [blob.outline], True, WHITE, 2)
            label(picture, name, blob.outline.min(0) - (0, 6))
    return cv2.resize(picture, image.shape[1::-1])


def draw_expected(image: Array, index: FeatureIndex, constraint: Constraint, origins: Mapping[int, Array]) -> None:
    """Circles where each object's centre may be, by its tightest constraint. `origins` are where objects started."""
    for i, name in enumerate(index.names):
        frames = {index.features.index(Feature("place", (i,))): np.zeros(2)}
        frames |= {index.features.index(Feature("travel", (i, j))): origin for j, origin in origins.items()}
        tightest = min(frames, key=lambda feature: (-constraint.binds[feature], constraint.tolerance[feature]))
        centre, radius = frames[tightest] + constraint.mean[tightest], constraint.tolerance[tightest]
        if not np.isnan(centre[0]):
            point = int(centre[0]), int(centre[1])
            cv2.circle(image, point, int(radius), WHITE, 2, cv2.LINE_AA)
            cv2.drawMarker(image, point, WHITE, cv2.MARKER_CROSS, 10, 2)
            label(image, name, centre + (8, -min(radius, 30) - 4), 0.7)


def overlay(monitor: Monitor, text: str, good: bool, final: bool = False) -> Array:
    """The latest keyframe as it was seen, beside a typical one of the step that was expected."""
    model, size = monitor.model, monitor.model.perception.view.size
    step = len(model.states) if final else max(monitor.sequence.scores[-1].step, 1) if monitor.sequence.scores else 1
    seen = np.zeros((size[1], size[0], 3), np.uint8) if monitor.image is None else cv2.resize(monitor.image, size)
    expected = cv2.resize(unpack(model.states[step - 1].picture), size)
    constraint = model.goal if final else model.states[step - 1].constraint
    cv2.polylines(seen, [sighting.outline for sighting in monitor.sightings if sighting], True, (0, 255, 255), 2)
    draw_expected(seen, model.index, constraint, {i: first.place for i, first in monitor.firsts.items()})
    label(seen, "seen, with where it should be", (6, 22), 0.7)
    label(expected, f"taught: step {step}, {model.states[step - 1].role}", (6, 22), 0.7)
    banner = np.full((84, 2 * size[0], 3), GOOD if good else BAD, np.uint8)
    for row, line in enumerate(textwrap.wrap(text, max(size[0] // 8, 20), max_lines=2)):
        cv2.putText(banner, line, (10, 32 + 36 * row), _FONT, 0.9, WHITE, 2, cv2.LINE_AA)
    return np.vstack([np.hstack([seen, expected]), banner])
