"""The paper's feature vectors, chosen by name."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...core import geometry
from ...core.errors import InputError, listing
from ...core.types import Array

_POSITION, _ORIENTATION = ("x", "y", "z"), ("roll", "pitch", "yaw")
_SETS = {"position": _POSITION, "orientation": _ORIENTATION, "y-yaw": ("y", "yaw"), "both": ("y", "yaw", "distance")}
_SINGLE = (*_POSITION, *_ORIENTATION, "distance", "raw-distance", "angle")


@dataclass(frozen=True, eq=False)
class Features:
    """Each feature is scaled to the 0 to 1 of the training data, except `raw-distance`."""

    names: list[str]
    centre: Array
    """(3,) roll, pitch and yaw, about which the angles wrap: far from where the data lie."""
    low: Array
    span: Array

    @property
    def oriented(self) -> bool:
        return bool({*_ORIENTATION, "angle"} & set(self.names))

    def __call__(self, poses: Array, grasps: Array) -> Array:
        """(..., 7) poses and (..., K, 7) grasps to (..., D)."""
        return (np.concatenate(self._columns(poses, grasps), -1) - self.low) / self.span

    def _columns(self, poses: Array, grasps: Array) -> list[Array]:
        columns = []
        for name in self.names:
            if name in _POSITION:
                columns.append(poses[..., _POSITION.index(name), None])
            elif name in _ORIENTATION:
                angles = (geometry.euler(poses[..., 3:]) - self.centre + np.pi) % (2 * np.pi)
                columns.append(angles[..., _ORIENTATION.index(name), None])
            else:
                columns.append((geometry.angle if name == "angle" else geometry.distance)(poses[..., None, :], grasps))
        return columns


def fit_features(choice: str, oriented: bool, poses: Array, grasps: Array) -> Features:
    """The features named in `choice`, scaled to (N, 7) poses and their (N, K, 7) grasps."""
    choice = choice.lower().replace("_", "-").replace("auto", "distance,angle" if oriented else "distance")
    names = list(dict.fromkeys(name for word in choice.replace(",", " ").split() for name in _SETS.get(word, [word])))
    if not names or set(names) - set(_SINGLE):
        raise InputError(f"features is '{choice}'; choose from {listing([*_SINGLE, *_SETS], 20)}")
    centre = np.angle(np.exp(1j * geometry.euler(poses[:, 3:])).mean(0))
    features = Features(names, centre, np.zeros(0), np.ones(0))
    if features.oriented and not oriented:
        raise InputError(f"the features '{choice}' need orientation, but some tracks have no qx, qy, qz, qw")
    columns = features._columns(poses, grasps)
    raw = np.concatenate([np.full(column.shape[1], name == "raw-distance") for name, column in zip(names, columns)])
    values = np.hstack(columns)
    return replace(
        features, low=np.where(raw, 0, values.min(0)), span=np.where(raw, 1, np.maximum(np.ptp(values, axis=0), 0.01))
    )
