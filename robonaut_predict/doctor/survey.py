"""What was heard of a robot, live or in a bag."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.types import Array
from ..io.bags import Bag
from ..io.images import IMAGES
from ..io.messages import GRIPPERS, JOINT_STATE, POSES, TARGETS, TF, header_stamp
from ..io.selection import OWN_TOPICS
from ..io.topics import Topics

BAG_SECONDS = 20.0
"""Of a bag, so much is read whole. The gripper is followed to the end."""
GRIPPER_WORDS = re.compile(r"grip|finger|knuckle|jaw|suction|vacuum|drive_joint")
CLOCK, DESCRIPTION = "rosgraph_msgs/msg/Clock", "std_msgs/msg/String"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_HEADER_BYTES = 16


class Timing(NamedTuple):
    stamps: Array
    received: Array

    @property
    def rate(self) -> float:
        """Hz; zero for a single message."""
        return (len(self.received) - 1) / span if (span := float(np.ptp(self.received))) else 0.0

    @property
    def delay(self) -> float:
        """The usual seconds from a stamp to its receipt. Zero stamps have none."""
        return float(np.median(np.where(self.stamps, self.received - self.stamps, 0)))


class Survey(Topics):
    def __init__(self, bag: Path | None, decode: Callable[[bytes, str], Any]) -> None:
        super().__init__(bag or "the robot")
        self.bag, self._decode = bag, decode
        self._heard: dict[str, list[tuple[float, str, bytes]]] = defaultdict(list)
        # A bag does not show these.
        self.publishers: dict[str, int] = {}
        self.best_effort: set[str] = set()
        self.actions: dict[str, str] = {}
        """Their types by their names."""
        self.commands: list[str] = []
        """The PoseStamped topics that something subscribes to."""

    def wants(self, topic: str) -> bool:
        kind = self.types[topic]
        if kind in GRIPPERS:
            return kind == JOINT_STATE or bool(GRIPPER_WORDS.search(topic.lower()))
        if kind in IMAGES:  # a compressed copy is made only for a subscriber, at a cost to the driver
            return self.types.get(topic.rpartition("/")[0]) not in IMAGES and not OWN_TOPICS.search(topic)
        return kind in (TF, CAMERA_INFO, *POSES, *TARGETS) or (
            kind == DESCRIPTION and topic.endswith("robot_description")
        )

    def add(self, topic: str, received: float, raw: bytes) -> None:
        header_alone = self.counts[topic] and self.types[topic] in IMAGES
        self._heard[topic].append((received, topic, bytes(raw[:_HEADER_BYTES] if header_alone else raw)))
        self.counts[topic] += 1

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, bytes]]:
        return ((topic, received, raw) for received, topic, raw in heapq.merge(*(self._heard[t] for t in topics)))

    def decode(self, raw: bytes, kind: str) -> Any:
        return self._decode(raw, kind)

    def timing(self, topic: str) -> Timing:
        """Of a topic whose messages have a header."""
        return Timing(*np.array([(header_stamp(raw), received) for received, _, raw in self._heard[topic]]).T)

    def quality(self, topic: str) -> str:
        return "" if self.bag else ", best effort" if topic in self.best_effort else ", reliable"


def survey_bag(path: Path, also: Collection[str]) -> Survey:
    """`also` are topics that the user has named."""
    with Bag(path) as bag:
        survey = Survey(path, bag.decode)
        survey.types = bag.types
        wanted = [topic for topic in bag.topics(bag.types.values()) if survey.wants(topic) or topic.lstrip("/") in also]
        whole = [topic for topic in wanted if bag.types[topic] in GRIPPERS or topic.endswith("tf_static")]
        due = dict.fromkeys(whole, -np.inf)
        for topic, received, raw in bag.messages(whole):
            if received >= due[topic] or bag.types[topic] == TF or survey.counts[topic] < 200:
                survey.add(topic, received, raw)
                due[topic] = received + 0.1
        end = np.inf
        for topic, received, raw in bag.messages(rest := {*wanted} - {*whole}):
            if received > (end := min(end, received + BAG_SECONDS)):
                break
            survey.add(topic, received, raw)
        for topic in [topic for topic in rest if not survey.counts[topic]]:  # those that start late
            for _, received, raw in bag.messages([topic]):
                survey.add(topic, received, raw)
                if survey.counts[topic] == 200:
                    break
    return survey
