"""What is on an object's top, which tells apart the turns that its footprint cannot."""

from __future__ import annotations

import cv2
import numpy as np

from ..core import geometry
from ..core.types import Array
from .camera import Camera
from .shapes import Shape

_GRID = np.stack(np.meshgrid(*[np.linspace(-0.35, 0.35, 12)] * 2), -1).reshape(-1, 2)
"""In shares of the length and the width."""
MIN_CONTRAST, MIN_LEAD = 15, 0.5
"""Grey levels of deviation, and the correlation by which one turn must beat the others."""


def face(image: Array, camera: Camera, shape: Shape, centre: Array, turn: float) -> Array:
    """The (N, 3) colours of the top, if the object lies so."""
    pose = geometry.make_pose((*centre, camera.table + shape.height), (0, 0, turn))
    points = pose[:3] + np.c_[_GRID * shape.size, np.zeros(len(_GRID))] @ geometry.matrix(pose[3:]).T
    return cv2.remap(image, camera.pixels(points).astype(np.float32)[None], None, cv2.INTER_LINEAR)[0].astype(float)


def likeliest(taught: Array, faces: list[Array]) -> int:
    """The index of the face that is plainly the taught one; 0 if none is."""
    taught, *faces = (colours - colours.mean(0) for colours in (taught, *faces))
    if len(faces) < 2 or taught.std() < MIN_CONTRAST:
        return 0
    alike = np.array([(taught * each).mean() / (taught.std() * each.std() + 1e-9) for each in faces])
    second, best = np.sort(alike)[-2:]
    return int(alike.argmax()) if best > max(second, 0) + MIN_LEAD else 0
