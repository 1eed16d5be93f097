"""Names that every layer shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Annotated, Any

import numpy as np

Array = np.ndarray
ArrayWithNaN = Annotated[np.ndarray, "nan"]
ArrayWithInf = Annotated[np.ndarray, "inf"]
"""In a stored file, only fields of these types may hold NaN or infinity."""
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Wraps (items, how many, what is being done) to show how far a long job has got."""


class TextEnum(str, Enum):
    """An enum whose members print and compare as their text, like Python 3.11's StrEnum."""

    def __str__(self) -> str:
        return str(self.value)


def silent(items: Iterable[Any], total: int, what: str) -> Iterable[Any]:
    return items
