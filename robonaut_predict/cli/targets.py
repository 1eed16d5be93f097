"""`targets`: names targets by taking the hand to each."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from itertools import count
from pathlib import Path

from ..core import geometry
from ..core.errors import InputError, Refused
from ..core.options import BagTopics, WorldSettings
from ..core.targets import MAX_TARGETS, Target, TargetKind
from ..core.types import Array
from ..doctor.hand import find_hand
from ..intent.data.trials import NO_REACH
from ..io.files import check_free, unmark_input, write_whole
from ..io.targets import read_targets, with_targets
from ..nodes.support.client import Client, ros
from ..nodes.support.listening import HandListener, listen
from .arguments import settings_from
from .keys import Actions, serve

APART = 0.02
"""Metres between two targets, at least."""


class _TargetsFile:
    """It is written after each change, and what it held stays as it was."""

    def __init__(self, path: Path, names: list[str]) -> None:
        if not path.is_file():
            check_free(path, force=False)
        self._path, self._names = path, names
        self._old = read_targets(path, may_be_empty=True) if path.exists() else []
        self._texts: list[bytes | str | None] = [path.read_bytes() if path.exists() else None]
        with_targets(path, [Target("", geometry.IDENTITY)])  # refuses now what could not be added to later
        self._new: list[Target] = []
        taken = [NO_REACH, "", *(target.label for target in self._old), *names]
        if twice := [name for name in names if taken.count(name) > 1 or name != name.strip()]:
            raise InputError(f"the name '{twice[0]}' is in {path} already, given twice, or reserved")

    @property
    def next_name(self) -> str:
        taken = {target.label for target in self._old + self._new}
        numbered = (f"target_{number}" for number in count(1))
        return next(name for names in (self._names, numbered) for name in names if name not in taken)

    def prompt(self) -> str:
        if self._names and len(self._new) >= len(self._names):
            return "That is all; press q."
        return f"Take the hand to where it grasps {self.next_name}."

    def add(self, pose: Array, kind: TargetKind) -> str:
        known = self._old + self._new
        if len(known) == MAX_TARGETS:
            raise Refused(f"there can be only {MAX_TARGETS} targets")
        for other in known:
            if other.kind == kind and not other.frame and geometry.distance(other.pose, pose) < APART:
                raise Refused(f"{other.label} is here already")
        target = Target(self.next_name, pose, kind=kind)
        self._write(text := with_targets(self._path, [target]))
        self._new.append(target)
        self._texts.append(text)
        return f"{target.label} is at {', '.join(f'{value:.3f}' for value in pose[:3])}. {self.prompt()}"

    def undo(self) -> str:
        if not self._new:
            raise Refused("no target has been added")
        self._texts.pop()
        self._write(self._texts[-1])
        return f"took {self._new.pop().label} out. {self.prompt()}"

    def _write(self, text: bytes | str | None) -> None:
        if self._path.exists():
            unmark_input(self._path)
        self._path.unlink() if text is None else write_whole(self._path, text)


def targets(arguments: Namespace) -> None:
    file = _TargetsFile(arguments.output, arguments.names)
    settings, topics = settings_from(arguments, WorldSettings), settings_from(arguments, BagTopics)
    with ros():
        client = Client("targets")
        hand = find_hand(listen(client, 3, [topics.pose_topic.lstrip("/")]), settings, topics)
        listener = HandListener(client, hand)
        print(f"Following {hand.topic or hand.settings.ee_frame} in {hand.settings.fixed_frame}. {file.prompt()}")

        def add(kind: TargetKind) -> str:
            return file.add(listener.resting_pose(), kind)

        actions: Actions = {
            "pick": ("space", partial(add, TargetKind.PICK)),
            "place": ("p", partial(add, TargetKind.PLACE)),
            "undo": ("u", file.undo),
        }
        serve(client, actions, arguments.keys)
