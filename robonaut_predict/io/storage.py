"""A bag's storage files: which ones belong to it, and opening those that a killed recorder left."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sqlite3
from contextlib import ExitStack, closing, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..core.errors import InputError, listing, warn
from .files import natural_order
from .yaml_text import read_yaml

_STORAGE = re.compile(r"\.(db3|mcap)(\.zstd)?$|\.bag(\.active)?$")
_PART = re.compile(r"_([0-9]+)(?=\.\w+$)")
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_FOOTER = b"\x02" + (20).to_bytes(8, "little") + bytes(20) + _MCAP_MAGIC
"""One that points to no summary."""
_MCAP_DATA_END = 0x0F


class Metadata(NamedTuple):
    files: list[str]
    messages: int


def is_bag(path: Path) -> bool:
    return bool(_candidates(path)) or (path / "metadata.yaml").exists()


def _candidates(path: Path) -> list[Path]:
    files = [file for file in path.iterdir() if not file.name.startswith(".")] if path.is_dir() else [path]
    files = [file for file in files if _STORAGE.search(file.name) and not file.is_dir()]
    return natural_order([file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files])


def read_metadata(path: Path) -> Metadata:
    """Empty if it is missing or damaged, as a killed recorder leaves it."""
    with suppress(InputError, OSError, KeyError, TypeError, ValueError):
        found = read_yaml(path / "metadata.yaml")["rosbag2_bagfile_information"]
        return Metadata([Path(name).name for name in found["relative_file_paths"]], int(found["message_count"]))
    return Metadata([], 0)


def storage_files(path: Path, metadata: Metadata) -> list[Path]:
    """Those that the metadata lists, and their further parts, which it lacks if the recorder was killed."""
    files, listed = _candidates(path), {name.removesuffix(".zstd") for name in metadata.files}
    if missing := sorted(listed - {file.name.removesuffix(".zstd") for file in files}):
        if len(files) != len(listed):  # else they were renamed
            raise InputError(f"{path}: its metadata.yaml lists {listing(missing)}, which is not there")
    elif strays := [file for file in files if listed and _series(file.name) not in map(_series, listed)]:
        warn(f"{path}: passed over {listing(file.name for file in strays)}, which its metadata.yaml does not list")
        files = [file for file in files if file not in strays]
    if not (whole := [file for file in files if file.stat().st_size]):
        raise InputError(f"{path}: holds no recording: its .mcap, .db3 or .bag file is missing or empty")
    if empty := [file.name for file in files if file not in whole]:
        warn(f"{path}: {listing(empty)} is empty, as when a recorder is killed, so what came then is missing")
    for before, after in pairwise(files):
        if _series(before.name) == _series(after.name) and _part(after.name) > _part(before.name) + 1:
            warn(f"{path}: a part is missing between {before.name} and {after.name}")
    return whole


def _part(name: str) -> int:
    return int(found[1]) if (found := _PART.search(name.removesuffix(".zstd"))) else 0


def _series(name: str) -> str:
    return _PART.sub("", name.removesuffix(".zstd"))


def is_ros1(file: Path) -> bool:
    return file.name.endswith((".bag", ".bag.active"))


def repair_command(file: Path) -> str:
    name, plain = shlex.quote(str(file)), shlex.quote(str(file).removesuffix(".zstd"))
    if is_ros1(file):
        return f"rosbag reindex {name}"
    unpack = f"zstd -dc {name} > {plain}; " * (name != plain)
    if ".mcap" in file.suffixes:
        return f"{unpack}mcap recover {plain} -o mended.mcap"
    return f"{unpack}sqlite3 {plain} .recover | sqlite3 mended.db3"


def open_storage(file: Path, stack: ExitStack) -> Any:
    """rosbags' reader. The file is never changed: what must be unpacked or mended is copied first."""
    from rosbags import rosbag1, rosbag2

    def scratch(name: str) -> Path:
        return Path(stack.enter_context(TemporaryDirectory())) / name

    given = file
    if file.suffix == ".zstd":
        with zstd().open(given, "rb") as source, (file := scratch(given.stem)).open("wb") as sink:
            shutil.copyfileobj(source, sink)
    if logs := [end for end in ("-wal", "-journal") if (log := Path(f"{file}{end}")).exists() and log.stat().st_size]:
        file = scratch("bag.db3")
        for end in ("", *logs):  # rosbags would not look into them
            shutil.copyfile(f"{given}{end}", f"{file}{end}")
        with closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA journal_mode = DELETE")
    elif file.suffix == ".mcap" and (whole := _unfinished_mcap(file)):
        warn(
            f"{given}: was not closed, as when a recorder is killed, so its last moments may be missing. "
            f"Read all its whole records; `{repair_command(given)}` mends it"
        )
        os.truncate(file := shutil.copyfile(file, scratch("bag.mcap")), whole)
        with file.open("ab") as sink:
            sink.write(_MCAP_FOOTER)
    elif file.suffix == ".db3" and re.search(r"[?#%]", str(file)):  # rosbags puts the path into a URI as it is
        (file := scratch("bag.db3")).symlink_to(given.resolve())
    return stack.enter_context(rosbag1.Reader(file) if is_ros1(file) else rosbag2.Reader(file))


def _unfinished_mcap(file: Path) -> int:
    """The bytes up to the end of its last whole record of data; 0 for a finished file, or one that is no MCAP."""
    size, at = file.stat().st_size, len(_MCAP_MAGIC)
    with file.open("rb") as source:
        start = source.read(at)
        source.seek(max(size - at, 1))
        if start != _MCAP_MAGIC or source.read() == _MCAP_MAGIC:
            return 0
        while source.seek(at) and (head := source.read(9)) and 0 < head[0] < _MCAP_DATA_END:
            if (end := at + 9 + int.from_bytes(head[1:], "little")) > size:
                break
            at = end
    return at


def zstd() -> Any:
    from rosbags.rosbag2 import reader  # which has found the zstd module for this Python

    return reader.zstd
