"""Plain rclpy nodes to compare with: `peers.py poses|images|republish NAMESPACE`."""

import sys
from contextlib import suppress

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("peer", namespace=sys.argv[2])
    if sys.argv[1] == "images":
        node.create_subscription(Image, "image", lambda _: None, 4)
    else:
        callback = (
            node.create_publisher(PoseStamped, "echo", 1000).publish if sys.argv[1] == "republish" else lambda _: None
        )
        node.create_subscription(
            PoseStamped, "ee_pose", callback, QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
        )
    with suppress(ExternalShutdownException, RuntimeError):  # a signal that lands inside a wait gives the second
        rclpy.spin(node)
    node.destroy_node()
