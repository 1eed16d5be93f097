"""Images in, targets out."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from ..core.errors import InputError, listing
from ..core.gripper import Grip
from ..core.options import WorldSettings
from ..io.locator_model import load_locator
from ..locator.locator import Locator
from ..locator.tracks import Located, ObjectState
from ..msg import NamedPoses, ObjectStates
from ..perception.appearance import encoder
from ..perception.feed import Request
from ..report.located import located_picture
from .support import conversions, qos
from .support.base import BaseNode, run_node
from .support.camera import Camera
from .support.inputs import RobotInputs
from .support.parameters import LocatorParameters


class ObjectLocator(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("object_locator", **options)
        parameters = self.settings(LocatorParameters)
        if not parameters.objects:
            raise InputError("the parameter 'objects' is required; `robonaut-predict objects learn` makes the file")
        encoder.load()
        model = load_locator(Path(parameters.objects).expanduser())
        if (frame := self.settings(WorldSettings).fixed_frame.lstrip("/")) not in ("", model.frame):
            raise InputError(f"{parameters.objects} was calibrated in '{model.frame}', and fixed_frame is '{frame}'")
        self._locator, self._camera = Locator(model, parameters.finger_length), Camera(self)
        self._inputs, self._grip = RobotInputs(self, None, strict=False), Grip()
        self._inputs.world.frame = model.frame
        self._targets = self.create_publisher(NamedPoses, "targets", qos.EVENTS)
        self._states = self.create_publisher(ObjectStates, "locator/states", qos.STATE)
        self._overlay = self.create_publisher(Image, "locator/overlay", qos.STATE)
        self._stamp = 0.0
        self.every(1 / parameters.locate_rate, self._locate)

    def problems(self) -> Iterator[tuple[object, str]]:
        yield from super().problems()
        if self._locator.problem and self._camera.watchdog.fresh:
            yield "image", self._locator.problem
        elif self._stamp and (
            lost := [name for name, found in self._locator.objects().items() if found.state == ObjectState.UNCERTAIN]
        ):
            yield "lost", f"cannot find {listing(lost)}"

    def _locate(self) -> None:
        self._follow_hand()
        self._camera.poll()
        feed = self._camera.feed
        if not self._camera.watchdog.fresh:
            self._publish(self._locator.blind(self._camera.watchdog.silence))
        elif feed.newest != self._stamp:
            try:
                self._stamp, image = feed.image(Request(feed.newest, 0))
            except InputError as error:
                self._publish(self._locator.blind(str(error)))
                return
            self._publish(self._locator.see(self._stamp, image))
            if self._overlay.get_subscription_count():
                self._overlay.publish(conversions.image(located_picture(self._locator, image), self._stamp))

    def _follow_hand(self) -> None:
        poses, state = [pose for _, pose in self._inputs.update()], self._inputs.state
        closed = not state.gripper.problem and self._grip.update(state.gripper.opening)
        self._locator.move_hand(np.reshape(poses, (-1, 7)) if state.arm.watchdog.fresh else None, closed)

    def _publish(self, objects: dict[str, Located]) -> None:
        """On the arm's clock if there is one, since the executor compares the two, and these objects are at rest."""
        arm = self._inputs.state.arm.watchdog
        stamp, frame = arm.stamp if arm.fresh and arm.stamp else self._stamp, self._locator.model.frame
        message = conversions.named_poses(
            {name: found.pose for name, found in objects.items() if found.known}, stamp, frame
        )
        message.removed = [name for name, found in objects.items() if found.gone and np.isfinite(found.pose[0])]
        self._targets.publish(message)
        states = [getattr(ObjectStates, found.state.name) for found in objects.values()]
        self._states.publish(ObjectStates(header=message.header, names=list(objects), states=states))


def main() -> int:
    return run_node(ObjectLocator)
