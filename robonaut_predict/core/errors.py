"""What users are told when something cannot be done."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """Something the user gave cannot be used. The message names it and the cause."""


class InputWarning(UserWarning):
    """Something the user gave was mended or passed over. The command line prints it on stderr."""


def warn(text: str) -> None:
    warnings.warn(text, InputWarning, stacklevel=1)


class Refused(Exception):
    """A request that cannot be met now. The message says why."""


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Whatever is wrong with the input inside this block is reported with its path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{path}: {error}") from error


def expect(value: object, kind: type, wanted: str) -> None:
    """For the public functions, whose callers may give a path in place of a model, or the like."""
    if not isinstance(value, kind):
        raise InputError(f"expected {wanted}, not a value of the type {type(value).__name__}")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    shown: Sequence[str] = list(names)
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more if shown else "none"
