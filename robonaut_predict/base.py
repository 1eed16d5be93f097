"""Names that every layer shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

Array = np.ndarray
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Wraps (items, how many, what is being done) to show how far a long job has got."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names it and the cause."""


def silent(items: Iterable[Any], total: int, what: str) -> Iterable[Any]:
    return items


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    shown: Sequence[str] = list(names)
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more if shown else "none"
