"""Names that every layer shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

Array = np.ndarray
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Wraps (items, how many, what is being done) to show how far a long job has got."""


def silent(items: Iterable[Any], total: int, what: str) -> Iterable[Any]:
    return items
