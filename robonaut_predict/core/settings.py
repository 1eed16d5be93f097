"""One definition of a setting's default, check and description, for nodes and command line alike."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import InputError


def setting(
    default: Any,
    description: str,
    low: float = -math.inf,
    high: float = math.inf,
    choices: tuple[str, ...] = (),
    length: int = 0,
) -> Any:
    """A field of `Settings`. Its type is the default's. None stands for a number that was not given, and a tuple
    holds `length` numbers or none."""
    return field(
        default=default,
        metadata={"description": description, "low": low, "high": high, "choices": choices, "length": length},
    )


@dataclass(frozen=True)
class Settings:
    """Converts each value to its default's type, so that 15 serves for 15.0, and checks it."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            given = getattr(self, spec.name)
            try:
                value = _convert(given, spec.default, **spec.metadata)
            except (TypeError, ValueError) as error:
                raise InputError(f"{spec.name} is {given!r}: {error}") from None
            object.__setattr__(self, spec.name, value)


def _convert(
    value: Any, default: Any, description: str, low: float, high: float, choices: tuple[str, ...], length: int
) -> Any:
    if default is None:
        return None if value in (None, "") else _convert(value, 0.0, description, low, high, choices, 0)
    if isinstance(default, tuple):
        items = () if value is None else value.strip("[] ").replace(",", " ").split() if type(value) is str else value
        if len(items) not in (0, length):
            raise ValueError(f"it must be a list of {length} numbers")
        return tuple(_convert(item, 0.0, description, low, high, choices, 0) for item in items)
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise ValueError("it must be true or false")
        return value
    if isinstance(default, str):
        if not isinstance(value, str):
            raise ValueError("it must be text; put it in quotes")
        if choices and value.lower() not in choices:
            raise ValueError(f"it must be one of {', '.join(choices)}")
        return value.lower() if choices else value
    number = float(value)
    if not (low <= number <= high and math.isfinite(number)):
        raise ValueError(f"it must be a number from {low:g} to {high:g}")
    if isinstance(default, int) and not number.is_integer():
        raise ValueError("it must be a whole number")
    return type(default)(number)
