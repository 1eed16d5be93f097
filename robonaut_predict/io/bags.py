"""ROS 1 and ROS 2 bags, without ROS.

Each storage file is opened by itself. That needs no metadata.yaml, and avoids rosbags' matching of topics
by QoS, which can silently yield nothing. Definitions inside the bag are never parsed: the few types that
matter are known, and an unrelated broken one does no harm.
"""

from __future__ import annotations

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..core.errors import InputError, listing
from .documents import read_yaml
from .files import mark_input, natural_order
from .messages import CONTROL_STATE, KEYFRAME_EVENT, NAMED_POSES, TARGET_STATES, TF

DEFINITIONS = {  # a pip install has no msg folder; a test holds these to it
    NAMED_POSES: "std_msgs/Header header\nstring[] names\ngeometry_msgs/Pose[] poses\nstring[] removed",
    KEYFRAME_EVENT: "uint8 START=0\nuint8 KEYFRAME=1\nuint8 FINISH=2\nuint8 UNDO=3\nuint8 ABORT=4\n"
    "std_msgs/Header header\nuint8 event\nstring skill\nstring target\nstring run_id",
    TARGET_STATES: "string[] names\nstring[] kinds\nfloat64[] priors\nbool[] done",
    CONTROL_STATE: "uint8 HOLD=0\nuint8 OPERATOR=1\nuint8 EXECUTOR=2\nstd_msgs/Header header\nuint8 driver\n"
    "string offer_id\nstring target\nstring skill\nstring message",
}
_STORAGE = re.compile(r"\.(db3|mcap)(\.zstd)?$|\.bag$")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def is_bag(path: Path) -> bool:
    return bool(_storage_files(path)) or (path / "metadata.yaml").exists()


def _storage_files(path: Path) -> list[Path]:
    files = [file for file in (path.iterdir() if path.is_dir() else [path]) if _STORAGE.search(file.name)]
    return natural_order([file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files])


@cache
def typestore() -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)
    for name, definition in DEFINITIONS.items():
        store.register(get_types_from_msg(definition, name))
    return store


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as error:  # rosbags lets through whatever its storage back ends raise
        raise InputError(f"{path}: cannot be read, and may be cut short: {error}") from error


class Bag(ExitStack):
    """Use in a `with` block. `types` and `counts` say what each topic holds."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self._readers: list[tuple[Path, Any]] = []

    def __enter__(self) -> Bag:
        files = _storage_files(self.path)
        if (self.path / "metadata.yaml").exists():
            with _reading(self.path / "metadata.yaml"):
                listed = read_yaml(self.path / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
            names = {file.name.removesuffix(".zstd") for file in files}
            if missing := [name for name in listed if Path(name).name.removesuffix(".zstd") not in names]:
                raise InputError(f"{self.path}: its metadata.yaml lists {listing(missing)}, which is not there")
        with ExitStack() as stack:
            for file in files:
                with _reading(file):
                    mark_input(file)
                    self._readers.append((file, reader := stack.enter_context(_open(file, stack))))
                for connection in reader.connections:
                    self.types[connection.topic] = _type(connection)
                    self.counts[connection.topic] += connection.msgcount
            self.push(stack.pop_all())
        return self

    def contents(self) -> str:
        return listing((f"{topic} ({kind}, {self.counts[topic]})" for topic, kind in sorted(self.types.items())), 40)

    def topics(self, kinds: Collection[str]) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in kinds and self.counts[topic])

    def choose(self, kinds: Sequence[str], given: str, usual: str, option: str, but: str | None = None) -> str | None:
        """The topic that was named; else the only one of these kinds, or the only one with the usual name."""
        found = [topic for topic in self.topics(kinds) if topic != but]
        if given:
            if named := [topic for topic in found if topic.lstrip("/") == given.lstrip("/")]:
                return named[0]
            raise InputError(f"{self.path}: {given} holds no {' or '.join(kinds)}; the bag holds {self.contents()}")
        likely = [topic for topic in found if re.search(f"(^|/){usual}$", topic)] or found
        if len(likely) > 1:
            raise InputError(f"{self.path}: choose among {listing(found)} with {option}")
        return likely[0] if likely else None

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, bytes]]:
        """(topic, time of receipt, CDR bytes), in recorded order."""
        for file, reader in self._readers:
            wanted = [connection for connection in reader.connections if connection.topic in topics]
            left = sum(connection.msgcount for connection in wanted)
            if not left:
                continue
            ros1 = file.suffix == ".bag"
            with _reading(file):
                for connection, nanoseconds, raw in reader.messages(wanted):
                    if ros1:
                        raw = bytes(typestore().ros1_to_cdr(raw, _type(connection)))
                    elif raw[:4] == _ZSTD_MAGIC:
                        raw = _zstd().decompress(raw)
                    left -= 1
                    yield connection.topic, nanoseconds / 1e9, raw
            if left > 0:
                raise InputError(f"{file}: {left} of the messages that its index lists could not be read")

    def decode(self, raw: bytes, kind: str) -> Any:
        with _reading(self.path):
            return typestore().deserialize_cdr(raw, kind)


def _type(connection: Any) -> str:
    return TF if connection.msgtype == "tf/msg/tfMessage" else connection.msgtype


def _zstd() -> Any:
    from rosbags.rosbag2 import reader  # which has found the zstd module for this Python

    return reader.zstd


def _open(file: Path, stack: ExitStack) -> Any:
    from rosbags import rosbag1, rosbag2

    if file.suffix == ".zstd":
        unpacked = Path(stack.enter_context(TemporaryDirectory())) / file.stem
        with _zstd().open(file, "rb") as source, unpacked.open("wb") as sink:
            shutil.copyfileobj(source, sink)
        file = unpacked
    return rosbag1.Reader(file) if file.suffix == ".bag" else rosbag2.Reader(file)
