"""Listens to a running robot, for `doctor` and `targets`. It publishes nothing, and calls nothing."""

from __future__ import annotations

import time
from collections.abc import Collection
from contextlib import suppress

import numpy as np
from rclpy.node import Node

from ...core import geometry
from ...core.errors import Refused
from ...core.types import Array
from ...core.world import World
from ...doctor.hand import Hand
from ...doctor.survey import Survey
from ...io.images import IMAGES
from ...io.messages import POSE_STAMPED, TF, TF_STATIC, deliver
from . import qos
from .inbox import Inbox, decode, message_class

_FEEDBACK, _DISCOVERY = "/_action/feedback", 5.0
AVERAGED, STILL = 0.3, 0.005
"""Seconds of poses, and metres that a hand at rest may move in them."""


def listen(node: Node, seconds: float, also: Collection[str]) -> Survey:
    """`also` are topics that the user has named."""
    survey, inboxes = Survey(None, decode), dict[str, Inbox]()
    began, due = time.monotonic(), 0.0
    end = began + seconds
    while (now := time.monotonic()) < end:
        if not survey.counts.total():  # discovery may take seconds on a busy computer
            end = min(now, began + _DISCOVERY) + seconds
        if now > due:
            due = now + 0.2
            _look_around(node, survey, inboxes, also)
        for topic, inbox in inboxes.items():
            for raw, info in inbox.drain():
                survey.add(topic, info["received_timestamp"] / 1e9 or time.time(), raw)
        time.sleep(0.01)
    for inbox in inboxes.values():
        node.destroy_subscription(inbox.subscription)
    return survey


def _look_around(node: Node, survey: Survey, inboxes: dict[str, Inbox], also: Collection[str]) -> None:
    offers, survey.commands = {}, []
    for topic, kinds in node.get_topic_names_and_types():
        if publishers := node.get_publishers_info_by_topic(topic):
            kind = publishers[0].topic_type
            if topic.endswith(_FEEDBACK):
                survey.actions[topic.removesuffix(_FEEDBACK)] = kind.removesuffix("_FeedbackMessage")
            elif "/_action/" not in topic:
                survey.types.setdefault(topic, kind)
                survey.publishers[topic] = len(publishers)
                offers[topic] = [publisher.qos_profile for publisher in publishers]
        if POSE_STAMPED in kinds and node.count_subscribers(topic) > (topic in inboxes):
            survey.commands.append(topic)
    for topic, offered in offers.items():
        if not qos.all_reliable(offered):
            survey.best_effort.add(topic)
        if topic not in inboxes and (survey.wants(topic) or topic.lstrip("/") in also):
            usual = qos.images(qos.all_reliable(offered)) if survey.types[topic] in IMAGES else qos.STREAM
            with suppress(ImportError):  # the topic is then reported as silent
                inboxes[topic] = Inbox(node, message_class(survey.types[topic]), topic, qos.latched_or(usual)(offered))


class HandListener:
    def __init__(self, node: Node, hand: Hand) -> None:
        self._world, self._name = World(hand.settings), hand.topic or hand.settings.ee_frame
        self._inboxes = [
            (kind, Inbox(node, message_class(TF), topic, qos.LATCHED))
            if kind == TF_STATIC
            else (kind, Inbox(node, message_class(kind), topic, qos.STREAM))
            for topic, kind in hand.kinds.items()
        ]

    def resting_pose(self) -> Array:
        """The mean of those that come next. Raises Refused if none does, or if the hand moves."""
        self._poll()
        self._world.take()
        for _ in range(5):
            time.sleep(AVERAGED)
            self._poll()
            if len(self._world.stamps) > 1:
                break
        poses = self._world.take()[1]
        poses = poses[geometry.tracked(poses)]
        if len(poses) < 2:
            raise Refused(f"no pose of {self._name} came")
        first, second = (half[:, :3].mean(0) for half in np.array_split(poses, 2))
        if geometry.distance(first, second) > STILL / 2:
            raise Refused("the hand is moving; hold it still")
        return geometry.mean(np.c_[poses[:, :3], geometry.unit(poses[:, 3:])])

    def _poll(self) -> None:
        for kind, inbox in self._inboxes:
            for raw, _ in inbox.drain():
                deliver(self._world, kind, raw, time.time(), decode)
