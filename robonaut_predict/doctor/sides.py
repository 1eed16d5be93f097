"""Tells one arm's topics and joints from another's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_OWN_PARTS = re.compile(r"(left|right)_(inner|outer|knuckle|finger)\w*|finger\w*|robotiq_\d+|2f_?\d+")
"""A gripper has a left and a right, and numbers, of its own."""


class Side(NamedTuple):
    """The words in which a hand's name differs from those of its twins, as in /left/ee_pose and /right/ee_pose."""

    own: frozenset[str]
    others: frozenset[str]

    @staticmethod
    def of(name: str, names: Iterable[str]) -> Side:
        own, others, mine = set(), set(), _tokens(name)
        for theirs in map(_tokens, names):
            differences = {(a, b) for a, b in zip(mine, theirs) if a != b}
            if len(theirs) == len(mine) and len(differences) == 1 and mine[-1] == theirs[-1]:
                ((a, b),) = differences
                own.add(a)
                others.add(b)
        return Side(frozenset(own), frozenset(others))

    def ours(self, names: Sequence[str]) -> list[str]:
        """Those that name this side; else those that name none."""
        sides = {name: next((word for word in _tokens(name) if word in self.own | self.others), "") for name in names}
        return [name for name in names if sides[name] in self.own] or [name for name in names if not sides[name]]


def _tokens(name: str) -> list[str]:
    return re.findall(r"[a-z]+|[0-9]+", _OWN_PARTS.sub(" ", name.lower()))
