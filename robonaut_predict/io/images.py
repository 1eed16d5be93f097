"""Image files and image messages, as BGR arrays."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core.errors import InputError, naming
from ..core.types import Array
from ..perception.images import fit, unpack, working_size
from .files import check_input

IMAGE, COMPRESSED_IMAGE = IMAGES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm")
MAX_MEGABYTES = 100

# By encoding, without its bits: the channels, and the conversion. OpenCV names a Bayer pattern by its second row.
_ENCODINGS = {
    "bgr": (3, None),
    "uc3": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "uc4": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
}
_BITS = re.compile(r"^(8|16)|(8|16)$")
_DEPTH_OR_MONO = re.compile(r"mono\d|\d+[usf]c1|.*compresseddepth")
_PICTURE_FORMATS = re.compile(r"jpe?g|png|tiff?|bmp|webp")
REPUBLISH = "publish it raw or as JPEG, such as with `ros2 run image_transport republish`"


def read_image(path: Path) -> Array:
    with naming(path):
        check_input(path, MAX_MEGABYTES)
        return _colour(_unpacked(path.read_bytes()))


def read_working_image(path: Path) -> Array:
    image = read_image(path)
    return fit(image, working_size(image))


def _unpacked(data: bytes) -> Array:
    if data[:2] == b"\xff\xd8" and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda"):
        raise InputError("the JPEG image is cut short")  # OpenCV would fill the rest with grey
    return _in_8_bits(unpack(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH))


def _colour(image: Array) -> Array:
    if image.ndim == 2:
        raise InputError("the image is mono, but the monitor needs colour")
    return image


def _in_8_bits(pixels: Array) -> Array:
    """A 16-bit image may use only its lowest 8, 10, 12 or 14 bits."""
    if pixels.dtype.kind != "u":
        raise InputError(f"the image's pixels are {pixels.dtype}, not of 8 or 16 bits")
    if pixels.itemsize == 1:
        return pixels
    bits = max(int(pixels.max()).bit_length(), 8)
    return (pixels >> (bits + bits % 2 - 8)).astype(np.uint8)


def encoding_of(message: Any) -> str:
    """Of an Image, or the format of a CompressedImage."""
    return message.format if hasattr(message, "format") else message.encoding


def is_depth_or_mono(message: Any) -> bool:
    return bool(_DEPTH_OR_MONO.match(encoding_of(message).lower()))


def from_message(message: Any) -> Array:
    """An Image or a CompressedImage."""
    if is_depth_or_mono(message):
        raise InputError(f"the image is '{encoding_of(message)}', but the monitor needs colour, not depth or mono")
    if hasattr(message, "format"):
        return _from_compressed(message.format.lower(), bytes(message.data))
    if (encoding := _BITS.sub("", message.encoding.lower())) not in _ENCODINGS:
        raise InputError(
            f"the image's encoding is '{message.encoding}'; the monitor takes RGB, BGR and Bayer of 8 or 16 bits, "
            "YUV 4:2:2, NV12 and NV21"
        )
    channels, conversion = _ENCODINGS[encoding]
    kind = np.dtype((">u2" if message.is_bigendian else "<u2") if "16" in message.encoding else "u1")
    rows = message.height * 3 // 2 if encoding.startswith("nv") else message.height
    used, data = message.width * channels * kind.itemsize, np.frombuffer(message.data, np.uint8)
    if not rows or not 0 < used <= message.step or len(data) < rows * message.step:
        raise InputError(
            f"the image has {len(data)} bytes, too few for {message.width}x{message.height} {message.encoding} "
            f"with a step of {message.step}"
        )
    pixels = np.ndarray((rows, message.width * channels), kind, data, strides=(message.step, kind.itemsize))
    return _converted(_in_8_bits(pixels).reshape(rows, -1, channels), conversion, message.encoding)


def _from_compressed(form: str, data: bytes) -> Array:
    """image_transport writes "ENCODING; CODEC compressed ORDER". The colours are in ORDER, or else in ENCODING."""
    try:
        image = _unpacked(data)
    except InputError:
        if form and not _PICTURE_FORMATS.search(form):
            raise InputError(f"the image's codec is '{form[:60]}', which cannot be decoded; {REPUBLISH}") from None
        raise
    encoding, stated, packing = form.partition(";")
    encoding = _BITS.sub("", encoding.strip())
    if image.ndim == 2 and encoding.startswith("bayer") and encoding in _ENCODINGS:
        return _converted(image, _ENCODINGS[encoding][1], encoding)
    swapped = stated and ("rgb" in packing or (encoding.startswith("rgb") and "bgr" not in packing))
    return _converted(_colour(image), cv2.COLOR_RGB2BGR if swapped else None, encoding)


def _converted(pixels: Array, conversion: int | None, encoding: str) -> Array:
    try:
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise InputError(f"a {pixels.shape[1]}x{len(pixels)} image cannot be {encoding}") from error
