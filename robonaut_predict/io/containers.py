"""Checks that a video's file is whole. FFmpeg takes one that ends early for a shorter video, and skips damage."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

from ..core.errors import InputError
from ..core.types import TextEnum

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"


class Container(TextEnum):
    MP4 = "MP4"
    AVI = "AVI"
    MATROSKA = "Matroska"


def checked_container(file: BinaryIO, size: int) -> Container:
    """Any other kind is refused, since a playlist would make FFmpeg open whatever it names."""
    head = file.read(12)
    if head[:4] == b"\x1a\x45\xdf\xa3":
        container, stated = Container.MATROSKA, _matroska_size(file, size)
    elif head[:4] == b"RIFF" and head[8:] == b"AVI ":
        container, stated = Container.AVI, _avi_size(file)
    elif head[4:8] in _FIRST_BOXES:
        container, stated = Container.MP4, max((stop for _, _, stop in _boxes(file, 0, size)), default=0)
    else:
        raise InputError("is no MP4, MOV, AVI, Matroska or WebM video" if head else "is empty")
    if stated > size:
        raise InputError(f"the video is cut short: it has {size} bytes of at least {stated}")
    return container


def _read(file: BinaryIO, at: int) -> bytes:
    file.seek(min(at, 1 << 40))
    return file.read(16)


def _avi_size(file: BinaryIO) -> int:
    end = 0
    while (head := _read(file, end))[:4] == b"RIFF":
        end += 8 + int.from_bytes(head[4:8], "little")
    return end


def _boxes(file: BinaryIO, start: int, stop: int) -> Iterator[tuple[bytes, int, int]]:
    """An MP4 box's name, and where its content starts and stops. What a camera's maker adds after them is ignored."""
    while start < stop and (head := _read(file, start))[4:8].isalpha():
        length, header = int.from_bytes(head[:4], "big"), 8
        if length == 1:
            length, header = int.from_bytes(head[8:], "big"), 16
        if length < header:
            return
        yield head[4:8], start + header, start + length
        start += length


def mp4_seconds(file: BinaryIO, size: int) -> float:
    """How long the video track plays, without the frames that a trim hides; 0 if the file does not say."""

    def content(start: int, stop: int, wanted: bytes) -> bytes:
        for name, first, last in _boxes(file, start, stop):
            if name == wanted:
                file.seek(first)
                return file.read(min(last - first, 128))
        return b""

    for movie in (box[1:] for box in _boxes(file, 0, size) if box[0] == b"moov"):
        header = content(*movie, b"mvhd")
        ticks = int.from_bytes(header[20:24] if header[:1] == b"\1" else header[12:16], "big")
        for track in (content(*box[1:], b"tkhd") for box in _boxes(file, *movie) if box[0] == b"trak"):
            if ticks and any(track[-8:]):  # it has a width and a height
                return int.from_bytes(track[28:36] if track[0] else track[20:24], "big") / ticks
    return 0.0


def _matroska_size(file: BinaryIO, size: int) -> int:
    """Steps through the elements. An id or a length starts with a zero bit for each byte after its first."""
    at, stated = 0, 0
    while at < (stated or size) <= size:
        head = _read(file, at).ljust(16, b"\0")
        id_width = 9 - head[0].bit_length()
        width = 9 - head[id_width].bit_length()
        if id_width > 4 or width > 8:
            raise InputError(f"the video is damaged or cut short at byte {at}")
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[id_width : id_width + width], "big") & unknown
        at += id_width + width
        if head[:4] == _SEGMENT:
            stated = 0 if length == unknown else at + length
        elif head[:4] != _CLUSTER or (length != unknown and at + length > size):
            at += length
    return max(at, stated)
