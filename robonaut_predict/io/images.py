"""Image files and image messages, as BGR arrays."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core.errors import InputError, naming
from ..core.types import Array
from ..perception.images import fit, unpack, working_size
from .files import check_input

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm")

# OpenCV names a Bayer pattern by its second row, and ROS by its first.
_ENCODINGS = {
    "bgr8": (3, None),
    "8uc3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
}


def read_image(path: Path) -> Array:
    with naming(path):
        check_input(path, 100)
        return _colour(path.read_bytes())


def read_working_image(path: Path) -> Array:
    image = read_image(path)
    return fit(image, working_size(image))


def _colour(data: bytes) -> Array:
    if data[:2] == b"\xff\xd8" and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda"):
        raise InputError("the JPEG image is cut short")  # OpenCV would fill the rest with grey
    image = unpack(data, cv2.IMREAD_ANYCOLOR)
    if image.ndim == 2:
        raise InputError("the image is mono, but the monitor needs colour")
    return image


def from_message(message: Any) -> Array:
    """An Image or a CompressedImage."""
    if hasattr(message, "format"):
        return _colour(bytes(message.data))
    encoding = message.encoding.lower()
    if encoding not in _ENCODINGS:
        raise InputError(
            f"the image's encoding is '{message.encoding}', but the monitor needs colour; "
            f"use one of {', '.join(_ENCODINGS)}"
        )
    channels, conversion = _ENCODINGS[encoding]
    rows = message.height * 3 // 2 if encoding.startswith("nv") else message.height
    used, data = message.width * channels, np.frombuffer(message.data, np.uint8)
    if not rows or not 0 < used <= message.step or len(data) < rows * message.step:
        raise InputError(
            f"the image has {len(data)} bytes, too few for {message.width}x{message.height} {encoding} "
            f"with a step of {message.step}"
        )
    pixels = data[: rows * message.step].reshape(rows, -1)[:, :used].reshape(rows, -1, channels)
    try:
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise InputError(f"a {message.width}x{message.height} image cannot be {encoding}") from error
