"""The simulated tabletop as a robot: takes commands, and gives poses, images and the clock."""

from __future__ import annotations

from typing import Any

from control_msgs.action import GripperCommand
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from tf2_msgs.msg import TFMessage

from ..core import geometry
from ..msg import NamedPoses
from ..sim.scene import FINGER_TRAVEL, TARGETS
from ..sim.tabletop import Tabletop
from ..sim.trials import TICK, Disturbance
from .support import conversions, qos
from .support.base import BaseNode, run_node
from .support.markers import Canvas
from .support.parameters import LayoutParameters, SimulatorParameters

FRAME = "world"
TAG_EVERY = 4


class Simulator(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("simulator", **options)
        self._options = parameters = self.settings(SimulatorParameters, changeable=True)
        self.table, self._ticks = Tabletop(parameters.seed), 0
        self._disturbance = Disturbance(
            self.table, self.settings(LayoutParameters, changeable=True).disturbed_skill, ""
        )
        self.table.look()
        self._tool = geometry.make_pose((0, 0, -parameters.tool_offset))
        self._grips: list[tuple[float, Future]] = []
        self._clock_publisher = self.create_publisher(Clock, "/clock", qos.STATE)
        self._poses = self.create_publisher(PoseStamped, "ee_pose", qos.EVENTS)
        self._joints = self.create_publisher(JointState, "gripper", qos.EVENTS)
        self._targets = self.create_publisher(NamedPoses, "targets", qos.EVENTS)
        self._images = self.create_publisher(Image, "image", qos.images(reliable=True))
        camera = self.table.camera
        self._infos = self.create_publisher(CameraInfo, "camera_info", qos.STATE)
        self._info = CameraInfo(width=camera.size[0], height=camera.size[1], k=camera.matrix.ravel().tolist())
        self._info.header.frame_id, self._info.distortion_model = "camera", "plumb_bob"
        self._static = self.create_publisher(TFMessage, "/tf_static", qos.LATCHED)
        links = [
            ("tcp", "flange", geometry.invert(self._tool)),
            (FRAME, "table", geometry.IDENTITY),
            (FRAME, "camera", camera.pose),
        ]
        self._static.publish(TFMessage(transforms=[conversions.transform(*link) for link in links]))
        self._canvas = Canvas(self, "simulator/markers")
        self._commanded = self.watchdog("command_pose", 3600, required=False)
        self.create_subscription(PoseStamped, "command_pose", self._on_command, qos.LATEST)
        self._server = ActionServer(
            self,
            GripperCommand,
            "gripper_cmd",
            self._grip,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=self._stop_fingers,
        )
        self.trigger("simulator/reset", self._reset)
        self.trigger("simulator/truth", lambda: ", ".join(skill for skill in TARGETS if self.table.worked(skill)))
        self._timer = self.every(TICK / parameters.speed, self._tick)

    def close(self) -> None:
        self.table.close()

    def _reset(self) -> str:
        """Lays the table anew from the present parameters."""
        self._options, episode = self.settings(SimulatorParameters), self.settings(LayoutParameters)
        self._timer.timer_period_ns = int(1e9 * TICK / self._options.speed)
        self.table.reset(self._options.seed)
        self.table.teacher_side = episode.teacher_side
        self._disturbance = Disturbance(self.table, episode.disturbed_skill, episode.disturbance)
        return f"layout {self._options.seed}"

    def _on_command(self, message: PoseStamped) -> None:
        if (pose := conversions.checked_pose(message.pose)) is not None and message.header.frame_id in ("", FRAME):
            self.table.command = geometry.compose(pose, self._tool)
            self._commanded.heard()

    async def _grip(self, handle: Any) -> GripperCommand.Result:
        self.table.finger_goal = goal = min(max(handle.request.command.position, 0.0), FINGER_TRAVEL)
        self._grips.append((self.table.time + 0.1, rested := Future()))
        await rested
        (handle.canceled if handle.is_cancel_requested else handle.succeed)()
        reached = abs(self.table.finger - goal) < 0.002
        return GripperCommand.Result(position=self.table.finger, reached_goal=reached, stalled=not reached)

    def _stop_fingers(self, _: Any) -> CancelResponse:
        self.table.finger_goal = self.table.finger
        return CancelResponse.ACCEPT

    def _tick(self) -> None:
        table = self.table
        self._disturbance.act()
        table.advance(TICK)
        self._ticks += 1
        header = conversions.header(table.time, FRAME)
        self._clock_publisher.publish(Clock(clock=header.stamp))
        self._poses.publish(PoseStamped(header=header, pose=conversions.pose(table.pose("hand"))))
        if self._ticks % TAG_EVERY == 0:
            self._joints.publish(JointState(header=header, name=["finger"], position=[table.finger]))
            if self._options.tags:
                self._targets.publish(conversions.named_poses(table.tags(), table.time, FRAME))
        if self._ticks % max(1, round(1 / (TICK * self._options.camera_rate))) == 0:
            if self._images.get_subscription_count():
                self._images.publish(conversions.image(table.look(), table.time, "camera"))
            self._info.header.stamp = header.stamp
            self._infos.publish(self._info)
            if self._canvas.watched:
                self._draw()
        while self._grips and table.time > self._grips[0][0] and table.finger_resting:
            self._grips.pop(0)[1].set_result(None)

    def _draw(self) -> None:
        for pose, size, colour in self.table.boxes():
            self._canvas.box("tabletop", pose, size, colour)
        self._canvas.show(FRAME)


def main() -> int:
    return run_node(Simulator)
