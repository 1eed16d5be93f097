"""Where the camera is, and so which point of the table each pixel shows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.types import Array

MIN_TOUCHES = 5
MIN_SPREAD = 0.03
"""Metres: the deviation of the touched points across their narrowest direction."""
_FOCAL_LENGTHS = np.geomspace(0.4, 3, 41)
"""In image widths: from a view of 100 degrees to one of 20."""


@dataclass(frozen=True, eq=False)
class Camera:
    size: tuple[int, ...]
    """The width and height of the images that the other fields are for."""
    matrix: Array
    """(3, 3), CameraInfo's K."""
    distortion: Array
    """CameraInfo's D, in the plumb-bob or the rational model."""
    pose: Array
    """(7,) of the optical frame, in the fixed frame."""
    table: float = 0.0
    """The table's z in the fixed frame."""

    def at_size(self, size: tuple[int, ...]) -> Camera:
        if abs(size[0] * self.size[1] / (size[1] * self.size[0]) - 1) > 0.01:
            raise InputError("the camera was calibrated at {}x{}, and the image is {}x{}".format(*self.size, *size))
        scale = size[0] / self.size[0]
        resize = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
        return replace(self, size=size, matrix=resize @ self.matrix)

    def points(self, pixels: Array, height: Array | float) -> Array:
        """The (N, 3) points that (N, 2) pixels show at this height above the table; NaN for one that shows none."""
        flat = cv2.undistortPoints(np.array(pixels, float)[:, None], self.matrix, self.distortion)[:, 0]
        rays = np.c_[flat, np.ones(len(flat))] @ geometry.matrix(self.pose[3:]).T
        steps = (self.table + height - self.pose[2]) / np.minimum(rays[:, 2], -1e-9)
        return self.pose[:3] + np.where((rays[:, 2] < -0.05) & (steps > 0), steps, np.nan)[:, None] * rays

    def pixels(self, points: Array) -> Array:
        """Of (N, 3) points."""
        seen = (points - self.pose[:3]) @ geometry.matrix(self.pose[3:])
        return cv2.projectPoints(seen, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0][:, 0]


def calibrate(pixels: Array, points: Array, size: tuple[int, ...], lens: Camera | None = None) -> tuple[Camera, Array]:
    """From (N, 2) pixels and the (N, 3) points that were touched at them. Of `lens`, the pose is not used.

    Also gives each point's error in metres, as the other points alone would have placed it.
    """
    if len(points) < MIN_TOUCHES:
        raise InputError(f"{len(points)} places are too few: it takes {MIN_TOUCHES} or more")
    if np.linalg.eigvalsh(np.cov(points[:, :2].T))[0] < MIN_SPREAD**2:
        raise InputError("the places lie along a line, or close together: spread them over the table")
    errors = []
    for left_out, others in enumerate(~np.eye(len(points), dtype=bool)):
        placed = _fit(pixels[others], points[others], size, lens).points(pixels[[left_out]], points[left_out, 2])
        errors.append(geometry.distance(placed[0], points[left_out]))
    return _fit(pixels, points, size, lens), np.nan_to_num(errors, nan=np.inf)


def _fit(pixels: Array, points: Array, size: tuple[int, ...], lens: Camera | None) -> Camera:
    """A plane says little of the focal length of a camera that looks straight down. Then a usual one is taken."""
    centre = (np.array(size) - 1) / 2
    lenses = [
        Camera(size, np.array([[f, 0, centre[0]], [0, f, centre[1]], [0, 0, 1]]), np.zeros(5), geometry.IDENTITY)
        for f in _FOCAL_LENGTHS * size[0]
    ]
    cameras = [_placed(each, pixels, points) for each in ([lens.at_size(size)] if lens else lenses)]
    misses = np.array([((camera.pixels(points) - pixels) ** 2).sum() for camera in cameras])
    unusual = np.log(np.array([camera.matrix[0, 0] for camera in cameras]) / size[0]) ** 2
    return cameras[int(np.argmin(misses / 2**2 + unusual / 0.4**2))]


def _placed(lens: Camera, pixels: Array, points: Array) -> Camera:
    given = np.ascontiguousarray(points, float), np.ascontiguousarray(pixels, float), lens.matrix, lens.distortion
    turn, shift = cv2.solvePnPRefineLM(*given, *cv2.solvePnP(*given, flags=cv2.SOLVEPNP_SQPNP)[1:])
    return replace(lens, pose=geometry.invert(geometry.make_pose(shift.ravel(), turn.ravel())), table=0.0)
