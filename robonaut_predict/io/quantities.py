"""A file's columns, in whatever units and form of rotation, as seconds and poses."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ..core import geometry
from ..core.errors import InputError, listing
from ..core.types import Array
from .column_names import METRES, RADIANS, SECONDS
from .header import EULER, HOMOGENEOUS, MATRIX, POSITION, QUATERNION, ROTATION_VECTOR

_UNIX = 1e9, 4e9
"""Seconds since 1970, from 2001 to 2096."""


class Quantities:
    def __init__(self, values: Mapping[str, Array], units: Mapping[str, str]) -> None:
        """Both are by the columns' roles."""
        self._values, self._units = values, units

    def times(self, role: str) -> Array:
        """A unit such as "50 Hz" makes it a count of frames. Without a unit, a Unix time shows its own by its size."""
        values, unit = self._values[role], self._units.get(role, "")
        if (rate := re.fullmatch(r"(\d+\.?\d*) ?(hz|fps)", unit)) and float(rate[1]):
            return values / float(rate[1])
        if role == "t" and "nsec" in self._values:
            fractions = self._values["nsec"] * self._scale(["nsec"], SECONDS, 1e-9)
            whole = np.nan_to_num(np.abs(fractions - values)).max(initial=0) <= 1  # the same time, in another unit
            return fractions if whole else values + fractions
        usual = np.median(values[values > 0]) if (values > 0).any() else 0
        unix = next((scale for scale in (1e-3, 1e-6, 1e-9) if _UNIX[0] < usual * scale < _UNIX[1]), 1)
        return values * self._scale([role], SECONDS, unix)

    def lengths(self, roles: Sequence[str]) -> Array:
        return self.stacked(roles) * self._scale(roles, METRES, 1)

    def stacked(self, roles: Sequence[str]) -> Array:
        return np.column_stack([self._values[role] for role in roles])

    def poses(self) -> Array:
        """(N, 7)."""
        if HOMOGENEOUS[0] not in self._values:
            positions = self.lengths(POSITION)
            return np.c_[positions, self._quaternions(len(positions))]
        matrices = self.stacked(HOMOGENEOUS).reshape(-1, 4, 4)
        if np.nansum(np.abs(matrices[:, 3, :3])) > np.nansum(np.abs(matrices[:, :3, 3])):  # stored column by column
            matrices = matrices.swapaxes(1, 2)
        return np.c_[matrices[:, :3, 3] * self._scale(POSITION, METRES, 1), _from_matrices(matrices[:, :3, :3])]

    def _quaternions(self, rows: int) -> Array:
        if QUATERNION[0] in self._values:
            return self.stacked(QUATERNION)
        if ROTATION_VECTOR[0] in self._values:
            return geometry.from_rotation_vector(self._angles(ROTATION_VECTOR))
        if EULER[0] in self._values:
            roll, pitch, yaw = geometry.from_rotation_vector(self._angles(EULER).T[..., None] * np.eye(3)[:, None])
            return geometry.multiply(yaw, geometry.multiply(pitch, roll))
        if MATRIX[0] in self._values:
            return _from_matrices(self.stacked(MATRIX).reshape(-1, 3, 3))
        return np.full((rows, 4), np.nan)

    def _angles(self, roles: Sequence[str]) -> Array:
        """Without a unit, they are degrees if they go beyond a whole turn in radians."""
        angles = self.stacked(roles)
        beyond = (np.abs(angles) > 2 * np.pi + 0.1).any(1).sum() > len(angles) // 100
        return angles * self._scale(roles, RADIANS, RADIANS["deg"] if beyond else 1)

    def _scale(self, roles: Sequence[str], known: Mapping[str, float], otherwise: float) -> Array:
        """For each role. A unit that is stated on one axis alone counts for all."""
        units = [self._units.get(role, "") for role in roles]
        if unknown := [(role, unit) for role, unit in zip(roles, units) if unit and unit not in known]:
            usual = listing({scale: name for name, scale in reversed(list(known.items()))}.values())
            raise InputError(
                "the unit of {} is '{}', and not one of {}; --columns can set it".format(*unknown[0], usual)
            )
        first = next((known[unit] for unit in units if unit), otherwise)
        return np.array([known.get(unit, first) for unit in units])


def _from_matrices(matrices: Array) -> Array:
    from scipy.spatial.transform import Rotation

    known = np.isfinite(matrices).all((1, 2)) & matrices.any((1, 2))
    rigid = known.copy()
    rigid[known] = np.abs(np.linalg.det(matrices[known]) - 1) < 0.05
    if rigid.sum() < 0.9 * known.sum():
        raise InputError("the columns that look like a matrix hold no rotation; say which is which with --columns")
    quaternions = np.full((len(matrices), 4), np.nan)
    if rigid.any():
        quaternions[rigid] = Rotation.from_matrix(matrices[rigid]).as_quat()
    return quaternions
