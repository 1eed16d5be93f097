"""Stand-ins for robots' drivers on real ROS 2. Topics, names, rates and quality of service follow their sources."""

import threading
import time
from itertools import pairwise

import numpy as np
from control_msgs.action import GripperCommand, ParallelGripperCommand
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.action import ActionServer
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState
from tf2_msgs.msg import TFMessage

from robonaut_predict.core import geometry
from robonaut_predict.nodes.support import conversions, qos

DOWN, HALF_TURN = (np.pi, 0, 0), geometry.make_pose((0, 0, 0), (0, 0, np.pi))
STEP = geometry.make_pose((0.02, 0, 0.1))
PICTURE = np.full((48, 64, 3), 90, np.uint8)
ROBOTIQ = ["robotiq_85_right_knuckle_joint", "robotiq_85_left_knuckle_joint", "robotiq_85_left_finger_tip_joint"]


def link(now, parent, child, pose):
    return conversions.transform(parent, child, pose, now)


class Rig(Node):
    """Publishes in a thread, until `close`. `hand` is the measured pose, and `opening` is from 0 to 1."""

    def __init__(self):
        super().__init__("rig")
        self.hand, self.opening = geometry.make_pose((0.3, 0, 0.4), DOWN), 1.0
        self.commands, self._streams, self._running = [], [], True
        self.build()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._running = False
        self._thread.join()
        self.destroy_node()

    def _run(self):
        while self._running:
            for stream in self._streams:
                publisher, period, make, due = stream
                if (now := time.time()) >= due:
                    publisher.publish(make(now))
                    stream[3] = max(due + period, now - period)
            time.sleep(0.002)

    def stream(self, kind, topic, rate, make, profile=None):
        self._streams.append([self.create_publisher(kind, topic, profile or QoSProfile(depth=10)), 1 / rate, make, 0])

    def poses(self, topic, rate, frame, profile=None, offset=0.0):
        shift = np.array([offset, 0, 0, 0, 0, 0, 0])
        self.stream(
            PoseStamped, topic, rate, lambda now: conversions.pose_stamped(self.hand + shift, now, frame), profile
        )

    def joints(self, topic, rate, positions):
        def make(now):
            values = positions()
            return JointState(header=conversions.header(now), name=list(values), position=list(values.values()))

        self.stream(JointState, topic, rate, make)

    def robotiq(self, arm, action):
        signs = dict(zip(ROBOTIQ, (-1, 1, -1)))
        self.joints(
            "/joint_states",
            100,
            lambda: (
                dict.fromkeys(arm, 0.5) | {name: sign * 0.7929 * (1 - self.opening) for name, sign in signs.items()}
            ),
        )
        self.serve(action, "/robotiq_gripper_controller/gripper_cmd")

    def serve(self, kind, name):
        self.server = ActionServer(self, kind, name, self.commands.append)

    def arm(self, rate, moving, fixed, end, fingers):
        """robot_state_publisher: the frames of `moving` hang from one another, and `end()` is the last one's pose."""
        before_last = geometry.make_pose(STEP[:3] * (len(moving) - 2))

        def make(now):
            poses = [STEP] * (len(moving) - 2) + [geometry.compose(geometry.invert(before_last), end())]
            links = [link(now, *names, pose) for names, pose in zip(pairwise(moving), poses)]
            return TFMessage(transforms=[*links, link(now, *fingers, STEP)])

        self.stream(TFMessage, "/tf", rate, make)
        self.static = self.create_publisher(TFMessage, "/tf_static", qos.LATCHED)
        self.static.publish(TFMessage(transforms=[link(0, *each) for each in fixed]))

    def camera(self, topic, frame, early=0.0):
        self.stream(Image, topic, 10, lambda now: conversions.image(PICTURE, now - early, frame))

    def depth(self, topic):
        self.stream(Image, topic, 10, lambda now: Image(height=1, width=1, encoding="16UC1", step=2, data=[0, 0]))

    def wrench(self, topic):
        self.stream(WrenchStamped, topic, 10, lambda now: WrenchStamped(header=conversions.header(now)))


class Franka(Rig):
    def build(self):
        state, tcp = "/franka_robot_state_broadcaster", geometry.make_pose((0, 0, 0.1034))
        self.poses(f"{state}/current_pose", 250, "fr3_link0", qos_profile_sensor_data)
        self.poses(f"{state}/last_desired_pose", 50, "fr3_link0", qos_profile_sensor_data, 0.1)
        arm = {f"fr3_joint{i}": 0.1 for i in range(1, 8)}

        def fingers():
            return {f"fr3_finger_joint{i}": 0.0399 * self.opening for i in (1, 2)}

        self.joints("/franka_gripper/joint_states", 50, fingers)
        self.joints("/joint_states", 30, lambda: arm | fingers())
        self.joints(f"{state}/measured_joint_states", 30, lambda: arm)
        self.serve(GripperCommand, "/franka_gripper/gripper_action")
        for frame in ("stiffness", "base"):
            self.wrench(f"{state}/external_wrench_in_{frame}_frame")
        same = geometry.IDENTITY
        self.arm(
            30,
            [f"fr3_link{i}" for i in range(8)],
            [("fr3_link7", "fr3_link8", same), ("fr3_link8", "fr3_hand", same), ("fr3_hand", "fr3_hand_tcp", tcp)],
            lambda: geometry.compose(self.hand, geometry.invert(tcp)),
            ("fr3_hand", "fr3_leftfinger"),
        )
        self.camera("/camera/camera/color/image_raw", "camera_color_optical_frame")
        self.depth("/camera/camera/depth/image_rect_raw")
        self.create_subscription(PoseStamped, "/cartesian_motion_controller/target_frame", self.commands.append, 1)


class UniversalRobot(Rig):
    """Without its calibration, so that TF is 8 mm off. Its camera is a usb_cam, which stamps early."""

    def build(self):
        names, same = ["shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3"], geometry.IDENTITY
        self.poses("/tcp_pose_broadcaster/pose", 125, "base", offset=0.008)
        self.stream(
            TFMessage, "/tf", 50, lambda now: TFMessage(transforms=[link(now, "base", "tool0_controller", self.hand)])
        )
        self.robotiq([f"{name}_joint" for name in names], ParallelGripperCommand)
        self.wrench("/force_torque_sensor_broadcaster/wrench")
        self.arm(
            20,
            ["base_link_inertia", *(f"{name}_link" for name in names)],
            [
                ("world", "base_link", same),
                ("base_link", "base", HALF_TURN),
                ("base_link", "base_link_inertia", HALF_TURN),
                ("wrist_3_link", "flange", geometry.invert(HALF_TURN)),
                ("flange", "tool0", HALF_TURN),
                ("tool0", "robotiq_85_base_link", STEP),
            ],
            lambda: self.hand,
            ("robotiq_85_base_link", "robotiq_85_left_knuckle_link"),
        )
        self.camera("/image_raw", "default_cam", 0.7)


class Kinova(Rig):
    """TF only, with a camera on its wrist."""

    def build(self):
        names = [
            "base",
            "shoulder",
            "half_arm_1",
            "half_arm_2",
            "forearm",
            "spherical_wrist_1",
            "spherical_wrist_2",
            "bracelet",
        ]
        self.robotiq([f"joint_{i}" for i in range(1, 8)], GripperCommand)
        self.arm(
            20,
            [f"{name}_link" for name in names],
            [
                ("world", "base_link", geometry.IDENTITY),
                ("bracelet_link", "end_effector_link", geometry.IDENTITY),
                ("end_effector_link", "camera_color_frame", STEP),
                ("end_effector_link", "robotiq_85_base_link", STEP),
            ],
            lambda: self.hand,
            ("robotiq_85_base_link", "robotiq_85_left_knuckle_link"),
        )
        self.camera("/camera/color/image_raw", "camera_color_frame")
