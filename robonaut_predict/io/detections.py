"""Targets from the standard messages that detectors publish. `vision_msgs` is known by its fields, and not imported."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.identities import Seen, Unlabelled
from ..core.targets import MAX_TARGETS
from ..core.types import Array
from ..core.world import World

POSE_ARRAY, MARKER_ARRAY = "geometry_msgs/msg/PoseArray", "visualization_msgs/msg/MarkerArray"
DETECTIONS = "vision_msgs/msg/Detection3DArray", "vision_msgs/msg/Detection2DArray"
_DELETE, _DELETE_ALL = 2, 3
_SHAPES, _TEXT = (0, 1, 2, 3, 10), 9
"""The types of marker that stand for one object: arrow, cube, sphere, cylinder and mesh."""

Batch = tuple[Any, Seen, list[str], bool]
"""A header, the objects that were seen in its frame, the labels of those that are gone, and whether the
objects last until they are removed."""


def pose_array(pose: Any) -> Array:
    p, q = pose.position, pose.orientation
    return np.array([p.x, p.y, p.z, q.x, q.y, q.z, q.w])


def detected(kind: str, message: Any, world: World) -> Iterator[Batch]:
    if kind == MARKER_ARRAY:
        yield from _markers(message.markers, world)
    elif kind == POSE_ARRAY:
        yield (
            message.header,
            {Unlabelled("", row): pose_array(pose) for row, pose in enumerate(message.poses)},
            [],
            False,
        )
    else:
        header = message.header if message.header.frame_id or not message.detections else message.detections[0].header
        yield header, dict(_detections(message.detections, world)), [], False


def _detections(detections: list[Any], world: World) -> Iterator[tuple[Any, Array]]:
    """An id is the label, unless it is a tracker's number: then the class is."""
    ids = Counter(getattr(detection, "id", "") for detection in detections)  # ROS 1 has none
    for row, detection in enumerate(detections):
        best = max(detection.results, key=_score, default=None)
        group = "" if best is None else best.hypothesis.class_id if hasattr(best, "hypothesis") else str(best.id)
        places = [] if best is None else [best.pose.pose]
        places += [detection.bbox.center] if hasattr(detection.bbox, "size") else []
        pose = next((pose for pose in map(pose_array, places) if pose[:3].any()), None)
        name = getattr(detection, "id", "")
        if pose is None:
            world.drop("detections without a place in space; a box in an image is none")
        elif name and ids[name] == 1 and (name in world.targets.kinds or not (group and name.isdigit())):
            yield name, pose
        else:
            yield Unlabelled(group, row), pose


def _score(result: Any) -> float:
    return getattr(result, "hypothesis", result).score


def _markers(markers: list[Any], world: World) -> Iterator[Batch]:
    """A marker's label is its text, or else its namespace and id, as in `mug` and `mug_1`."""
    shown, before, batches = world.markers, set(world.markers.values()), dict[str, tuple[Any, dict[str, Array]]]()
    captions = {marker.id: marker.text for marker in markers if marker.type == _TEXT}
    for marker in markers:
        if marker.action == _DELETE_ALL:
            for key in [key for key in shown if marker.ns in ("", key[0])]:
                del shown[key]
        elif marker.action == _DELETE:
            shown.pop((marker.ns, marker.id), None)
        elif marker.type in _SHAPES and not len(marker.points):
            listed = [name for name in (captions.get(marker.id), marker.ns) if name in world.targets.kinds]
            numbered = f"{marker.ns or 'marker'}_{marker.id}" if marker.id or not marker.ns else marker.ns
            poses = batches.setdefault(marker.header.frame_id, (marker.header, {}))[1]
            label = next((name for name in (marker.text, *listed) if name and name not in poses), numbered)
            shown[marker.ns, marker.id], poses[label] = label, pose_array(marker.pose)
        elif marker.type != _TEXT:
            world.drop("markers that are lines or lists, and no single object")
    for key in list(shown)[: -4 * MAX_TARGETS]:
        del shown[key]
    if markers:
        yield markers[0].header, {}, sorted(before - set(shown.values())), True
    for header, poses in batches.values():
        yield header, poses, [], not any(marker.lifetime.sec or marker.lifetime.nanosec for marker in markers)
