"""Command-line options from `Settings` classes."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import fields
from typing import TypeVar

from ..core.settings import Settings

S = TypeVar("S", bound=Settings)


def add_settings(
    parser: argparse.ArgumentParser, *classes: type[Settings], without: Sequence[str] = (), only: Sequence[str] = ()
) -> None:
    for spec in (spec for cls in classes for spec in fields(cls) if spec.name not in without):
        if only and spec.name not in only:
            continue
        if spec.default is False:
            parser.add_argument(
                "--" + spec.name.replace("_", "-"), action="store_true", help=spec.metadata["description"]
            )
            continue
        if spec.default is True:
            option, meaning = "--no-" + spec.name.replace("_", "-"), f"do not {spec.metadata['description']}"
            parser.add_argument(option, dest=spec.name, action="store_false", help=meaning)
            continue
        usual = ",".join(map("{:g}".format, spec.default)) if isinstance(spec.default, tuple) else spec.default
        kind = "|".join(spec.metadata["choices"]) or ("TEXT" if isinstance(spec.default, str) else "N")
        parser.add_argument(
            "--" + spec.name.replace("_", "-"),
            default=spec.default,
            metavar=kind,
            help=spec.metadata["description"] + (f" (default {usual})" if usual else ""),
        )


def settings_from(arguments: argparse.Namespace, cls: type[S]) -> S:
    return cls(**{spec.name: getattr(arguments, spec.name, spec.default) for spec in fields(cls)})
