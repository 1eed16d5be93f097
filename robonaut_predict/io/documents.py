"""Dataclasses to and from readable YAML."""

from __future__ import annotations

import base64
import types
from collections.abc import Callable, Sequence
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import yaml

from ..core.errors import InputError, listing, naming
from .files import write_whole
from .yaml_text import read_yaml

T = TypeVar("T")
_VARIANTS: dict[type, Sequence[Any]] = {}


class Kind(NamedTuple):
    """A kind of file. Each has its own format number, which a migration from the format before raises by one."""

    name: str
    migrations: Sequence[Callable[[dict[str, Any]], object]] = ()
    """From format 1 on. Each changes a document in place, while its values are still text."""

    @property
    def format(self) -> int:
        return len(self.migrations) + 1


def store_by_method(base: type, variants: Sequence[Any]) -> None:
    """Lets a field of the type `base` hold any of these dataclasses. The file names each by its `method`."""
    _VARIANTS[base] = variants


def only_adds_keys(document: dict[str, Any]) -> None:
    """The migration to a format whose new keys may be left out."""


def save(path: Path, kind: Kind, value: object) -> None:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    write_whole(
        path,
        yaml.dump(
            {"kind": kind.name, "format": kind.format, **_plain(value)},
            Dumper=dumper,
            sort_keys=False,
            default_flow_style=None,
            width=118,
            allow_unicode=True,
            explicit_end=True,
        ),
    )


def load(path: Path, kind: Kind, cls: type[T]) -> T:
    """Refuses a key that is unknown or missing, and a value of the wrong type, and says where it stands."""
    with naming(path):
        document = read_yaml(path)
        if (name := document.pop("kind", "not given")) != kind.name:
            raise InputError(f"its kind is '{name}', not '{kind.name}'")
        if (number := document.pop("format", None)) not in [str(i + 1) for i in range(kind.format)]:
            raise InputError(
                f"is in format {number}, and this release reads up to format {kind.format}: upgrade robonaut_predict"
            )
        if path.read_bytes().split()[-1] != b"...":  # YAML's end-of-document mark
            raise InputError("is cut short: its last line is not '...'")
        try:
            for migrate in kind.migrations[int(number) - 1 :]:
                migrate(document)
            return _typed(cls, document, "")
        except KeyError as error:
            raise InputError(f"is damaged: {error} is missing") from error
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"is damaged: {error}") from error


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        names = ["method"] * isinstance(value, tuple(_VARIANTS)) + [spec.name for spec in fields(value)]
        return {name: _plain(item) for name in names if (item := getattr(value, name)) is not None}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _typed(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (types.UnionType, Union):
        return _typed(arguments[0], value, where)
    if origin in (list, tuple):
        return origin(_typed(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(_as(list, value, where)))
    if origin is dict:
        return {key: _typed(arguments[1], item, f"{where}.{key}") for key, item in _as(dict, value, where).items()}
    if hint in _VARIANTS:
        value, methods = dict(_as(dict, value, where)), {method.method: method for method in _VARIANTS[hint]}
        if (hint := methods.get(name := value.pop("method", ""))) is None:
            raise ValueError(f"the method '{name}' of {where[1:]} is not one of {listing(methods)}")
    if isinstance(hint, type) and is_dataclass(hint):
        hints, given = _hints(hint), _as(dict, value, where)
        needed = {spec.name for spec in fields(hint) if spec.default is MISSING and spec.default_factory is MISSING}
        if unknown := set(given) - set(hints):
            raise ValueError(f"the key {f'{where}.{min(unknown)}'[1:]} is not one of {listing(hints, 20)}")
        if absent := needed - set(given):
            raise ValueError(f"the key {f'{where}.{min(absent)}'[1:]} is missing")
        return hint(**{name: _typed(hints[name], item, f"{where}.{name}") for name, item in given.items()})
    try:
        return _leaf(arguments[0], arguments[1], value) if origin is Annotated else _leaf(hint, "", value)
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{where[1:]}: {error}") from error


@cache
def _hints(cls: type) -> dict[str, Any]:
    return get_type_hints(cls, include_extras=True)


def _as(kind: type[T], value: Any, where: str) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{where[1:]} is not a {'list' if kind is list else 'mapping'}")
    return value


def _leaf(hint: Any, allowed: str, value: Any) -> Any:
    """`allowed` is "nan", "inf" or neither."""
    if type(value) is not (list if hint is np.ndarray else str):
        raise ValueError("it must be a list of numbers" if hint is np.ndarray else "it must be a single value")
    if hint in (np.ndarray, float):
        numbers = np.array(_floats(value))
        if (allowed != "nan" and np.isnan(numbers).any()) or (allowed != "inf" and np.isinf(numbers).any()):
            raise ValueError("it holds a number that is not finite")
        return float(numbers) if hint is float else numbers
    if hint is bool and str(value).lower() not in ("true", "false"):
        raise ValueError("it must be true or false")
    return (
        str(value).lower() == "true" if hint is bool else base64.b64decode(str(value)) if hint is bytes else hint(value)
    )


def _floats(value: Any) -> Any:
    if isinstance(value, list):
        return [_floats(item) for item in value]
    return float(value.replace(".inf", "inf").replace(".nan", "nan"))
