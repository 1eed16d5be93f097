"""The running camera, and the guided step that calibrates it by touch."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ..core.errors import InputError, Refused
from ..core.options import BagTopics, WorldSettings
from ..core.types import Array
from ..doctor.camera import calibration, cameras, no_camera
from ..doctor.hand import find_hand
from ..io.images import from_message
from ..locator.camera import MIN_TOUCHES, Camera, calibrate
from ..locator.model import Finder
from ..nodes.support.client import Client, ros
from ..nodes.support.listening import HandListener, listen
from ..perception.pointed.scene import PointScene
from .arguments import settings_from
from .keys import serve

MAX_ERROR = 0.02
"""Metres, for the median place."""


class LiveCamera:
    def __init__(self, client: Client, settings: WorldSettings, topics: BagTopics) -> None:
        survey = listen(client, 3, [topics.pose_topic.lstrip("/"), topics.image_topic.lstrip("/")])
        self.client, self.hand = client, find_hand(survey, settings, topics)
        if not (found := cameras(survey, topics.image_topic, self.hand)):
            raise InputError(no_camera(survey))
        self.topic, self.frame = found[0], self.hand.settings.fixed_frame
        self.lens = calibration(survey, self.topic, self.hand)

    def image(self) -> Array:
        """One that is taken from now on."""
        for seconds in (0.6, 3):
            if (survey := listen(self.client, seconds, [self.topic.lstrip("/")])).counts[self.topic]:
                return from_message(survey.first(self.topic))
        raise InputError(f"no image came on {self.topic}")


@contextmanager
def live_camera(arguments: Namespace) -> Iterator[LiveCamera]:
    with ros():
        yield LiveCamera(
            Client("objects"), settings_from(arguments, WorldSettings), settings_from(arguments, BagTopics)
        )


class _Touches:
    """The camera looks at an object, and then the hand goes to it."""

    def __init__(self, live: LiveCamera, scene: PointScene, finder: Finder, name: str) -> None:
        self._live, self._finder, self._name, self._hand = live, finder, name, HandListener(live.client, live.hand)
        self._index = list(scene.objects).index(name)
        self._size = finder.pointed_at(scene, name).size
        self._pixels: list[Array] = []
        self.points: list[Array] = []

    def prompt(self) -> str:
        if len(self._pixels) > len(self.points):
            return f"Take the hand to where it would grasp the middle of {self._name}, and press the key."
        done = " Or press q to finish." * (len(self.points) >= MIN_TOUCHES)
        return f"Put {self._name} at a new place ({len(self.points) + 1}), clear the view, and press the key.{done}"

    def next(self) -> str:
        if len(self._pixels) == len(self.points):
            self._pixels.append(self._look())
            return self.prompt()
        self.points.append(self._hand.resting_pose()[:3])
        try:
            return f"{_errors(self.calibrated()[1])} {self.prompt()}"
        except InputError:
            return self.prompt()

    def undo(self) -> str:
        del (self._pixels if len(self._pixels) > len(self.points) else self.points)[-1:]
        del self._pixels[len(self.points) :]
        return self.prompt()

    def calibrated(self) -> tuple[Camera, Array]:
        pixels = np.array(self._pixels[: len(self.points)])
        return calibrate(pixels, np.array(self.points), self._finder.view.size, self._live.lens)

    def _look(self) -> Array:
        try:
            blobs = self._finder.blobs(self._finder.view.normalise(self._live.image()))[self._index]
        except InputError as error:
            raise Refused(str(error)) from None
        if len(whole := [blob for blob in blobs if 0.7 < blob.size / self._size < 1.4]) != 1:
            raise Refused(
                f"the camera sees {len(whole)} things like {self._name}; clear the view, and take its twins away"
            )
        return whole[0].place


def by_touch(live: LiveCamera, scene: PointScene, finder: Finder, name: str, height: float, keys: str) -> Camera:
    touches = _Touches(live, scene, finder, name)
    print(f"Calibrating by touch, at {MIN_TOUCHES} places or more, all over the table. {touches.prompt()}")
    serve(live.client, {"next": ("space", touches.next), "undo": ("u", touches.undo)}, keys)
    camera, errors = touches.calibrated()
    if np.median(errors) > MAX_ERROR:
        raise InputError(f"{_errors(errors)} That is too much; the hand must go to the object's middle each time")
    print(_errors(errors))
    return replace(camera, table=float(np.median(np.array(touches.points)[:, 2])) - height / 2)


def _errors(errors: Array) -> str:
    return (
        f"A place that is left out is off by {1000 * np.median(errors):.1f} mm as a rule, and by "
        f"{1000 * errors.max():.1f} mm at place {errors.argmax() + 1}."
    )
