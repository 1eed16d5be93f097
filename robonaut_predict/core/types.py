"""Names that every layer shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import numpy as np

Array = np.ndarray
ArrayWithNaN = Annotated[np.ndarray, "nan"]
ArrayWithInf = Annotated[np.ndarray, "inf"]
"""In a stored file, only fields of these types may hold NaN or infinity."""
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Wraps (items, how many, what is being done) to show how far a long job has got."""


def silent(items: Iterable[Any], total: int, what: str) -> Iterable[Any]:
    return items
