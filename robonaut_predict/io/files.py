"""Reading text, and writing files whole or not at all."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from pathlib import Path

from ..core.errors import InputError, naming

_inputs: ContextVar[set[tuple[int, int]]] = ContextVar("inputs")


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Inside this block, a file that has been read cannot be replaced, under any of its names."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def mark_input(path: Path) -> None:
    _inputs.get(set()).add(_identity(path))


def unmark_input(path: Path) -> None:
    """For the one input that a command is there to change."""
    _inputs.get(set()).discard(_identity(path))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_no_input(path: Path) -> None:
    if path.exists() and _identity(path) in _inputs.get(set()):
        raise InputError("is an input of this command, and would be overwritten; choose another name")


def check_input(path: Path, megabytes: int) -> None:
    """Call before reading a file."""
    mark_input(path)
    if (size := path.stat().st_size) > megabytes * 1e6:
        raise InputError(f"{size / 1e6:.0f} MB is over the limit of {megabytes} MB for such a file")


def check_free(path: Path, force: bool | None = None) -> None:
    """Called before long work, so that the work is not lost. `force` is None for a folder, which is never replaced."""
    with naming(path):
        if blocker := next((parent for parent in path.parents if parent.is_file()), None):
            raise InputError(f"{blocker} is a file, not a folder")
        _check_no_input(path)
        if path.is_dir():
            if force is not None or not path.name or any(path.iterdir()):
                raise InputError("is a folder that exists; choose a new name")
        elif path.exists() and not force:
            raise InputError("already exists; choose another name" + ", or add --force" * (force is not None))


def write_whole(path: Path, content: bytes | str) -> None:
    """When this returns, the file is on the disk. If it does not, what was there before is unchanged."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    with naming(path):
        _check_no_input(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which takes the name `path` only when the block ends well."""
    check_free(path)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with naming(path):
            draft.mkdir(parents=True)
        yield draft
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def new_folder(parent: Path, name: str) -> Path:
    """A folder that did not exist, named after a user's text, which cannot lead out of `parent`."""
    stem = re.sub(r"[^\w-]+", "_", name)[:60].strip("_-") or "run"
    with naming(parent):
        parent.mkdir(parents=True, exist_ok=True)
        taken = (re.fullmatch(rf"{re.escape(stem)}_([0-9]+)", name) for name in os.listdir(parent))
        folder = parent / f"{stem}_{max((int(match[1]) for match in taken if match), default=0) + 1:03d}"
        folder.mkdir()
    return folder


def natural_order(paths: Iterable[Path]) -> list[Path]:
    """2.png comes before 10.png, and 9.25.png before 9.5.png."""
    paths = list(paths)
    number = re.compile(r"([0-9]+(?:\.[0-9]+)?)" if has_decimals(paths) else r"([0-9]+)")
    return sorted(
        paths,
        key=lambda path: (
            [Decimal(part) if i % 2 else part.casefold() for i, part in enumerate(number.split(path.stem))],
            path.name,
        ),
    )


def has_decimals(paths: Iterable[Path]) -> bool:
    """Whether the dots in these names are decimal points. With take1.9 and take1.10, they are not.

    A decimal is written either with a fixed number of places, or without zeros at its end.
    """
    places = [digits for path in paths for digits in re.findall(r"[0-9]\.([0-9]+)", path.stem)[-1:]]
    return len(set(map(len, places))) <= 1 or not any(len(digits) > 1 and digits[-1] == "0" for digits in places)
