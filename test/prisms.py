"""Draws blocks on a grainy table, as a tilted camera sees them."""

import cv2
import numpy as np

from robonaut_predict.core import geometry
from robonaut_predict.locator.camera import Camera
from robonaut_predict.perception.pointed.scene import PointScene

LENS = np.array([[620, 0, 319.5], [0, 620, 239.5], [0, 0, 1]])
CAMERA = Camera((640, 480), LENS, np.zeros(5), geometry.make_pose((0.5, -0.25, 0.7), (np.pi + 0.35, 0, 0)))
SIZES = {"left": (0.05, 0.03, 0.03), "right": (0.05, 0.03, 0.03), "carton": (0.1, 0.06, 0.05)}
HEIGHTS = {name: size[2] for name, size in SIZES.items()}
START = {"left": (0.35, -0.05, 0.2), "right": (0.45, -0.08, -0.3), "carton": (0.62, 0.08, 0.5)}
"""Two twins of dark plastic, and a printed carton: x, y and turn."""
HOME = np.array([0.5, 0.45, 0.3])
_RNG = np.random.default_rng(0)
_GRAIN = cv2.resize(_RNG.normal(0, 5, (120, 16)), (640, 480)) + cv2.GaussianBlur(
    _RNG.normal(0, 40, (480, 640)), (0, 0), 2
)
_TABLE = np.array([120, 150, 180]) + _GRAIN[..., None]


def corners(size, place, z=0.0):
    """The foot's four, then the top's."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size[:2] / 2
    own = np.array([(*corner, level) for level in (0, size[2]) for corner in square])
    return own @ geometry.matrix(geometry.from_rotation_vector(np.array([0, 0, place[2]]))).T + (*place[:2], z)


def _fill(image, points, colour):
    outline = cv2.convexHull((16 * CAMERA.pixels(points)).round().astype(np.int32))
    cv2.fillConvexPoly(image, outline, colour, cv2.LINE_AA, 4)


def picture(places, hand=HOME, lifted=None):
    """`lifted` has the height of the foot of those that are not on the table. Further names are twins."""
    image, lifted = _TABLE.clip(0, 255).astype(np.uint8), lifted or {}
    for name in sorted(places, key=lambda name: lifted.get(name, 0)):
        size = np.array(SIZES.get(name, SIZES["left"]))
        points = corners(size, places[name], lifted.get(name, 0))
        _fill(image, points, (150, 90, 30) if name == "carton" else (35, 35, 35))
        _fill(image, points[4:], (190, 120, 40) if name == "carton" else (55, 55, 55))
        if name == "carton":
            _fill(image, corners(size * (0.6, 0.5, 1), places[name])[[5, 6, 7]], (240, 240, 240))
    _fill(image, corners(np.array([0.1, 0.05, 0.12]), (*hand[:2], 0), hand[2] + 0.01), (235, 235, 235))
    return cv2.add(image, _RNG.normal(0, 2, image.shape).astype(np.int8), dtype=cv2.CV_8U)


def scene():
    tops = {name: corners(np.array(SIZES[name]), place)[4:] for name, place in START.items()}
    points = {name: CAMERA.pixels((0.5 * top.mean(0) + 0.5 * top[0])[None])[0] for name, top in tops.items()}
    return PointScene(picture(START), {name: tuple(point.round()) for name, point in points.items()})
