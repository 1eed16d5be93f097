"""What the demo leaves behind: a bag, an animation and a report."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import cv2
from geometry_msgs.msg import PoseStamped
from PIL import Image as Picture
from rosbags.rosbag2 import StoragePlugin, Writer
from sensor_msgs.msg import Image, JointState

from ..io import messages
from ..io.bags import typestore
from ..io.files import write_whole
from ..io.images import COMPRESSED_IMAGE, from_message
from ..io.messages import KEYFRAME_EVENT
from ..msg import KeyframeEvent, NamedPoses
from ..nodes.support import conversions, qos
from ..nodes.support.demo_runner import DemoRunner
from ..perception.images import pack
from ..report.page import Page
from ..report.pictures import label
from ..report.skill_page import add_states
from ..skill.model import Skill
from .scenarios import ScenarioResult

_TOPICS = {
    "/ee_pose": (PoseStamped, messages.POSE_STAMPED),
    "/targets": (NamedPoses, messages.NAMED_POSES),
    "/gripper": (JointState, messages.JOINT_STATE),
    "/keyframe_events": (KeyframeEvent, KEYFRAME_EVENT),
}


class BagRecorder(ExitStack):
    """Writes the input topics to an MCAP bag, with the images as JPEG, and keeps some frames for an animation."""

    def __init__(self, runner: DemoRunner, now: Callable[[], float], caption: Callable[[], str]) -> None:
        super().__init__()
        self._now, self._caption, self._images = now, caption, 0
        self._frames: list[Picture.Image] = []
        self._bag = self.enter_context(Writer(runner.out / "bag", version=8, storage_plugin=StoragePlugin.MCAP))
        for topic, (kind, name) in _TOPICS.items():
            write = partial(self._write, self._bag.add_connection(topic, name, typestore=typestore()))
            self.callback(
                runner.destroy_subscription, runner.create_subscription(kind, topic, write, qos.EVENTS, raw=True)
            )
        self._camera = self._bag.add_connection("/image", COMPRESSED_IMAGE, typestore=typestore())
        self.callback(
            runner.destroy_subscription, runner.create_subscription(Image, "image", self._film, qos.images(True))
        )

    def animation(self) -> bytes:
        """A GIF at three times the speed. One small palette for all frames keeps the file small."""
        strip = Picture.new("RGB", (self._frames[0].width, self._frames[0].height * 6))
        for i in range(6):
            strip.paste(self._frames[i * len(self._frames) // 6], (0, i * self._frames[0].height))
        palette = strip.quantize(32, method=2)
        first, *rest = (frame.quantize(palette=palette, dither=0) for frame in self._frames)
        first.save(gif := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=200, loop=0)
        return gif.getvalue()

    def _write(self, connection: Any, raw: bytes) -> None:
        self._bag.write(connection, round(self._now() * 1e9), raw)

    def _film(self, message: Image) -> None:
        image = from_message(message)
        self._write(self._camera, conversions.serialized_jpeg(pack(image), message.header))
        self._images += 1
        if self._images % 3 == 0:
            small = cv2.resize(image, (360, 270), interpolation=cv2.INTER_AREA)
            small = cv2.convertScaleAbs(small, alpha=150 / float(cv2.mean(small[-40:, 120:240])[1]))  # no flicker
            label(small, self._caption(), (6, 262), 0.45)
            self._frames.append(Picture.fromarray(small[..., ::-1]))


def write_report(
    runner: DemoRunner, skills: Sequence[Skill], results: Sequence[ScenarioResult], animation: bytes
) -> None:
    write_whole(runner.out / "demo.gif", animation)
    page = Page("robonaut_predict demo")
    page.text("Everything here is simulated: the operator, the teacher, the table and the camera. The nodes are real.")
    page.wide_picture(animation, "gif", "The scenarios as the overhead camera saw them")
    for result in results:
        page.heading(result.scenario.title)
        page.text(
            f"The monitor's verdict on {result.scenario.skill}: {result.verdict}: {result.reason}. In the "
            f"simulator's own state, it {'worked' if result.worked else 'failed'}."
        )
        page.wide_picture(pack(result.overlay), "jpeg", "What was seen, beside what was taught")
    for skill in skills:
        page.heading(f"What was learned: {skill.name}")
        add_states(page, skill)
    page.heading("What happened")
    page.table([["In order"], *([line] for line in runner.log)])
    write_whole(runner.out / "report.html", str(page))
