"""ROS 1 and ROS 2 bags, without ROS.

Each storage file is opened by itself. That needs no metadata.yaml, and avoids rosbags' matching of topics
by QoS, which can silently yield nothing. Definitions inside the bag are parsed only for the few types
that differ between distributions, so an unrelated broken one does no harm.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ..core.errors import InputError, warn
from .detections import DETECTIONS, MARKER_ARRAY
from .files import mark_input
from .messages import CONTROL_STATE, KEYFRAME_EVENT, NAMED_POSES, TARGET_STATES, TF
from .storage import is_ros1, open_storage, read_metadata, repair_command, storage_files, zstd
from .topics import Topics

DEFINITIONS = {  # a pip install has no msg folder; a test holds these to it
    NAMED_POSES: "std_msgs/Header header\nstring[] names\ngeometry_msgs/Pose[] poses\nstring[] removed",
    KEYFRAME_EVENT: "uint8 START=0\nuint8 KEYFRAME=1\nuint8 FINISH=2\nuint8 UNDO=3\nuint8 ABORT=4\n"
    "std_msgs/Header header\nuint8 event\nstring skill\nstring target\nstring run_id",
    TARGET_STATES: "string[] names\nstring[] kinds\nfloat64[] priors\nbool[] done",
    CONTROL_STATE: "uint8 HOLD=0\nuint8 OPERATOR=1\nuint8 EXECUTOR=2\nstd_msgs/Header header\nuint8 driver\n"
    "string offer_id\nstring target\nstring skill\nstring message",
}
_DETECTION = "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox{} bbox\nstring id"
_VISION = {  # Humble's bags hold no definitions
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "BoundingBox2D": "float64[5] centre_and_size",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    **{f"Detection{n}": _DETECTION.format(n) for n in ("2D", "3D")},
    **{f"Detection{n}Array": f"std_msgs/Header header\nDetection{n}[] detections" for n in ("2D", "3D")},
}
_CHANGING = (MARKER_ARRAY, *DETECTIONS)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@cache
def typestore() -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)
    for name, definition in (DEFINITIONS | {f"vision_msgs/msg/{name}": text for name, text in _VISION.items()}).items():
        store.register(get_types_from_msg(definition, name))
    return store


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error
    except Exception as error:  # rosbags lets through whatever its storage back ends raise
        raise InputError(f"{file}: cannot be read: {str(error).rstrip('.')}. {_repair(file)}") from error


def _repair(file: Path) -> str:
    return f"If it was cut short, or its recorder was killed, `{repair_command(file)}` saves what it holds"


class Bag(Topics, ExitStack):
    """Use in a `with` block."""

    def __init__(self, path: Path) -> None:
        Topics.__init__(self, path)
        ExitStack.__init__(self)
        self._path = path
        self._readers: list[tuple[Path, Any]] = []
        self._decoders: dict[str, Any] = {}

    def __enter__(self) -> Bag:
        metadata = read_metadata(self._path)
        with ExitStack() as stack:
            for file in storage_files(self._path, metadata):
                with _reading(file):
                    mark_input(file)
                    self._readers.append((file, open_storage(file, stack)))
            self._pass_over_copies()
            for connection in (connection for _, reader in self._readers for connection in reader.connections):
                self.types[connection.topic] = _type(connection)
                self.counts[connection.topic] += connection.msgcount
            if self.counts.total() < metadata.messages:
                raise InputError(
                    f"{self._path}: holds {self.counts.total()} of the {metadata.messages} messages that its "
                    "metadata.yaml lists. Copy it again, or remove metadata.yaml to read what is there"
                )
            if not self.counts.total():
                raise InputError(f"{self._path}: holds no message. {_repair(self._readers[0][0])}")
            self.push(stack.pop_all())
        return self

    def _pass_over_copies(self) -> None:
        """A file within the time and the topics of another is a copy, or the damaged original of a mended one."""
        for file, reader in sorted(self._readers, key=lambda entry: (entry[1].message_count, -len(entry[0].name))):
            for other, whole in self._readers:
                if (
                    whole is not reader
                    and whole.start_time <= reader.start_time < reader.end_time - 1 < whole.end_time
                    and reader.topics.keys() <= whole.topics.keys()
                ):
                    warn(f"{file}: passed over, since {other.name} holds the same time")
                    self._readers.remove((file, reader))
                    break

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, bytes]]:
        for file, reader in self._readers:
            wanted = [connection for connection in reader.connections if connection.topic in topics]
            left = sum(connection.msgcount for connection in wanted)
            if not left:
                continue
            ros1 = is_ros1(file)
            with _reading(file):
                for connection in wanted:
                    self._learn_type(connection, ros1)
                for connection, nanoseconds, raw in reader.messages(wanted):
                    if ros1 and connection.msgtype not in _CHANGING:
                        raw = bytes(typestore().ros1_to_cdr(raw, _type(connection)))
                    elif not ros1 and raw[:4] == _ZSTD_MAGIC:
                        raw = zstd().decompress(raw)
                    left -= 1
                    yield connection.topic, nanoseconds / 1e9, raw
            if left > 0:
                raise InputError(f"{file}: {left} of the messages in its index could not be read. {_repair(file)}")

    def _learn_type(self, connection: Any, ros1: bool) -> None:
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        kind, definition = connection.msgtype, connection.msgdef
        if kind in _CHANGING and kind not in self._decoders and definition.format.name == "MSG" and definition.data:
            store = get_typestore(Stores.EMPTY)
            store.register(get_types_from_msg(definition.data, kind))
            self._decoders[kind] = store.deserialize_ros1 if ros1 else store.deserialize_cdr

    def decode(self, raw: bytes, kind: str) -> Any:
        try:
            return self._decoders.get(kind, typestore().deserialize_cdr)(raw, kind)
        except Exception as error:
            raise InputError(f"{self._path}: holds a {kind} that cannot be decoded: {error}") from error


def _type(connection: Any) -> str:
    return TF if connection.msgtype == "tf/msg/tfMessage" else connection.msgtype
