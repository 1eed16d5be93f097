"""Images at the working size, and as the bytes of a file."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image

from ..core.errors import InputError
from ..core.types import Array

T = TypeVar("T")
WORKING_WIDTH = 640
"""Wider images are shrunk to this before anything else."""
MAX_MEGAPIXELS = 80
_UNDECODABLE = "the image cannot be decoded, and may be cut short"


def working_size(image: Array) -> tuple[int, int]:
    height, width = image.shape[:2]
    return (width, height) if width <= WORKING_WIDTH else (WORKING_WIDTH, round(height * WORKING_WIDTH / width))


def fit(image: Array, size: tuple[int, ...]) -> Array:
    """The image at a width and height of the same proportions."""
    if np.ndim(image) != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
        raise InputError(
            f"an image must be (height, width, 3) BGR bytes, not {np.shape(image)} {np.asarray(image).dtype}"
        )
    height, width = image.shape[:2]
    if abs(width * size[1] / (height * size[0]) - 1) > 0.01:
        raise InputError(
            f"the image is {width}x{height}, which has other proportions than the {size[0]}x{size[1]} that was taught"
        )
    return image if (width, height) == tuple(size) else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def pack(image: Array, suffix: str = ".jpg") -> bytes:
    return cv2.imencode(suffix, image)[1].tobytes()


def evenly(items: Sequence[T], most: int) -> list[T]:
    """Up to `most` images or runs, evenly spaced from the first to the last."""
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]


def thumbnail(image: Array) -> bytes:
    """A small JPEG, for a model to keep."""
    return pack(cv2.pyrDown(image) if image.shape[1] > WORKING_WIDTH // 2 else image)


def channels(data: bytes) -> int:
    """From a file's header alone. Refuses a picture over the limit: a small file can hold gigabytes of pixels."""
    try:
        header = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM"))
    except Image.DecompressionBombError:
        header = None
    except (OSError, ValueError) as error:
        raise InputError(_UNDECODABLE) from error
    if header is None or header.width * header.height > MAX_MEGAPIXELS * 1e6:
        raise InputError(f"the image is over the limit of {MAX_MEGAPIXELS} million pixels")
    return Image.getmodebands(Image.getmodebase(header.mode)) if header.mode != "P" else 3


def unpack(data: bytes, flags: int = cv2.IMREAD_COLOR) -> Array:
    channels(data)
    if (image := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
        raise InputError(_UNDECODABLE)
    return image
