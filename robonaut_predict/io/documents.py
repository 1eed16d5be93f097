"""Dataclasses to and from readable YAML."""

from __future__ import annotations

import base64
import types
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import yaml

from ..core.errors import InputError
from .files import check_size, naming, write_whole

T = TypeVar("T")
FORMAT = 1
MOST_MEGABYTES = 50


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Every scalar stays text until its field's type says otherwise, so names like `no` and `007` survive."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value if isinstance(key.value, str)]
        if len(set(keys)) < len(keys):
            raise InputError(f"'{next(key for key in keys if keys.count(key) > 1)}' is given twice")
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    check_size(path, MOST_MEGABYTES)
    try:
        document = yaml.load(path.read_text(encoding="utf-8-sig"), _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(document, dict):
        raise InputError("not a YAML mapping")
    return document


def save(path: Path, kind: str, value: object) -> None:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    write_whole(
        path,
        yaml.dump(
            {"kind": kind, "format": FORMAT, **_plain(value)},
            Dumper=dumper,
            sort_keys=False,
            default_flow_style=None,
            width=118,
            allow_unicode=True,
            explicit_end=True,
        ),
    )


def load(path: Path, kind: str, cls: type[T]) -> T:
    with naming(path):
        document = read_yaml(path)
        if document.get("kind") != kind:
            raise InputError(f"its kind is '{document.get('kind', 'not given')}', not '{kind}'")
        if document.get("format") != str(FORMAT):
            raise InputError(
                f"is in format {document.get('format')}, and this release reads format {FORMAT}: upgrade "
                "robonaut_predict"
            )
        if path.read_bytes().split()[-1] != b"...":  # YAML's end-of-document mark
            raise InputError("is cut short: its last line is not '...'")
        try:
            return _typed(cls, document)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"is damaged: {error}") from error


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {spec.name: _plain(item) for spec in fields(value) if (item := getattr(value, spec.name)) is not None}
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _typed(hint: Any, value: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is types.UnionType:
        return _typed(arguments[0], value)
    if origin in (list, tuple):
        return origin(_typed(arguments[0], item) for item in value)
    if origin is dict:
        return {key: _typed(arguments[1], item) for key, item in value.items()}
    if isinstance(hint, type) and is_dataclass(hint):
        return hint(**{name: _typed(kind, value[name]) for name, kind in get_type_hints(hint).items() if name in value})
    if hint is np.ndarray:
        return np.array(_floats(value))
    if hint is bytes:
        return base64.b64decode(value)
    return {"true": True, "false": False}[value] if hint is bool else _floats(value) if hint is float else hint(value)


def _floats(value: Any) -> Any:
    if isinstance(value, list):
        return [_floats(item) for item in value]
    return float(value.replace(".inf", "inf").replace(".nan", "nan"))
