"""Drawn films without a hue: an arm takes a steel nut from a plywood bench to a black tray."""

import cv2
import numpy as np

from robonaut_predict.skill.runs import Run

WIDTH, HEIGHT = 640, 480
TRAY, OTHER_TRAY, PAD = np.array([150, 330]), np.array([160, 130]), np.array([330, 400])


def _bench():
    rng = np.random.default_rng(5)
    image = (cv2.resize(rng.normal(1, 0.04, (40, 8)), (WIDTH, HEIGHT))[..., None] * [150, 175, 190]).astype(np.uint8)
    for x, y in rng.integers(8, [WIDTH - 8, HEIGHT - 8], (50, 2)).tolist():
        cv2.drawMarker(image, (x, y), (90, 100, 110), cv2.MARKER_TILTED_CROSS, 8, 2)
    for centre in (TRAY, OTHER_TRAY):
        cv2.rectangle(image, (centre - 62).tolist(), (centre + 62).tolist(), (70, 70, 70), cv2.FILLED)
        cv2.rectangle(image, (centre - 54).tolist(), (centre + 54).tolist(), (30, 30, 30), cv2.FILLED)
    return image


BENCH = _bench()


def picture(nuts, hand=None, seed=0, stain=None):
    image = BENCH.copy()
    if stain is not None:
        cv2.ellipse(image, stain, (55, 35), 30, 0, 360, (40, 70, 100), cv2.FILLED)
    for nut in nuts:
        corners = nut + 22 * np.array([[np.cos(a), np.sin(a)] for a in np.arange(6) * np.pi / 3])
        cv2.fillConvexPoly(image, corners.round().astype(int), (225, 222, 220), cv2.LINE_AA)
        cv2.circle(image, np.int32(nut).tolist(), 9, (110, 110, 110), cv2.FILLED, cv2.LINE_AA)
    if hand is not None:
        x, y = np.int32(hand).tolist()
        cv2.line(image, (WIDTH + 60, 220), (x + 60, y), (120, 95, 70), 40, cv2.LINE_AA)
        cv2.polylines(
            image,
            [np.array([[x - 8, y - 28], [x + 38, y - 28], [x + 38, y + 28], [x - 8, y + 28]])],
            False,
            (150, 150, 150),
            9,
        )
    return cv2.add(image, np.random.default_rng(seed).normal(0, 2, image.shape).astype(np.int8), dtype=cv2.CV_8U)


def start(seed):
    return np.random.default_rng(seed).uniform([420, 110], [540, 380])


def film(seed, end=TRAY, by=None, hidden=False, lost=False):
    """`by` is where the nut is put down on the way. A nut that is `lost` is gone half way, and the arm goes on."""
    rng = np.random.default_rng(seed + 1000)
    first, end = start(seed), end + rng.uniform(-8, 8, 2)
    way = [([first], first), ([(first + end) / 2], (first + end) / 2)]
    if by is not None:
        way[1:] = [([by], by), ([by], None), ([by], by)]
    last = [] if hidden else [end]
    steps = [([first], None), *way, ([] if lost else [end], end), *[([], end)] * hidden, (last, None)]
    return [picture(nuts, hand, 100 * seed + i) for i, (nuts, hand) in enumerate(steps)]


def run(seed, **options):
    return Run.from_images(film(seed, **options), f"run_{seed}")
