"""Writes bags for tests and benchmarks, without ROS."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from robonaut_predict.core import geometry
from robonaut_predict.io.bags import typestore

EPOCH = 1_700_000_000


def make(kind, *fields):
    return typestore().types[kind.replace("/", "/msg/")](*fields)


def header(t, frame="world"):
    return make(
        "std_msgs/Header", make("builtin_interfaces/Time", *divmod(round(t * 1e9) + EPOCH * 10**9, 10**9)), frame
    )


def pose(values):
    values = geometry.oriented(np.asarray(values))
    return make(
        "geometry_msgs/Pose", make("geometry_msgs/Point", *values[:3]), make("geometry_msgs/Quaternion", *values[3:])
    )


def pose_stamped(t, values, frame="world"):
    return make("geometry_msgs/PoseStamped", header(t, frame), pose(values))


def tf(t, *links):
    return make(
        "tf2_msgs/TFMessage",
        [
            make(
                "geometry_msgs/TransformStamped",
                header(t, parent),
                child,
                make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *values[:3]), pose(values).orientation),
            )
            for parent, child, values in links
        ],
    )


def joint(t, position):
    return make("sensor_msgs/JointState", header(t), ["finger"], np.array([position]), np.zeros(0), np.zeros(0))


def image(t, pixels):
    height, width = pixels.shape[:2]
    return make("sensor_msgs/Image", header(t), height, width, "bgr8", 0, 3 * width, pixels.ravel())


def write(path, messages, storage="mcap"):
    """`messages` are (topic, time, message), in order."""
    if storage == "ros1":
        old = get_typestore(Stores.ROS1_NOETIC)
        old.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
        writer = rosbag1.Writer(path)
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.split("+")[0].upper()])
        if "+" in storage:
            writer.set_compression(
                rosbag2.CompressionMode[storage.split("+")[1].upper()], rosbag2.CompressionFormat.ZSTD
            )
    connections = {}
    with writer:
        for topic, t, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=old if storage == "ros1" else typestore()
                )
            raw = typestore().serialize_cdr(message, kind)
            writer.write(
                connections[topic],
                round(t * 1e9) + EPOCH * 10**9,
                typestore().cdr_to_ros1(raw, kind) if storage == "ros1" else raw,
            )
    return path


def of_track(track, topic="/ee_pose"):
    for i, (t, values) in enumerate(zip(track.times, track.poses)):
        yield topic, t, pose_stamped(t, values)
        if track.gripper is not None and i % 5 == 0:
            yield "/gripper", t, joint(t, 0.04 * track.gripper[i])
